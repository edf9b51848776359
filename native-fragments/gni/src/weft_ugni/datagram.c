/*
 * Datagrams. A bound endpoint connects to the abstract Unix socket of its peer's NIC, and the two swap one packet each
 * once the peer has an unbound endpoint posted. Both sides check that the other is the same user.
 */
#include "device.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { ACCEPTS_PER_CALL = 16, SOCKET_TYPE = SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC };

/* An answer with the cookie 0, which no NIC has, says that the caller's cookie is wrong. */
struct packet {
    uint32_t cookie;
    uint32_t id;
    uint8_t data[DATAGRAM_MAX_SIZE];
};

static const ssize_t PACKET_HEADER = offsetof(struct packet, data);

static socklen_t name_of(uint32_t id, struct sockaddr_un *name) {
    *name = (struct sockaddr_un){.sun_family = AF_UNIX};
    int length = snprintf(name->sun_path + 1, sizeof name->sun_path - 1, "weft-ugni/%u/%u", geteuid(), id);
    return offsetof(struct sockaddr_un, sun_path) + 1 + length;
}

static bool is_same_user(int socket) {
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

result listen_for_datagrams(struct nic *nic) {
    struct sockaddr_un name;
    socklen_t length = name_of(nic->id, &name);
    nic->listener = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (nic->listener < 0) {
        return RC_NO_RESOURCE;
    }
    if (bind(nic->listener, (struct sockaddr *)&name, length) != 0) {
        return errno == EADDRINUSE ? RC_INVALID_STATE : RC_PERMISSION;
    }
    return listen(nic->listener, SOMAXCONN) == 0 && watch_socket(nic, nic->listener) ? RC_SUCCESS : RC_NO_RESOURCE;
}

static bool send_packet(int socket, uint32_t cookie, uint32_t id, const void *data, uint16_t length) {
    struct packet packet = {.cookie = cookie, .id = id};
    if (length > 0) {
        memcpy(packet.data, data, length);
    }
    return send(socket, &packet, PACKET_HEADER + length, MSG_NOSIGNAL) >= 0;
}

static void complete(struct datagram *datagram, const struct packet *packet, ssize_t size) {
    size_t length = size - PACKET_HEADER;
    if (length > 0 && datagram->room > 0) {
        memcpy(datagram->answer, packet->data, length < datagram->room ? length : datagram->room);
    }
    datagram->peer = packet->id;
    datagram->state = DATAGRAM_COMPLETED;
}

static result call(struct ep *ep) {
    struct datagram *datagram = &ep->datagram;
    struct sockaddr_un name;
    socklen_t length = name_of(ep->remote_id, &name);
    if (ep->remote_address != NODE_ADDRESS) {
        datagram->state = DATAGRAM_ERROR;
        return RC_SUCCESS;
    }
    datagram->socket = socket(AF_UNIX, SOCKET_TYPE, 0);
    if (datagram->socket < 0) {
        return RC_NO_RESOURCE;
    }
    if (connect(datagram->socket, (struct sockaddr *)&name, length) != 0) {
        datagram->state = errno == EAGAIN ? DATAGRAM_TIMEOUT : DATAGRAM_ERROR;
    } else if (!is_same_user(datagram->socket) || !watch_socket(ep->nic, datagram->socket) ||
               !send_packet(datagram->socket, ep->nic->cookie, ep->nic->id, datagram->data, datagram->length)) {
        datagram->state = DATAGRAM_ERROR;
    }
    return RC_SUCCESS;
}

static void read_answer(struct ep *ep) {
    struct datagram *datagram = &ep->datagram;
    struct packet packet;
    ssize_t size = recv(datagram->socket, &packet, sizeof packet, 0);
    if (size < 0 && (errno == EAGAIN || errno == EINTR)) {
        return;
    }
    if (size < PACKET_HEADER) {
        datagram->state = DATAGRAM_ERROR;
    } else if (packet.cookie != ep->nic->cookie) {
        datagram->state = DATAGRAM_TERMINATED;
    } else {
        complete(datagram, &packet, size);
    }
    drop_socket(ep->nic, &datagram->socket);
}

static void drop_caller(struct nic *nic, unsigned index) {
    drop_socket(nic, &nic->callers[index]);
    nic->caller_count--;
    memmove(&nic->callers[index], &nic->callers[index + 1], (nic->caller_count - index) * sizeof(int));
}

/* Returns whether the caller is done with. */
static bool hear(struct nic *nic, int caller, struct datagram *wildcard) {
    struct packet packet;
    ssize_t size = recv(caller, &packet, sizeof packet, 0);
    if (size >= PACKET_HEADER && packet.cookie == nic->cookie) {
        send_packet(caller, nic->cookie, nic->id, wildcard->data, wildcard->length);
        complete(wildcard, &packet, size);
    } else if (size >= PACKET_HEADER) {
        send_packet(caller, 0, 0, NULL, 0);
    }
    return size >= 0 || (errno != EAGAIN && errno != EINTR);
}

/* Callers that say nothing are kept up to a limit, past which the oldest goes. */
static void match(struct nic *nic, struct datagram *wildcard) {
    for (unsigned i = 0; i < nic->caller_count && wildcard->state == DATAGRAM_PENDING;) {
        if (hear(nic, nic->callers[i], wildcard)) {
            drop_caller(nic, i);
        } else {
            i++;
        }
    }
    for (int i = 0; i < ACCEPTS_PER_CALL && wildcard->state == DATAGRAM_PENDING; i++) {
        int caller = accept4(nic->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (caller < 0 && errno != EAGAIN) {
            /* Out of descriptors, the listener stays readable. It is left to the next probe, or nobody would sleep. */
            epoll_ctl(nic->epoll, EPOLL_CTL_DEL, nic->listener, NULL);
            nic->listener_muted = true;
        } else if (nic->listener_muted) {
            nic->listener_muted = !watch_socket(nic, nic->listener);
        }
        if (caller < 0) {
            return;
        }
        if (!is_same_user(caller) || hear(nic, caller, wildcard) || !watch_socket(nic, caller)) {
            close(caller);
            continue;
        }
        if (nic->caller_count == CALLER_LIMIT) {
            drop_caller(nic, 0);
        }
        nic->callers[nic->caller_count++] = caller;
    }
}

result GNI_EpPostDataWId(struct ep *ep, void *data, uint16_t length, void *answer, uint16_t room, uint64_t id) {
    if (length > DATAGRAM_MAX_SIZE) {
        return RC_SIZE;
    }
    if (ep->datagram.posted) {
        return RC_NO_RESOURCE;
    }
    ep->datagram =
        (struct datagram){.id = id, .socket = -1, .data = data, .length = length, .answer = answer, .room = room};
    result outcome = ep->bound ? call(ep) : RC_SUCCESS;
    if (outcome == RC_SUCCESS) {
        ep->datagram.posted = true;
        ep->datagram.next = ep->nic->datagrams;
        ep->nic->datagrams = ep;
    }
    return outcome;
}

static bool is_over(struct ep *ep) {
    if (ep->datagram.state == DATAGRAM_PENDING && ep->bound) {
        read_answer(ep);
    } else if (ep->datagram.state == DATAGRAM_PENDING) {
        match(ep->nic, &ep->datagram);
    }
    return ep->datagram.state != DATAGRAM_PENDING;
}

result GNI_PostDataProbeById(struct nic *nic, uint64_t *id) {
    for (struct ep *ep = nic->datagrams; ep != NULL; ep = ep->datagram.next) {
        if (is_over(ep)) {
            *id = ep->datagram.id;
            return RC_SUCCESS;
        }
    }
    return RC_NO_MATCH;
}

result GNI_EpPostDataTestById(struct ep *ep, uint64_t id, uint32_t *state, uint32_t *address, uint32_t *peer) {
    if (!ep->datagram.posted || ep->datagram.id != id) {
        return RC_NO_MATCH;
    }
    if (is_over(ep)) {
        GNI_EpPostDataCancel(ep);
    }
    *state = ep->datagram.state;
    *address = NODE_ADDRESS;
    *peer = ep->datagram.peer;
    return RC_SUCCESS;
}

result GNI_EpPostDataCancel(struct ep *ep) {
    if (!ep->datagram.posted) {
        return RC_NO_MATCH;
    }
    struct ep **link = &ep->nic->datagrams;
    while (*link != ep) {
        link = &(*link)->datagram.next;
    }
    *link = ep->datagram.next;
    ep->datagram.posted = false;
    drop_socket(ep->nic, &ep->datagram.socket);
    return RC_SUCCESS;
}
