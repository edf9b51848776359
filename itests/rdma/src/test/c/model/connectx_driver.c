/* Linux's mlx5_ib: it makes the card's objects from the memory that libmlx5 has laid out. */
#include "connectx.h"
#include <rdma/mlx5-abi.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <time.h>

enum { MOST_BLOCKS = 32768, MELLANOX = 0x2c9, CLOCK_SHIFT = 20 };
/* A page has two registers for general use. */
#define REGISTER_BYTES (REGISTERS / 2 * PAGE)

struct qp *connectx_qps;
struct registers *connectx_registers;
static uint32_t freed_number;

static void describe(const struct card *card, struct ib_uverbs_query_device_resp *out, void *)
{
    *out = (struct ib_uverbs_query_device_resp){
        .fw_ver = 16ULL << 32 | 35 << 16 | 1, .vendor_id = MELLANOX, .max_qp_wr = MOST_BLOCKS, .max_sge = 30,
        .max_cqe = (1 << 22) - 1, .max_qp_rd_atom = 16, .max_qp_init_rd_atom = 16, .atomic_cap = IBV_ATOMIC_HCA,
        .device_cap_flags = card->basic ? 0 : IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2B,
        .max_srq_wr = card->basic ? 0 : MOST_BLOCKS - 1};
}

static int admit_memory(const struct card *, uint64_t, uint32_t)
{
    return 0;
}

/* The card's clock ticks every 2 ns. */
static void publish_clock(struct context *context)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct mlx5_ib_clock_info clock = {.nsec = now.tv_sec * 1000000000ull + now.tv_nsec, .cycles = connectx_cycles(),
                                       .mult = 2 << CLOCK_SHIFT, .shift = CLOCK_SHIFT, .mask = (1ULL << 41) - 1};
    REQUIRE(pwrite(context->descriptor, &clock, sizeof clock, (MLX5_IB_MMAP_CLOCK_INFO << 8) * PAGE) > 0,
            "a memory file takes a page");
}

static int get_context(struct command *command)
{
    struct registers *registers = command->context->own = malloc(sizeof *registers);
    *registers = (struct registers){.next = connectx_registers, .pages = context_map(command->context, 0, REGISTER_BYTES)};
    connectx_registers = registers;
    publish_clock(command->context);
    *(struct mlx5_ib_alloc_ucontext_resp *)command->own_out = (struct mlx5_ib_alloc_ucontext_resp){
        .qp_tab_size = 1 << 17, .bf_reg_size = 2 * FLAME_SIZE, .tot_bfregs = REGISTERS, .cache_line_size = 64,
        .max_sq_desc_sz = LONGEST_ENTRY, .max_rq_desc_sz = LONGEST_ENTRY, .max_send_wqebb = MOST_BLOCKS,
        .max_recv_wr = MOST_BLOCKS, .max_srq_recv_wr = MOST_BLOCKS, .num_ports = 1, .cqe_version = 1,
        .cmds_supp_uhw = MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE | MLX5_USER_CMDS_SUPP_UHW_CREATE_AH,
        .eth_min_inline = MLX5_USER_INLINE_MODE_L2, .clock_info_versions = 1 << MLX5_IB_CLOCK_INFO_V1};
    return 0;
}

static void close_context(struct context *context)
{
    struct registers *registers = context->own;
    UNLINK(connectx_registers, registers);
    munmap(registers->pages, REGISTER_BYTES);
    free(registers);
}

static int create_cq(struct command *command)
{
    const struct ib_uverbs_create_cq *in = command->in;
    const struct mlx5_ib_create_cq *own = command->own_in;
    struct registers *registers = command->context->own;
    if (!model_pin((in->cqe + 1L) * own->cqe_size))
        return ENOMEM;
    struct cq *cq = object_create(command->context, sizeof *cq, in->user_handle);
    *cq = (struct cq){cq->object, registers->cqs, events_at(in->comp_channel), (uint8_t *)own->buf_addr,
                      (__be32 *)own->db_addr, .entries = in->cqe + 1, .entry_size = own->cqe_size};
    registers->cqs = cq;
    *(struct ib_uverbs_create_cq_resp *)command->out = (struct ib_uverbs_create_cq_resp){cq->object.handle, in->cqe};
    ((struct mlx5_ib_create_cq_resp *)command->own_out)->cqn = cq->object.handle;
    return 0;
}

static int destroy_cq(struct command *command)
{
    struct cq *cq = object_at(command->context, ((const struct ib_uverbs_destroy_cq *)command->in)->cq_handle);
    UNLINK(((struct registers *)command->context->own)->cqs, cq);
    if (cq->channel)
        events_purge(cq->channel, cq);
    ((struct ib_uverbs_destroy_cq_resp *)command->out)->comp_events_reported = cq->object.events_read;
    model_pin(-(long)cq->entries * cq->entry_size);
    object_destroy(cq);
    return 0;
}

static int create_srq(struct command *command)
{
    const struct ib_uverbs_create_srq *in = command->in;
    const struct mlx5_ib_create_srq *own = command->own_in;
    REQUIRE(!command->context->card->basic && in->max_sge <= 1, "a shared queue is one that the card has");
    uint32_t stride = sizeof(struct mlx5_wqe_srq_next_seg) + sizeof(struct mlx5_wqe_data_seg);
    if (!model_pin((in->max_wr + 1L) * stride))
        return ENOMEM;
    struct srq *srq = object_create(command->context, sizeof *srq, in->user_handle);
    *srq = (struct srq){srq->object, object_at(command->context, in->pd_handle), (uint8_t *)own->buf_addr,
                        (__be32 *)own->db_addr, .entries = in->max_wr + 1, .stride = stride};
    srq->pd->children++;
    *(struct ib_uverbs_create_srq_resp *)command->out =
        (struct ib_uverbs_create_srq_resp){srq->object.handle, in->max_wr, in->max_sge, 0};
    ((struct mlx5_ib_create_srq_resp *)command->own_out)->srqn = srq->object.handle;
    return 0;
}

static int destroy_srq(struct command *command)
{
    struct srq *srq = object_at(command->context, ((const struct ib_uverbs_destroy_srq *)command->in)->srq_handle);
    srq->pd->children--;
    model_pin(-(long)srq->entries * srq->stride);
    object_destroy(srq);
    return 0;
}

static long ring_bytes(uint32_t blocks, uint32_t receives, uint32_t stride)
{
    return (long)blocks * MLX5_SEND_WQE_BB + (long)receives * stride;
}

static int create_qp(struct command *command)
{
    static uint32_t made;
    const struct ib_uverbs_create_qp *in = command->in;
    const struct mlx5_ib_create_qp *own = command->own_in;
    struct context *context = command->context;
    bool raw = in->qp_type == IBV_QPT_RAW_PACKET;
    uint32_t stride = 1 << own->rq_wqe_shift;
    REQUIRE(in->send_cq_handle == in->recv_cq_handle, "the model has one completion queue for both directions");
    int wire = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (wire < 0)
        return errno;
    if (!model_pin(ring_bytes(own->sq_wqe_count, own->rq_wqe_count, stride)))
        return close(wire), ENOMEM;
    struct qp *qp = object_create(context, sizeof *qp, in->user_handle);
    /* Register 0 has no BlueFlame, and few are handed out, so that any test meets shared ones of both kinds. */
    *qp = (struct qp){qp->object, object_at(context, in->pd_handle), connectx_qps, object_at(context, in->send_cq_handle),
                      in->is_srq ? object_at(context, in->srq_handle) : NULL, in->qp_type, IBV_QPS_RESET,
                      (uint8_t *)(raw ? own->sq_buf_addr : own->buf_addr + own->rq_wqe_count * stride),
                      (uint8_t *)own->buf_addr, (__be32 *)own->db_addr, .index = own->uidx, .flame = made++ % 3,
                      .blocks = own->sq_wqe_count, .receive_entries = own->rq_wqe_count, .receive_stride = stride,
                      .scatters = in->qp_type == IBV_QPT_RC && own->flags & MLX5_QP_FLAG_SCATTER_CQE, .socket = wire};
    /* Not zeros, so that a field that a driver forgets is noticed. */
    memset(qp->sends, 0xa5, qp->blocks * MLX5_SEND_WQE_BB);
    memset(qp->receives, 0xa5, qp->receive_entries * stride);
    struct sockaddr_un name;
    do {
        qp->number = freed_number ? freed_number : 2 + model_random() % 0xfffffd;
        freed_number = 0;
    } while (bind(wire, (struct sockaddr *)&name, model_socket_name(&name, "qp", qp->number)));
    qp->pd->children++;
    qp->cq->object.children++;
    if (qp->srq)
        qp->srq->object.children++;
    connectx_qps = qp;
    model_queues(1);
    *(struct ib_uverbs_create_qp_resp *)command->out = (struct ib_uverbs_create_qp_resp){
        qp->object.handle, qp->number, in->max_send_wr, in->max_recv_wr, in->max_send_sge, in->max_recv_sge,
        in->max_inline_data, 0};
    /* Of a page's four registers, the last two are set aside. */
    ((struct mlx5_ib_create_qp_resp *)command->own_out)->bfreg_index = qp->flame / 2 * 4 + qp->flame % 2;
    return 0;
}

/* What the InfiniBand specification requires of each step, and Linux checks. */
static uint32_t required(enum ibv_qp_type type, enum ibv_qp_state state)
{
    static const uint32_t CONNECTED[] = {
        [IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
        [IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
                        IBV_QP_MIN_RNR_TIMER,
        [IBV_QPS_RTS] = IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC,
        [IBV_QPS_ERR] = 0};
    static const uint32_t DATAGRAM[] = {
        [IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY, [IBV_QPS_RTS] = IBV_QP_SQ_PSN, [IBV_QPS_ERR] = 0};
    return IBV_QP_STATE | (type == IBV_QPT_RC ? CONNECTED[state] : type == IBV_QPT_UD ? DATAGRAM[state]
                           : state == IBV_QPS_INIT ? IBV_QP_PORT : 0);
}

static int modify_qp(struct command *command)
{
    const struct ib_uverbs_modify_qp *in = command->in;
    struct qp *qp = object_at(command->context, in->qp_handle);
    enum ibv_qp_state to = in->qp_state;
    if (to != IBV_QPS_ERR && to != qp->state + 1 && (to != IBV_QPS_INIT || qp->state != to))
        return EINVAL;
    if (in->attr_mask != required(qp->type, to))
        return EINVAL;
    qp->access = in->attr_mask & IBV_QP_ACCESS_FLAGS ? in->qp_access_flags : qp->access;
    qp->qkey = in->attr_mask & IBV_QP_QKEY ? in->qkey : qp->qkey;
    qp->retries = in->attr_mask & IBV_QP_RETRY_CNT ? in->retry_cnt : qp->retries;
    if (in->attr_mask & IBV_QP_AV) {
        qp->peer = in->dest_qp_num;
        qp->traffic_class = in->dest.traffic_class;
    }
    qp->state = to;
    if (to == IBV_QPS_RTR)
        epoll_ctl(model_sockets, EPOLL_CTL_ADD, qp->socket, &(struct epoll_event){.events = EPOLLIN, .data.ptr = qp});
    return 0;
}

static int destroy_qp(struct command *command)
{
    struct qp *qp = object_at(command->context, ((const struct ib_uverbs_destroy_qp *)command->in)->qp_handle);
    UNLINK(connectx_qps, qp);
    epoll_ctl(model_sockets, EPOLL_CTL_DEL, qp->socket, NULL);
    close(qp->socket);
    freed_number = model_reuses ? qp->number : 0;
    free(qp->in.data);
    free(qp->out.data);
    qp->pd->children--;
    qp->cq->object.children--;
    if (qp->srq)
        qp->srq->object.children--;
    ((struct ib_uverbs_destroy_qp_resp *)command->out)->events_reported = qp->object.events_read;
    model_pin(-ring_bytes(qp->blocks, qp->receive_entries, qp->receive_stride));
    model_queues(-1);
    object_destroy(qp);
    return 0;
}

/* Only Ethernet asks the kernel, for the neighbour's address. A handle keeps its protection domain in place of a user. */
static int create_ah(struct command *command)
{
    struct object *pd = object_at(command->context, ((const struct ib_uverbs_create_ah *)command->in)->pd_handle);
    pd->children++;
    ((struct ib_uverbs_create_ah_resp *)command->out)->ah_handle =
        ((struct object *)object_create(command->context, sizeof *pd, (uintptr_t)pd))->handle;
    memcpy(((struct mlx5_ib_create_ah_resp *)command->own_out)->dmac, "\x02weft!", 6);
    return 0;
}

static int destroy_ah(struct command *command)
{
    struct object *ah = object_at(command->context, *(const uint32_t *)command->in);
    ((struct object *)ah->user)->children--;
    object_destroy(ah);
    return 0;
}

const struct driver connectx_driver = {
    {[IB_USER_VERBS_CMD_GET_CONTEXT] = get_context, [IB_USER_VERBS_CMD_CREATE_CQ] = create_cq,
     [IB_USER_VERBS_CMD_DESTROY_CQ] = destroy_cq, [IB_USER_VERBS_CMD_CREATE_SRQ] = create_srq,
     [IB_USER_VERBS_CMD_DESTROY_SRQ] = destroy_srq, [IB_USER_VERBS_CMD_CREATE_QP] = create_qp,
     [IB_USER_VERBS_CMD_MODIFY_QP] = modify_qp, [IB_USER_VERBS_CMD_DESTROY_QP] = destroy_qp,
     [IB_USER_VERBS_CMD_CREATE_AH] = create_ah, [IB_USER_VERBS_CMD_DESTROY_AH] = destroy_ah,
     [IB_USER_VERBS_EX_CMD_CREATE_FLOW] = ethernet_create_flow, [IB_USER_VERBS_EX_CMD_DESTROY_FLOW] = ethernet_destroy_flow},
    describe, admit_memory, close_context, connectx_serve};

/* For tests. */

/* The peers of today's queue pairs vanish, as when their host loses power. */
void weft_model_unplug(void)
{
    pthread_mutex_lock(&model_lock);
    for (struct qp *qp = connectx_qps; qp; qp = qp->next)
        qp->peer_gone = true;
    pthread_mutex_unlock(&model_lock);
}

long weft_model_completion_queues(void)
{
    long count = 0;
    pthread_mutex_lock(&model_lock);
    for (struct registers *registers = connectx_registers; registers; registers = registers->next)
        for (struct cq *cq = registers->cqs; cq; cq = cq->next)
            count++;
    pthread_mutex_unlock(&model_lock);
    return count;
}

void weft_model_fail_device(void)
{
    pthread_mutex_lock(&model_lock);
    for (struct qp *qp = connectx_qps; qp; qp = qp->next)
        events_add(qp->object.context->asynchronous, qp, IBV_EVENT_DEVICE_FATAL);
    pthread_mutex_unlock(&model_lock);
}

/* Takes a new queue pair through each state, and then into error. */
void weft_model_start_and_fail(struct ibv_qp *qp)
{
    static const enum ibv_qp_state STATES[] = {IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS, IBV_QPS_ERR};
    for (size_t i = 0; i < sizeof STATES / sizeof *STATES; i++)
        REQUIRE(!ibv_modify_qp(qp, &(struct ibv_qp_attr){.qp_state = STATES[i], .port_num = 1}, required(qp->qp_type, STATES[i])),
                "a queue pair is new");
}
