"""Writing a sharded checkpoint."""

from __future__ import annotations

import atexit
import os
import pickle
import uuid
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from paddle.base.scope import stored_array
from paddle.distributed.checkpoint import folder
from paddle.distributed.checkpoint.agreement import own_group, together
from paddle.distributed.checkpoint.lazy_tensor import LazyTensor
from paddle.distributed.checkpoint.metadata import (
    LocalTensorIndex,
    LocalTensorMetadata,
    Metadata,
    dedup_key_in_dict,
    merge_state_dict_metadata,
)
from paddle.distributed.checkpoint.nesting import flatten_state_dict
from paddle.distributed.checkpoint.sharded_weight import part_of, tensor_of
from paddle.distributed.communication.group import Group
from paddlewheel.formats import checkpoint
from paddlewheel.formats import safetensors as safetensors_format
from paddlewheel.formats.files import replacing
from paddlewheel.support.errors import InvalidArgument, names_its_errors
from paddlewheel.tensor.tensor import Tensor, wrap

_unfinished: list[Future[None]] = []


class _Offer(NamedTuple):
    """What a rank tells the others before anything is written."""

    parts: dict[str, LocalTensorMetadata]
    paths: dict[str, tuple[str, ...]]
    unique_id: int
    token: str


@names_its_errors
def save_state_dict(
    state_dict: Mapping[str, Any],
    path: str | os.PathLike[str],
    process_group: Group | None = None,
    coordinator_rank: int = 0,
    unique_id: int | None = None,
    async_save: bool = False,
    safetensors: bool = False,
    save_replicas: bool = False,
) -> None:
    """Write the ranks' tensors and `ShardedWeight`s to a folder. Every rank of the group must call it.

    It replaces the checkpoint `unique_id`, by default the latest, once all ranks have written their files.
    A part that several ranks hold is written once, unless `save_replicas`. With `async_save`, a copy is
    written in the background.
    """
    group, root = own_group(process_group), Path(path)
    tensors: dict[str, Tensor] = {}

    def offer() -> _Offer:
        if unique_id is not None and (type(unique_id) is not int or unique_id < 0):
            raise InvalidArgument(f"`unique_id` must be an integer from 0 up, but is {unique_id!r}")
        flat, paths = flatten_state_dict(state_dict)
        tensors.update({key: tensor_of(value) for key, value in flat.items()})
        parts = {key: part_of(key, value) for key, value in flat.items()}
        root.mkdir(parents=True, exist_ok=True)
        chosen = (folder.latest_id(root) or 0) if unique_id is None else unique_id
        return _Offer(parts, paths, chosen, uuid.uuid4().hex)

    together(group, clear_async_save_task_queue)
    offers = together(group, offer)
    coordinator = max(group.get_group_rank(coordinator_rank), 0)
    number, token = offers[coordinator].unique_id, offers[coordinator].token
    names = [f"{rank}_{number}{folder.SAFETENSORS if safetensors else folder.PICKLE}" for rank in group.ranks]
    metadata = _planned(offers, names, save_replicas)
    vars(metadata)["token"] = token  # Paddle's class has no such field, and ignores it
    own = {
        index.tensor_key: tensors[index.tensor_key]
        for index, name in metadata.storage_metadata.items()
        if name == names[group.rank]
    }
    drafts = [folder.draft_of(root / name, token) for name in names]
    metadata_draft = folder.draft_of(root / folder.metadata_name(number), token)
    unfinished = f"{drafts[group.rank].name}.part"  # a name by which a later save can clear it away

    def draft_metadata() -> bool:
        """Tells whether it was there already."""
        if not (is_there := metadata_draft.exists()):
            with replacing(metadata_draft, unfinished) as stream:
                pickle.dump(metadata, stream, 4)
        return is_there

    def draft_data() -> None:
        with replacing(drafts[group.rank], unfinished) as stream:
            _encode(stream, own, safetensors)

    def finish_alone() -> None:
        """Without messages, which only the main thread sends: the last rank to finish sees all drafts."""
        with _removing_on_error(metadata_draft):
            draft_data()
        if all(draft.exists() for draft in drafts):
            folder.commit(root, number, token, names)

    with _removing_on_error(metadata_draft, drafts[group.rank]):
        together(group, lambda: group.rank == coordinator and draft_metadata())
        is_folder_shared = all(together(group, draft_metadata))
        if async_save and is_folder_shared:
            own = {key: wrap(stored_array(tensor).copy()) for key, tensor in own.items()}
            writer = ThreadPoolExecutor(1)
            _unfinished.append(writer.submit(finish_alone))
            return writer.shutdown(wait=False)
        together(group, draft_data)
    together(group, lambda: folder.commit(root, number, token, names))


@atexit.register
def clear_async_save_task_queue() -> None:
    """Wait until this rank has written what `async_save` began, and raise its error, if any."""
    while _unfinished:
        _unfinished.pop().result()


def _planned(offers: Sequence[_Offer], names: Sequence[str], save_replicas: bool) -> Metadata:
    """Choose who writes each part: of the ranks that hold it, the one with the least to write so far."""
    parts = merge_state_dict_metadata(offer.parts for offer in offers)
    holders: dict[tuple[str, LocalTensorMetadata], list[int]] = {}
    for rank, offer in enumerate(offers):
        for entry in offer.parts.items():
            holders.setdefault(entry, []).append(rank)
    for key, distinct in parts.items():
        LazyTensor.of_parts(key, [(part, None) for part in distinct])  # refuses parts that disagree
    storage, loads = {}, [0] * len(offers)
    for (key, part), ranks in sorted(holders.items(), key=lambda entry: len(entry[1])):
        for replica, rank in enumerate(ranks if save_replicas else [min(ranks, key=loads.__getitem__)]):
            place = part.global_offset, part.is_flattened, part.flattened_range
            index = LocalTensorIndex(key, *place, replica if save_replicas else None, part.local_shape)
            storage[index] = names[rank]
            loads[rank] += part.size
    return Metadata(parts, storage, dedup_key_in_dict(offer.paths for offer in offers))


def _encode(stream: BinaryIO, tensors: dict[str, Tensor], as_safetensors: bool) -> None:
    if as_safetensors:
        stream.write(safetensors_format.encode(tensors, stored_array))
    else:
        checkpoint.write(stream, tensors, 4, stored_array)


@contextmanager
def _removing_on_error(*paths: Path) -> Iterator[None]:
    try:
        yield
    except BaseException:
        for path in paths:
            path.unlink(missing_ok=True)
        raise
