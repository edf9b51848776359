/* The objects of libibverbs and their export by libmlx5, and the switches that tests use. */
#include "model.h"
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/random.h>
#include <sys/resource.h>

#undef ibv_query_port
#undef ibv_reg_mr

#define REGIONS 65536
#define KEY_BIT 0x80000000u
#define REMOTE_KEY_BIT 0x40000000u
#define MOST_REQUESTS 8192

struct mr {
    struct ibv_mr verbs;
    unsigned access;
};

pthread_mutex_t model_lock = PTHREAD_MUTEX_INITIALIZER;
struct ibv_device model_device = {.transport_type = IBV_TRANSPORT_IB, .name = "model0"};
long model_not_ready;

static struct mr *regions[REGIONS];
static uint32_t registrations, queues_made;
static size_t locked, locked_limit = SIZE_MAX;

void model_violation(const char *rule)
{
    fprintf(stderr, "the device model was misused: %s\n", rule);
    abort();
}

socklen_t model_socket_name(struct sockaddr_un *name, const char *kind, uint32_t number)
{
    *name = (struct sockaddr_un){.sun_family = AF_UNIX};
    return offsetof(struct sockaddr_un, sun_path) + 1 + sprintf(name->sun_path + 1, "weft-model-%s-%u", kind, number);
}

uint32_t model_random(void)
{
    uint32_t value;
    REQUIRE(getrandom(&value, sizeof value, 0) == sizeof value, "the system gives random numbers");
    return value;
}

void events_open(struct events *events)
{
    events->descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE);
}

void events_add(struct events *events, void *object, int type)
{
    struct event **end = &events->first;
    while (*end)
        end = &(*end)->next;
    *end = malloc(sizeof **end);
    **end = (struct event){.object = object, .type = type};
    eventfd_write(events->descriptor, 1);
}

static void events_unlink(struct events *events, struct event **at)
{
    struct event *gone = *at;
    eventfd_t one;
    *at = gone->next;
    free(gone);
    eventfd_read(events->descriptor, &one);
}

bool events_take(struct events *events, struct event *out)
{
    if (!events->first) {
        errno = EAGAIN;
        return false;
    }
    *out = *events->first;
    events_unlink(events, &events->first);
    return true;
}

void events_purge(struct events *events, void *object)
{
    for (struct event **at = &events->first; *at;) {
        if ((*at)->object == object)
            events_unlink(events, at);
        else
            at = &(*at)->next;
    }
}

struct ibv_device **ibv_get_device_list(int *count)
{
    static struct ibv_device *list[] = {&model_device, NULL};
    if (count)
        *count = 1;
    return list;
}

void ibv_free_device_list(struct ibv_device **list)
{
    (void)list;
}

const char *ibv_get_device_name(struct ibv_device *device)
{
    return device->name;
}

bool mlx5dv_is_supported(struct ibv_device *device)
{
    return device == &model_device;
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
    struct context *context = calloc(1, sizeof *context);
    events_open(&context->asynchronous);
    if (context->asynchronous.descriptor < 0) {
        free(context);
        return NULL;
    }
    context->verbs.device = device;
    context->verbs.ops = driver_operations;
    context->verbs.async_fd = context->asynchronous.descriptor;
    return &context->verbs;
}

int ibv_close_device(struct ibv_context *verbs)
{
    struct context *context = (struct context *)verbs;
    REQUIRE(context->children == 0, "a context is closed after all that is on it");
    for (struct flame *flame; (flame = context->flames); free(flame))
        context->flames = flame->next;
    close(verbs->async_fd);
    free(context);
    return 0;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *out)
{
    (void)context;
    *out = (struct ibv_device_attr){.max_qp_wr = MOST_REQUESTS, .max_qp_rd_atom = 16, .max_qp_init_rd_atom = 16,
                                    .atomic_cap = IBV_ATOMIC_HCA, .phys_port_cnt = 1};
    return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t port, struct _compat_ibv_port_attr *compatible)
{
    (void)context;
    struct ibv_port_attr *out = (struct ibv_port_attr *)compatible;
    out->state = IBV_PORT_ACTIVE;
    out->active_mtu = IBV_MTU_1024;
    out->gid_tbl_len = 4;
    out->max_msg_sz = 1 << 30;
    out->link_layer = IBV_LINK_LAYER_ETHERNET;
    return port == 1 ? 0 : EINVAL;
}

int ibv_query_gid(struct ibv_context *context, uint8_t port, int index, union ibv_gid *out)
{
    static const union ibv_gid table[4] = {{.raw = {0xfe, 0x80, [15] = 1}},
                                           {.raw = {[10] = 0xff, 0xff, 192, 0, 2, 1}},
                                           {.raw = {[10] = 0xff, 0xff, 192, 0, 2, 2}}};
    (void)context, (void)port;
    *out = table[index];
    return 0;
}

int ibv_get_async_event(struct ibv_context *context, struct ibv_async_event *out)
{
    struct event event;
    pthread_mutex_lock(&model_lock);
    bool found = events_take(&((struct context *)context)->asynchronous, &event);
    pthread_mutex_unlock(&model_lock);
    if (found)
        *out = (struct ibv_async_event){.element.qp = event.object, .event_type = event.type};
    return found ? 0 : -1;
}

void ibv_ack_async_event(struct ibv_async_event *event)
{
    (void)event;
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
    struct pd *pd = calloc(1, sizeof *pd);
    pd->verbs.context = context;
    ((struct context *)context)->children++;
    return &pd->verbs;
}

int ibv_dealloc_pd(struct ibv_pd *pd)
{
    REQUIRE(((struct pd *)pd)->children == 0, "a protection domain is freed after its regions, queues and handles");
    ((struct context *)pd->context)->children--;
    free(pd);
    return 0;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length, int access)
{
    REQUIRE(length > 0, "a region is not empty");
    REQUIRE(access & IBV_ACCESS_LOCAL_WRITE || !(access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)),
            "remote writing needs local writing");
    struct mr *mr = NULL;
    pthread_mutex_lock(&model_lock);
    if (locked + length <= locked_limit) {
        uint32_t index = registrations++ % REGIONS;
        while (regions[index])
            index = (index + 1) % REGIONS;
        uint32_t key = KEY_BIT | index << 8 | (registrations / REGIONS & 0xff);
        mr = regions[index] = malloc(sizeof *mr);
        *mr = (struct mr){{pd->context, pd, address, length, index, key, key | REMOTE_KEY_BIT}, access};
        locked += length;
        ((struct pd *)pd)->children++;
    }
    pthread_mutex_unlock(&model_lock);
    errno = ENOMEM;
    return (struct ibv_mr *)mr;
}

int ibv_dereg_mr(struct ibv_mr *mr)
{
    pthread_mutex_lock(&model_lock);
    regions[mr->handle] = NULL;
    locked -= mr->length;
    ((struct pd *)mr->pd)->children--;
    pthread_mutex_unlock(&model_lock);
    free(mr);
    return 0;
}

uint8_t *memory_at(struct qp *qp, uint32_t key, bool remote, uint64_t address, uint32_t length, unsigned access)
{
    struct mr *mr = regions[(key >> 8) % REGIONS];
    if (!mr || key != (remote ? mr->verbs.rkey : mr->verbs.lkey) || mr->verbs.pd != qp->verbs.pd ||
        access & ~mr->access)
        return NULL;
    uint64_t offset = address - (uint64_t)mr->verbs.addr;
    return offset <= mr->verbs.length && length <= mr->verbs.length - offset ? (uint8_t *)address : NULL;
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
    struct channel *channel = calloc(1, sizeof *channel);
    events_open(&channel->completions);
    if (channel->completions.descriptor < 0) {
        free(channel);
        return NULL;
    }
    channel->verbs = (struct ibv_comp_channel){.context = context, .fd = channel->completions.descriptor};
    ((struct context *)context)->children++;
    return &channel->verbs;
}

int ibv_destroy_comp_channel(struct ibv_comp_channel *channel)
{
    REQUIRE(channel->refcnt == 0, "a completion channel is destroyed after its queues");
    ((struct context *)channel->context)->children--;
    close(channel->fd);
    free(channel);
    return 0;
}

static uint32_t power_of_two(uint32_t least)
{
    return least <= 1 ? 1 : 1u << (32 - __builtin_clz(least - 1));
}

/* Successive queues differ in the ways that cards and their settings do, so that any test meets all of them. */
struct ibv_cq *ibv_create_cq(struct ibv_context *context, int entries, void *cq_context,
                             struct ibv_comp_channel *channel, int vector)
{
    (void)vector;
    struct cq *cq = calloc(1, sizeof *cq);
    cq->number = __atomic_add_fetch(&queues_made, 1, __ATOMIC_RELAXED);
    cq->entries = power_of_two(entries + 1);
    cq->entry_size = cq->number % 2 ? 64 : 128;
    cq->ring = calloc(cq->entries, cq->entry_size);
    for (uint32_t i = 1; i <= cq->entries; i++)
        ((struct mlx5_cqe64 *)(cq->ring + i * cq->entry_size))[-1].op_own = MLX5_CQE_INVALID << 4;
    cq->verbs = (struct ibv_cq){.context = context, .channel = channel, .cq_context = cq_context, .cqe =
                                cq->entries - 1};
    channel->refcnt++;
    return &cq->verbs;
}

int ibv_destroy_cq(struct ibv_cq *verbs)
{
    struct cq *cq = (struct cq *)verbs;
    REQUIRE(!cq->qp, "a completion queue is destroyed after its queue pair");
    REQUIRE(cq->events_taken == cq->events_acknowledged, "completion events are acknowledged");
    pthread_mutex_lock(&model_lock);
    events_purge(&((struct channel *)verbs->channel)->completions, cq);
    pthread_mutex_unlock(&model_lock);
    verbs->channel->refcnt--;
    free(cq->ring);
    free(cq);
    return 0;
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **cq_context)
{
    struct event event;
    pthread_mutex_lock(&model_lock);
    bool found = events_take(&((struct channel *)channel)->completions, &event);
    pthread_mutex_unlock(&model_lock);
    if (!found)
        return -1;
    ((struct cq *)event.object)->events_taken++;
    *cq = event.object;
    *cq_context = (*cq)->cq_context;
    return 0;
}

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned count)
{
    ((struct cq *)cq)->events_acknowledged += count;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *wanted)
{
    struct cq *cq = (struct cq *)wanted->send_cq;
    struct ibv_qp_cap *cap = &wanted->cap;
    REQUIRE(wanted->send_cq == wanted->recv_cq && !cq->qp, "the model has one completion queue for each queue pair");
    if (cap->max_inline_data > MOST_INLINE || cap->max_send_wr > MOST_REQUESTS || cap->max_recv_wr > MOST_REQUESTS) {
        errno = EINVAL;
        return NULL;
    }
    struct qp *qp = calloc(1, sizeof *qp);
    qp->verbs = (struct ibv_qp){.context = pd->context, .pd = pd, .send_cq = &cq->verbs, .recv_cq = &cq->verbs,
                                .qp_type = wanted->qp_type};
    qp->socket = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    REQUIRE(qp->socket >= 0, "the process has descriptors left");
    struct sockaddr_un name;
    do
        qp->verbs.qp_num = 2 + model_random() % 0xfffffd;
    while (bind(qp->socket, (struct sockaddr *)&name, model_socket_name(&name, "qp", qp->verbs.qp_num)));

    size_t head = sizeof(struct mlx5_wqe_ctrl_seg) + sizeof(struct mlx5_wqe_datagram_seg);
    size_t data = sizeof(struct mlx5_wqe_inl_data_seg) + (cap->max_inline_data < 12 ? 12 : cap->max_inline_data);
    qp->blocks = power_of_two(cap->max_send_wr * ((head + data + MLX5_SEND_WQE_BB - 1) / MLX5_SEND_WQE_BB));
    qp->inline_size = cap->max_inline_data;
    qp->receive_entries = power_of_two(cap->max_recv_wr);
    qp->receive_stride = sizeof(struct mlx5_wqe_data_seg) * (cq->number % 5 ? 1 : 2);
    qp->flame_size = cq->number % 3 ? FLAME_SIZE : 0;
    struct context *context = (struct context *)pd->context;
    struct flame *flame = calloc(1, sizeof *flame);
    flame->next = context->flames;
    context->flames = flame;
    qp->flame = flame->words;
    /* Not zeros, so that a field that a driver forgets is noticed. */
    qp->sends = memset(malloc(qp->blocks * MLX5_SEND_WQE_BB), 0xa5, qp->blocks * MLX5_SEND_WQE_BB);
    qp->receives = memset(malloc(qp->receive_entries * qp->receive_stride), 0xa5,
                          qp->receive_entries * qp->receive_stride);
    qp->send_ids = calloc(qp->blocks, sizeof(uint64_t));
    qp->receive_ids = calloc(qp->receive_entries, sizeof(uint64_t));
    cq->qp = qp;
    pthread_mutex_lock(&model_lock);
    ((struct pd *)pd)->children++;
    qp->next = device_qps;
    device_qps = qp;
    device_start();
    pthread_mutex_unlock(&model_lock);
    return &qp->verbs;
}

int ibv_modify_qp(struct ibv_qp *verbs, struct ibv_qp_attr *wanted, int mask)
{
    struct qp *qp = (struct qp *)verbs;
    enum ibv_qp_state to = wanted->qp_state;
    pthread_mutex_lock(&model_lock);
    REQUIRE(mask & IBV_QP_STATE && (to == verbs->state + 1 || (to == IBV_QPS_INIT && verbs->state == to)),
            "a queue pair goes through its states in order");
    if (mask & IBV_QP_ACCESS_FLAGS)
        qp->access = wanted->qp_access_flags;
    if (mask & IBV_QP_QKEY)
        qp->qkey = wanted->qkey;
    if (mask & IBV_QP_DEST_QPN)
        qp->peer = wanted->dest_qp_num;
    verbs->state = to;
    if (to == IBV_QPS_RTR)
        device_listen(qp);
    pthread_mutex_unlock(&model_lock);
    return 0;
}

int ibv_destroy_qp(struct ibv_qp *verbs)
{
    struct qp *qp = (struct qp *)verbs;
    pthread_mutex_lock(&model_lock);
    device_forget(qp);
    events_purge(&((struct context *)verbs->context)->asynchronous, qp);
    ((struct pd *)verbs->pd)->children--;
    ((struct cq *)verbs->send_cq)->qp = NULL;
    pthread_mutex_unlock(&model_lock);
    close(qp->socket);
    void *parts[] = {qp->sends, qp->receives, qp->send_ids, qp->receive_ids, qp->in.data, qp->out.data, qp};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        free(parts[i]);
    return 0;
}

struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *route)
{
    REQUIRE(route->is_global && route->port_num == 1 && route->grh.hop_limit, "RoCE needs a global route");
    struct ah *ah = calloc(1, sizeof *ah);
    ah->verbs.pd = pd;
    ah->av.hop_limit = route->grh.hop_limit;
    memcpy(ah->av.rgid, route->grh.dgid.raw, sizeof ah->av.rgid);
    ((struct pd *)pd)->children++;
    return &ah->verbs;
}

int ibv_destroy_ah(struct ibv_ah *ah)
{
    ((struct pd *)ah->pd)->children--;
    free(ah);
    return 0;
}

int mlx5dv_init_obj(struct mlx5dv_obj *objects, uint64_t types)
{
    if (types & MLX5DV_OBJ_QP) {
        struct qp *qp = (struct qp *)objects->qp.in;
        REQUIRE(objects->qp.out->comp_mask == 0, "comp_mask is an input too");
        *objects->qp.out = (struct mlx5dv_qp){.dbrec = qp->record,
                                              .sq = {qp->sends, qp->blocks, MLX5_SEND_WQE_BB},
                                              .rq = {qp->receives, qp->receive_entries, qp->receive_stride},
                                              .bf = {qp->flame, qp->flame_size}};
    }
    if (types & MLX5DV_OBJ_CQ) {
        struct cq *cq = (struct cq *)objects->cq.in;
        *objects->cq.out =
            (struct mlx5dv_cq){cq->ring, cq->record, cq->entries, cq->entry_size, cq->page, cq->number, 0};
    }
    if (types & MLX5DV_OBJ_AH)
        *objects->ah.out = (struct mlx5dv_ah){.av = &((struct ah *)objects->ah.in)->av};
    return 0;
}

/* On request, keeps to the process's own limit, as a kernel does for a user without privileges. */
__attribute__((constructor)) static void obey_locked_memory_limit(void)
{
    struct rlimit limit;
    if (getenv("WEFT_MODEL_OBEYS_MEMLOCK") && getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
        locked_limit = limit.rlim_cur;
}

/* Limits the registered bytes to so many more than now; lifts the limit for a negative number. */
void weft_model_limit_locked_memory(long more)
{
    pthread_mutex_lock(&model_lock);
    locked_limit = more < 0 ? SIZE_MAX : locked + more;
    pthread_mutex_unlock(&model_lock);
}

long weft_model_registrations(void)
{
    return __atomic_load_n(&registrations, __ATOMIC_RELAXED);
}

/* How often a message has found no receive. */
long weft_model_not_ready(void)
{
    return __atomic_load_n(&model_not_ready, __ATOMIC_RELAXED);
}

/* The peers of today's queue pairs vanish, as when their host loses power. */
void weft_model_unplug(void)
{
    pthread_mutex_lock(&model_lock);
    for (struct qp *qp = device_qps; qp; qp = qp->next)
        qp->peer_gone = true;
    pthread_mutex_unlock(&model_lock);
}

void weft_model_fail_device(void)
{
    pthread_mutex_lock(&model_lock);
    for (struct qp *qp = device_qps; qp; qp = qp->next)
        events_add(&((struct context *)qp->verbs.context)->asynchronous, qp, IBV_EVENT_DEVICE_FATAL);
    pthread_mutex_unlock(&model_lock);
}
