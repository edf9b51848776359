/* The card's side of the rings: doorbells, work entries, receives, completions and their events. */
#include "model.h"
#include <poll.h>
#include <sys/epoll.h>
#include <time.h>

#define INDEX_MASK 0xffffff
#define UNIT 16
#define BUSY_NANOS 10000000
#define BUSY_NAP_NANOS 50000
#define IDLE_NAP_NANOS 1000000

struct qp *device_qps;
static int sockets = -1;
static pthread_cond_t has_qps = PTHREAD_COND_INITIALIZER;

uint64_t device_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ull + now.tv_nsec;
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
    events_add(&((struct channel *)cq->verbs.channel)->completions, cq, 0);
}

static void hear_arming(struct cq *cq)
{
    uint64_t bell = be64toh(__atomic_exchange_n(&cq->page[MLX5_CQ_DOORBELL / sizeof(uint64_t)], 0, __ATOMIC_ACQ_REL));
    if (!bell)
        return;
    uint32_t word = bell >> 32, unread = (cq->produced - word) & INDEX_MASK;
    REQUIRE((uint32_t)bell == cq->number, "arming names its completion queue");
    REQUIRE(word == read_record(&cq->record[1], UINT32_MAX), "arming is written to the record first");
    REQUIRE(word >> 28 == (cq->events & 3), "arming counts the events taken");
    REQUIRE((word & 0x0f000000) == MLX5_CQ_DB_REQ_NOT, "arming asks for any completion");
    REQUIRE(unread <= cq->entries, "arming gives the consumer index");
    cq->armed = true;
    if (unread)
        raise_event(cq);
}

/* Publishes a completion. A message in scatter goes into the entry, in place of the receive's buffer. */
static void complete(struct qp *qp, struct mlx5_cqe64 *filled, uint8_t opcode, const uint8_t *scatter)
{
    struct cq *cq = (struct cq *)qp->verbs.send_cq;
    hear_arming(cq);
    REQUIRE(((cq->produced - read_record(&cq->record[0], INDEX_MASK)) & INDEX_MASK) < cq->entries,
            "the completion queue does not overrun");
    struct mlx5_cqe64 *slot = (struct mlx5_cqe64 *)(cq->ring + (cq->produced % cq->entries + 1) * cq->entry_size) - 1;
    uint32_t length = be32toh(filled->byte_cnt);
    filled->op_own = opcode << 4;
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
    qp->verbs.state = IBV_QPS_ERR;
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

/* Where the entry ends that a doorbell names by its first 8 bytes. */
static uint16_t end_of(uint64_t bell)
{
    return (be64toh(bell) >> 40) + blocks_of(be64toh(bell));
}

/* The card looks less often than a driver may ring, so it can find a doorbell that a later one has overtaken. */
static bool is_news(struct qp *qp, uint64_t bell)
{
    return bell && (int16_t)(end_of(bell) - qp->rung) > 0;
}

static bool hear_half(struct qp *qp, uint32_t half)
{
    uint64_t bell = __atomic_exchange_n(&qp->flame[half / sizeof(uint64_t)], 0, __ATOMIC_ACQ_REL);
    if (!is_news(qp, bell))
        return false;
    REQUIRE(qp->verbs.state >= IBV_QPS_RTS, "sends are posted once the queue pair is ready");
    REQUIRE(!memcmp(&bell, block_at(qp, be64toh(bell) >> 40), sizeof bell), "a doorbell repeats the start of an entry");
    REQUIRE((int16_t)(read_record(&qp->record[MLX5_SND_DBR], 0xffff) - end_of(bell)) >= 0,
            "the record is written before the doorbell");
    qp->rung = end_of(bell);
    qp->half = half ^ qp->flame_size;
    REQUIRE((uint16_t)(qp->rung - qp->finished) <= qp->blocks, "the send ring does not overrun");
    return true;
}

static bool hear_doorbells(struct qp *qp)
{
    uint32_t due = qp->half, other = due ^ qp->flame_size;
    bool other_rang = is_news(qp, __atomic_load_n(&qp->flame[other / sizeof(uint64_t)], __ATOMIC_ACQUIRE));
    bool rang = hear_half(qp, due);
    REQUIRE(rang || !other_rang, "the halves of a BlueFlame register are written in turn");
    return rang && (hear_half(qp, other), true);
}

static void read_data(struct qp *qp, struct entry *entry, uint8_t *segment, size_t size)
{
    bool fetches = entry->opcode == MLX5_OPCODE_RDMA_READ || entry->atomic;
    uint32_t count = be32toh(((struct mlx5_wqe_inl_data_seg *)segment)->byte_count);
    entry->length = count & ~MLX5_INLINE_SEG;
    if (count & MLX5_INLINE_SEG) {
        REQUIRE(!fetches && entry->length <= qp->inline_size, "inline data is outbound, and within the limit");
        REQUIRE((sizeof count + entry->length + UNIT - 1) / UNIT * UNIT == size, "inline data fills its units");
        entry->data = segment + sizeof count;
        return;
    }
    struct mlx5_wqe_data_seg *data = (struct mlx5_wqe_data_seg *)segment;
    REQUIRE(size == sizeof *data && count, "an entry has one data segment, whose length of 0 would mean 2 GiB");
    entry->data = memory_at(qp, be32toh(data->lkey), false, be64toh(data->addr), count,
                            fetches ? IBV_ACCESS_LOCAL_WRITE : 0);
    REQUIRE(entry->data, "an entry's memory stays registered until it completes");
}

void device_read_entry(struct qp *qp, uint16_t index, struct entry *entry)
{
    uint32_t first = be32toh(block_at(qp, index)->opmod_idx_opcode), second = be32toh(block_at(qp, index)->qpn_ds);
    size_t size = (second & 0xff) * UNIT;
    REQUIRE(first >> 8 == index, "an entry holds its own index");
    REQUIRE(second >> 8 == qp->verbs.qp_num, "an entry names its queue pair");
    REQUIRE(size && size <= LONGEST_ENTRY, "an entry has a possible size");
    entry->blocks = blocks_of(second);
    for (uint16_t block = 0; block < entry->blocks; block++)
        memcpy(entry->bytes + block * MLX5_SEND_WQE_BB, block_at(qp, index + block), MLX5_SEND_WQE_BB);
    entry->control = (struct mlx5_wqe_ctrl_seg *)entry->bytes;
    REQUIRE(!entry->control->signature && !entry->control->dci_stream_channel_id &&
                !(entry->control->fm_ce_se & ~MLX5_WQE_CTRL_CQ_UPDATE),
            "an entry has no stray flags");
    entry->opcode = first;
    bool sends = entry->opcode == MLX5_OPCODE_SEND || entry->opcode == MLX5_OPCODE_SEND_IMM;
    bool atomic = entry->opcode == MLX5_OPCODE_ATOMIC_CS || entry->opcode == MLX5_OPCODE_ATOMIC_FA;
    bool datagram = qp->verbs.qp_type == IBV_QPT_UD;
    REQUIRE(sends || (!datagram && (atomic || entry->opcode == MLX5_OPCODE_RDMA_READ ||
                                    entry->opcode == MLX5_OPCODE_RDMA_WRITE ||
                                        entry->opcode == MLX5_OPCODE_RDMA_WRITE_IMM)),
            "an entry has an opcode of its transport");
    uint8_t *at = (uint8_t *)(entry->control + 1);
    entry->av = datagram ? (struct mlx5_wqe_av *)at : NULL;
    at += datagram ? sizeof *entry->av : 0;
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

/* Ends the oldest entry, in success for a syndrome of 0. */
void device_finish_entry(struct qp *qp, uint8_t syndrome)
{
    uint16_t index = qp->finished;
    struct mlx5_wqe_ctrl_seg *control = block_at(qp, index);
    qp->finished += blocks_of(be32toh(control->qpn_ds));
    if (syndrome) {
        complete_in_error(qp, MLX5_CQE_REQ_ERR, index, syndrome);
    } else if (control->fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE) {
        uint32_t opcode = be32toh(control->opmod_idx_opcode) & 0xff;
        struct mlx5_cqe64 filled =
            {.sop_drop_qpn = htobe32(opcode << 24 | qp->verbs.qp_num), .wqe_counter = htobe16(index)};
        complete(qp, &filled, MLX5_CQE_REQ, NULL);
    }
}

bool device_has_receive(struct qp *qp)
{
    uint16_t waiting = read_record(&qp->record[MLX5_RCV_DBR], 0xffff) - qp->receives_taken;
    REQUIRE(waiting <= qp->receive_entries, "the receive ring does not overrun");
    REQUIRE(!waiting || qp->verbs.state != IBV_QPS_RESET, "receives are posted once the queue pair is initialized");
    return waiting;
}

/* Uses up the next receive, and returns 0 or the syndrome for the sender. A write has no data here. */
uint8_t device_receive(struct qp *qp, uint8_t opcode, const uint8_t *data, uint32_t length, __be32 immediate)
{
    uint16_t index = qp->receives_taken++;
    struct mlx5_wqe_data_seg *list =
        (struct mlx5_wqe_data_seg *)(qp->receives + index % qp->receive_entries * qp->receive_stride);
    uint8_t *target = NULL;
    uint32_t room = 0;
    if (be32toh(list->lkey) != MLX5_INVALID_LKEY) {
        room = be32toh(list->byte_count);
        target = memory_at(qp, be32toh(list->lkey), false, be64toh(list->addr), room, IBV_ACCESS_LOCAL_WRITE);
        REQUIRE(room && target, "a receive's memory stays registered until it completes");
        REQUIRE(qp->receive_stride == sizeof *list || be32toh(list[1].lkey) == MLX5_INVALID_LKEY,
                "a short list of segments ends in the invalid key");
    }
    if (data && length > room) {
        complete_in_error(qp, MLX5_CQE_RESP_ERR, index, MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR);
        return MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR;
    }
    bool scatters = data && length && qp->verbs.qp_type == IBV_QPT_RC &&
        length <= ((struct cq *)qp->verbs.recv_cq)->entry_size / 2;
    if (data && length && !scatters)
        memcpy(target, data, length);
    struct mlx5_cqe64 filled = {.imm_inval_pkey = immediate, .byte_cnt = htobe32(length),
                                .sop_drop_qpn = htobe32(qp->verbs.qp_num), .wqe_counter = htobe16(index)};
    complete(qp, &filled, opcode, scatters ? data : NULL);
    return 0;
}

static bool serve(struct qp *qp)
{
    bool busy = hear_doorbells(qp);
    hear_arming((struct cq *)qp->verbs.send_cq);
    busy |= transport_send(qp);
    if (qp->verbs.state == IBV_QPS_ERR) {
        while (qp->finished != qp->rung)
            device_finish_entry(qp, MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
        while (device_has_receive(qp))
            complete_in_error(qp, MLX5_CQE_RESP_ERR, qp->receives_taken++, MLX5_CQE_SYNDROME_WR_FLUSH_ERR);
    }
    return busy;
}

/* A write to memory wakes nobody, so the card looks for doorbells between naps. */
static void *run(void *unused)
{
    for (uint64_t busy_at = 0;;) {
        struct epoll_event ready[64];
        pthread_mutex_lock(&model_lock);
        while (!device_qps)
            pthread_cond_wait(&has_qps, &model_lock);
        int count = epoll_wait(sockets, ready, 64, 0);
        bool busy = count > 0;
        for (int i = 0; i < count; i++)
            transport_receive(ready[i].data.ptr);
        for (struct qp *qp = device_qps; qp; qp = qp->next)
            busy |= serve(qp);
        pthread_mutex_unlock(&model_lock);
        busy_at = busy ? device_now() : busy_at;
        struct timespec nap = {.tv_nsec = device_now() - busy_at < BUSY_NANOS ? BUSY_NAP_NANOS : IDLE_NAP_NANOS};
        ppoll(&(struct pollfd){.fd = sockets, .events = POLLIN}, 1, &nap, NULL);
    }
    return unused;
}

void device_start(void)
{
    if (sockets < 0) {
        pthread_t card;
        sockets = epoll_create1(EPOLL_CLOEXEC);
        REQUIRE(!pthread_create(&card, NULL, run, NULL), "the process can start a thread");
    }
    pthread_cond_signal(&has_qps);
}

/* On a wire, a peer's last answers arrive before the news of its end. */
void device_catch_up(void)
{
    pthread_mutex_lock(&model_lock);
    for (struct qp *qp = device_qps; qp; qp = qp->next)
        if (qp->verbs.state >= IBV_QPS_RTR)
            transport_receive(qp);
    pthread_mutex_unlock(&model_lock);
}

void device_listen(struct qp *qp)
{
    epoll_ctl(sockets, EPOLL_CTL_ADD, qp->socket, &(struct epoll_event){.events = EPOLLIN, .data.ptr = qp});
}

void device_forget(struct qp *qp)
{
    epoll_ctl(sockets, EPOLL_CTL_DEL, qp->socket, NULL);
    struct qp **at = &device_qps;
    while (*at != qp)
        at = &(*at)->next;
    *at = qp->next;
}
