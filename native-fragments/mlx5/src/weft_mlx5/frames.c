/* What raw packets need beside their rings: inline functions, and structs of the kernel. */
#include <infiniband/mlx5dv.h>
#include <linux/if_vlan.h>
#include <linux/sockios.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

_Static_assert(sizeof(struct mlx5dv_clock_info) <= 64, "Mlx5Driver has room for it");

struct ibv_flow *weft_mlx5_steer(struct ibv_qp *qp, int port, const uint8_t *mac, int vlan, const uint8_t *host,
                                 int udp_port)
{
    struct rule {
        struct ibv_flow_attr head;
        struct ibv_flow_spec_eth ethernet;
        struct ibv_flow_spec_ipv4 ip;
        struct ibv_flow_spec_tcp_udp udp;
    } rule = {
        .head = {.type = IBV_FLOW_ATTR_NORMAL, .size = sizeof rule, .num_of_specs = 3, .port = port},
        .ethernet = {.type = IBV_FLOW_SPEC_ETH, .size = sizeof rule.ethernet,
                     .val = {.ether_type = htobe16(0x800), .vlan_tag = htobe16(vlan)},
                     .mask = {.ether_type = 0xffff, .vlan_tag = htobe16(vlan ? 0xfff : 0)}},
        .ip = {.type = IBV_FLOW_SPEC_IPV4, .size = sizeof rule.ip, .mask.dst_ip = UINT32_MAX},
        .udp = {.type = IBV_FLOW_SPEC_UDP, .size = sizeof rule.udp, .val.dst_port = htobe16(udp_port),
                .mask.dst_port = 0xffff}};
    memcpy(rule.ethernet.val.dst_mac, mac, sizeof rule.ethernet.val.dst_mac);
    memset(rule.ethernet.mask.dst_mac, 0xff, sizeof rule.ethernet.mask.dst_mac);
    memcpy(&rule.ip.val.dst_ip, host, sizeof rule.ip.val.dst_ip);
    return ibv_create_flow(qp, &rule.head);
}

void weft_mlx5_unsteer(struct ibv_flow *flow)
{
    ibv_destroy_flow(flow);
}

/* 0 if the interface is no VLAN. /proc/net/vlan would tell root alone. */
int weft_mlx5_vlan(const char *network)
{
    struct vlan_ioctl_args request = {.cmd = GET_VLAN_VID_CMD};
    strncpy(request.device1, network, sizeof request.device1 - 1);
    int any = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    int vlan = ioctl(any, SIOCGIFVLAN, &request) == 0 ? request.u.VID : 0;
    close(any);
    return vlan;
}

uint64_t weft_mlx5_nanos(struct mlx5dv_clock_info *clock, uint64_t ticks)
{
    return mlx5dv_ts_to_ns(clock, ticks);
}
