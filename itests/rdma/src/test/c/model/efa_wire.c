/* The network: each piece of work is one call to the target queue pair's socket. */
#include "efa.h"

#include <fcntl.h>
#include <poll.h>

/* Work is taken at random from the oldest few, and some sends find the receiver not ready although it is. */
enum { SHUFFLED = 8, ONE_REFUSAL_IN = 24, RETRY_PAUSE_MS = 1, SPARES = 16, SILENT_HOSTS = 16 };

struct call {
    union ibv_gid caller;
    uint32_t caller_queue_pair, queue_key, length, key, immediate;
    enum operation operation;
    bool has_immediate;
    uint64_t address;
};

/* A socket of a queue pair's: to a target, or from a caller. */
struct link {
    struct link *next;
    struct queue_pair *owner;
    int socket;
    bool outgoing;
    union ibv_gid gid;
    uint32_t queue_pair;
};

static int folder = -1, spares[SPARES], spare_count;

__attribute__((constructor)) static void open_folder(void)
{
    folder = open(FOLDER "/fabric", O_PATH | O_DIRECTORY | O_CLOEXEC);
    while (spare_count < SPARES) {
        spares[spare_count++] = fcntl(folder, F_DUPFD_CLOEXEC, 0);
    }
}

/* A device needs no descriptors, so the model has some put by for a process that has run out. */
static bool makes_room(void)
{
    int left = errno == EMFILE ? __atomic_sub_fetch(&spare_count, 1, __ATOMIC_RELAXED) : -1;
    return left >= 0 && close(spares[left]) == 0;
}

/* By way of the descriptor, since a socket's path must be short. */
static struct sockaddr_un socket_name(const union ibv_gid *gid, uint32_t queue_pair)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    snprintf(name.sun_path, sizeof name.sun_path, "/proc/self/fd/%d/%llx-%u", folder,
             (unsigned long long)be64toh(gid->global.interface_id), queue_pair);
    return name;
}

static struct sockaddr_un own_name(struct queue_pair *qp)
{
    union ibv_gid gid = card_own_gid();
    return socket_name(&gid, qp->number);
}

static bool transfer(int socket, void *bytes, size_t length, bool sends)
{
    for (size_t done = 0; done < length;) {
        char *at = (char *)bytes + done;
        ssize_t moved = sends ? send(socket, at, length - done, MSG_NOSIGNAL) : recv(socket, at, length - done, 0);
        if (moved == 0 || (moved < 0 && errno != EINTR)) {
            return false;
        }
        done += moved > 0 ? moved : 0;
    }
    return true;
}

/* With the lock held, as is the next. */
static struct link *add_link(struct queue_pair *qp, struct link model)
{
    struct link *link = malloc(sizeof *link);
    *link = model;
    link->owner = qp;
    link->next = qp->links;
    if (qp->closing) {
        shutdown(link->socket, SHUT_RDWR);
    }
    return qp->links = link;
}

static void remove_link(struct link *link)
{
    UNLINK(link->owner->links, link);
    close(link->socket);
    free(link);
}

/* The target's side. */

static enum outcome execute(struct queue_pair *qp, const struct call *call, char *bytes)
{
    bool sends = call->operation == SEND, reads = call->operation == READ, consumes = sends || call->has_immediate;
    if (qp->closing || call->queue_key != qp->queue_key) {
        return BAD_QUEUE_PAIR;
    }
    const struct receive_entry *receive = consumes ? efa_next_receive(qp) : NULL;
    if (!sends && !efa_knows(&call->caller)) {
        return UNKNOWN_PEER;
    } else if (consumes && !receive) {
        return NOT_READY;
    } else if (sends && call->length > receive->length) {
        return BAD_REMOTE_LENGTH;
    }
    uint8_t *memory = sends ? memory_at(qp->pd, qp, receive->key, false, receive->address, call->length, IBV_ACCESS_LOCAL_WRITE)
                            : memory_at(qp->pd, qp, call->key, true, call->address, call->length,
                                        reads ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE);
    if (!memory) {
        return BAD_REMOTE_ADDRESS;
    }
    model_corrupt(memcpy(reads ? bytes : (char *)memory, reads ? (char *)memory : bytes, call->length), call->length);
    if (consumes) {
        efa_received(qp, (struct completion){.has_immediate = call->has_immediate, .operation = call->operation,
                                             .length = call->length, .sender = call->caller_queue_pair,
                                             .immediate = call->immediate, .length_high = call->length >> 16},
                     &call->caller);
    }
    return DONE;
}

static void *serve(void *argument)
{
    struct link *link = argument;
    struct queue_pair *qp = link->owner;
    char *bytes = malloc(LARGEST_RDMA);
    for (struct call call; transfer(link->socket, &call, sizeof call, false) && call.length <= LARGEST_RDMA;) {
        bool reads = call.operation == READ;
        if (!transfer(link->socket, bytes, reads ? 0 : call.length, false)) {
            break;
        }
        pthread_mutex_lock(&model_lock);
        enum outcome outcome = execute(qp, &call, bytes);
        pthread_mutex_unlock(&model_lock);
        transfer(link->socket, &outcome, sizeof outcome, true);
        transfer(link->socket, bytes, reads && outcome == DONE ? call.length : 0, true);
    }
    free(bytes);
    pthread_mutex_lock(&model_lock);
    remove_link(link);
    qp->users--;
    pthread_cond_broadcast(&qp->changed);
    pthread_mutex_unlock(&model_lock);
    return NULL;
}

static void *accept_callers(void *argument)
{
    struct queue_pair *qp = argument;
    for (int caller; (caller = accept4(qp->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0 || errno == EINTR || makes_room();) {
        pthread_t server;
        pthread_mutex_lock(&model_lock);
        if (caller >= 0 && pthread_create(&server, NULL, serve, add_link(qp, (struct link){.socket = caller})) == 0) {
            qp->users++;
            pthread_detach(server);
        }
        pthread_mutex_unlock(&model_lock);
    }
    return NULL;
}

/* The initiator's side. These are called with the lock held, and let go of it while they wait. */

static struct link *link_to(struct queue_pair *qp, const struct work *work)
{
    for (struct link *link = qp->links; link; link = link->next) {
        if (link->outgoing && link->queue_pair == work->entry.queue_pair
            && memcmp(&link->gid, &work->gid, sizeof link->gid) == 0) {
            /* Between calls, only a target that has gone makes it readable. Another may have its number by now. */
            if (poll(&(struct pollfd){.fd = link->socket, .events = POLLIN}, 1, 0) <= 0) {
                return link;
            }
            remove_link(link);
            break;
        }
    }
    struct sockaddr_un name = socket_name(&work->gid, work->entry.queue_pair);
    int target;
    while ((target = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) < 0 && makes_room()) {
    }
    pthread_mutex_unlock(&model_lock);
    bool connected = connect(target, (struct sockaddr *)&name, sizeof name) == 0;
    pthread_mutex_lock(&model_lock);
    if (!connected) {
        close(target);
        return NULL;
    }
    return add_link(qp, (struct link){.socket = target, .outgoing = true, .gid = work->gid,
                                      .queue_pair = work->entry.queue_pair});
}

/* Of a send, the ranges are all local, or else the bytes are inline. */
static bool copy_local(struct queue_pair *qp, const struct send_entry *entry, char *bytes, bool inwards)
{
    if (entry->is_inline) {
        return memcpy(bytes, entry->inline_bytes, entry->count);
    }
    const struct range *first = entry->ranges + (entry->operation != SEND);
    for (const struct range *range = first; range < first + entry->count; bytes += range++->length) {
        char *memory = (char *)memory_at(qp->pd, qp, range->key, false, range->address, range->length,
                                         inwards ? IBV_ACCESS_LOCAL_WRITE : 0);
        if (!memory) {
            return false;
        }
        memcpy(inwards ? memory : bytes, inwards ? bytes : memory, range->length);
    }
    return true;
}

static enum outcome attempt(struct queue_pair *qp, const struct work *work, char *bytes)
{
    const struct send_entry *entry = &work->entry;
    bool reads = entry->operation == READ;
    uint32_t length = entry->is_inline ? entry->count : entry->count ? entry->ranges[0].length : 0;
    length += !entry->is_inline && entry->count > 1 ? entry->ranges[1].length : 0;
    REQUIRE(length <= (entry->operation == SEND ? MTU : LARGEST_RDMA), "work is within the device's limits");
    struct call call = {card_own_gid(), qp->number, entry->queue_key, length, entry->ranges[0].key, entry->immediate,
                        entry->operation, entry->has_immediate, entry->ranges[0].address};
    if (!reads && !copy_local(qp, entry, bytes, false)) {
        return BAD_LOCAL_KEY;
    }
    struct link *link = link_to(qp, work);
    if (!link) {
        return BAD_QUEUE_PAIR;
    }
    enum outcome outcome;
    pthread_mutex_unlock(&model_lock);
    bool answered = transfer(link->socket, &call, sizeof call, true)
                    && transfer(link->socket, bytes, reads ? 0 : call.length, true)
                    && transfer(link->socket, &outcome, sizeof outcome, false)
                    && transfer(link->socket, bytes, reads && outcome == DONE ? call.length : 0, false);
    pthread_mutex_lock(&model_lock);
    if (!answered) {
        remove_link(link);
        return UNRESPONSIVE;
    }
    return reads && outcome == DONE && !copy_local(qp, entry, bytes, true) ? BAD_LOCAL_KEY : outcome;
}

/* The keys of queue pairs whose hosts do not answer. The device keeps trying. */
static uint32_t silent[SILENT_HOSTS], silent_count;

static bool is_silent(uint32_t queue_key)
{
    bool found = false;
    for (uint32_t i = 0; i < silent_count; i++) {
        found |= silent[i] == queue_key;
    }
    return found;
}

/* For tests. A key of 0 has all answer again. */
void weft_model_silence(uint32_t queue_key)
{
    pthread_mutex_lock(&model_lock);
    REQUIRE(silent_count < SILENT_HOSTS, "few hosts are silent");
    silent[silent_count] = queue_key;
    silent_count = queue_key ? silent_count + 1 : 0;
    pthread_mutex_unlock(&model_lock);
}

static void *do_work(void *argument)
{
    struct queue_pair *qp = argument;
    struct ring *sends = &qp->sends;
    char *bytes = malloc(LARGEST_RDMA);
    unsigned seed = qp->number;
    pthread_mutex_lock(&model_lock);
    while (!qp->closing) {
        if (sends->count == 0) {
            pthread_cond_wait(&qp->changed, &model_lock);
            continue;
        }
        struct work *chosen = ring_at(sends, rand_r(&seed) % (sends->count < SHUFFLED ? sends->count : SHUFFLED));
        struct work work = *chosen;
        *chosen = *ring_at(sends, 0);
        sends->first = (sends->first + 1) % sends->capacity;
        sends->count--;
        bool unanswered = is_silent(work.entry.queue_key), patient = unanswered || qp->retries == RETRY_FOR_EVER;
        bool refused = unanswered || (!patient && work.entry.operation == SEND && rand_r(&seed) % ONE_REFUSAL_IN == 0);
        enum outcome outcome = qp->stopped ? FLUSHED : refused ? NOT_READY : attempt(qp, &work, bytes);
        qp->stopped |= outcome == BAD_LOCAL_KEY;
        if (outcome == NOT_READY && patient) {
            *ring_at(sends, sends->count++) = work;
            pthread_mutex_unlock(&model_lock);
            poll(NULL, 0, RETRY_PAUSE_MS);
            pthread_mutex_lock(&model_lock);
        } else if (!qp->closing) {
            efa_sent(qp, &work, outcome);
        }
    }
    pthread_mutex_unlock(&model_lock);
    free(bytes);
    return NULL;
}

int efa_join(struct queue_pair *qp)
{
    struct sockaddr_un name = own_name(qp);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    unlink(name.sun_path);
    if (bind(listener, (struct sockaddr *)&name, sizeof name) < 0 || listen(listener, SOMAXCONN) < 0) {
        int error = errno;
        close(listener);
        return error;
    }
    qp->listener = listener;
    pthread_create(&qp->acceptor, NULL, accept_callers, qp);
    pthread_create(&qp->worker, NULL, do_work, qp);
    return 0;
}

void efa_leave(struct queue_pair *qp)
{
    qp->closing = true;
    for (struct link *link = qp->links; link; link = link->next) {
        /* A caller still gets the answer to what has been done. */
        shutdown(link->socket, link->outgoing ? SHUT_RDWR : SHUT_RD);
    }
    pthread_cond_broadcast(&qp->changed);
    pthread_mutex_unlock(&model_lock);
    if (qp->listener >= 0) {
        struct sockaddr_un name = own_name(qp);
        unlink(name.sun_path);
        shutdown(qp->listener, SHUT_RDWR);
        pthread_join(qp->acceptor, NULL);
        pthread_join(qp->worker, NULL);
        close(qp->listener);
    }
    pthread_mutex_lock(&model_lock);
    while (qp->users > 0) {
        pthread_cond_wait(&qp->changed, &model_lock);
    }
    while (qp->links) {
        remove_link(qp->links);
    }
}
