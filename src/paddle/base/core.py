"""The names that programs take from Paddle's C++ module."""

from types import SimpleNamespace

from paddle.base.scope import DenseTensor, Scope
from paddle.device import (
    CPUPlace,
    CUDAPinnedPlace,
    CUDAPlace,
    Place,
    XPUPlace,
    is_compiled_with_cinn,
    is_compiled_with_cuda,
    is_compiled_with_custom_device,
    is_compiled_with_distribute,
    is_compiled_with_ipu,
    is_compiled_with_rocm,
    is_compiled_with_xpu,
)
from paddle.tensor.memory_methods import VariableKind
from paddlewheel.ir.dtypes import DType as DataType
from paddlewheel.tensor.generator import Generator, default_generator
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "CPUPlace",
    "CUDAPinnedPlace",
    "CUDAPlace",
    "DataType",
    "DenseTensor",
    "Place",
    "Scope",
    "VarDesc",
    "XPUPlace",
    "default_cpu_generator",
    "eager",
    "is_compiled_with_cinn",
    "is_compiled_with_cuda",
    "is_compiled_with_custom_device",
    "is_compiled_with_distribute",
    "is_compiled_with_ipu",
    "is_compiled_with_rocm",
    "is_compiled_with_xpu",
]

eager = SimpleNamespace(Tensor=Tensor)


class VarDesc:
    class VarType:
        """The dtypes and the kinds of variable, under the names that Paddle's legacy IR has for them."""

        BOOL, UINT8, INT8 = DataType.BOOL, DataType.UINT8, DataType.INT8
        INT16, INT32, INT64 = DataType.INT16, DataType.INT32, DataType.INT64
        BF16, FP16, FP32, FP64 = DataType.BFLOAT16, DataType.FLOAT16, DataType.FLOAT32, DataType.FLOAT64
        COMPLEX64, COMPLEX128 = DataType.COMPLEX64, DataType.COMPLEX128
        DENSE_TENSOR, SELECTED_ROWS = VariableKind.DENSE_TENSOR, VariableKind.SELECTED_ROWS
        RAW, VOCAB = VariableKind.RAW, VariableKind.VOCAB
        STRING, STRINGS = VariableKind.STRING, VariableKind.STRINGS


def default_cpu_generator() -> Generator:
    """The generator that `paddle.seed` restarts."""
    return default_generator
