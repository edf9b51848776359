/* The card's side of the rings: doorbells, work entries, receives, completions and their events. */
#include "connectx.h"
#include <sys/epoll.h>

#define INDEX_MASK 0xffffff
#define UNIT 16
#define FLAMES_AT 0x800

uint64_t connectx_cycles(void)
{
    return model_now() / 2;
}

static uint32_t read_record(__be32 *word, uint32_t most)
{
    uint32_t value = be32toh(__atomic_load_n(word, __ATOMIC_ACQUIRE));
    REQUIRE(value <= most, "a doorbell record holds only its counter's bits");
    return value;
}

static void raise_event(struct cq *cq)
{
    cq->armed = false;
    cq->events++;
    events_add(cq->channel, cq, 0);
}

static uint64_t take_doorbell(struct registers *registers, size_t at)
{
    uint64_t *word = (uint64_t *)(registers->pages + at);
    return __atomic_load_n(word, __ATOMIC_RELAXED) ? be64toh(__atomic_exchange_n(word, 0, __ATOMIC_ACQ_REL)) : 0;
}

/*
 * A doorbell may have replaced another queue's, so the card reads every record. One that is still zero asks for an
 * event too, as firmware may find. One with another count of events than the card's asks for nothing.
 */
static void hear_arming(struct registers *registers)
{
    uint64_t bell = take_doorbell(registers, MLX5_CQ_DOORBELL);
    for (struct cq *cq = registers->cqs; bell && cq; cq = cq->next) {
        uint32_t word = read_record(&cq->record[1], UINT32_MAX), unread = (cq->produced - word) & INDEX_MASK;
        REQUIRE((word & 0xcf000000) == MLX5_CQ_DB_REQ_NOT, "arming asks for any completion");
        if (cq->channel && word >> 28 == (cq->events & 3)) {
            cq->armed = true;
            if (unread)
                raise_event(cq);
        }
    }
}

/* Publishes a completion. A message in scatter goes into the entry, in place of the receive's buffer. */
static void complete(struct qp *qp, struct mlx5_cqe64 *filled, uint8_t opcode, const uint8_t *scatter)
{
    struct cq *cq = qp->cq;
    REQUIRE(((cq->produced - read_record(&cq->record[0], INDEX_MASK)) & INDEX_MASK) < cq->entries,
            "the completion queue does not overrun");
    struct mlx5_cqe64 *slot = (struct mlx5_cqe64 *)(cq->ring + (cq->produced % cq->entries + 1) * cq->entry_size) - 1;
    uint32_t length = be32toh(filled->byte_cnt);
    filled->op_own = opcode << 4;
    filled->srqn_uidx = htobe32(qp->index);
    /* A frame that has arrived has its flow's tag there. */
    filled->sop_drop_qpn |= qp->type == IBV_QPT_RAW_PACKET && opcode == MLX5_CQE_RESP_SEND ? 0 : htobe32(qp->number);
    if (scatter) {
        filled->op_own |= length <= 32 ? MLX5_INLINE_SCATTER_32 : MLX5_INLINE_SCATTER_64;
        memcpy(length <= 32 ? filled : slot - 1, scatter, length);
    }
    mlx5dv_set_cqe_owner(filled, !!(cq->produced & cq->entries));
    memcpy(slot, filled, offsetof(struct mlx5_cqe64, op_own));
    __atomic_store_n(&slot->op_own, filled->op_own, __ATOMIC_RELEASE);
    cq->produced++;
    if (cq->armed)
        raise_event(cq);
}

static void complete_in_error(struct qp *qp, uint8_t opcode, uint16_t counter, uint8_t syndrome)
{
    union {
        struct mlx5_err_cqe error;
        struct mlx5_cqe64 plain;
    } filled = {.error = {.syndrome = syndrome, .wqe_counter = htobe16(counter)}};
    qp->state = IBV_QPS_ERR;
    complete(qp, &filled.plain, opcode, NULL);
}

static uint16_t blocks_of(uint32_t qpn_ds)
{
    return ((qpn_ds & 0x3f) * UNIT + MLX5_SEND_WQE_BB - 1) / MLX5_SEND_WQE_BB;
}

static struct mlx5_wqe_ctrl_seg *block_at(struct qp *qp, uint16_t index)
{
    return (struct mlx5_wqe_ctrl_seg *)(qp->sends + index % qp->blocks * MLX5_SEND_WQE_BB);
}

/* A doorbell is the first 8 bytes of an entry. The card looks less often than a driver may ring. */
static void check_doorbell(struct registers *registers, uint32_t flame, uint64_t bell)
{
    for (struct qp *qp = connectx_qps; qp; qp = qp->next) {
        uint16_t start = bell >> 40, end = start + blocks_of(bell);
        if (qp->object.context->own == registers && qp->number == (uint32_t)bell >> 8 && (int16_t)(end - qp->rung) > 0) {
            REQUIRE(qp->flame == flame, "a queue pair rings its own register");
            REQUIRE(be64toh(*(uint64_t *)block_at(qp, start)) == bell, "a doorbell repeats the start of an entry");
            REQUIRE((int16_t)(read_record(&qp->record[MLX5_SND_DBR], 0xffff) - end) >= 0,
                    "the record is written before the doorbell");
        }
    }
}

static void hear_doorbells(struct registers *registers)
{
    registers->rung = 0;
    for (uint32_t half = 0; half < 2 * REGISTERS; half++) {
        uint64_t bell = take_doorbell(registers, half / 4 * PAGE + FLAMES_AT + half % 4 * FLAME_SIZE);
        if (bell) {
            check_doorbell(registers, half / 2, bell);
            registers->rung |= 1 << half / 2;
        }
    }
}

/* The record says how far to go, since another queue pair's doorbell may have replaced this one's. */
static bool hear_record(struct qp *qp)
{
    if (!(((struct registers *)qp->object.context->own)->rung & 1 << qp->flame))
        return false;
    uint16_t before = qp->rung;
    qp->rung = read_record(&qp->record[MLX5_SND_DBR], 0xffff);
    REQUIRE(qp->rung == before || qp->state >= IBV_QPS_RTS, "sends are posted once the queue pair is ready");
    REQUIRE((uint16_t)(qp->rung - qp->finished) <= qp->blocks, "the send ring does not overrun");
    return qp->rung != before;
}

static void read_data(struct qp *qp, struct entry *entry, uint8_t *segment, size_t size)
{
    bool fetches = entry->opcode == MLX5_OPCODE_RDMA_READ || entry->atomic;
    uint32_t count = be32toh(((struct mlx5_wqe_inl_data_seg *)segment)->byte_count);
    entry->length = count & ~MLX5_INLINE_SEG;
    if (count & MLX5_INLINE_SEG) {
        REQUIRE(!fetches, "inline data is outbound");
        REQUIRE((sizeof count + entry->length + UNIT - 1) / UNIT * UNIT == size, "inline data fills its units");
        entry->data = segment + sizeof count;
        return;
    }
    struct mlx5_wqe_data_seg *data = (struct mlx5_wqe_data_seg *)segment;
    REQUIRE(size == sizeof *data && count, "an entry has one data segment, whose length of 0 would mean 2 GiB");
    entry->data = memory_at(qp->pd, qp, be32toh(data->lkey), false, be64toh(data->addr), count,
                            fetches ? IBV_ACCESS_LOCAL_WRITE : 0);
    REQUIRE(entry->data, "an entry's memory stays registered until it completes");
}

void rings_read_entry(struct qp *qp, uint16_t index, struct entry *entry)
{
    uint32_t first = be32toh(block_at(qp, index)->opmod_idx_opcode), second = be32toh(block_at(qp, index)->qpn_ds);
    size_t size = (second & 0xff) * UNIT;
    REQUIRE(first >> 8 == index, "an entry holds its own index");
    REQUIRE(second >> 8 == qp->number, "an entry names its queue pair");
    REQUIRE(size && size <= LONGEST_ENTRY, "an entry has a possible size");
    entry->blocks = blocks_of(second);
    for (uint16_t block = 0; block < entry->blocks; block++)
        memcpy(entry->bytes + block * MLX5_SEND_WQE_BB, block_at(qp, index + block), MLX5_SEND_WQE_BB);
    entry->control = (struct mlx5_wqe_ctrl_seg *)entry->bytes;
    REQUIRE(!entry->control->signature && !entry->control->dci_stream_channel_id &&
                !(entry->control->fm_ce_se & ~(MLX5_WQE_CTRL_CQ_UPDATE | MLX5_WQE_CTRL_INITIATOR_SMALL_FENCE)),
            "an entry has no stray flags");
    entry->opcode = first;
    if (entry->opcode == MLX5_OPCODE_UMR && qp->type == IBV_QPT_RC) {
        entry->length = size;
        return;
    }
    bool sends = entry->opcode == MLX5_OPCODE_SEND || entry->opcode == MLX5_OPCODE_SEND_IMM;
    bool atomic = entry->opcode == MLX5_OPCODE_ATOMIC_CS || entry->opcode == MLX5_OPCODE_ATOMIC_FA;
    bool datagram = qp->type == IBV_QPT_UD;
    REQUIRE(sends || (qp->type == IBV_QPT_RC && (atomic || entry->opcode == MLX5_OPCODE_RDMA_READ ||
                                    entry->opcode == MLX5_OPCODE_RDMA_WRITE ||
                                        entry->opcode == MLX5_OPCODE_RDMA_WRITE_IMM)),
            "an entry has an opcode of its transport");
    uint8_t *at = (uint8_t *)(entry->control + 1);
    entry->av = datagram ? (struct mlx5_wqe_av *)at : NULL;
    at += datagram ? sizeof *entry->av : 0;
    entry->ethernet = qp->type == IBV_QPT_RAW_PACKET ? (struct mlx5_wqe_eth_seg *)at : NULL;
    at += entry->ethernet ? sizeof *entry->ethernet : 0;
    entry->remote = sends ? NULL : (struct mlx5_wqe_raddr_seg *)at;
    at += sends ? 0 : sizeof *entry->remote;
    entry->atomic = atomic ? (struct mlx5_wqe_atomic_seg *)at : NULL;
    at += atomic ? sizeof *entry->atomic : 0;
    REQUIRE(at <= entry->bytes + size, "an entry has the segments of its opcode");
    entry->data = at;
    entry->length = 0;
    if (at < entry->bytes + size)
        read_data(qp, entry, at, entry->bytes + size - at);
    REQUIRE(!atomic || entry->length == sizeof(uint64_t), "an atomic returns 8 bytes");
}

/* Binds or invalidates a memory window of type 2. */
void rings_change_window(struct qp *qp, const struct entry *entry)
{
    const struct mlx5_wqe_umr_ctrl_seg *control = (void *)(entry->control + 1);
    const struct mlx5_wqe_mkey_context_seg *wanted = (void *)(control + 1);
    const struct mlx5_wqe_umr_klm_seg *range = (void *)(wanted + 1);
    struct memory *window = memory_of(be32toh(entry->control->imm));
    REQUIRE(window && window->window && window->pd == qp->pd && window->remote_key == be32toh(entry->control->imm),
            "a window is named by its present key");
    if (wanted->free) {
        REQUIRE(window->bound_to == qp, "a window is invalidated where it was bound");
        memory_unbind(window);
        return;
    }
    REQUIRE(!window->bound_to && be32toh(wanted->qpn_mkey) >> 8 == qp->number, "a free window is bound to its queue pair");
    REQUIRE(wanted->access_flags == MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_REMOTE_READ, "a window is for reading");
    window->address = be64toh(wanted->start_addr);
    window->length = be64toh(wanted->len);
    REQUIRE(be64toh(range->address) == window->address && be32toh(range->byte_count) == window->length &&
                memory_at(qp->pd, qp, be32toh(range->mkey), false, window->address, window->length, IBV_ACCESS_MW_BIND),
            "a window lies in a region that allows one");
    window->region = memory_of(be32toh(range->mkey));
    window->region->object.children++;
    window->remote_key = (window->remote_key & ~0xffu) | (be32toh(wanted->qpn_mkey) & 0xff);
    window->access = IBV_ACCESS_REMOTE_READ;
    window->bound_to = qp;
}

/* Ends the oldest entry, in success for a syndrome of 0. */
void rings_finish_entry(struct qp *qp, uint8_t syndrome)
{
    uint16_t index = qp->finished;
    struct mlx5_wqe_ctrl_seg *control = block_at(qp, index);
    qp->finished += blocks_of(be32toh(control->qpn_ds));
    if (syndrome) {
        complete_in_error(qp, MLX5_CQE_REQ_ERR, index, syndrome);
    } else if (control->fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE) {
        uint32_t opcode = be32toh(control->opmod_idx_opcode) & 0xff;
        struct mlx5_cqe64 filled =
            {.sop_drop_qpn = htobe32(opcode << 24), .wqe_counter = htobe16(index)};
        complete(qp, &filled, MLX5_CQE_REQ, NULL);
    }
}

bool rings_have_receive(struct qp *qp)
{
    if (qp->srq) {
        uint16_t shared = read_record(qp->srq->record, 0xffff) - qp->srq->taken;
        REQUIRE(shared < qp->srq->entries, "the shared queue does not overrun");
        return shared;
    }
    uint16_t waiting = read_record(&qp->record[MLX5_RCV_DBR], 0xffff) - qp->receives_taken;
    REQUIRE(waiting <= qp->receive_entries, "the receive ring does not overrun");
    REQUIRE(!waiting || qp->state != IBV_QPS_RESET, "receives are posted once the queue pair is initialized");
    return waiting;
}

/* The entries of a shared queue form a list. */
static struct mlx5_wqe_data_seg *take_receive(struct qp *qp, uint16_t *index)
{
    struct srq *srq = qp->srq;
    if (!srq) {
        *index = qp->receives_taken++;
        return (struct mlx5_wqe_data_seg *)(qp->receives + *index % qp->receive_entries * qp->receive_stride);
    }
    REQUIRE(srq->head < srq->entries, "the list of a shared queue stays in its ring");
    struct mlx5_wqe_srq_next_seg *entry = (struct mlx5_wqe_srq_next_seg *)(srq->ring + srq->head * srq->stride);
    *index = srq->head;
    srq->head = be16toh(entry->next_wqe_index);
    srq->taken++;
    return (struct mlx5_wqe_data_seg *)(entry + 1);
}

/* Uses up the next receive, and returns 0 or the syndrome for the sender. A write has no data here. */
uint8_t rings_receive(struct qp *qp, uint8_t opcode, const uint8_t *data, uint32_t length, __be32 immediate)
{
    uint16_t index;
    struct mlx5_wqe_data_seg *list = take_receive(qp, &index);
    uint8_t *target = NULL;
    uint32_t room = 0;
    if (be32toh(list->lkey) != MLX5_INVALID_LKEY) {
        room = be32toh(list->byte_count);
        target = memory_at(qp->pd, qp, be32toh(list->lkey), false, be64toh(list->addr), room, IBV_ACCESS_LOCAL_WRITE);
        REQUIRE(room && target, "a receive's memory stays registered until it completes");
        REQUIRE(qp->srq || qp->receive_stride == sizeof *list || be32toh(list[1].lkey) == MLX5_INVALID_LKEY,
                "a short list of segments ends in the invalid key");
    }
    if (data && length > room) {
        complete_in_error(qp, MLX5_CQE_RESP_ERR, index, MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR);
        return MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR;
    }
    bool scatters = data && length && qp->scatters && length <= qp->cq->entry_size / 2;
    if (data && length && !scatters)
        memcpy(target, data, length);
    struct mlx5_cqe64 filled = {.imm_inval_pkey = immediate, .byte_cnt = htobe32(length),
                                .timestamp = htobe64(connectx_cycles()), .wqe_counter = htobe16(index)};
    complete(qp, &filled, opcode, scatters ? data : NULL);
    return 0;
}

static void flush_receive(struct qp *qp)
{
    uint16_t index;
    take_receive(qp, &index);
    complete_in_error(qp, MLX5_CQE_RESP_ERR, index, MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
}

/* A queue pair may have begun to fill a shared receive. So here each holds one, which only this flush gives back. */
static void flush(struct qp *qp)
{
    while (qp->finished != qp->rung)
        rings_finish_entry(qp, MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
    while (!qp->srq && rings_have_receive(qp))
        flush_receive(qp);
    if (qp->srq && !qp->emptied) {
        qp->emptied = true;
        if (rings_have_receive(qp))
            flush_receive(qp);
        events_add(qp->object.context->asynchronous, qp, IBV_EVENT_QP_LAST_WQE_REACHED);
    }
}

bool connectx_serve(void)
{
    struct epoll_event ready[64];
    int count = connectx_qps ? epoll_wait(model_sockets, ready, 64, 0) : 0;
    bool busy = ethernet_serve() || count > 0;
    for (struct registers *registers = connectx_registers; registers; registers = registers->next) {
        hear_arming(registers);
        hear_doorbells(registers);
    }
    for (int i = 0; i < count; i++)
        wire_receive(ready[i].data.ptr);
    for (struct qp *qp = connectx_qps; qp; qp = qp->next) {
        busy |= hear_record(qp);
        busy |= qp->type == IBV_QPT_RAW_PACKET ? qp->state == IBV_QPS_RTS && ethernet_send(qp) : wire_send(qp);
        if (qp->state == IBV_QPS_ERR)
            flush(qp);
    }
    return busy;
}

/* On a wire, a peer's last answers arrive before the news of its end. */
void connectx_catch_up(void)
{
    struct epoll_event ready[1024];
    pthread_mutex_lock(&model_lock);
    for (int count = epoll_wait(model_sockets, ready, 1024, 0); count > 0;)
        wire_receive(ready[--count].data.ptr);
    pthread_mutex_unlock(&model_lock);
}
