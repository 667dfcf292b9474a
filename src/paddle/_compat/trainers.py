"""The private helpers that the trainers of language models use."""

from __future__ import annotations

from paddle import device
from paddle.base.mode import in_dynamic_mode, is_building_program
from paddlewheel.ir.dtypes import DType, as_dtype
from paddlewheel.ops.rules import require_choice
from paddlewheel.tensor.generator import Generator, default_generator

# Job schedulers search the logs for these very words.
AADIFF_ERROR = "PaddleRecall error(101): AAdiff"
LOSS_NAN_ERROR = "PaddleRecall error(102): LossNan"
SHARDING_PAD_NON_ZERO_ERROR = "PaddleRecall error(103): ShardingPadNonZero"
LOSS_INF_ERROR = "PaddleRecall error(104): LossInf"

_STATISTICS = {
    "Allocated": (device.memory_allocated, device.max_memory_allocated),
    "Reserved": (device.memory_reserved, device.max_memory_reserved),
}


def in_to_static_mode() -> bool:
    """Whether `to_static` or `jit.save` is recording this thread's calls."""
    return not in_dynamic_mode() and not is_building_program()


def size_of_dtype(dtype: DType) -> int:
    """The bytes that one element takes."""
    return as_dtype(dtype).itemsize


def default_cuda_generator(device_id: int) -> Generator:
    """A GPU's generator. All devices draw from one stream."""
    device.as_place(device_id)
    return default_generator


def device_memory_stat_current_value(stat_type: str, dev_id: int) -> int:
    """The bytes that are "Allocated" or "Reserved" on a GPU."""
    require_choice(stat_type, _STATISTICS, "stat_type")
    return _STATISTICS[stat_type][0](dev_id)


def device_memory_stat_peak_value(stat_type: str, dev_id: int) -> int:
    """The most bytes that were "Allocated" or "Reserved" on a GPU."""
    require_choice(stat_type, _STATISTICS, "stat_type")
    return _STATISTICS[stat_type][1](dev_id)


def _get_arch_info() -> int:
    """The GPU's compute capability, such as 90 for 9.0."""
    major, minor = device.get_device_capability()
    return 10 * major + minor
