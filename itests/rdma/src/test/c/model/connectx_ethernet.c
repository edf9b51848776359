/*
 * The card's Ethernet port, between two tap devices: one is the port's interface on this host, and the other is the far
 * end of its cable. Flow rules take arriving frames away from this host's kernel, to raw-packet queue pairs.
 */
#include "connectx.h"
#include <fcntl.h>
#include <linux/if.h>
#include <linux/if_tun.h>
#include <sched.h>
#include <sys/ioctl.h>

enum { LONGEST_FRAME = 9216, TYPE_AT = 12, IPV4 = 0x800, VLAN = 0x8100, UDP = 17, INLINE_HEADER = 18 };

struct flow {
    struct object object;
    struct flow *next;
    struct qp *qp;
    struct rule {
        struct ib_uverbs_flow_spec_eth ethernet;
        /* In the short form that libibverbs sends: source and destination. */
        struct {
            uint32_t type, size;
            uint8_t val[8], mask[8];
        } ip;
        struct ib_uverbs_flow_spec_tcp_udp udp;
    } rule;
};

static struct flow *flows;
static int host = -1, cable = -1;
static uint16_t cable_vlan;

int ethernet_create_flow(struct command *command)
{
    const struct ib_uverbs_create_flow *in = command->in;
    struct flow *flow = object_create(command->context, sizeof *flow, 0);
    flow->qp = object_at(command->context, in->qp_handle);
    memcpy(&flow->rule, in + 1, sizeof flow->rule);
    REQUIRE(flow->qp->type == IBV_QPT_RAW_PACKET && in->flow_attr.port == 1 && in->flow_attr.num_of_specs == 3 &&
                in->flow_attr.size == sizeof flow->rule && flow->rule.ethernet.type == IBV_FLOW_SPEC_ETH &&
                flow->rule.ip.type == IBV_FLOW_SPEC_IPV4 && flow->rule.udp.type == IBV_FLOW_SPEC_UDP,
            "a flow leads UDP over IPv4 to a raw-packet queue pair");
    flow->qp->object.children++;
    flow->next = flows;
    flows = flow;
    ((struct ib_uverbs_create_flow_resp *)command->out)->flow_handle = flow->object.handle;
    return 0;
}

int ethernet_destroy_flow(struct command *command)
{
    struct flow *flow = object_at(command->context, ((const struct ib_uverbs_destroy_flow *)command->in)->flow_handle);
    UNLINK(flows, flow);
    flow->qp->object.children--;
    object_destroy(flow);
    return 0;
}

static bool matches(const void *fields, const void *value, const void *mask, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if ((((const uint8_t *)fields)[i] ^ ((const uint8_t *)value)[i]) & ((const uint8_t *)mask)[i])
            return false;
    return true;
}

/* As the card's parser, it checks no length or checksum, and finds no ports in a fragment. */
static bool takes(const struct rule *rule, const uint8_t *frame)
{
    bool tagged = (frame[TYPE_AT] << 8 | frame[TYPE_AT + 1]) == VLAN;
    const uint8_t *ip = frame + TYPE_AT + 2 + (tagged ? 4 : 0), *udp = ip + (ip[0] & 15) * 4;
    struct ib_uverbs_flow_eth_filter ethernet = {0};
    struct ib_uverbs_flow_tcp_udp_filter ports;
    memcpy(&ethernet, frame, TYPE_AT);
    memcpy(&ethernet.ether_type, ip - 2, 2);
    memcpy(&ethernet.vlan_tag, frame + TYPE_AT + 2, tagged ? 2 : 0);
    memcpy(&ports.src_port, udp, 2);
    memcpy(&ports.dst_port, udp + 2, 2);
    return be16toh(ethernet.ether_type) == IPV4 && ip[9] == UDP && !(ip[6] & 0x3f) && !ip[7] &&
           matches(&ethernet, &rule->ethernet.val, &rule->ethernet.mask, sizeof ethernet) &&
           matches(ip + 12, &rule->ip.val, &rule->ip.mask, 8) &&
           matches(&ports, &rule->udp.val, &rule->udp.mask, sizeof ports);
}

/* The kernel may have no VLAN devices, so the taps see no tags: the cable's is added and removed on the way. */
static size_t add_tag(uint8_t *frame, size_t length)
{
    if (!cable_vlan)
        return length;
    memmove(frame + TYPE_AT + 4, frame + TYPE_AT, length - TYPE_AT);
    memcpy(frame + TYPE_AT, &(__be32){htobe32((uint32_t)VLAN << 16 | cable_vlan)}, 4);
    return length + 4;
}

static void pass(int tap, uint8_t *frame, size_t length)
{
    __be32 tag;
    memcpy(&tag, frame + TYPE_AT, sizeof tag);
    if (cable_vlan) {
        if ((be32toh(tag) & 0xffff0fff) != ((uint32_t)VLAN << 16 | cable_vlan) || length < TYPE_AT + 4)
            return;
        length -= 4;
        memmove(frame + TYPE_AT, frame + TYPE_AT + 4, length - TYPE_AT);
    }
    /* An interface that is down loses it. */
    (void)!write(tap, frame, length);
}

static void arrive(uint8_t *frame, size_t length)
{
    bool taken = false;
    for (struct flow *flow = flows; flow; flow = flow->next) {
        if (takes(&flow->rule, frame)) {
            taken = true;
            if (flow->qp->state != IBV_QPS_ERR && rings_have_receive(flow->qp))
                rings_receive(flow->qp, MLX5_CQE_RESP_SEND, frame, length, 0);
        }
    }
    if (!taken)
        pass(host, frame, length);
}

bool ethernet_send(struct qp *qp)
{
    bool busy = qp->started != qp->rung;
    while (qp->started != qp->rung) {
        struct entry entry;
        uint8_t frame[LONGEST_FRAME];
        rings_read_entry(qp, qp->started, &entry);
        REQUIRE(be16toh(entry.ethernet->inline_hdr_sz) == INLINE_HEADER && !entry.ethernet->mss &&
                    !entry.ethernet->cs_flags && entry.length <= LONGEST_FRAME - INLINE_HEADER,
                "a frame has its Ethernet header inline, as a ConnectX-4 needs");
        memcpy(frame, (uint8_t *)entry.ethernet + offsetof(struct mlx5_wqe_eth_seg, inline_hdr_start), INLINE_HEADER);
        memcpy(frame + INLINE_HEADER, entry.data, entry.length);
        pass(cable, frame, INLINE_HEADER + entry.length);
        qp->started += entry.blocks;
        rings_finish_entry(qp, 0);
    }
    return busy;
}

bool ethernet_serve(void)
{
    static uint8_t frame[LONGEST_FRAME + 4];
    bool busy = false;
    for (ssize_t length; cable >= 0 && (length = read(cable, frame, LONGEST_FRAME)) > 0; busy = true)
        arrive(frame, add_tag(frame, length));
    for (ssize_t length; host >= 0 && (length = read(host, frame, LONGEST_FRAME)) > 0; busy = true)
        pass(cable, frame, add_tag(frame, length));
    return busy;
}

/* For tests, which run in a network namespace of their own. */

static int open_tap(const char *name)
{
    struct ifreq request = {.ifr_flags = IFF_TAP | IFF_NO_PI};
    int tap = open("/dev/net/tun", O_RDWR | O_NONBLOCK | O_CLOEXEC);
    strcpy(request.ifr_name, name);
    REQUIRE(tap >= 0 && !ioctl(tap, TUNSETIFF, &request), "the process can make a tap device");
    return tap;
}

/* Makes the interface port0. It then moves the calling thread to a new network namespace, and makes far0 there. */
void weft_model_lay_cable(void)
{
    pthread_mutex_lock(&model_lock);
    host = open_tap("port0");
    REQUIRE(!unshare(CLONE_NEWNET), "the thread can have a network namespace");
    cable = open_tap("far0");
    model_queues(1);
    pthread_mutex_unlock(&model_lock);
}

void weft_model_tag_cable(int vlan)
{
    __atomic_store_n(&cable_vlan, vlan, __ATOMIC_RELAXED);
}

void weft_model_inject_frame(const uint8_t *bytes, int length)
{
    uint8_t frame[LONGEST_FRAME] = {0};
    pthread_mutex_lock(&model_lock);
    arrive(memcpy(frame, bytes, length), length);
    pthread_mutex_unlock(&model_lock);
}
