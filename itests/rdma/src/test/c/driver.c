/* What libmlx5 does for verbs, built from mlx5dv.h's inline functions. It is also the oracle for Java's entries. */
#include "model.h"

static const uint8_t OPCODES[] = {
    [IBV_WR_RDMA_WRITE] = MLX5_OPCODE_RDMA_WRITE, [IBV_WR_RDMA_WRITE_WITH_IMM] = MLX5_OPCODE_RDMA_WRITE_IMM,
    [IBV_WR_SEND] = MLX5_OPCODE_SEND, [IBV_WR_SEND_WITH_IMM] = MLX5_OPCODE_SEND_IMM,
    [IBV_WR_RDMA_READ] = MLX5_OPCODE_RDMA_READ, [IBV_WR_ATOMIC_CMP_AND_SWP] = MLX5_OPCODE_ATOMIC_CS,
    [IBV_WR_ATOMIC_FETCH_AND_ADD] = MLX5_OPCODE_ATOMIC_FA};

static const enum ibv_wc_status STATUSES[] = {
    [MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR] = IBV_WC_LOC_LEN_ERR, [MLX5_CQE_SYNDROME_WR_FLUSH_ERR] = IBV_WC_WR_FLUSH_ERR,
    [MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR] = IBV_WC_REM_INV_REQ_ERR,
    [MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR] = IBV_WC_REM_ACCESS_ERR,
    [MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR] = IBV_WC_RETRY_EXC_ERR};

/* Writes an entry into zeroed memory, and returns its bytes without the padding. A datagram has an address vector. */
static size_t encode(const struct ibv_send_wr *wr, struct mlx5_wqe_av *av, uint32_t qp_number, uint16_t index,
                     uint8_t *out)
{
    uint8_t *at = out + sizeof(struct mlx5_wqe_ctrl_seg);
    bool swaps = wr->opcode == IBV_WR_ATOMIC_CMP_AND_SWP;
    if (av) {
        mlx5dv_set_dgram_seg((struct mlx5_wqe_datagram_seg *)at, (uint64_t)wr->wr.ud.remote_qkey << 32,
                             wr->wr.ud.remote_qpn, 1,
                             av->stat_rate_sl, av->fl_mlid, be16toh(av->rlid), av->rmac, av->tclass, av->hop_limit,
                             be32toh(av->grh_gid_fl), av->rgid);
        at += sizeof(struct mlx5_wqe_datagram_seg);
    } else if (swaps || wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
        *(struct mlx5_wqe_raddr_seg *)at =
            (struct mlx5_wqe_raddr_seg){htobe64(wr->wr.atomic.remote_addr), htobe32(wr->wr.atomic.rkey), 0};
        at += sizeof(struct mlx5_wqe_raddr_seg);
        *(struct mlx5_wqe_atomic_seg *)at = (struct mlx5_wqe_atomic_seg){
            htobe64(swaps ? wr->wr.atomic.swap : wr->wr.atomic.compare_add),
                htobe64(swaps ? wr->wr.atomic.compare_add : 0)};
        at += sizeof(struct mlx5_wqe_atomic_seg);
    } else if (wr->opcode != IBV_WR_SEND && wr->opcode != IBV_WR_SEND_WITH_IMM) {
        *(struct mlx5_wqe_raddr_seg *)at =
            (struct mlx5_wqe_raddr_seg){htobe64(wr->wr.rdma.remote_addr), htobe32(wr->wr.rdma.rkey), 0};
        at += sizeof(struct mlx5_wqe_raddr_seg);
    }
    struct ibv_sge *local = wr->sg_list;
    if (wr->num_sge && wr->send_flags & IBV_SEND_INLINE) {
        REQUIRE(local->length <= MOST_INLINE, "inline data is within the limit");
        ((struct mlx5_wqe_inl_data_seg *)at)->byte_count = htobe32(MLX5_INLINE_SEG | local->length);
        at = mempcpy(at + sizeof(struct mlx5_wqe_inl_data_seg), (void *)local->addr, local->length);
    } else if (wr->num_sge) {
        mlx5dv_set_data_seg((struct mlx5_wqe_data_seg *)at, local->length, local->lkey, local->addr);
        at += sizeof(struct mlx5_wqe_data_seg);
    }
    bool immediate = wr->opcode == IBV_WR_SEND_WITH_IMM || wr->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
    mlx5dv_set_ctrl_seg((struct mlx5_wqe_ctrl_seg *)out, index, OPCODES[wr->opcode], 0, qp_number,
                        wr->send_flags & IBV_SEND_SIGNALED ? MLX5_WQE_CTRL_CQ_UPDATE : 0, (at - out + 15) / 16, 0,
                        immediate ? wr->imm_data : 0);
    return at - out;
}

static int post_send(struct ibv_qp *verbs, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
    struct qp *qp = (struct qp *)verbs;
    uint64_t bell = 0;
    for (*bad = NULL; wr; wr = wr->next) {
        uint8_t entry[LONGEST_ENTRY] __attribute__((aligned(16))) = {0};
        struct mlx5_wqe_av *av = verbs->qp_type == IBV_QPT_UD ? &((struct ah *)wr->wr.ud.ah)->av : NULL;
        size_t size = encode(wr, av, verbs->qp_num, qp->blocks_posted, entry);
        qp->send_ids[qp->blocks_posted % qp->blocks] = wr->wr_id;
        for (size_t at = 0; at < size; at += MLX5_SEND_WQE_BB)
            memcpy(qp->sends + qp->blocks_posted++ % qp->blocks * MLX5_SEND_WQE_BB, entry + at, MLX5_SEND_WQE_BB);
        memcpy(&bell, entry, sizeof bell);
    }
    __atomic_store_n(&qp->record[MLX5_SND_DBR], htobe32(qp->blocks_posted), __ATOMIC_RELEASE);
    __atomic_store_n(&qp->flame[qp->driver_half / sizeof bell], bell, __ATOMIC_RELEASE);
    qp->driver_half ^= qp->flame_size;
    return 0;
}

static struct mlx5_wqe_data_seg *receive_at(struct qp *qp, uint16_t index)
{
    return (struct mlx5_wqe_data_seg *)(qp->receives + index % qp->receive_entries * qp->receive_stride);
}

static void encode_receive(const struct ibv_sge *local, size_t stride, struct mlx5_wqe_data_seg *out)
{
    size_t used = 0;
    if (local)
        mlx5dv_set_data_seg(&out[used++], local->length, local->lkey, local->addr);
    if (used < stride / sizeof *out)
        mlx5dv_set_data_seg(&out[used], 0, MLX5_INVALID_LKEY, 0);
}

static int post_recv(struct ibv_qp *verbs, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad)
{
    struct qp *qp = (struct qp *)verbs;
    for (*bad = NULL; wr; wr = wr->next) {
        qp->receive_ids[qp->receives_posted % qp->receive_entries] = wr->wr_id;
        encode_receive(wr->num_sge ? wr->sg_list : NULL, qp->receive_stride, receive_at(qp, qp->receives_posted++));
    }
    __atomic_store_n(&qp->record[MLX5_RCV_DBR], htobe32(qp->receives_posted), __ATOMIC_RELEASE);
    return 0;
}

static void decode(struct qp *qp, struct mlx5_cqe64 *cqe, struct ibv_wc *wc)
{
    uint8_t opcode = mlx5dv_get_cqe_opcode(cqe);
    uint16_t counter = be16toh(cqe->wqe_counter);
    bool sent = opcode == MLX5_CQE_REQ || opcode == MLX5_CQE_REQ_ERR;
    /* As in verbs, an error leaves only the id and the status valid. */
    memset(wc, 0xa5, sizeof *wc);
    wc->wr_id = sent ? qp->send_ids[counter % qp->blocks] : qp->receive_ids[counter % qp->receive_entries];
    if (opcode == MLX5_CQE_REQ_ERR || opcode == MLX5_CQE_RESP_ERR) {
        wc->status = STATUSES[((struct mlx5_err_cqe *)cqe)->syndrome];
        return;
    }
    wc->status = IBV_WC_SUCCESS;
    wc->opcode = sent ? IBV_WC_SEND : opcode == MLX5_CQE_RESP_WR_IMM ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV;
    wc->wc_flags = sent || opcode == MLX5_CQE_RESP_SEND ? 0 : IBV_WC_WITH_IMM;
    wc->byte_len = be32toh(cqe->byte_cnt);
    wc->imm_data = cqe->imm_inval_pkey;
    if (mlx5dv_get_cqe_format(cqe))
        memcpy((void *)be64toh(receive_at(qp, counter)->addr), cqe->op_own & MLX5_INLINE_SCATTER_32 ? cqe : cqe - 1,
               wc->byte_len);
}

static int poll_cq(struct ibv_cq *verbs, int most, struct ibv_wc *out)
{
    struct cq *cq = (struct cq *)verbs;
    int count = 0;
    for (; count < most; count++, cq->consumed++) {
        struct mlx5_cqe64 *cqe =
            (struct mlx5_cqe64 *)(cq->ring + (cq->consumed % cq->entries + 1) * cq->entry_size) - 1;
        struct mlx5_cqe64 last = {.op_own = __atomic_load_n(&cqe->op_own, __ATOMIC_ACQUIRE)};
        if (mlx5dv_get_cqe_opcode(&last) == MLX5_CQE_INVALID ||
            mlx5dv_get_cqe_owner(&last) != !!(cq->consumed & cq->entries))
            break;
        decode(cq->qp, cqe, &out[count]);
    }
    __atomic_store_n(&cq->record[0], htobe32(cq->consumed & 0xffffff), __ATOMIC_RELEASE);
    return count;
}

static int req_notify_cq(struct ibv_cq *verbs, int solicited_only)
{
    struct cq *cq = (struct cq *)verbs;
    uint32_t word = (cq->events_taken & 3) << 28 | (solicited_only ? MLX5_CQ_DB_REQ_NOT_SOL : MLX5_CQ_DB_REQ_NOT) |
                    (cq->consumed & 0xffffff);
    __atomic_store_n(&cq->record[1], htobe32(word), __ATOMIC_RELEASE);
    __atomic_store_n(&cq->page[MLX5_CQ_DOORBELL / sizeof(uint64_t)], htobe64((uint64_t)word << 32 | cq->number),
                     __ATOMIC_RELEASE);
    return 0;
}

const struct ibv_context_ops driver_operations = {
    .poll_cq = poll_cq, .req_notify_cq = req_notify_cq, .post_send = post_send, .post_recv = post_recv};

int weft_model_encode_send(int opcode, int flags, uint32_t immediate, uint64_t address, uint32_t length, uint32_t key,
                           uint64_t remote_address, uint32_t remote_key, uint64_t operand, uint64_t comparand,
                           struct mlx5_wqe_av *av, uint32_t remote_qp, uint32_t qp_number, int index, uint8_t *out)
{
    struct ibv_sge local = {address, length, key};
    struct ibv_send_wr wr = {.sg_list = &local, .num_sge = length > 0, .opcode = opcode, .send_flags = flags,
                             .imm_data = htobe32(immediate), .wr.rdma = {remote_address, remote_key}};
    if (av) {
        wr.wr.ud.remote_qpn = remote_qp;
        wr.wr.ud.remote_qkey = 0x11111111;
    } else if (opcode == IBV_WR_ATOMIC_CMP_AND_SWP || opcode == IBV_WR_ATOMIC_FETCH_AND_ADD) {
        wr.wr.atomic.compare_add = opcode == IBV_WR_ATOMIC_CMP_AND_SWP ? comparand : operand;
        wr.wr.atomic.swap = operand;
        wr.wr.atomic.rkey = remote_key;
    }
    return encode(&wr, av, qp_number, index, memset(out, 0, LONGEST_ENTRY));
}

void weft_model_encode_receive(uint64_t address, uint32_t length, uint32_t key, int stride,
                               struct mlx5_wqe_data_seg *out)
{
    encode_receive(length ? &(struct ibv_sge){address, length, key} : NULL, stride, out);
}
