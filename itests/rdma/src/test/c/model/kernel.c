/* What Linux does for every card: the commands of uverbs, handles, events and pinned memory. */
#include "model.h"
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <time.h>

enum { HANDLES = 1 << 16, DESCRIPTORS = 1 << 20, LONGEST_COMMAND = 1024 };
enum { BUSY_NANOS = 10000000, BUSY_NAP_NANOS = 50000, IDLE_NAP_NANOS = 1000000 };
/* What a registration takes: a command to the firmware, and the pinning of each page. */
enum { REGISTRATION_NANOS = 30000, PAGE_NANOS = 100 };
/* A key is its handle and a tag. A ConnectX has one key for both uses, but other cards have two. */
#define KEY_TAG_BITS 8
#define REMOTE_KEY_BIT 0x80000000u

pthread_mutex_t model_lock = PTHREAD_MUTEX_INITIALIZER;
int model_sockets = -1;
bool model_reuses;
_Atomic long weft_model_open_objects, weft_model_registrations, weft_model_locked_memory;

static struct {
    struct context *context;
    struct events *events;
} files[DESCRIPTORS];
static struct object *objects[HANDLES];
static struct memory *memories[HANDLES];
static pthread_cond_t has_queues = PTHREAD_COND_INITIALIZER;
static uint32_t last_handle = 1;
static long queues, locked_limit = INT64_MAX, corrupts;
static size_t refused_length;

void model_violation(const char *rule)
{
    fprintf(stderr, "the device model was misused: %s\n", rule);
    abort();
}

uint64_t model_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000ull + now.tv_nsec;
}

uint32_t model_random(void)
{
    uint32_t value;
    REQUIRE(getrandom(&value, sizeof value, 0) == sizeof value, "the system gives random numbers");
    return value;
}

socklen_t model_socket_name(struct sockaddr_un *name, const char *kind, uint32_t number)
{
    *name = (struct sockaddr_un){.sun_family = AF_UNIX};
    return offsetof(struct sockaddr_un, sun_path) + 1 + sprintf(name->sun_path + 1, "weft-model-%s-%u", kind, number);
}

void model_corrupt(uint8_t *bytes, size_t length)
{
    if (length >= PAGE && --corrupts == 0)
        bytes[length / 2] ^= 1;
}

bool model_pin(long bytes)
{
    bool fits = bytes < 0 || bytes <= locked_limit - weft_model_locked_memory;
    weft_model_locked_memory += fits ? bytes : 0;
    return fits;
}

/* A write to memory wakes nobody, so the cards look for doorbells between naps. */
static void *play_cards(void *)
{
    for (uint64_t busy_at = 0;;) {
        pthread_mutex_lock(&model_lock);
        while (!queues)
            pthread_cond_wait(&has_queues, &model_lock);
        bool busy = connectx_driver.serve() | efa_driver.serve();
        pthread_mutex_unlock(&model_lock);
        busy_at = busy ? model_now() : busy_at;
        struct timespec nap = {.tv_nsec = model_now() - busy_at < BUSY_NANOS ? BUSY_NAP_NANOS : IDLE_NAP_NANOS};
        ppoll(&(struct pollfd){.fd = model_sockets, .events = POLLIN}, 1, &nap, NULL);
    }
    return NULL;
}

void model_queues(int change)
{
    static pthread_t player;
    REQUIRE(player || !pthread_create(&player, NULL, play_cards, NULL), "the process can start a thread");
    queues += change;
    pthread_cond_signal(&has_queues);
}

__attribute__((constructor)) static void boot(void)
{
    struct rlimit limit;
    model_sockets = epoll_create1(EPOLL_CLOEXEC);
    corrupts = getenv("WEFT_MODEL_CORRUPTS") ? atol(getenv("WEFT_MODEL_CORRUPTS")) : 0;
    if (getenv("WEFT_MODEL_OBEYS_MEMLOCK") && getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
        locked_limit = limit.rlim_cur;
}

/* Events. */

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
    if (!events->first)
        return false;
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

struct events *events_at(int descriptor)
{
    return descriptor < 0 ? NULL : files[descriptor].events;
}

static int open_event_file(uint32_t *descriptor)
{
    struct events events = {0};
    events_open(&events);
    if (events.descriptor < 0)
        return errno;
    *(files[*descriptor = events.descriptor].events = malloc(sizeof events)) = events;
    return 0;
}

/* Handles. */

void *object_create(struct context *context, size_t size, uint64_t user)
{
    struct object *object = calloc(1, size);
    /* The key 0x100 ends a list of segments. */
    while (++last_handle % HANDLES < 2 || objects[last_handle % HANDLES]) {
    }
    *object = (struct object){.context = context, .user = user, .handle = last_handle % HANDLES};
    context->children++;
    weft_model_open_objects++;
    return objects[object->handle] = object;
}

void *object_at(struct context *context, uint32_t handle)
{
    REQUIRE(handle < HANDLES && objects[handle] && objects[handle]->context == context, "a handle is its context's");
    return objects[handle];
}

void object_destroy(void *gone)
{
    struct object *object = gone;
    REQUIRE(!object->children, "an object is destroyed after all that uses it");
    events_purge(object->context->asynchronous, object);
    objects[object->handle] = NULL;
    memories[object->handle] = NULL;
    object->context->children--;
    weft_model_open_objects--;
    free(object);
}

void *context_map(struct context *context, uint64_t offset, size_t length)
{
    void *mapped = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_SHARED, context->descriptor, offset);
    REQUIRE(mapped != MAP_FAILED, "the process can map memory");
    return mapped;
}

/* Memory. */

struct memory *memory_of(uint32_t key)
{
    return memories[(key >> KEY_TAG_BITS) % HANDLES];
}

uint8_t *memory_at(const struct object *pd, const void *qp, uint32_t key, bool remote, uint64_t address,
                   uint64_t length, unsigned access)
{
    struct memory *memory = memory_of(key);
    if (!memory || key != (remote ? memory->remote_key : memory->local_key) || memory->pd != pd ||
        access & ~memory->access || (memory->window && (!remote || memory->bound_to != qp)))
        return NULL;
    uint64_t offset = address - memory->address;
    return offset <= memory->length && length <= memory->length - offset ? (uint8_t *)(address + memory->shift) : NULL;
}

void memory_unbind(struct memory *window)
{
    if (window->region)
        window->region->object.children--;
    window->region = NULL;
    window->bound_to = NULL;
}

static struct memory *create_memory(struct context *context, uint32_t pd)
{
    struct memory *memory = object_create(context, sizeof *memory, 0);
    memory->pd = object_at(context, pd);
    memory->pd->children++;
    memory->local_key = memory->object.handle << KEY_TAG_BITS | (last_handle / HANDLES & 0xff);
    memory->remote_key = memory->local_key | (context->card->driver == &connectx_driver ? REMOTE_KEY_BIT : 0);
    return memories[memory->object.handle] = memory;
}

static int register_memory(struct command *command)
{
    const struct ib_uverbs_reg_mr *in = command->in;
    const struct card *card = command->context->card;
    uint32_t access = in->access_flags & ~IBV_ACCESS_OPTIONAL_RANGE;
    if (!in->length || (access & (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC) && !(access & IBV_ACCESS_LOCAL_WRITE)))
        return EINVAL;
    int error = card->driver->admit_memory(card, in->length, access);
    if (error || in->length == refused_length || !model_pin(in->length))
        return error ? error : ENOMEM;
    struct memory *memory = create_memory(command->context, in->pd_handle);
    memory->address = in->hca_va;
    memory->shift = in->start - in->hca_va;
    REQUIRE(memory->shift % PAGE == 0, "a region has one offset in its page, by either address");
    memory->length = in->length;
    memory->access = access;
    weft_model_registrations++;
    *(struct ib_uverbs_reg_mr_resp *)command->out =
        (struct ib_uverbs_reg_mr_resp){memory->object.handle, memory->local_key, memory->remote_key};
    pthread_mutex_unlock(&model_lock);
    for (uint64_t end = model_now() + REGISTRATION_NANOS + in->length / PAGE * PAGE_NANOS; model_now() < end;) {
    }
    pthread_mutex_lock(&model_lock);
    return 0;
}

static int allocate_window(struct command *command)
{
    const struct ib_uverbs_alloc_mw *in = command->in;
    if (command->context->card->basic || in->mw_type != IBV_MW_TYPE_2)
        return EOPNOTSUPP;
    struct memory *window = create_memory(command->context, in->pd_handle);
    window->window = true;
    *(struct ib_uverbs_alloc_mw_resp *)command->out =
        (struct ib_uverbs_alloc_mw_resp){window->object.handle, window->remote_key};
    return 0;
}

static int destroy_memory(struct command *command)
{
    struct memory *memory = object_at(command->context, *(const uint32_t *)command->in);
    memory_unbind(memory);
    model_pin(memory->window ? 0 : -memory->length);
    memory->pd->children--;
    if (model_reuses)
        last_handle += memory->object.handle - 1 - last_handle % HANDLES;
    object_destroy(memory);
    return 0;
}

/* Commands. */

static int get_context(struct command *command)
{
    struct ib_uverbs_get_context_resp *out = command->out;
    int error = open_event_file(&out->async_fd);
    out->num_comp_vectors = 1;
    command->context->asynchronous = error ? NULL : events_at(out->async_fd);
    return error ? error : command->context->card->driver->commands[IB_USER_VERBS_CMD_GET_CONTEXT](command);
}

static int query_device(struct command *command)
{
    const struct card *card = command->context->card;
    struct ib_uverbs_query_device_resp *out = command->out;
    card->driver->describe(card, out, command->own_out);
    out->vendor_part_id = card->part;
    out->phys_port_cnt = 1;
    return 0;
}

static int query_port(struct command *command)
{
    *(struct ib_uverbs_query_port_resp *)command->out = command->context->card->port;
    return ((const struct ib_uverbs_query_port *)command->in)->port_num == 1 ? 0 : EINVAL;
}

static int allocate_domain(struct command *command)
{
    struct object *pd = object_create(command->context, sizeof *pd, 0);
    ((struct ib_uverbs_alloc_pd_resp *)command->out)->pd_handle = pd->handle;
    return 0;
}

static int destroy_domain(struct command *command)
{
    object_destroy(object_at(command->context, *(const uint32_t *)command->in));
    return 0;
}

static int create_channel(struct command *command)
{
    return open_event_file(&((struct ib_uverbs_create_comp_channel_resp *)command->out)->fd);
}

#define ANSWERED(code, name, common)                                                                                   \
    [IB_USER_VERBS_CMD_##code] = {common, sizeof(struct ib_uverbs_##name), sizeof(struct ib_uverbs_##name##_resp)}
#define UNANSWERED(code, name, common) [IB_USER_VERBS_CMD_##code] = {common, sizeof(struct ib_uverbs_##name), 0}

/* Those with no common handler are the driver's. */
static const struct {
    handler *common;
    size_t in, out;
} COMMANDS[IB_USER_VERBS_CMD_THRESHOLD + 8] = {
    ANSWERED(GET_CONTEXT, get_context, get_context), ANSWERED(QUERY_DEVICE, query_device, query_device),
    ANSWERED(QUERY_PORT, query_port, query_port), ANSWERED(ALLOC_PD, alloc_pd, allocate_domain),
    UNANSWERED(DEALLOC_PD, dealloc_pd, destroy_domain), ANSWERED(REG_MR, reg_mr, register_memory),
    UNANSWERED(DEREG_MR, dereg_mr, destroy_memory), ANSWERED(ALLOC_MW, alloc_mw, allocate_window),
    UNANSWERED(DEALLOC_MW, dealloc_mw, destroy_memory),
    ANSWERED(CREATE_COMP_CHANNEL, create_comp_channel, create_channel), ANSWERED(CREATE_CQ, create_cq, NULL),
    ANSWERED(DESTROY_CQ, destroy_cq, NULL), ANSWERED(CREATE_QP, create_qp, NULL), UNANSWERED(MODIFY_QP, modify_qp, NULL),
    ANSWERED(DESTROY_QP, destroy_qp, NULL), ANSWERED(CREATE_AH, create_ah, NULL), UNANSWERED(DESTROY_AH, destroy_ah, NULL),
    ANSWERED(CREATE_SRQ, create_srq, NULL), ANSWERED(DESTROY_SRQ, destroy_srq, NULL)};

static int execute(struct context *context, const void *bytes, size_t length)
{
    uint64_t in[LONGEST_COMMAND / 8] = {0}, out[LONGEST_COMMAND / 8] = {0};
    const struct ib_uverbs_cmd_hdr *header = bytes;
    uint32_t code = header->command & IB_USER_VERBS_CMD_COMMAND_MASK;
    if (length > LONGEST_COMMAND / 2 || code >= sizeof COMMANDS / sizeof *COMMANDS)
        return EOPNOTSUPP;
    memcpy(in, header + 1, length - sizeof *header);
    struct command command = {context, in, (char *)in + COMMANDS[code].in, out, (char *)out + COMMANDS[code].out};
    size_t answer = header->out_words * 4;
    if (header->command & IB_USER_VERBS_CMD_FLAG_EXTENDED) {
        const struct ib_uverbs_ex_cmd_hdr *extension = (void *)in;
        if (code != IB_USER_VERBS_EX_CMD_QUERY_DEVICE && code < IB_USER_VERBS_CMD_THRESHOLD)
            return EOPNOTSUPP;
        command.in = extension + 1;
        command.own_out = out + header->out_words;
        answer = (header->out_words + extension->provider_out_words) * 8;
    }
    handler *chosen = COMMANDS[code].common ? COMMANDS[code].common : context->card->driver->commands[code];
    int error = chosen ? chosen(&command) : EOPNOTSUPP;
    if (!error && answer)
        memcpy((void *)in[0], out, answer);
    return error;
}

/* System calls. */

int kernel_open(const struct card *card)
{
    int descriptor = memfd_create("uverbs", MFD_CLOEXEC);
    if (descriptor >= 0) {
        REQUIRE(!ftruncate(descriptor, 1L << 40), "a memory file can be sparse");
        struct context *context = malloc(sizeof *context);
        *context = (struct context){.card = card, .descriptor = descriptor};
        pthread_mutex_lock(&model_lock);
        files[descriptor].context = context;
        weft_model_open_objects++;
        pthread_mutex_unlock(&model_lock);
    }
    return descriptor;
}

bool kernel_is_device(int descriptor)
{
    return descriptor >= 0 && files[descriptor].context;
}

bool kernel_write(int descriptor, const void *bytes, size_t length, ssize_t *result)
{
    if (!kernel_is_device(descriptor))
        return false;
    pthread_mutex_lock(&model_lock);
    int error = execute(files[descriptor].context, bytes, length);
    pthread_mutex_unlock(&model_lock);
    errno = error;
    *result = error ? -1 : (ssize_t)length;
    return true;
}

/* A completion's event is the start of an asynchronous one. */
bool kernel_read(int descriptor, void *bytes, size_t length, ssize_t *result)
{
    struct event event;
    if (!events_at(descriptor))
        return false;
    pthread_mutex_lock(&model_lock);
    *result = events_take(events_at(descriptor), &event) ? (ssize_t)length : -1;
    if (*result > 0) {
        struct object *object = event.object;
        object->events_read += event.type != IBV_EVENT_DEVICE_FATAL;
        memcpy(bytes, &(struct ib_uverbs_async_event_desc){.element = object->user, .event_type = event.type}, length);
    }
    pthread_mutex_unlock(&model_lock);
    errno = EAGAIN;
    return true;
}

void kernel_close(int descriptor)
{
    if (!kernel_is_device(descriptor) && !events_at(descriptor))
        return;
    pthread_mutex_lock(&model_lock);
    struct context *context = files[descriptor].context;
    if (context) {
        REQUIRE(!context->children, "a context is closed after all that is on it");
        if (context->own)
            context->card->driver->close(context);
        weft_model_open_objects--;
    }
    free(context);
    free(files[descriptor].events);
    memset(&files[descriptor], 0, sizeof *files);
    pthread_mutex_unlock(&model_lock);
}

/* For tests. */

/* Limits the pinned bytes to so many more than now; lifts the limit for a negative number. */
void weft_model_limit_locked_memory(long more)
{
    pthread_mutex_lock(&model_lock);
    locked_limit = more < 0 ? INT64_MAX : weft_model_locked_memory + more;
    pthread_mutex_unlock(&model_lock);
}

/* As mlx5_ib does with its cache of keys. Nothing forbids it for queue pairs. */
void weft_model_reuse_numbers(int reuses)
{
    pthread_mutex_lock(&model_lock);
    model_reuses = reuses;
    pthread_mutex_unlock(&model_lock);
}

/* Refuses to register memory of exactly that length. */
void weft_model_refuse(size_t length)
{
    refused_length = length;
}

/* How many bytes peers could read now. */
long weft_model_exposed_bytes(void)
{
    long bytes = 0;
    pthread_mutex_lock(&model_lock);
    for (struct memory **at = memories; at < memories + HANDLES; at++)
        if (*at && (*at)->access & IBV_ACCESS_REMOTE_READ && (!(*at)->window || (*at)->bound_to))
            bytes += (*at)->length;
    pthread_mutex_unlock(&model_lock);
    return bytes;
}
