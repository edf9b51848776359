/* librdmacm over IPv4, for queue pairs that it does not own. A connection is one Unix socket, whose end disconnects. */
#include "connectx.h"
#include <rdma/rdma_cma.h>
#include <sys/epoll.h>

#define REQUEST_DATA 56
#define ANSWER_DATA 148
#define NOBODY_LISTENS 8
#define TIMED_OUT 4
#define CONSUMER_REJECTED 28

enum state { IDLE, LISTENING, UNANNOUNCED, ASKED, ACCEPTED, CALLING, ANSWERED, CONNECTED, ENDED };

struct note {
    enum rdma_cm_event_type type;
    struct sockaddr_in from, to;
    uint32_t qp_number;
    uint8_t traffic_class, responder_resources, initiator_depth, length, data[ANSWER_DATA];
};

struct cm_channel {
    struct rdma_event_channel rdma;
    struct events local;
    struct id *ids;
};

struct id {
    struct rdma_cm_id rdma;
    struct id *next, *listener;
    enum state state;
    int socket, unacknowledged;
    struct note heard;
    uint8_t traffic_class;
    /* Of librdmacm's own context, only the name is of use. */
    struct ibv_context context;
    struct ibv_device device;
};

struct cm_event {
    struct rdma_cm_event rdma;
    struct note note;
};

static int fail(int error)
{
    errno = error;
    return -1;
}

static struct cm_channel *channel_of(struct id *id)
{
    return (struct cm_channel *)id->rdma.channel;
}

static const struct card *card_of(const struct sockaddr *address)
{
    return address->sa_family == AF_INET ? card_at(be32toh(((struct sockaddr_in *)address)->sin_addr.s_addr)) : NULL;
}

static void attach(struct id *id, const struct sockaddr *address)
{
    strcpy(id->device.name, card_of(address)->name);
    id->context.device = &id->device;
    id->rdma.verbs = &id->context;
    id->rdma.port_num = 1;
}

static void watch(struct id *id, enum state state)
{
    id->state = state;
    epoll_ctl(id->rdma.channel->fd, state == ENDED ? EPOLL_CTL_DEL : EPOLL_CTL_ADD, id->socket,
              &(struct epoll_event){.events = EPOLLIN, .data.ptr = id});
}

struct rdma_event_channel *rdma_create_event_channel(void)
{
    struct cm_channel *channel = calloc(1, sizeof *channel);
    channel->rdma.fd = epoll_create1(EPOLL_CLOEXEC);
    events_open(&channel->local);
    if (channel->rdma.fd < 0 || channel->local.descriptor < 0) {
        rdma_destroy_event_channel(&channel->rdma);
        errno = EMFILE;
        return NULL;
    }
    epoll_ctl(channel->rdma.fd, EPOLL_CTL_ADD, channel->local.descriptor, &(struct epoll_event){.events = EPOLLIN});
    return &channel->rdma;
}

void rdma_destroy_event_channel(struct rdma_event_channel *rdma)
{
    struct cm_channel *channel = (struct cm_channel *)rdma;
    REQUIRE(!channel->ids, "an event channel is destroyed after its ids");
    close(channel->local.descriptor);
    close(rdma->fd);
    free(channel);
}

static struct id *new_id(struct rdma_event_channel *channel, int socket)
{
    REQUIRE(socket >= 0, "the process has descriptors left");
    struct id *id = calloc(1, sizeof *id);
    id->rdma.channel = channel;
    id->socket = socket;
    id->next = channel_of(id)->ids;
    return channel_of(id)->ids = id;
}

int rdma_create_id(struct rdma_event_channel *channel, struct rdma_cm_id **out, void *context,
                   enum rdma_port_space space)
{
    (void)context;
    REQUIRE(space == RDMA_PS_TCP, "connections are in the TCP port space");
    *out = &new_id(channel, socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0))->rdma;
    return 0;
}

int rdma_destroy_id(struct rdma_cm_id *rdma)
{
    struct id *id = (struct id *)rdma;
    REQUIRE(!id->unacknowledged, "an id is destroyed after its events are acknowledged");
    for (struct id **at = &channel_of(id)->ids; *at;) {
        if (*at == id)
            *at = id->next;
        else if ((*at)->state == UNANNOUNCED && (*at)->listener == id)
            rdma_destroy_id(&(*at)->rdma);
        else
            at = &(*at)->next;
    }
    events_purge(&channel_of(id)->local, id);
    watch(id, ENDED);
    close(id->socket);
    free(id);
    return 0;
}

int rdma_bind_addr(struct rdma_cm_id *rdma, struct sockaddr *address)
{
    struct sockaddr_in wanted = *(struct sockaddr_in *)address;
    if (card_of(address))
        attach((struct id *)rdma, address);
    else if (address->sa_family != AF_INET || wanted.sin_addr.s_addr)
        return fail(EADDRNOTAVAIL);
    for (;;) {
        struct sockaddr_un name;
        uint16_t port = wanted.sin_port ? be16toh(wanted.sin_port) : 1024 + model_random() % 64000;
        if (!bind(((struct id *)rdma)->socket, (struct sockaddr *)&name, model_socket_name(&name, "port", port))) {
            wanted.sin_port = htobe16(port);
            rdma->route.addr.src_sin = wanted;
            return 0;
        }
        if (wanted.sin_port)
            return -1;
    }
}

int rdma_set_option(struct rdma_cm_id *rdma, int level, int option, void *value, size_t size)
{
    if (level != RDMA_OPTION_ID || option != RDMA_OPTION_ID_TOS || size != 1)
        return fail(EINVAL);
    ((struct id *)rdma)->traffic_class = *(uint8_t *)value;
    return 0;
}

int rdma_listen(struct rdma_cm_id *rdma, int backlog)
{
    int result = listen(((struct id *)rdma)->socket, backlog);
    watch((struct id *)rdma, LISTENING);
    return result;
}

int rdma_resolve_addr(struct rdma_cm_id *rdma, struct sockaddr *source, struct sockaddr *destination, int timeout)
{
    (void)timeout;
    if (source && rdma_bind_addr(rdma, source))
        return -1;
    rdma->route.addr.dst_sin = *(struct sockaddr_in *)destination;
    events_add(&channel_of((struct id *)rdma)->local, rdma,
               rdma->verbs && card_of(destination) ? RDMA_CM_EVENT_ADDR_RESOLVED : RDMA_CM_EVENT_ADDR_ERROR);
    return 0;
}

int rdma_resolve_route(struct rdma_cm_id *rdma, int timeout)
{
    (void)timeout;
    events_add(&channel_of((struct id *)rdma)->local, rdma, RDMA_CM_EVENT_ROUTE_RESOLVED);
    return 0;
}

int rdma_init_qp_attr(struct rdma_cm_id *rdma, struct ibv_qp_attr *attributes, int *mask)
{
    struct id *id = (struct id *)rdma;
    bool knows_peer = id->heard.qp_number;
    char next;
    /* Linux knows of a connection's end before the program does. */
    if (id->state == ENDED || (id->state == CONNECTED && recv(id->socket, &next, 1, MSG_PEEK) == 0))
        return fail(EINVAL);
    *mask = IBV_QP_STATE;
    if (attributes->qp_state == IBV_QPS_INIT) {
        /* As in Linux, a caller learns the peer's rights from the answer. */
        *mask |= IBV_QP_ACCESS_FLAGS | IBV_QP_PKEY_INDEX | IBV_QP_PORT;
        attributes->port_num = 1;
        attributes->qp_access_flags = !knows_peer ? 0 : IBV_ACCESS_REMOTE_WRITE |
                                      (id->heard.initiator_depth ? IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC :
                                       0);
    } else if (!knows_peer) {
        return fail(EINVAL);
    } else if (attributes->qp_state == IBV_QPS_RTR) {
        *mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
                 IBV_QP_MIN_RNR_TIMER;
        attributes->dest_qp_num = id->heard.qp_number;
        attributes->ah_attr.grh.traffic_class = id->traffic_class;
    } else {
        *mask |= IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC;
        attributes->retry_cnt = 7;
    }
    return 0;
}

/* A peer that has gone is heard of as an event. InfiniBand pads the data. */
static int tell(struct id *id, enum rdma_cm_event_type type, const struct rdma_conn_param *parameters, uint8_t padded)
{
    if (parameters->private_data_len > padded)
        return fail(EINVAL);
    struct note note = {type, id->rdma.route.addr.src_sin, id->rdma.route.addr.dst_sin, parameters->qp_num,
                        id->traffic_class, parameters->responder_resources, parameters->initiator_depth, padded, {0}};
    if (parameters->private_data_len)
        memcpy(note.data, parameters->private_data, parameters->private_data_len);
    send(id->socket, &note, sizeof note, MSG_NOSIGNAL);
    return 0;
}

int rdma_connect(struct rdma_cm_id *rdma, struct rdma_conn_param *parameters)
{
    struct id *id = (struct id *)rdma;
    struct sockaddr_un name;
    if (connect(id->socket, (struct sockaddr *)&name,
                model_socket_name(&name, "port", be16toh(rdma->route.addr.dst_sin.sin_port)))) {
        events_add(&channel_of(id)->local, id, RDMA_CM_EVENT_REJECTED);
        return 0;
    }
    watch(id, CALLING);
    return tell(id, RDMA_CM_EVENT_CONNECT_REQUEST, parameters, REQUEST_DATA);
}

int rdma_accept(struct rdma_cm_id *rdma, struct rdma_conn_param *parameters)
{
    struct id *id = (struct id *)rdma;
    if (id->state != ASKED)
        return fail(EINVAL);
    id->state = ACCEPTED;
    return tell(id, RDMA_CM_EVENT_CONNECT_RESPONSE, parameters, ANSWER_DATA);
}

int rdma_reject(struct rdma_cm_id *rdma, const void *data, uint8_t length)
{
    return tell((struct id *)rdma, RDMA_CM_EVENT_REJECTED,
                &(struct rdma_conn_param){.private_data = data, .private_data_len = length}, ANSWER_DATA);
}

int rdma_establish(struct rdma_cm_id *rdma)
{
    struct id *id = (struct id *)rdma;
    REQUIRE(id->state == ANSWERED, "a connection is confirmed after its answer");
    id->state = CONNECTED;
    return tell(id, RDMA_CM_EVENT_ESTABLISHED, &(struct rdma_conn_param){0}, 0);
}

/* Reads from a connection's socket, and returns whether that made an event. */
static bool hear(struct id *id, struct cm_event *event)
{
    struct note *note = &event->note;
    ssize_t length = recv(id->socket, note, sizeof *note, 0);
    if (length < 0 && (errno == EAGAIN || errno == ECONNRESET))
        return false;
    if (length <= 0 && id->state == UNANNOUNCED)
        return rdma_destroy_id(&id->rdma), false;
    if (length <= 0) {
        connectx_catch_up();
        event->rdma.event = id->state == CONNECTED ? RDMA_CM_EVENT_DISCONNECTED : RDMA_CM_EVENT_REJECTED;
        event->rdma.status = id->state == CONNECTED ? 0 : id->state == CALLING ? NOBODY_LISTENS : TIMED_OUT;
        watch(id, ENDED);
        return true;
    }
    event->rdma.event = note->type;
    event->rdma.param.conn =
        (struct rdma_conn_param){.private_data = note->length ? note->data : NULL, .private_data_len = note->length,
                                                      .responder_resources = note->initiator_depth,
                                                      .initiator_depth = note->responder_resources, .qp_num =
                                                          note->qp_number};
    if (note->type == RDMA_CM_EVENT_CONNECT_REQUEST) {
        id->state = ASKED;
        id->heard = *note;
        id->rdma.route.addr.src_sin = note->to;
        id->rdma.route.addr.dst_sin = note->from;
        id->traffic_class = note->traffic_class;
        attach(id, &id->rdma.route.addr.src_addr);
        event->rdma.listen_id = &id->listener->rdma;
    } else if (note->type == RDMA_CM_EVENT_CONNECT_RESPONSE) {
        id->state = ANSWERED;
        id->heard = *note;
    } else if (note->type == RDMA_CM_EVENT_ESTABLISHED) {
        id->state = CONNECTED;
    } else {
        event->rdma.status = CONSUMER_REJECTED;
        watch(id, ENDED);
    }
    return true;
}

static bool next_event(struct cm_channel *channel, struct cm_event *event)
{
    struct event local;
    if (events_take(&channel->local, &local)) {
        event->rdma = (struct rdma_cm_event){.id = local.object, .event = local.type};
        event->rdma.status = local.type == RDMA_CM_EVENT_REJECTED ? NOBODY_LISTENS :
            local.type == RDMA_CM_EVENT_ADDR_ERROR ? -EHOSTUNREACH : 0;
        return true;
    }
    for (struct epoll_event ready; epoll_wait(channel->rdma.fd, &ready, 1, 0) == 1;) {
        struct id *id = ready.data.ptr;
        event->rdma.id = &id->rdma;
        if (id->state == LISTENING) {
            struct id *caller = new_id(&channel->rdma, accept4(id->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC));
            caller->listener = id;
            watch(caller, UNANNOUNCED);
        } else if (hear(id, event)) {
            return true;
        }
    }
    return false;
}

int rdma_get_cm_event(struct rdma_event_channel *channel, struct rdma_cm_event **out)
{
    struct cm_event *event = calloc(1, sizeof *event);
    if (!next_event((struct cm_channel *)channel, event)) {
        free(event);
        return fail(EAGAIN);
    }
    ((struct id *)event->rdma.id)->unacknowledged++;
    *out = &event->rdma;
    return 0;
}

int rdma_ack_cm_event(struct rdma_cm_event *event)
{
    ((struct id *)event->id)->unacknowledged--;
    free(event);
    return 0;
}
