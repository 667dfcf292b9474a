"""Each exchange against what every rank can work out for itself. It runs on any number of ranks."""

import os

import numpy as np

import paddle
import paddle.distributed as dist
from paddlewheel.ir.dtypes import DType
from paddlewheel.support.threads import thread_count
from paddlewheel.tensor.tensor import wrap_on_device

RANK, SIZE = dist.get_rank(), dist.get_world_size()
RANKS, LAST = range(SIZE), SIZE - 1


def values(rank, dtype="float32", shape=(2, 3)):
    count = int(np.prod(shape))
    return ((np.arange(count) + rank) % 3).reshape(shape).astype(DType[dtype.upper()].numpy)


def tensor(*args):
    return wrap_on_device(values(*args))  # the API would read uint16 as bfloat16


def same(actual, expected):
    assert actual.dtype.numpy == expected.dtype and actual.shape == list(expected.shape)
    np.testing.assert_array_equal(np.ascontiguousarray(actual.numpy()).tobytes(), expected.tobytes())


def fails(words, function, *args):
    try:
        function(*args)
    except Exception as error:
        assert words in str(error), error
    else:
        raise AssertionError(f"no error about {words}")


def check_collectives(dtype, shape, sync):
    def mine(shift=0):
        return tensor(RANK + shift, dtype, shape)

    every = [values(rank, dtype, shape) for rank in RANKS]
    parts = [mine(rank) for rank in RANKS]
    for_me = [values(RANK + rank, dtype, shape) for rank in RANKS]
    total, my_total = (np.sum(np.array(x, complex), 0).real.astype(x[0].dtype) for x in (every, for_me))
    summed, reduced, copied, scattered, share = (mine() for _ in range(5))
    everyone, gathered, swapped = [], [], []
    tasks = [
        dist.all_reduce(summed, sync_op=sync),
        dist.reduce(reduced, LAST, sync_op=sync),
        dist.broadcast(copied, LAST, sync_op=sync),
        dist.scatter(scattered, parts if RANK == LAST else None, LAST, sync_op=sync),
        dist.reduce_scatter(share, parts, sync_op=sync),
        dist.all_gather(everyone, mine(), sync_op=sync),
        dist.gather(mine(), gathered, LAST, sync_op=sync),
        dist.alltoall(swapped, parts, sync_op=sync),
    ]
    for task in reversed(tasks):
        assert (sync or task.wait()) and task.is_completed()
    actual = [summed, reduced, copied, scattered, share, *everyone, *swapped, *gathered]
    expected = [total, total if RANK == LAST else every[RANK], every[LAST], for_me[LAST], my_total]
    for pair in zip(actual, expected + every + for_me + every * (RANK == LAST), strict=True):
        same(*pair)


def check_reductions():
    stacked = np.array([[rank + 1, -3 * rank - 1, np.nan if rank == LAST else 0] for rank in RANKS])
    for name, oracle in {"MAX": np.max, "MIN": np.min, "PROD": np.prod, "AVG": np.mean}.items():
        for data in (stacked, stacked[:, :2].astype("int16")):
            dist.all_reduce(x := paddle.to_tensor(data[RANK]), getattr(dist.ReduceOp, name))
            same(x, oracle(data, 0).astype(data.dtype))
    fails("not defined for complex64", dist.all_reduce, tensor(0, "complex64"), dist.ReduceOp.MAX)


def check_views_and_uneven_parts():
    whole = tensor(RANK)
    dist.all_reduce(column := whole[:, 1], sync_op=False)
    dist.wait(column)
    expected = values(RANK)
    expected[:, 1] = sum(values(rank)[:, 1] for rank in RANKS)
    same(whole, expected)
    out = paddle.zeros([SIZE * RANK, 2])
    sent = paddle.full([sum(RANKS), 2], float(RANK))
    dist.alltoall_single(out, sent, list(RANKS), [RANK] * SIZE)
    same(out, np.repeat(np.arange(SIZE, dtype="float32"), 2 * RANK).reshape(-1, 2))


def check_objects():
    dist.all_gather_object(gathered := [], {"rank": "é" * RANK})
    assert gathered == [{"rank": "é" * rank} for rank in RANKS]
    dist.broadcast_object_list(copied := [RANK, tensor(RANK)], LAST)
    assert copied[0] == LAST
    same(copied[1], values(LAST))
    dist.scatter_object_list(own := [], [(RANK, rank) for rank in RANKS], LAST)
    assert own == [(LAST, RANK)]


def check_compiled():
    @paddle.jit.to_static(full_graph=True)
    def doubled_total(x):
        dist.all_reduce(y := x * 2)
        return y

    @paddle.jit.to_static(full_graph=True)
    def with_all_others(x):
        dist.barrier()
        dist.all_gather(everyone := [], x, sync_op=False).wait()
        dist.alltoall(swapped := [], everyone)
        dist.reduce_scatter(total := x * 0, swapped)
        dist.reduce(total, LAST)
        dist.broadcast(total, LAST)
        dist.gather(total + RANK, gathered := [], LAST)
        dist.scatter(total, gathered[::-1], LAST)
        if RANK < LAST:
            dist.send(total, RANK + 1)
        if RANK > 0:
            dist.recv(total, RANK - 1)
        return total

    @paddle.jit.to_static
    def with_objects(x):
        dist.all_gather_object(gathered := [], RANK)
        return x + sum(gathered)

    for shift in range(2):
        same(doubled_total(tensor(RANK + shift)), 2 * sum(values(rank + shift) for rank in RANKS))
        total = SIZE * sum(values(rank + shift) for rank in RANKS)
        same(with_all_others(tensor(RANK + shift)), total + (LAST - max(RANK - 1, 0)))
        same(with_objects(tensor(shift)), values(shift) + sum(RANKS))


def check_streams():
    joined = np.concatenate([values(rank) for rank in RANKS])
    for out in (paddle.empty([SIZE * 2, 3]), paddle.empty([SIZE, 2, 3])):
        dist.stream.all_gather(out, tensor(RANK), sync_op=False)
        dist.wait(out)
        same(out, joined.reshape(out.shape))
        dist.stream.reduce_scatter(share := tensor(0), out, use_calc_stream=True)
        same(share, SIZE * values(RANK))
        dist.stream.scatter(share, out + RANK, LAST)
        same(share, values(RANK) + LAST)
    dist.stream.alltoall(swapped := paddle.empty([SIZE * 2, 3]), paddle.to_tensor(joined))
    same(swapped, np.tile(values(RANK), (SIZE, 1)))
    dist.get_group().process_group.all_gather(tensor(RANK), swapped).wait()
    same(swapped, joined)


def check_gradients():
    """Each op is linear, and its gradient is its transpose: `<op(x), g> = <x, gradient>` over all ranks."""
    attributes = {"all_reduce": [4], "reduce": [LAST, 4], "broadcast": [LAST], "all_to_all": []}
    for name, given in (attributes | {"all_gather": [SIZE], "reduce_scatter": [SIZE]}).items():
        for wrapper in (lambda function: function, paddle.jit.to_static):
            paddle.seed(RANK)
            x = paddle.randn([2 * SIZE, 3], "float64").requires_grad_()
            y = wrapper(lambda x, name=name, given=given: getattr(paddle._C_ops, name)(x, 0, *given))(x)
            (product := (y * paddle.randn_like(y)).sum()).backward()
            dist.all_reduce(difference := (product - (x * x.grad).sum()).detach())
            assert abs(float(difference)) < 1e-10 < abs(float(product)), name


def check_messages():
    after, before = (RANK + 1) % SIZE, (RANK - 1) % SIZE
    large = "float32", (300_000,)
    got = tensor(RANK, *large)
    calls = [dist.P2POp(dist.isend, got, after), dist.P2POp(dist.irecv, got, before)]
    for task in dist.batch_isend_irecv(calls):
        task.wait()
    same(got, values(before, *large))
    if RANK == 0:
        dist.send(tensor(1, "bfloat16"), LAST)
        dist.send_object_list(["a", 2], LAST)
        dist.send(tensor(1, "int32"), LAST)
    elif RANK == LAST:
        dist.recv(got := tensor(0, "bfloat16"), 0)
        same(got, values(1, "bfloat16"))
        dist.recv_object_list(objects := [None, None], 0)
        assert objects == ["a", 2]
        fails("send of int32[2, 3]", dist.recv, tensor(0), 0)


def check_groups():
    halves = [dist.new_group(RANKS[start::2]) for start in (0, 1)]
    own, other = halves[RANK % 2], halves[1 - RANK % 2]
    assert (dist.get_rank(own), dist.get_rank(other), dist.get_group(own.id)) == (RANK // 2, -1, own)
    dist.all_reduce(x := tensor(RANK), group=own)
    same(x, sum(values(rank) for rank in own.ranks))
    dist.broadcast(x := tensor(RANK), own.ranks[-1], own)
    same(x, values(own.ranks[-1]))
    fails("is not one of the group's", dist.broadcast, x, other.ranks[0], own)
    dist.destroy_process_group(own)
    fails("no group", dist.barrier, own)


def check_mismatches_are_errors_on_all_ranks():
    fails("float32[1]", dist.all_reduce, paddle.zeros([1 + RANK]))
    fails("barrier", dist.barrier if RANK else lambda: dist.broadcast(tensor(0), 0))
    dist.barrier()


def main():
    cores = thread_count()
    product = paddle.ones([256, 256]) @ paddle.ones([256, 256])  # starts the pool before the job is joined
    dist.init_parallel_env()
    for dtype in DType:
        check_collectives(dtype.label, (2, 3), sync=dtype.value % 2 == 0)
    for shape in [(), (0, 2), (70_000,)]:
        for sync in (True, False):
            check_collectives("float32", shape, sync)
    check_reductions()
    check_views_and_uneven_parts()
    check_objects()
    check_compiled()
    check_streams()
    check_gradients()
    if SIZE > 1:
        assert dist.is_initialized() and os.environ["PADDLE_TRAINER_ID"] == str(RANK)
        assert 1 <= thread_count() <= cores and (product @ product).min() == 256**3
        check_messages()
        check_groups()
        check_mismatches_are_errors_on_all_ranks()
    print(f"rank {RANK} agrees, on {thread_count()} threads\n", end="")


if __name__ == "__main__":
    main()
