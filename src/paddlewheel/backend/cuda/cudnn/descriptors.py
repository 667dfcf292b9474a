"""cuDNN's descriptors: objects of the C API that have attributes. The numbers are those of cudnn_graph.h."""

from __future__ import annotations

import enum
import weakref
from collections.abc import Iterable
from ctypes import byref, c_double, c_float, c_int, c_int64, c_void_p
from functools import cache
from typing import Any, NamedTuple

from cuda import pathfinder

from paddlewheel.backend.cuda.c_api import Library
from paddlewheel.ir.dtypes import DType

DTYPES = {DType.FLOAT32: 0, DType.FLOAT64: 1, DType.FLOAT16: 2, DType.BFLOAT16: 9}


class Kind(enum.IntEnum):
    CONVOLUTION = 1
    ENGINE = 2
    CONFIG = 3
    HEURISTIC = 4
    PLAN = 5
    FORWARD_OPERATION = 10
    FILTER_GRADIENT_OPERATION = 11
    DATA_GRADIENT_OPERATION = 12
    GRAPH = 15
    VARIANT_PACK = 16
    TENSOR = 17


class Type(NamedTuple):
    """Of an attribute's elements."""

    number: int
    c_type: Any = c_int


HANDLE, DTYPE, INT64 = Type(0, c_void_p), Type(1), Type(3, c_int64)
FLOAT, DOUBLE, POINTER = Type(4, c_float), Type(5, c_double), Type(6, c_void_p)
CONVOLUTION_MODE, HEURISTIC_MODE, NUMERICAL_NOTE = Type(7), Type(8), Type(11)
DESCRIPTOR, BEHAVIOUR_NOTE = Type(15, c_void_p), Type(19)


class Attribute(NamedTuple):
    number: int
    type: Type = DESCRIPTOR


class Api:
    def __init__(self) -> None:
        for needed in ("cublasLt", "nvrtc"):  # cuDNN opens these by name, and would not find pip's
            pathfinder.load_nvidia_dynamic_lib(needed)
        library = Library.load("cudnn", "GetErrorString")
        self.check, self.handle, self._stream = library.check, c_void_p(), 0
        self.check(library.function("Create", c_void_p)(byref(self.handle)))
        self._set_stream = library.function("SetStream", c_void_p, c_void_p)
        self._execute = library.function("BackendExecute", c_void_p, c_void_p, c_void_p)
        self.create = library.function("BackendCreateDescriptor", c_int, c_void_p)
        self.destroy = library.function("BackendDestroyDescriptor", c_void_p)
        self.finalize = library.function("BackendFinalize", c_void_p)
        self.set = library.function("BackendSetAttribute", c_void_p, c_int, c_int, c_int64, c_void_p)
        self.get = library.function("BackendGetAttribute", c_void_p, c_int, c_int, c_int64, *[c_void_p] * 2)

    def execute(self, plan: Descriptor, variant_pack: Descriptor, stream: int) -> None:
        if stream != self._stream:
            self.check(self._set_stream(self.handle, stream))
            self._stream = stream
        self.check(self._execute(self.handle, plan, variant_pack))


api = cache(Api)


class Descriptor:
    """It keeps alive the descriptors among its attributes, since cuDNN does not."""

    def __init__(self, kind: Kind, attributes: Iterable[tuple[Attribute, Any]] = ()) -> None:
        """A value is one element, or a list or a tuple of them."""
        self._api = calls = api()
        self._as_parameter_ = pointer = c_void_p()
        calls.check(calls.create(kind, byref(pointer)))
        weakref.finalize(self, calls.destroy, pointer).atexit = False
        self._attributes = list(attributes)
        for (number, type), value in self._attributes:
            values = value if isinstance(value, list | tuple) else [value]
            calls.check(calls.set(pointer, number, type.number, len(values), _array(type, values)))

    def finalized(self) -> Descriptor:
        self._api.check(self._api.finalize(self))
        return self

    def is_supported(self) -> bool:
        """Finalize it, and tell whether cuDNN accepts it."""
        return not self._api.finalize(self)

    def numbers(self, attribute: Attribute, most: int = 16) -> list[int]:
        values = (attribute.type.c_type * most)()
        return values[: self._read(attribute, values)]

    def descriptors(self, attribute: Attribute, kind: Kind, most: int) -> list[Descriptor]:
        found = [Descriptor(kind) for _ in range(most)]
        return found[: self._read(attribute, _array(DESCRIPTOR, found))]

    def _read(self, attribute: Attribute, values: Any) -> int:
        count, (number, type) = c_int64(), attribute
        self._api.check(self._api.get(self, number, type.number, len(values), byref(count), values))
        return count.value


def _array(type: Type, values: Any) -> Any:
    elements = [each._as_parameter_ for each in values] if type is DESCRIPTOR else values
    return (type.c_type * len(values))(*elements)
