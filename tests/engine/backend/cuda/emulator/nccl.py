"""CuPy's binding of NCCL, over MPI. A call blocks until it is done, as the GPU's queue would.

It has only NCCL's data types, its comparisons drop NaNs, and it fails where the ranks' calls differ.
"""

import ctypes
import itertools
import sys
from functools import partial, reduce
from types import SimpleNamespace

import numpy as np

_TYPES = {0: "int8", 1: "uint8", 2: "int32", 3: "uint32", 4: "int64", 5: "uint64"}
_TYPES |= {6: "float16", 7: "float32", 8: "float64"}
_OPS = {
    0: ("SUM", np.add),
    1: ("PROD", np.multiply),
    2: ("MAX", np.fmax),
    3: ("MIN", np.fmin),
    4: ("AVG", np.add),
}
_STREAM = 0
_tags = itertools.count(1)
_open_groups = []


def _world():
    from mpi4py import MPI

    return MPI.COMM_WORLD


def _memory(address, count, datatype):
    assert type(address) is type(count) is int and address and count
    dtype = np.dtype(_TYPES[datatype])
    assert address % dtype.itemsize == 0
    return np.frombuffer((ctypes.c_char * (count * dtype.itemsize)).from_address(address), dtype)


def _queued(method):
    """Inside a group, the call waits for its end."""

    def call(self, *args):
        assert args[-1] == _STREAM
        run = partial(method, self, *args[:-1])
        _open_groups[-1].append(run) if _open_groups else _run([run])

    return call


def _run(calls):
    """All sends start before any `recv` waits."""
    requests = [call() for call in sorted(calls, key=lambda call: call.func.__name__ == "recv")]
    for request in requests:
        if request is not None:
            request.wait()


class NcclCommunicator:
    def __init__(self, ndev, commId, rank):
        assert type(commId) is bytes and len(commId) == 128 and 0 <= rank < ndev
        self._size, self._rank, self._comm, self._to_itself = ndev, rank, None, []
        if ndev > 1:
            (creator, tag), world = map(int, commId.split()), _world()
            if world.rank == creator:
                members = dict([(rank, creator), *(world.recv(tag=tag) for _ in range(ndev - 1))])
                for member in set(members.values()) - {creator}:
                    world.send(members, member, 0)
            else:
                world.send((rank, world.rank), creator, tag)
                members = world.recv(source=creator, tag=0)
            self._comm = world.Create_group(world.group.Incl([members[rank] for rank in range(ndev)]))

    def _gathered(self, address, count, datatype, *call):
        own = (count, datatype, *call), _memory(address, count, datatype).copy()
        calls, arrays = zip(*(self._comm.allgather(own) if self._comm else [own]))
        assert len(set(calls)) == 1, f"the GPUs would hang or mix up data: {calls}"
        return arrays

    def _reduced(self, address, count, datatype, op, *call):
        arrays, (name, combine) = self._gathered(address, count, datatype, op, *call), _OPS[op]
        with np.errstate(all="ignore"):
            return reduce(combine, [x / self._size for x in arrays] if name == "AVG" else arrays)

    @_queued
    def allReduce(self, sendbuf, recvbuf, count, datatype, op):
        _memory(recvbuf, count, datatype)[:] = self._reduced(sendbuf, count, datatype, op, "allReduce")

    @_queued
    def reduce(self, sendbuf, recvbuf, count, datatype, op, root):
        total = self._reduced(sendbuf, count, datatype, op, "reduce", root)
        if root == self._rank:
            _memory(recvbuf, count, datatype)[:] = total

    @_queued
    def reduceScatter(self, sendbuf, recvbuf, recvcount, datatype, op):
        total = self._reduced(sendbuf, recvcount * self._size, datatype, op, "reduceScatter")
        _memory(recvbuf, recvcount, datatype)[:] = total.reshape(self._size, -1)[self._rank]

    @_queued
    def broadcast(self, sendbuff, recvbuff, count, datatype, root):
        arrays = self._gathered(sendbuff, count, datatype, "broadcast", root)
        _memory(recvbuff, count, datatype)[:] = arrays[root]

    @_queued
    def allGather(self, sendbuf, recvbuf, count, datatype):
        arrays = self._gathered(sendbuf, count, datatype, "allGather")
        _memory(recvbuf, count * self._size, datatype)[:] = np.concatenate(arrays)

    @_queued
    def send(self, sendbuf, count, datatype, peer):
        array = _memory(sendbuf, count, datatype).copy()
        return self._to_itself.append(array) if peer == self._rank else self._comm.issend(array, peer)

    @_queued
    def recv(self, recvbuf, count, datatype, peer):
        array = self._to_itself.pop(0) if peer == self._rank else self._comm.recv(source=peer)
        assert (array.size, array.dtype) == (count, _TYPES[datatype])
        _memory(recvbuf, count, datatype)[:] = array


def _unique_id():
    """The creator's rank in the job, and the tag under which the others report to it."""
    creator = _world().rank if "mpi4py.MPI" in sys.modules else 0
    return f"{creator} {next(_tags)}".encode().ljust(128)


def install():
    """Add NCCL, and what its users ask of CUDA, to the emulated CuPy."""
    sys.modules["cupy.cuda.nccl"] = SimpleNamespace(
        available=True,
        get_unique_id=_unique_id,
        groupStart=lambda: _open_groups.append([]),
        groupEnd=lambda: _run(_open_groups.pop()),
        NcclCommunicator=NcclCommunicator,
        **{f"NCCL_{name.upper()}": code for code, name in _TYPES.items()},
        **{f"NCCL_{name}": code for code, (name, _) in _OPS.items()},
    )
    cuda = sys.modules["cupy"].cuda
    cuda.runtime.deviceGetPCIBusId = lambda device: f"0000:{device:02X}:00.0"
    vars(cuda).setdefault("get_current_stream", lambda: SimpleNamespace(ptr=_STREAM))
