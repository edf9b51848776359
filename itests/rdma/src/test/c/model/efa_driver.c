/* Linux's efa driver, and the device's side of the rings. */
#include "efa.h"
#include <rdma/efa-abi.h>
#include <sys/mman.h>

enum { AMAZON = 0x1d0f, QUEUE_DEPTH = 4096, MOST_RANGES = 2, QUEUE_PAIRS = 256, HOSTS = 1024, UNNAMED_PACKETS = 3 };
enum { SEND_QUEUE = 1, RECEIVE_QUEUE = 2, RECEIVE_DOORBELL = 64 };
#define ARMS 0x80000000u

struct queue {
    struct object object;
    struct queue *next;
    struct events *channel;
    struct area area;
    uint32_t entries, entry_size, produced, events;
    uint16_t consumed;
    bool armed, gives_gids;
};

struct address_handle {
    struct object object;
    uint16_t number;
};

static struct queue_pair *queue_pairs[QUEUE_PAIRS];
static struct queue *queues;
static struct {
    union ibv_gid gid;
    int handles, unnamed_packets;
} hosts[HOSTS];
_Atomic long weft_model_flushed;

static void describe(const struct card *card, struct ib_uverbs_query_device_resp *out, void *own_out)
{
    *out = (struct ib_uverbs_query_device_resp){
        .max_mr_size = 1ULL << 40, .vendor_id = AMAZON, .max_qp = QUEUE_PAIRS, .max_qp_wr = QUEUE_DEPTH,
        .max_sge = MOST_RANGES, .max_sge_rd = 1, .max_cq = 2 * QUEUE_PAIRS, .max_cqe = 8 * QUEUE_DEPTH, .max_mr = 1 << 15,
        .max_pd = QUEUE_PAIRS, .max_ah = HOSTS};
    *(struct efa_ibv_ex_query_device_resp *)own_out = (struct efa_ibv_ex_query_device_resp){
        .max_sq_wr = QUEUE_DEPTH, .max_rq_wr = QUEUE_DEPTH, .max_sq_sge = MOST_RANGES, .max_rq_sge = MOST_RANGES,
        .max_rdma_size = card->capabilities & READS ? LARGEST_RDMA : 0, .device_caps = card->capabilities};
}

static int admit_memory(const struct card *card, uint64_t, uint32_t access)
{
    uint32_t known = IBV_ACCESS_LOCAL_WRITE | (card->capabilities & READS ? IBV_ACCESS_REMOTE_READ : 0) |
                     (card->capabilities & WRITES ? IBV_ACCESS_REMOTE_WRITE : 0);
    return access & ~known ? EOPNOTSUPP : 0;
}

static int get_context(struct command *command)
{
    *(struct efa_ibv_alloc_ucontext_resp *)command->own_out = (struct efa_ibv_alloc_ucontext_resp){
        .cmds_supp_udata_mask = EFA_USER_CMDS_SUPP_UDATA_QUERY_DEVICE | EFA_USER_CMDS_SUPP_UDATA_CREATE_AH,
        .sub_cqs_per_cq = 1, .inline_buf_size = INLINE_SIZE, .max_llq_size = QUEUE_DEPTH * sizeof(struct send_entry),
        .max_tx_batch = 16, .min_sq_wr = 32};
    return 0;
}

static uint64_t pages(uint64_t bytes)
{
    return (bytes + PAGE - 1) & -PAGE;
}

static struct area open_area(struct context *context, uint64_t ring_bytes)
{
    struct area area = {context->mapped, PAGE + pages(ring_bytes), NULL};
    area.bytes = context_map(context, area.offset, area.size);
    context->mapped += area.size;
    return area;
}

static void close_area(struct area area)
{
    madvise(area.bytes, area.size, MADV_REMOVE);
    munmap(area.bytes, area.size);
}

static uint32_t doorbell(struct area area, int at)
{
    return __atomic_load_n((uint32_t *)(area.bytes + at), __ATOMIC_ACQUIRE);
}

/* Completion queues. */

static int create_cq(struct command *command)
{
    const struct ib_uverbs_create_cq *in = command->in;
    const struct efa_ibv_create_cq *own = command->own_in;
    struct queue *queue = object_create(command->context, sizeof *queue, in->user_handle);
    *queue = (struct queue){queue->object, queues, events_at(in->comp_channel),
                            open_area(command->context, in->cqe * own->cq_entry_size), in->cqe, own->cq_entry_size,
                            .gives_gids = own->flags & EFA_CREATE_CQ_WITH_SGID};
    queues = queue;
    *(struct ib_uverbs_create_cq_resp *)command->out = (struct ib_uverbs_create_cq_resp){queue->object.handle, in->cqe};
    *(struct efa_ibv_create_cq_resp *)command->own_out = (struct efa_ibv_create_cq_resp){
        .comp_mask = EFA_CREATE_CQ_RESP_DB_OFF, .db_mmap_key = queue->area.offset,
        .q_mmap_key = queue->area.offset + PAGE, .q_mmap_size = queue->area.size - PAGE};
    return 0;
}

static int destroy_cq(struct command *command)
{
    struct queue *queue = object_at(command->context, ((const struct ib_uverbs_destroy_cq *)command->in)->cq_handle);
    UNLINK(queues, queue);
    if (queue->channel)
        events_purge(queue->channel, queue);
    ((struct ib_uverbs_destroy_cq_resp *)command->out)->comp_events_reported = queue->object.events_read;
    close_area(queue->area);
    object_destroy(queue);
    return 0;
}

/* The doorbell has the consumer index, the count of events taken in bits 29 and 30, and whether it arms. */
static void notify(struct queue *queue)
{
    uint32_t bell = __atomic_fetch_and((uint32_t *)queue->area.bytes, ~ARMS, __ATOMIC_ACQ_REL);
    queue->consumed = bell;
    queue->armed |= bell & ARMS && (bell >> 29 & 3) == (queue->events & 3);
    if (queue->armed && queue->channel && queue->consumed != (uint16_t)queue->produced) {
        queue->armed = false;
        queue->events++;
        events_add(queue->channel, queue, 0);
    }
}

/* A queue that is longer than its queue pairs' rings together cannot overflow. */
static void complete(struct queue *queue, struct completion completion)
{
    uint32_t *slot = (uint32_t *)(queue->area.bytes + PAGE + queue->produced % queue->entries * queue->entry_size), first;
    completion.phase = !(queue->produced++ / queue->entries % 2);
    memcpy(&first, &completion, sizeof first);
    memcpy(slot + 1, (char *)&completion + sizeof first, queue->entry_size - sizeof first);
    __atomic_store_n(slot, first, __ATOMIC_RELEASE);
    notify(queue);
}

/* Address handles. */

static uint16_t number_of(const union ibv_gid *gid)
{
    for (int i = 0; i < HOSTS; i++)
        if (hosts[i].handles > 0 && memcmp(&hosts[i].gid, gid, sizeof *gid) == 0)
            return i;
    return UNKNOWN_ADDRESS;
}

bool efa_knows(const union ibv_gid *gid)
{
    return number_of(gid) != UNKNOWN_ADDRESS;
}

static int create_ah(struct command *command)
{
    const struct ib_uverbs_ah_attr *route = &((const struct ib_uverbs_create_ah *)command->in)->attr;
    union ibv_gid gid;
    if (!route->is_global || route->port_num != 1)
        return EINVAL;
    uint16_t number = number_of(memcpy(&gid, route->grh.dgid, sizeof gid));
    for (int i = 0; i < HOSTS && number == UNKNOWN_ADDRESS; i++)
        number = hosts[i].handles == 0 ? i : number;
    if (number == UNKNOWN_ADDRESS)
        return ENOMEM;
    hosts[number].gid = gid;
    hosts[number].handles++;
    hosts[number].unnamed_packets = getenv("WEFT_MODEL_NAMES_HANDLES") ? 0 : UNNAMED_PACKETS;
    struct address_handle *handle = object_create(command->context, sizeof *handle, 0);
    ((struct ib_uverbs_create_ah_resp *)command->out)->ah_handle = handle->object.handle;
    ((struct efa_ibv_create_ah_resp *)command->own_out)->efa_address_handle = handle->number = number;
    return 0;
}

static int destroy_ah(struct command *command)
{
    struct address_handle *handle = object_at(command->context, *(const uint32_t *)command->in);
    hosts[handle->number].handles--;
    object_destroy(handle);
    return 0;
}

/* Queue pairs. */

static int create_qp(struct command *command)
{
    const struct ib_uverbs_create_qp *in = command->in;
    const struct efa_ibv_create_qp *own = command->own_in;
    struct context *context = command->context;
    /* As on a device, the lowest free number is used again at once. */
    uint16_t number = 0;
    while (number < QUEUE_PAIRS && queue_pairs[number])
        number++;
    if (in->qp_type != IBV_QPT_DRIVER || number == QUEUE_PAIRS)
        return number == QUEUE_PAIRS ? ENOMEM : EOPNOTSUPP;
    struct queue_pair *qp = queue_pairs[number] = object_create(context, sizeof *qp, in->user_handle);
    uint64_t receives_at = PAGE + pages(own->sq_ring_size);
    struct area area = open_area(context, pages(own->sq_ring_size) + own->rq_ring_size);
    unsigned sends = own->sq_ring_size / sizeof(struct send_entry);
    *qp = (struct queue_pair){qp->object, object_at(context, in->pd_handle), object_at(context, in->send_cq_handle),
                              object_at(context, in->recv_cq_handle), area, (void *)(area.bytes + PAGE),
                              (void *)(area.bytes + receives_at), own->rq_ring_size / sizeof(struct receive_entry),
                              .number = number, .retries = RETRY_FOR_EVER, .listener = -1,
                              .sends = {.items = calloc(sends, sizeof(struct work)), .capacity = sends}};
    pthread_cond_init(&qp->changed, NULL);
    model_queues(1);
    *(struct ib_uverbs_create_qp_resp *)command->out = (struct ib_uverbs_create_qp_resp){
        qp->object.handle, number, in->max_send_wr, in->max_recv_wr, in->max_send_sge, in->max_recv_sge,
        in->max_inline_data, 0};
    *(struct efa_ibv_create_qp_resp *)command->own_out = (struct efa_ibv_create_qp_resp){
        .sq_db_mmap_key = area.offset, .rq_db_mmap_key = area.offset, .rq_db_offset = RECEIVE_DOORBELL,
        .llq_desc_mmap_key = area.offset + PAGE, .rq_mmap_key = area.offset + receives_at,
        .rq_mmap_size = pages(own->rq_ring_size)};
    return 0;
}

static int modify_qp(struct command *command)
{
    static const uint32_t REQUIRED[] = {
        [IBV_QPS_INIT] = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY,
        [IBV_QPS_RTR] = IBV_QP_STATE,
        [IBV_QPS_RTS] = IBV_QP_STATE | IBV_QP_SQ_PSN,
    };
    const struct ib_uverbs_modify_qp *in = command->in;
    struct queue_pair *qp = object_at(command->context, in->qp_handle);
    enum ibv_qp_state state = in->qp_state;
    bool may_limit = state == IBV_QPS_RTS && command->context->card->capabilities & LIMITS_RETRIES;
    if (state != qp->state + 1 || state > IBV_QPS_RTS ||
        (in->attr_mask & ~(may_limit ? IBV_QP_RNR_RETRY : 0)) != REQUIRED[state])
        return EINVAL;
    /* Keys with the top bit are privileged. */
    if (in->attr_mask & IBV_QP_QKEY && in->qkey >> 31)
        return EPERM;
    qp->queue_key = in->attr_mask & IBV_QP_QKEY ? in->qkey : qp->queue_key;
    qp->retries = in->attr_mask & IBV_QP_RNR_RETRY ? in->rnr_retry : qp->retries;
    qp->state = state;
    return state == IBV_QPS_RTS ? efa_join(qp) : 0;
}

static int destroy_qp(struct command *command)
{
    struct queue_pair *qp = object_at(command->context, ((const struct ib_uverbs_destroy_qp *)command->in)->qp_handle);
    efa_leave(qp);
    queue_pairs[qp->number] = NULL;
    close_area(qp->area);
    free(qp->sends.items);
    model_queues(-1);
    object_destroy(qp);
    return 0;
}

const struct receive_entry *efa_next_receive(struct queue_pair *qp)
{
    if ((uint16_t)doorbell(qp->area, RECEIVE_DOORBELL) == qp->receives_taken)
        return NULL;
    const struct receive_entry *receive = &qp->receive_ring[qp->receives_taken % qp->receive_entries];
    REQUIRE(receive->first && receive->last, "a receive has one range");
    return receive;
}

void efa_received(struct queue_pair *qp, struct completion completion, const union ibv_gid *from)
{
    completion.id = efa_next_receive(qp)->id;
    completion.queue = RECEIVE_QUEUE;
    completion.queue_pair = qp->number;
    completion.handle = number_of(from);
    if (completion.operation == SEND && completion.handle != UNKNOWN_ADDRESS && hosts[completion.handle].unnamed_packets) {
        hosts[completion.handle].unnamed_packets--;
        completion.handle = UNKNOWN_ADDRESS;
    }
    if (completion.handle == UNKNOWN_ADDRESS && qp->receive_queue->gives_gids)
        completion.gid = *from;
    qp->receives_taken++;
    complete(qp->receive_queue, completion);
}

void efa_sent(struct queue_pair *qp, const struct work *work, enum outcome outcome)
{
    weft_model_flushed += outcome == FLUSHED;
    complete(qp->send_queue, (struct completion){.id = work->entry.id, .outcome = outcome, .queue = SEND_QUEUE,
                                                 .operation = work->entry.operation, .queue_pair = qp->number});
}

static bool take_work(struct queue_pair *qp)
{
    uint16_t rung = doorbell(qp->area, 0);
    if (rung == qp->sends_taken)
        return false;
    for (; qp->sends_taken != rung; qp->sends_taken++) {
        const struct send_entry *entry = &qp->send_ring[qp->sends_taken % qp->sends.capacity];
        REQUIRE(entry->is_meta && entry->first && entry->last && entry->wants_completion &&
                    entry->phase == qp->sends_taken / qp->sends.capacity % 2, "a work entry is whole, and of this lap");
        REQUIRE(entry->handle < HOSTS && hosts[entry->handle].handles, "an address handle outlives its work");
        *ring_at(&qp->sends, qp->sends.count++) = (struct work){*entry, hosts[entry->handle].gid};
    }
    pthread_cond_broadcast(&qp->changed);
    return true;
}

static bool serve(void)
{
    bool busy = false;
    for (struct queue *queue = queues; queue; queue = queue->next)
        notify(queue);
    for (int i = 0; queues && i < QUEUE_PAIRS; i++)
        busy |= queue_pairs[i] && !queue_pairs[i]->closing && take_work(queue_pairs[i]);
    return busy;
}

const struct driver efa_driver = {
    {[IB_USER_VERBS_CMD_GET_CONTEXT] = get_context, [IB_USER_VERBS_CMD_CREATE_CQ] = create_cq,
     [IB_USER_VERBS_CMD_DESTROY_CQ] = destroy_cq, [IB_USER_VERBS_CMD_CREATE_QP] = create_qp,
     [IB_USER_VERBS_CMD_MODIFY_QP] = modify_qp, [IB_USER_VERBS_CMD_DESTROY_QP] = destroy_qp,
     [IB_USER_VERBS_CMD_CREATE_AH] = create_ah, [IB_USER_VERBS_CMD_DESTROY_AH] = destroy_ah},
    describe, admit_memory, NULL, serve};
