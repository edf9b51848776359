/*
 * A stand-in for Linux and for RDMA cards, for tests. The real libibverbs, libmlx5 and libefa run on top of it.
 *
 *   hooks.c       takes the system calls of those libraries
 *   kernel.c      the commands of uverbs, and what all cards share: memory, events and the thread that plays them
 *   cards.c       the cards that the machine has
 *   connectx_*.c  ConnectX: its kernel driver, its rings, and its wires
 *   efa_*.c       the Elastic Fabric Adapter
 *   cm.c          librdmacm, which is the one library that is replaced
 *
 * It aborts the process when a driver breaks a rule. Its environment:
 *
 *   WEFT_MODEL_CARD           the only card to list
 *   WEFT_MODEL_CORRUPTS       which transfer of 4 KiB or more, counted from 1, has one byte changed
 *   WEFT_MODEL_NAMES_HANDLES  EFA names an address handle as soon as it exists
 *   WEFT_MODEL_OBEYS_MEMLOCK  the process's limit holds, as for a user without privileges
 */
#pragma once
#define _GNU_SOURCE
#include <errno.h>
#include <infiniband/verbs.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define REQUIRE(condition, rule) ((condition) ? (void)0 : model_violation(rule))
#define PAGE 4096
/* Takes an item out of the singly linked list that has it. */
#define UNLINK(first, item) do { \
        __typeof__(item) *at = &(first); \
        while (*at != (item)) \
            at = &(*at)->next; \
        *at = (item)->next; \
    } while (0)

struct card {
    const char *name;
    const struct driver *driver;
    uint32_t part;
    struct ib_uverbs_query_port_resp port;
    /* The first of its two IPv4 addresses, and where they start in its table of GIDs. */
    uint32_t address, first_gid;
    /* ConnectX: what it lacks or is not. */
    bool iwarp, basic;
    /* EFA: as its kernel driver reports them. */
    uint32_t capabilities;
};

/* What a handle names. It starts each kind of object. */
struct object {
    struct context *context;
    uint64_t user;
    uint32_t handle, children, events_read;
};

/* Events behind a descriptor that is readable while there are any. */
struct events {
    int descriptor;
    struct event {
        struct event *next;
        void *object;
        int type;
    } *first;
};

/* An open device file. It is a memory file, so that a driver's mappings of it need no help. */
struct context {
    const struct card *card;
    int descriptor, children;
    struct events *asynchronous;
    uint64_t mapped;
    void *own;
};

/* A region, or a window on one. */
struct memory {
    struct object object, *pd;
    /* Work names its bytes from an address, which with the shift is the process's. */
    uint64_t address, shift, length;
    uint32_t local_key, remote_key, access;
    bool window;
    struct memory *region;
    const void *bound_to;
};

/* Each command has a common part and the driver's own, in both directions. All are zero past what was given. */
struct command {
    struct context *context;
    const void *in, *own_in;
    void *out, *own_out;
};

/* Returns 0 or an error. The lock is held. */
typedef int handler(struct command *command);

struct driver {
    handler *commands[IB_USER_VERBS_CMD_THRESHOLD + 8];
    void (*describe)(const struct card *card, struct ib_uverbs_query_device_resp *out, void *own_out);
    int (*admit_memory)(const struct card *card, uint64_t length, uint32_t access);
    void (*close)(struct context *context);
    /* Looks at the doorbells, and returns whether there was anything to do. */
    bool (*serve)(void);
};

/* Guards everything but the memory that a driver shares with a card. */
extern pthread_mutex_t model_lock;
extern const struct driver connectx_driver, efa_driver;
/* An epoll set, whose readiness ends the cards' nap. */
extern int model_sockets;
/* Whether the key or the queue pair's number that was last given up is the next to be handed out. */
extern bool model_reuses;

/* What tests read by name. */
extern _Atomic long weft_model_open_objects, weft_model_registrations;
/* The bytes of regions and rings. */
extern _Atomic long weft_model_locked_memory;
/* ConnectX: how often a message has found no receive; the class of the last request, and the GID of the last datagram. */
extern _Atomic long weft_model_not_ready, weft_model_traffic_class, weft_model_gid_index;
/* EFA: how much work a stopped send queue has given back. */
extern _Atomic long weft_model_flushed;

/* cards.c */
const struct card *card_named(const char *name, size_t length);
const struct card *card_at(uint32_t address);
bool card_attribute(const struct card *card, const char *path, char *text);
union ibv_gid card_own_gid(void);

/* kernel.c */
__attribute__((noreturn)) void model_violation(const char *rule);
uint64_t model_now(void);
uint32_t model_random(void);
socklen_t model_socket_name(struct sockaddr_un *name, const char *kind, uint32_t number);
void model_corrupt(uint8_t *bytes, size_t length);
/* Counts bytes that are pinned, or no longer are. Returns false past the limit. */
bool model_pin(long bytes);
/* Counts queue pairs: the cards sleep while there are none. */
void model_queues(int change);

void *object_create(struct context *context, size_t size, uint64_t user);
void *object_at(struct context *context, uint32_t handle);
void object_destroy(void *object);
void *context_map(struct context *context, uint64_t offset, size_t length);
struct memory *memory_of(uint32_t key);
void memory_unbind(struct memory *window);
/* NULL if the key, the range or a right is wrong. A window serves only the queue pair that bound it. */
uint8_t *memory_at(const struct object *pd, const void *qp, uint32_t key, bool remote, uint64_t address,
                   uint64_t length, unsigned access);

void events_open(struct events *events);
void events_add(struct events *events, void *object, int type);
bool events_take(struct events *events, struct event *out);
void events_purge(struct events *events, void *object);
struct events *events_at(int descriptor);

/* As the system calls, for hooks.c. Reading and writing return false for a descriptor that is not the model's. */
int kernel_open(const struct card *card);
bool kernel_is_device(int descriptor);
bool kernel_write(int descriptor, const void *bytes, size_t length, ssize_t *result);
bool kernel_read(int descriptor, void *bytes, size_t length, ssize_t *result);
void kernel_close(int descriptor);
