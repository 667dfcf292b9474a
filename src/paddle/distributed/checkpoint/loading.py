"""Loading a sharded checkpoint, under whatever split the ranks have now."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from paddle.base.parameter import forgo_initial_value
from paddle.base.scope import store
from paddle.distributed.checkpoint import boxes
from paddle.distributed.checkpoint.agreement import own_group, together
from paddle.distributed.checkpoint.boxes import Box
from paddle.distributed.checkpoint.conversion import AoaConfig, Conversion, converted_for_loading, required
from paddle.distributed.checkpoint.lazy_tensor import LazyTensor, boxes_of
from paddle.distributed.checkpoint.metadata import LocalTensorMetadata, merge_state_dict_metadata
from paddle.distributed.checkpoint.nesting import flatten_state_dict
from paddle.distributed.checkpoint.saving import clear_async_save_task_queue
from paddle.distributed.checkpoint.sharded_weight import part_of, tensor_of
from paddle.distributed.checkpoint.stored import StoredCheckpoint
from paddle.distributed.communication.group import Group
from paddlewheel.ir.dtypes import Kind, as_dtype
from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import InvalidArgument, InvalidType, NotFound, names_its_errors
from paddlewheel.tensor.tensor import Tensor, wrap, wrap_on_device


class _Read(NamedTuple):
    """Boxes of a stored tensor, whose files have been checked."""

    checkpoint: StoredCheckpoint
    tensor: LazyTensor
    boxes: list[Box]

    def elements(self, shape: Sequence[int]) -> Array:
        arrays = [self.tensor.read(box, self.checkpoint.fetch).ravel() for box in self.boxes]
        self.checkpoint.release()
        empty = np.empty(0, self.tensor.dtype.numpy)
        return (arrays[0] if len(arrays) == 1 else np.concatenate([empty, *arrays])).reshape(shape)


@names_its_errors
def load_state_dict(
    state_dict: Mapping[str, Any],
    path: str | os.PathLike[str],
    process_group: Group | None = None,
    coordinator_rank: int = 0,
    unique_id: int | None = None,
    offload: bool = False,
    mw_name_compatibility: bool = True,
    aoa_config: AoaConfig = None,
    safetensors: bool = False,
    worker_groups: Sequence[Group] | None = None,
    comm_method: str = "broadcast",
) -> None:
    """Fill the tensors and `ShardedWeight`s of `state_dict`. Every rank of the group must call it.

    If anything does not fit on any rank, all raise and no tensor changes. `aoa_config` converts the layout,
    and `safetensors` also admits a folder in Hugging Face's. Each rank reads its own elements, so
    `coordinator_rank`, `offload`, `worker_groups` and `comm_method` are hints.
    """
    group = own_group(process_group)
    entries: dict[str, Any] = {}
    reads: dict[str, _Read] = {}

    def describe() -> dict[str, LocalTensorMetadata]:
        clear_async_save_task_queue()
        entries.update(flatten_state_dict(state_dict)[0])
        return {key: part_of(key, entry) for key, entry in entries.items()}

    def plan() -> None:
        stored = StoredCheckpoint(Path(path), unique_id, safetensors)
        shards = {
            key: len({part.global_offset for part in distinct})
            for key, distinct in merge_state_dict_metadata(parts).items()
        }
        values = converted_for_loading(stored.tensors, aoa_config, shards)
        for key, part in parts[group.rank].items():
            name = _other_master_name(key) if mw_name_compatibility and key not in values else key
            if name not in values:
                raise NotFound(f"the checkpoint in {path} has no tensor {key!r}")
            if (tensor := required(values, name)) is not None:
                reads[key] = _checked_read(stored, key, _fitted(key, tensor, part), boxes_of(part))

    parts = together(group, describe)
    together(group, plan)
    for key, read in reads.items():
        target = tensor_of(entries[key])
        forgo_initial_value(target, array := read.elements(target.shape))
        store(target, array)
    together(group, lambda: None)  # a rank that went on might remove files that another is reading


@names_its_errors
def load_merged_state_dict(
    path: str | os.PathLike[str],
    prefix: str | None = None,
    unique_id: int | None = None,
    offload: bool = False,
    aoa_config: AoaConfig = None,
    safetensors: bool = False,
) -> dict[str, Tensor]:
    """A checkpoint's tensors, whole, on this rank alone; with `offload` on the CPU.

    With `prefix`, only those whose keys begin with it. It is removed if a dot follows.
    """
    clear_async_save_task_queue()
    stored = StoredCheckpoint(Path(path), unique_id, safetensors)
    merged = {}
    for key, tensor in Conversion(stored.tensors, aoa_config, {}).results().items():
        if key.startswith(prefix or ""):
            array = _checked_read(stored, key, tensor, [boxes.whole(tensor.shape)]).elements(tensor.shape)
            merged[key.removeprefix(f"{prefix}.") if prefix else key] = (wrap if offload else wrap_on_device)(
                array
            )
    return merged


def _checked_read(stored: StoredCheckpoint, key: str, tensor: LazyTensor, wanted: list[Box]) -> _Read:
    for box in wanted:
        tensor.require_complete(key, box)
        for piece in tensor.within(box):
            stored.check(piece)
    return _Read(stored, tensor, wanted)


def _fitted(key: str, tensor: LazyTensor, part: LocalTensorMetadata) -> LazyTensor:
    """`tensor` in the dtype of `part`, if both are floats."""
    dtype, shape = as_dtype(part.dtype), part.global_shape or ()
    if tensor.shape != shape:
        raise InvalidArgument(
            f"{key!r} has the shape {list(tensor.shape)} in the checkpoint, but must have {list(shape)}"
        )
    if tensor.dtype is not dtype and not tensor.dtype.kind is dtype.kind is Kind.FLOAT:
        raise InvalidType(
            f"{key!r} is {tensor.dtype.label} in the checkpoint, but {dtype.label} in the state dict"
        )
    return tensor.cast(dtype)


def _other_master_name(key: str) -> str:
    """A master weight's key in static mode, given that in eager mode, and the other way round."""
    if match := re.fullmatch(r"(.*\.|)master_weights\.(.+)", key):
        return f"{match[1]}{match[2]}_fp32_master_0"
    return re.sub(r"([^.]+\.[^.]+)_fp32_master_0$", r"master_weights.\1", key)
