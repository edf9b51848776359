/*
 * What cards say to each other. A connected queue pair's datagrams form one stream of requests and answers. A send
 * that finds no receive is refused, with all behind it, until the requester repeats it.
 *
 * An iWARP card finishes a send once TCP has it, which may be long before it leaves. It ends a connection whose send
 * finds no receive, and checks the key of an empty write.
 */
#include "connectx.h"

#define DATAGRAM_SIZE 65536
#define BACKLOG (256 * 1024)
#define ROUTING_HEADER 40
#define NOT_READY_NANOS 2000000
#define PROBE_NANOS 200000000
#define TCP_NANOS 5000000

enum kind { REQUEST, ANSWER, NOT_READY };

struct message {
    uint8_t kind, opcode, syndrome;
    bool wants_answer;
    uint16_t index;
    uint32_t length, carried, key;
    __be32 immediate;
    uint64_t address, operand, comparand;
};

_Atomic long weft_model_not_ready, weft_model_traffic_class, weft_model_gid_index;

static uint8_t *room_in(struct bytes *bytes, size_t more)
{
    if (bytes->end + more > bytes->capacity && bytes->start) {
        memmove(bytes->data, bytes->data + bytes->start, bytes->end - bytes->start);
        bytes->end -= bytes->start;
        bytes->start = 0;
    }
    if (bytes->end + more > bytes->capacity) {
        bytes->capacity = 2 * (bytes->end + more);
        bytes->data = realloc(bytes->data, bytes->capacity);
    }
    return bytes->data + bytes->end;
}

static void put(struct qp *qp, const struct message *message, const void *data)
{
    uint8_t *at = room_in(&qp->out, sizeof *message + message->carried);
    memcpy(at, message, sizeof *message);
    if (message->carried)
        memcpy(at + sizeof *message, data, message->carried);
    model_corrupt(at + sizeof *message, message->carried);
    qp->out.end += sizeof *message + message->carried;
}

static ssize_t send_to(struct qp *qp, uint32_t peer, const void *bytes, size_t length)
{
    struct sockaddr_un name;
    return sendto(qp->socket, bytes, length, 0, (struct sockaddr *)&name, model_socket_name(&name, "qp", peer));
}

static void flush(struct qp *qp)
{
    while (qp->out.start < qp->out.end && !qp->peer_gone) {
        if (qp->flush_at && model_now() < qp->flush_at)
            return;
        size_t length = qp->out.end - qp->out.start;
        ssize_t sent = send_to(qp, qp->peer, qp->out.data + qp->out.start, length < DATAGRAM_SIZE ? length :
                               DATAGRAM_SIZE);
        if (sent < 0) {
            qp->peer_gone = errno == ECONNREFUSED;
            return;
        }
        qp->out.start += sent;
    }
    qp->out.start = qp->out.end = qp->flush_at = 0;
}

static struct message request_of(struct qp *qp, const struct entry *entry)
{
    bool fetches = entry->opcode == MLX5_OPCODE_RDMA_READ || entry->atomic;
    return (struct message){
        .kind = REQUEST, .opcode = entry->opcode, .index = qp->started, .immediate = entry->control->imm,
        .wants_answer = fetches || qp->cautious ||
                        (entry->control->fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE && !qp->object.context->card->iwarp),
        .length = entry->length, .carried = fetches ? 0 : entry->length,
        .address = entry->remote ? be64toh(entry->remote->raddr) : 0,
        .key = entry->remote ? be32toh(entry->remote->rkey) : 0,
        .operand = entry->atomic ? be64toh(entry->atomic->swap_add) : 0,
        .comparand = entry->atomic ? be64toh(entry->atomic->compare) : 0};
}

static bool send_datagrams(struct qp *qp)
{
    bool busy = qp->started != qp->rung;
    while (qp->started != qp->rung) {
        struct entry entry;
        rings_read_entry(qp, qp->started, &entry);
        uint32_t destination = be32toh(entry.av->dqp_dct);
        REQUIRE(entry.length <= MTU, "a datagram fits the MTU");
        REQUIRE(destination & MLX5_EXTENDED_UD_AV && entry.av->hop_limit && entry.av->rgid[15] | entry.av->rgid[14],
                "a datagram has its handle's address vector");
        weft_model_traffic_class = entry.av->tclass;
        weft_model_gid_index = be32toh(entry.av->grh_gid_fl) >> 20 & 0xff;
        struct {
            struct message message;
            uint8_t bytes[ROUTING_HEADER + MTU];
        } datagram = {.message = request_of(qp, &entry)};
        datagram.message.key = be32toh(entry.av->key.qkey.qkey);
        datagram.message.length = datagram.message.carried += ROUTING_HEADER;
        memcpy(datagram.bytes + ROUTING_HEADER, entry.data, entry.length);
        if (send_to(qp, destination & 0xffffff, &datagram, sizeof datagram.message + datagram.message.carried) < 0 &&
            errno == EAGAIN)
            break;
        qp->started += entry.blocks;
        rings_finish_entry(qp, 0);
    }
    return busy;
}

/* Returns false if it has to wait. A window changes once all before it is over, so that it is never done twice. */
static bool start(struct qp *qp, const struct entry *entry, uint64_t now)
{
    if (entry->opcode == MLX5_OPCODE_UMR) {
        if (qp->finished != qp->started)
            return false;
        rings_change_window(qp, entry);
        return true;
    }
    struct message request = request_of(qp, entry);
    uint16_t next = qp->started + entry->blocks;
    struct entry following;
    if (next != qp->rung && (rings_read_entry(qp, next, &following), following.opcode == MLX5_OPCODE_UMR))
        request.wants_answer = true;
    if (qp->object.context->card->iwarp)
        qp->flush_at = request.wants_answer ? now : qp->flush_at ? qp->flush_at : now + TCP_NANOS;
    weft_model_traffic_class = qp->traffic_class;
    put(qp, &request, entry->data);
    return true;
}

/* Returns whether there was anything to do. */
bool wire_send(struct qp *qp)
{
    if (qp->type == IBV_QPT_UD)
        return qp->state == IBV_QPS_RTS && send_datagrams(qp);
    uint64_t now = model_now();
    while (qp->state == IBV_QPS_RTS && qp->started != qp->rung && now >= qp->resume_at &&
           qp->out.end - qp->out.start < BACKLOG && !(qp->cautious && qp->started != qp->finished)) {
        struct entry entry;
        rings_read_entry(qp, qp->started, &entry);
        if (!start(qp, &entry, now))
            break;
        qp->started += entry.blocks;
        qp->probe_at = now + PROBE_NANOS;
        if (entry.opcode == MLX5_OPCODE_UMR)
            rings_finish_entry(qp, 0);
    }
    while (qp->object.context->card->iwarp && qp->state == IBV_QPS_RTS && qp->finished != qp->started) {
        struct entry entry;
        rings_read_entry(qp, qp->finished, &entry);
        if (entry.opcode == MLX5_OPCODE_RDMA_READ)
            break;
        rings_finish_entry(qp, 0);
    }
    bool busy = qp->out.start != qp->out.end;
    flush(qp);
    if (qp->state == IBV_QPS_RTS && qp->finished != qp->started && now >= qp->probe_at) {
        qp->probe_at = now + PROBE_NANOS;
        if (qp->peer_gone)
            rings_finish_entry(qp, MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR);
        else
            qp->peer_gone = send_to(qp, qp->peer, "", 0) < 0 && errno == ECONNREFUSED;
    }
    return busy;
}

static uint8_t receive_opcode(uint8_t opcode)
{
    return opcode == MLX5_OPCODE_SEND ? MLX5_CQE_RESP_SEND
           : opcode == MLX5_OPCODE_SEND_IMM ? MLX5_CQE_RESP_SEND_IMM
           : opcode == MLX5_OPCODE_RDMA_WRITE_IMM ? MLX5_CQE_RESP_WR_IMM : 0;
}

/* Does a write, read or atomic, and returns 0 or the syndrome. What it fetches is left in *result. */
static uint8_t access_memory(struct qp *qp, const struct message *request, const uint8_t *data, const void **result,
                             uint64_t *old)
{
    bool atomic = request->opcode == MLX5_OPCODE_ATOMIC_CS || request->opcode == MLX5_OPCODE_ATOMIC_FA;
    unsigned right = atomic ? IBV_ACCESS_REMOTE_ATOMIC
                     : request->opcode == MLX5_OPCODE_RDMA_READ ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE;
    uint8_t *memory = memory_at(qp->pd, qp, request->key, true, request->address, request->length, right);
    bool unaligned = atomic && request->address % sizeof *old;
    bool keyed = request->length || (qp->object.context->card->iwarp && right == IBV_ACCESS_REMOTE_WRITE);
    if (!(qp->access & right) || (keyed && !memory) || unaligned) {
        qp->state = IBV_QPS_ERR;
        events_add(qp->object.context->asynchronous, qp, IBV_EVENT_QP_ACCESS_ERR);
        return unaligned ? MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR : MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR;
    }
    if (atomic) {
        *old = request->opcode == MLX5_OPCODE_ATOMIC_FA
                   ? __sync_fetch_and_add((uint64_t *)memory, request->operand)
                   : __sync_val_compare_and_swap((uint64_t *)memory, request->comparand, request->operand);
        *result = old;
    } else if (right == IBV_ACCESS_REMOTE_READ) {
        *result = memory;
    } else if (request->length) {
        memcpy(memory, data, request->length);
    }
    return 0;
}

static void respond(struct qp *qp, const struct message *request, const uint8_t *data)
{
    if (qp->refusing && request->index != qp->refused)
        return;
    struct message answer = {.kind = ANSWER, .index = request->index};
    uint8_t consumes = receive_opcode(request->opcode);
    const void *result = NULL;
    uint64_t old;
    qp->refusing = false;
    if (qp->state == IBV_QPS_ERR) {
        answer.syndrome = MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR;
    } else if (consumes && !rings_have_receive(qp) && qp->object.context->card->iwarp) {
        qp->state = IBV_QPS_ERR;
        events_add(qp->object.context->asynchronous, qp, IBV_EVENT_QP_REQ_ERR);
    } else if (consumes && !rings_have_receive(qp)) {
        weft_model_not_ready++;
        qp->refusing = true;
        qp->refused = request->index;
        answer.kind = NOT_READY;
    } else if (consumes && consumes != MLX5_CQE_RESP_WR_IMM) {
        answer.syndrome = rings_receive(qp, consumes, data, request->length, request->immediate);
    } else {
        answer.syndrome = access_memory(qp, request, data, &result, &old);
        answer.carried = result ? request->length : 0;
        if (consumes && !answer.syndrome)
            rings_receive(qp, consumes, NULL, request->length, request->immediate);
    }
    if (request->wants_answer || qp->refusing || (answer.syndrome && !qp->object.context->card->iwarp))
        put(qp, &answer, result);
}

static _Atomic bool loses_refusals;

static void hear_answer(struct qp *qp, const struct message *answer, const uint8_t *data)
{
    if (qp->state != IBV_QPS_RTS || (loses_refusals && answer->syndrome && qp->retries == 7))
        return;
    while (qp->finished != answer->index)
        rings_finish_entry(qp, 0);
    qp->cautious = answer->kind == NOT_READY;
    if (qp->cautious) {
        qp->started = qp->finished;
        qp->resume_at = model_now() + NOT_READY_NANOS;
        return;
    }
    if (answer->carried) {
        struct entry entry;
        rings_read_entry(qp, answer->index, &entry);
        memcpy(entry.data, data, answer->carried);
    }
    rings_finish_entry(qp, loses_refusals && answer->syndrome ? MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR
                                                              : answer->syndrome);
}

void wire_receive(struct qp *qp)
{
    struct bytes *in = &qp->in;
    ssize_t length;
    for (int turn = 0; turn < 64 &&
         (length = recv(qp->socket, room_in(in, DATAGRAM_SIZE), DATAGRAM_SIZE, 0)) >= 0; turn++) {
        in->end += length;
        while (in->end - in->start >= sizeof(struct message)) {
            struct message message;
            memcpy(&message, in->data + in->start, sizeof message);
            const uint8_t *data = in->data + in->start + sizeof message;
            if (in->end - in->start < sizeof message + message.carried)
                break;
            in->start += sizeof message + message.carried;
            if (qp->type == IBV_QPT_UD) {
                if (message.key == qp->qkey && qp->state != IBV_QPS_ERR && rings_have_receive(qp))
                    rings_receive(qp, receive_opcode(message.opcode), data, message.length, message.immediate);
            } else if (message.kind == REQUEST) {
                respond(qp, &message, data);
            } else {
                hear_answer(qp, &message, data);
            }
        }
        if (in->start == in->end)
            in->start = in->end = 0;
    }
    flush(qp);
}

/* For tests. */

/* As Soft-RoCE does in the middle of a read. It too takes seven retries to mean for ever. */
void weft_model_lose_refusals(int loses)
{
    loses_refusals = loses;
}
