"""Small aids for building programs."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import paddle
from paddle._arguments import DTypeLike, ShapeLike, as_dims
from paddle.base.variables import create_variable
from paddle.device import as_place
from paddle.utils import unique_name
from paddlewheel.ir.dtypes import Number, as_dtype
from paddlewheel.ir.graph import TensorType
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.rules import require_shape
from paddlewheel.ranks.environment import rank_info, selected_gpu
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.tensor import Tensor

__all__ = ["cpu_places", "create_global_var", "cuda_places", "device_guard", "name_scope"]


def create_global_var(
    shape: ShapeLike,
    value: Number,
    dtype: DTypeLike,
    persistable: bool = False,
    force_cpu: bool = False,
    name: str | None = None,
) -> Tensor:
    """A variable that the startup program fills with `value`, and that keeps what each run writes to it.

    `persistable` and `force_cpu` are hints: every such variable lives in the scope.
    """
    dims, kind = as_dims(shape), as_dtype(dtype)
    require_shape(dims)
    name = name or unique_name.generate("global_var")
    return create_variable(name, TensorType(dims, kind), lambda new: write(new, full(dims, value, kind)))


def cpu_places(device_count: int | None = None) -> list[Any]:
    """`device_count` CPU places; by default as many as the environment's CPU_NUM says, or one."""
    count = int(os.environ.get("CPU_NUM", 1)) if device_count is None else device_count
    return [paddle.CPUPlace() for _ in range(count)]


def cuda_places(device_ids: Sequence[int] | None = None) -> list[Any]:
    """Places for the GPUs of these numbers; by default for all, or in a job for this rank's."""
    numbers = range(paddle.device.device_count()) if device_ids is None else device_ids
    if device_ids is None and numbers and rank_info().size > 1:
        numbers = [selected_gpu()]
    return [paddle.CUDAPlace(number) for number in numbers]


@contextmanager
def device_guard(device: str | None = None) -> Iterator[None]:
    """Names a device for the ops in a `with` block. A hint: a program runs at its executor's place."""
    as_place(device or None)
    yield


@contextmanager
def name_scope(prefix: str | None = None) -> Iterator[None]:
    """Labels a stretch of code for its readers. It changes neither the program nor any variable's name."""
    if not isinstance(prefix, str | None):
        raise InvalidType(f"`prefix` must be a str, but got {type(prefix).__name__}", "name_scope")
    yield
