"""Collectives of tensors on the GPU, against the same on the CPU. They run on any number of ranks."""

import itertools

import numpy as np

import paddle
import paddle.distributed as dist
from paddlewheel.ir.dtypes import Kind
from paddlewheel.tensor.tensor import wrap

from api.distributed.scripts import exchanges
from api.distributed.scripts.exchanges import LAST, RANK, RANKS, SIZE, fails


def operand(dtype, shift=0):
    """Its reductions are exact, in whichever order the ranks are combined."""
    array = np.roll([[1, -3, 2], [0, -1, 4]], RANK + shift) * (1 + 0.5j if dtype.kind is Kind.COMPLEX else 1)
    if dtype.kind is Kind.FLOAT and RANK == LAST:
        array = np.where(array == 4, np.nan, array)
    return wrap(array.astype(dtype.numpy))


def check_reductions(dtype):
    undefined = {Kind.COMPLEX: ("MAX", "MIN"), Kind.BOOL: ("AVG",)}.get(dtype.kind, ())

    def results(op, place):
        everywhere, at_root, share = (operand(dtype).to(place) for _ in range(3))
        strided = operand(dtype).to(place).T
        dist.all_reduce(everywhere, op)
        dist.all_reduce(strided, op, sync_op=False).wait()
        dist.reduce(at_root, LAST, op)
        dist.reduce_scatter(share, [operand(dtype, rank).to(place) for rank in RANKS], op)
        return everywhere, strided, at_root, share

    for op in dist.ReduceOp:
        for found, wanted in zip(results(op, "gpu"), results(op, "cpu")) if op.name not in undefined else ():
            assert found.is_cuda and found.dtype == dtype
            arrays = (np.asarray(x._data).astype(complex) for x in (found, wanted))
            np.testing.assert_allclose(*arrays, rtol=1e-6, err_msg=f"{op.name} of {dtype}")


def check_dtypes(dtypes):
    for dtype in dtypes:
        exchanges.check_collectives(dtype.label, (2, 3), sync=dtype.value % 2 == 0)
        check_reductions(dtype)


def check_shapes():
    for shape, sync in itertools.product([(), (0, 2), (70_000,)], (True, False)):
        exchanges.check_collectives("float32", shape, sync)
    exchanges.check_views_and_uneven_parts()


def check_gradients(dtype):
    """Rank 0 alone has a gradient for the first parameter, and no rank for the last. One is on the CPU."""
    layer = paddle.nn.ParameterList([paddle.create_parameter([2, 3], dtype) for _ in range(4)])
    first, shared, on_cpu, unused = layer
    on_cpu._data = np.asarray(on_cpu._data)
    for parameter in (first, shared, on_cpu)[bool(RANK) :]:
        parameter.grad = paddle.arange(6).reshape([3, 2]).astype(dtype).T.to(parameter.place) * (RANK + 1)
    dist.fleet.utils.hybrid_parallel_util.fused_allreduce_gradients(layer, None)
    assert unused.grad is None
    for parameter, factor in ((first, 1 / SIZE), (shared, (SIZE + 1) / 2), (on_cpu, (SIZE + 1) / 2)):
        assert (parameter.grad.place, parameter.grad.dtype) == (parameter.place, parameter.dtype)
        found = parameter.grad.astype("float32").numpy()
        np.testing.assert_allclose(found, np.arange(6).reshape(3, 2).T * factor, rtol=1e-2)


def check_nothing_goes_to_the_cpu(traffic):
    model, x = paddle.DataParallel(paddle.nn.Linear(64, 64)), paddle.ones([64, 64])
    traffic.clear()
    model(x).sum().backward()
    for dtype in ("float32", "bfloat16", "int16", "bool"):
        y = x.astype(dtype)
        dist.all_reduce(y, dist.ReduceOp.MAX)
        dist.broadcast(y, LAST)
        dist.all_gather([], y)
        dist.reduce_scatter(y, [y] * SIZE)
        dist.alltoall_single(y, y)
    assert traffic["downloaded"] < x.size


def check_between_ranks():
    exchanges.check_messages()
    exchanges.check_groups()
    exchanges.check_mismatches_are_errors_on_all_ranks()
    fails("on the GPU", dist.all_reduce, paddle.ones([2]).to("cpu" if RANK else "gpu"))
