"""Exchanges between the GPUs of a job's ranks, through NCCL. They are queued like all other work."""

from __future__ import annotations

import importlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import cupy

from paddlewheel.backend.cuda import gpu
from paddlewheel.backend.cuda.arrays import DeviceArray
from paddlewheel.ir.dtypes import DType, Kind, from_numpy
from paddlewheel.ir.layout import Layout
from paddlewheel.ranks.job import job
from paddlewheel.ranks.reduction import PreparedReduction, ReduceOp, converted, prepare
from paddlewheel.support.errors import PreconditionNotMet
from paddlewheel.tensor.devices import placement

_NEEDS_NCCL = "exchanges between GPUs need NCCL, on Linux: install paddlewheel's `cuda` extra"


def library() -> Any:
    """CuPy's binding, which loads NCCL."""
    nccl = importlib.import_module("cupy.cuda.nccl")
    if not nccl.available:
        raise PreconditionNotMet(_NEEDS_NCCL)
    return nccl


def connect(ranks: tuple[int, ...], comm: Any) -> NcclGroup:
    """Join the GPUs of `ranks`, which all call this with the MPI communicator that they share."""
    gpu.select()
    nccl, own = library(), (job().machine, cupy.cuda.runtime.deviceGetPCIBusId(placement.gpu))
    cards = comm.allgather(own)
    for number, card in enumerate(cards):
        if (first := cards.index(card)) != number:
            raise PreconditionNotMet(
                f"ranks {ranks[first]} and {ranks[number]} use the same GPU, and NCCL needs one for each. "
                'Start a rank for each GPU and call `set_device("gpu")`, or exchange tensors on the CPU'
            )
    return NcclGroup(comm.size, comm.bcast(nccl.get_unique_id() if comm.rank == 0 else None), comm.rank)


class NcclGroup:
    """A `GpuGroup` over an NCCL communicator. What is not reduced travels as bytes, whatever its dtype."""

    def __init__(self, size: int, unique_id: bytes, rank: int) -> None:
        gpu.select()
        self._nccl, self._size, self._rank = library(), size, rank
        self._comm = self._nccl.NcclCommunicator(size, unique_id, rank)

    def reduce(self, array: DeviceArray, op: ReduceOp, root: int | None) -> DeviceArray:
        if not array.size:
            return array.copy()
        reduction = self._prepared(array, op)
        buffer = DeviceArray.over(reduction.buffer)
        if _is_complex_product(array, op):
            reduction.buffer[...] = self._product(buffer)
        elif root is None:
            self._comm.allReduce(*_addresses(buffer, buffer), *self._how(buffer, reduction.op), _stream())
        else:
            self._comm.reduce(*_addresses(buffer, buffer), *self._how(buffer, reduction.op), root, _stream())
        return _result(reduction, array)

    def reduce_scatter(self, parts: Sequence[DeviceArray], op: ReduceOp) -> DeviceArray:
        if not parts[0].size:
            return parts[0]
        reductions = [self._prepared(part, op) for part in parts]
        own, joined = (
            reductions[self._rank],
            DeviceArray.over(cupy.concatenate([x.buffer for x in reductions])),
        )
        buffer = DeviceArray.over(own.buffer)
        if _is_complex_product(buffer, op):
            own.buffer[...] = self._product(joined).reshape(self._size, -1)[self._rank]
        else:
            self._comm.reduceScatter(*_addresses(joined, buffer), *self._how(buffer, own.op), _stream())
        return _result(own, parts[0])

    def average(self, arrays: Sequence[DeviceArray]) -> list[DeviceArray]:
        pairs = [(_row_major(array), _empty_like(array)) for array in arrays]
        with self._as_one_launch():
            for array, mean in pairs:
                if array.size:
                    self._comm.allReduce(*_addresses(array, mean), *self._how(array, "AVG"), _stream())
        return [mean for _, mean in pairs]

    def broadcast(self, array: DeviceArray, root: int) -> DeviceArray:
        buffer = _row_major(array) if root == self._rank else _empty_like(array)
        if buffer.size:
            self._comm.broadcast(*_addresses(buffer, buffer), *self._as_bytes(buffer), root, _stream())
        return buffer

    def all_gather(self, array: DeviceArray) -> list[DeviceArray]:
        stacked, layout = self._stacked(array), Layout.dense(array.shape, array.itemsize)
        starts = (rank * array.nbytes for rank in range(self._size))
        return [stacked.laid_out(layout._replace(offset=start), array.dtype) for start in starts]

    def exchange(
        self, outgoing: Mapping[int, DeviceArray], like: Mapping[int, DeviceArray]
    ) -> list[DeviceArray]:
        sent = {rank: _row_major(array) for rank, array in outgoing.items()}
        received = {rank: _empty_like(array) for rank, array in like.items()}
        with self._as_one_launch():
            for call, arrays in ((self._comm.send, sent), (self._comm.recv, received)):
                for rank, array in arrays.items():
                    if array.size:
                        call(array.address, *self._as_bytes(array), rank, _stream())
        return list(received.values())

    def _stacked(self, array: DeviceArray) -> DeviceArray:
        """All ranks' arrays, along a new first axis."""
        own, stacked = _row_major(array), DeviceArray.empty((self._size, *array.shape), array.dtype)
        if array.size:
            self._comm.allGather(*_addresses(own, stacked), *self._as_bytes(own), _stream())
        return stacked

    def _product(self, array: DeviceArray) -> Any:
        """For complex numbers, which NCCL cannot multiply. It gives a CuPy array."""
        return self._stacked(array).as_cupy().prod(0)

    def _prepared(self, array: DeviceArray, op: ReduceOp) -> PreparedReduction:
        """With a CuPy array for its buffer. CuPy lacks most narrow floats, and NCCL 16-bit integers."""
        dtype = from_numpy(array.dtype)
        if dtype.is_narrow or dtype.itemsize == 2:
            array = converted(array, DType.FLOAT32 if dtype.is_narrow else DType.INT32)
        return prepare(array.as_cupy(), op, self._size)

    def _how(self, array: DeviceArray, op: str) -> tuple[int, int, int]:
        """NCCL's count, data type and operation. A complex number counts as two real ones."""
        real = from_numpy(array.dtype).real
        codes = (getattr(self._nccl, f"NCCL_{name}") for name in (real.name, op))
        return array.nbytes // real.itemsize, *codes  # type: ignore[return-value]

    def _as_bytes(self, array: DeviceArray) -> tuple[int, int]:
        return array.nbytes, self._nccl.NCCL_UINT8

    @contextmanager
    def _as_one_launch(self) -> Iterator[None]:
        """The calls in the block start together at its end, so their arrays must live until then."""
        self._nccl.groupStart()
        try:
            yield
        finally:
            self._nccl.groupEnd()


def _stream() -> int:
    """The stream of all our work, which orders an exchange after its operands and before their reuse."""
    gpu.select()
    return cupy.cuda.get_current_stream().ptr


def _addresses(*arrays: DeviceArray) -> list[int]:
    return [array.address for array in arrays]


def _row_major(array: DeviceArray) -> DeviceArray:
    return array if array.flags.c_contiguous else array.copy()


def _empty_like(array: DeviceArray) -> DeviceArray:
    return DeviceArray.empty(array.shape, array.dtype)


def _is_complex_product(array: DeviceArray, op: ReduceOp) -> bool:
    return op is ReduceOp.PROD and from_numpy(array.dtype).kind is Kind.COMPLEX


def _result(reduction: PreparedReduction, like: DeviceArray) -> DeviceArray:
    return converted(DeviceArray.over(reduction.result()), from_numpy(like.dtype))
