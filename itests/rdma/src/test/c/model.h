/*
 * A model of a ConnectX card with libibverbs, librdmacm and libmlx5, for tests.
 *
 * The card (device.c, transport.c) is a thread that knows only mlx5dv.h's rings. It runs a work entry only once a
 * doorbell has named it or a later one, and aborts the process when a driver breaks a rule. Cards in different
 * processes talk through abstract Unix sockets: the IP addresses are only names.
 */
#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <infiniband/mlx5dv.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define MTU 1024
#define MOST_INLINE 256
#define FLAME_SIZE 256
#define LONGEST_ENTRY 512
#define REQUIRE(condition, rule) ((condition) ? (void)0 : model_violation(rule))

/* Events behind a descriptor that is readable while there are any. */
struct events {
    int descriptor;
    struct event {
        struct event *next;
        void *object;
        int type;
    } *first;
};

/* A doorbell register. It lasts as long as its context, since a driver may know it by its address. */
struct flame {
    struct flame *next;
    uint64_t words[2 * FLAME_SIZE / sizeof(uint64_t)];
};

struct context {
    struct ibv_context verbs;
    struct flame *flames;
    struct events asynchronous;
    int children;
};

struct pd {
    struct ibv_pd verbs;
    int children;
};

struct channel {
    struct ibv_comp_channel verbs;
    struct events completions;
};

struct ah {
    struct ibv_ah verbs;
    struct mlx5_wqe_av av;
};

struct cq {
    struct ibv_cq verbs;
    struct qp *qp;
    uint8_t *ring;
    uint32_t entries, entry_size, number;
    __be32 record[2];
    uint64_t page[8];
    /* The card's. */
    uint32_t produced, events;
    bool armed;
    /* The verbs driver's. */
    uint32_t consumed, events_taken, events_acknowledged;
};

struct bytes {
    uint8_t *data;
    size_t start, end, capacity;
};

struct qp {
    struct ibv_qp verbs;
    struct qp *next;
    uint8_t *sends, *receives;
    uint32_t blocks, receive_entries, receive_stride, inline_size, flame_size;
    __be32 record[2];
    uint64_t *flame;
    uint32_t peer, qkey, access;
    /* The card's. Blocks are finished, then started, then merely rung for. */
    uint16_t finished, started, rung, receives_taken, refused;
    uint32_t half;
    bool refusing, cautious, peer_gone;
    uint64_t resume_at, probe_at;
    int socket;
    struct bytes in, out;
    /* The verbs driver's. */
    uint16_t blocks_posted, receives_posted;
    uint32_t driver_half;
    uint64_t *send_ids, *receive_ids;
};

/* A work entry, unwrapped. */
struct entry {
    uint8_t bytes[LONGEST_ENTRY] __attribute__((aligned(16)));
    struct mlx5_wqe_ctrl_seg *control;
    struct mlx5_wqe_av *av;
    struct mlx5_wqe_raddr_seg *remote;
    struct mlx5_wqe_atomic_seg *atomic;
    uint8_t opcode, *data;
    uint32_t length;
    uint16_t blocks;
};

/* Guards everything but the memory that a driver shares with the card. */
extern pthread_mutex_t model_lock;
extern struct ibv_device model_device;
extern long model_not_ready;

/* objects.c */
__attribute__((noreturn)) void model_violation(const char *rule);
socklen_t model_socket_name(struct sockaddr_un *name, const char *kind, uint32_t number);
uint32_t model_random(void);
void events_open(struct events *events);
void events_add(struct events *events, void *object, int type);
bool events_take(struct events *events, struct event *out);
void events_purge(struct events *events, void *object);
uint8_t *memory_at(struct qp *qp, uint32_t key, bool remote, uint64_t address, uint32_t length, unsigned access);

/* device.c */
extern struct qp *device_qps;
uint64_t device_now(void);
void device_start(void);
void device_catch_up(void);
void device_listen(struct qp *qp);
void device_forget(struct qp *qp);
void device_read_entry(struct qp *qp, uint16_t index, struct entry *entry);
void device_finish_entry(struct qp *qp, uint8_t syndrome);
bool device_has_receive(struct qp *qp);
uint8_t device_receive(struct qp *qp, uint8_t opcode, const uint8_t *data, uint32_t length, __be32 immediate);

/* transport.c */
bool transport_send(struct qp *qp);
void transport_receive(struct qp *qp);

/* driver.c */
extern const struct ibv_context_ops driver_operations;
