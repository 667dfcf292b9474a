"""Matrix products through cuBLASLt's C API. The numbers are those of cublasLt.h and library_types.h."""

from __future__ import annotations

import ctypes
import weakref
from collections.abc import Sequence
from ctypes import byref, c_double, c_float, c_int, c_int64, c_size_t, c_uint64, c_void_p
from functools import cache, lru_cache
from typing import Any, NamedTuple

from paddlewheel.backend.cuda.c_api import ALIGNMENT, Library
from paddlewheel.backend.cuda.tf32 import Allowed
from paddlewheel.ir.dtypes import DType
from paddlewheel.support.errors import Unimplemented

DTYPES = {DType.FLOAT32: 0, DType.FLOAT64: 1, DType.FLOAT16: 2, DType.BFLOAT16: 14}
_COMPUTE_32F, _COMPUTE_64F, _COMPUTE_TF32 = 68, 70, 77
_TRANSPOSE_A, _TRANSPOSE_B, _EPILOGUE, _BIAS = 3, 4, 7, 8
_BATCH_COUNT, _BATCH_STRIDE = 5, 6
_WORKSPACE_LIMIT, _REDUCTION_SCHEMES, _ALIGNMENTS = 1, 3, range(5, 9)
_ADD_BIAS = 4
_REDUCE_IN_COMPUTE_TYPE = 2  # the other ways to add up the parts of a split sum round each part
_MAX_WORKSPACE = 32 << 20  # as NVIDIA advises for an H100


class Matrix(NamedTuple):
    """How a stack of matrices lies in memory. The strides count elements."""

    is_row_major: bool
    leading_stride: int
    batch_stride: int


class Product(NamedTuple):
    """`out = left @ right + bias`, whose addresses come in the order left, right, bias, out.

    The result is row-major. The bias has one element for each column, in the result's dtype.
    """

    batch: int
    rows: int
    columns: int
    depth: int
    left: Matrix
    right: Matrix
    dtype: DType
    out_dtype: DType
    has_bias: bool
    is_convolution: bool


class _Choice(ctypes.Structure):
    _fields_ = (("algorithm", c_uint64 * 8), ("workspace_size", c_size_t), ("rest", c_int * 6))


class _Api:
    def __init__(self) -> None:
        self.library = Library.load("cublasLt", "GetStatusName")
        self.handle = c_void_p()
        self.library.check(self.library.function("Create", c_void_p)(byref(self.handle)))
        self.multiply = self.library.function("Matmul", *[c_void_p] * 14, c_size_t, c_void_p)
        self.choose = self.library.function("MatmulAlgoGetHeuristic", *[c_void_p] * 7, c_int, *[c_void_p] * 2)


_api = cache(_Api)


class _Descriptor:
    def __init__(self, kind: str, *fields: Any) -> None:
        self._library = library = _api().library
        self._as_parameter_ = pointer = c_void_p()
        library.check(
            library.function(f"{kind}Create", c_void_p, *map(type, fields))(byref(pointer), *fields)
        )
        weakref.finalize(self, library.function(f"{kind}Destroy", c_void_p), pointer).atexit = False
        self._set = library.function(f"{kind}SetAttribute", c_void_p, c_int, c_void_p, c_size_t)

    def __setitem__(self, attribute: int, value: Any) -> None:
        self._library.check(self._set(self, attribute, byref(value), ctypes.sizeof(value)))


def _layout(matrix: Matrix, batch: int, rows: int, columns: int, dtype: DType) -> _Descriptor:
    sizes = (columns, rows) if matrix.is_row_major else (rows, columns)
    layout = _Descriptor("MatrixLayout", c_int(DTYPES[dtype]), *map(c_int64, (*sizes, matrix.leading_stride)))
    if batch > 1:
        layout[_BATCH_COUNT], layout[_BATCH_STRIDE] = c_int(batch), c_int64(matrix.batch_stride)
    return layout


class _Multiplication:
    """cuBLAS is column-major, so it computes the transposed result, `right.T @ left.T`."""

    def __init__(self, product: Product, uses_tf32: bool) -> None:
        batch, rows, columns, depth, left, right, dtype, out_dtype, self._has_bias, _ = product
        self._api, is_double = _api(), dtype is DType.FLOAT64
        self._one, self._zero = (byref((c_double if is_double else c_float)(x)) for x in (1, 0))
        compute = _COMPUTE_64F if is_double else _COMPUTE_TF32 if uses_tf32 else _COMPUTE_32F
        self._operation = operation = _Descriptor("MatmulDesc", c_int(compute), c_int(is_double))
        operation[_TRANSPOSE_A], operation[_TRANSPOSE_B] = (c_int(not x.is_row_major) for x in (right, left))
        if self._has_bias:
            operation[_EPILOGUE] = c_int(_ADD_BIAS)
        self._layouts = a, b, out = (
            _layout(right, batch, depth, columns, dtype),
            _layout(left, batch, rows, depth, dtype),
            _layout(Matrix(True, columns, rows * columns), batch, rows, columns, out_dtype),
        )
        wishes, choice, count = _Descriptor("MatmulPreference"), _Choice(), c_int()
        wishes[_WORKSPACE_LIMIT] = c_uint64(_MAX_WORKSPACE)
        wishes[_REDUCTION_SCHEMES] = c_int(_REDUCE_IN_COMPUTE_TYPE)
        for attribute in _ALIGNMENTS:
            wishes[attribute] = c_int(ALIGNMENT)
        self._api.choose(self._api.handle, operation, a, b, out, out, wishes, 1, byref(choice), byref(count))
        if not count.value:
            raise Unimplemented(f"cuBLAS has no kernel for {product}")
        self._algorithm, self.workspace_size = byref(choice), choice.workspace_size

    def __call__(self, addresses: Sequence[int], workspace: int, stream: int) -> None:
        api, (a, b, c), out = self._api, self._layouts, addresses[-1]
        if self._has_bias:
            self._operation[_BIAS] = c_void_p(addresses[2])
        factors = self._one, addresses[1], a, addresses[0], b, self._zero
        ending = self._algorithm, workspace, self.workspace_size, stream
        api.library.check(api.multiply(api.handle, self._operation, *factors, out, c, out, c, *ending))


@lru_cache(maxsize=4096)
def cublas_product(product: Product, tf32: Allowed) -> _Multiplication:
    """The kernel that cuBLAS's heuristic ranks first. Nothing is timed, so results repeat."""
    is_allowed = tf32.cudnn if product.is_convolution else tf32.cublas
    return _Multiplication(product, is_allowed and product.dtype is DType.FLOAT32)
