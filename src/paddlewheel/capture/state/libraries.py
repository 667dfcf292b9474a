"""How tracing treats the code of each library: the engine, Paddle's API, NumPy and Python's own modules."""

from __future__ import annotations

import enum
import functools
import sys


class Origin(enum.Enum):
    """Where a function is from, which decides how closely its accesses are tracked."""

    USER = enum.auto()
    """Any code that is not listed below, toolkits included. It is rewritten."""
    ENGINE = enum.auto()
    """It records ops, and the modes that it reads are part of each graph's key."""
    API = enum.auto()
    """Paddle's API. Given only tensors and constants, it depends on nothing else."""
    STATEFUL = enum.auto()
    """It may keep state in its module or in its arguments, so it always reports its accesses."""
    PURE = enum.auto()
    """Its results depend on its arguments alone. It may fill caches of its own."""
    EFFECTFUL = enum.auto()
    """It deals with the world outside the program, which no graph can do again."""


_ORIGINS = {
    Origin.ENGINE: "paddlewheel paddle.profiler",
    Origin.API: "paddle",
    Origin.STATEFUL: """paddle.base.flags paddle.device paddle.framework.random
        paddle.tensor.array paddle.tensor.gradient_methods""",
    Origin.PURE: """numpy scipy ml_dtypes opt_einsum llvmlite
        abc binascii builtins cmath contextlib datetime decimal enum fractions functools genericpath importlib
        inspect itertools json linecache logging math ntpath numbers operator pathlib posixpath re reprlib
        statistics string struct sys textwrap traceback types typing unicodedata warnings
        _abc _bisect _collections _functools _heapq _json _operator _struct
        _py_warnings _warnings _weakref""",
    Origin.EFFECTFUL: """asyncio concurrent multiprocessing queue random secrets socket sqlite3
        subprocess threading numpy.random io nt posix time _io _thread""",
}
_BY_MODULE = {module: origin for origin, modules in _ORIGINS.items() for module in modules.split()}


@functools.lru_cache(4096)
def origin_of(module: object) -> Origin:
    """The origin for a module's name. One that is not listed has that of the nearest package around it."""
    name = str(module)
    if name in _BY_MODULE:
        return _BY_MODULE[name]
    if "." in name:
        return origin_of(name.rpartition(".")[0])
    if name.startswith("namedtuple_"):  # the namespace of a generated constructor
        return Origin.PURE
    return Origin.STATEFUL if name in sys.stdlib_module_names else Origin.USER


def is_library(module: object) -> bool:
    return origin_of(module) is not Origin.USER
