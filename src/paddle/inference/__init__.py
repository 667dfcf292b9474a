"""Running saved models."""

from paddle._lazy import lazy_attributes
from paddle.inference.config import Config
from paddle.inference.handles import Tensor
from paddle.inference.kinds import DataType, PlaceType, PrecisionType, get_num_bytes_of_data_type
from paddle.inference.predictor import Predictor, PredictorPool, create_predictor
from paddle.version import full_version

__all__ = [
    "Config",
    "DataType",
    "PlaceType",
    "PrecisionType",
    "Predictor",
    "PredictorPool",
    "Tensor",
    "create_predictor",
    "get_num_bytes_of_data_type",
    "get_trt_compile_version",
    "get_trt_runtime_version",
    "get_version",
]
_LAZY_NAMES = {"convert_to_mixed_precision": "paddle.inference.mixed_precision"}  # it loads static mode
__all__ += list(_LAZY_NAMES)
__getattr__ = lazy_attributes(__name__, _LAZY_NAMES)


def get_version() -> str:
    """A line with the version of the Paddle API."""
    return f"version: {full_version}\n"


def get_trt_compile_version() -> tuple[int, int, int]:
    """Zeros, which mean that there is no TensorRT."""
    return 0, 0, 0


get_trt_runtime_version = get_trt_compile_version
