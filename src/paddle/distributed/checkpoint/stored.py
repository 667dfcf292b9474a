"""A checkpoint on disk, as lazy tensors. Nothing that its files name is imported or run."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from paddle.distributed.checkpoint import folder
from paddle.distributed.checkpoint.lazy_tensor import LazyTensor, Piece
from paddle.distributed.checkpoint.metadata import LocalTensorIndex, LocalTensorMetadata
from paddlewheel.formats import checkpoint, safetensors
from paddlewheel.formats.files import decoding
from paddlewheel.formats.mapping import MappedReader
from paddlewheel.formats.pickles import read_pickle
from paddlewheel.ir.dtypes import as_dtype
from paddlewheel.ir.graph import Array
from paddlewheel.support.errors import InvalidArgument, NotFound


class _Source(NamedTuple):
    key: str
    part: LocalTensorMetadata
    file_names: list[str]
    """Each of these has a copy of the part."""


class StoredCheckpoint:
    """The checkpoint `unique_id` of a folder, by default the latest. Data files are opened when needed.

    With `any_safetensors`, a folder without metadata is read as Hugging Face's: files of whole tensors.
    """

    def __init__(self, root: Path, unique_id: int | None, any_safetensors: bool) -> None:
        self._root, self._token = root, None
        self._opened: dict[str, tuple[MappedReader, dict[str, Any]]] = {}
        number = folder.latest_id(root) if unique_id is None else unique_id
        if number is not None and (path := root / folder.metadata_name(number)).is_file():
            with decoding(path):
                self.tensors = dict(self._described(read_pickle(MappedReader(path))))
        elif unique_id is None and any_safetensors and any(root.glob(f"*{folder.SAFETENSORS}")):
            self.tensors = self._whole_tensors()
        else:
            wanted = folder.METADATA if number is None else folder.metadata_name(number)
            raise NotFound(f"there is no checkpoint in {root}: it has no {wanted} file")

    def check(self, piece: Piece) -> None:
        """Raise whatever would keep `piece` from being read."""
        self._array(piece.source)

    def fetch(self, piece: Piece) -> Array:
        return piece.taken_from(self._array(piece.source))

    def release(self) -> None:
        for reader, _ in self._opened.values():
            reader.release()

    def _described(self, metadata: Any) -> Iterator[tuple[str, LazyTensor]]:
        self._token = vars(metadata).get("token")
        files: dict[tuple[Any, ...], list[tuple[Any, str]]] = {}
        for stand_in, name in metadata.storage_metadata.items():
            if not re.fullmatch(r"[^/\\:]+", name):
                raise ValueError(f"it names the file {name!r}, which is not in its folder")
            index = _rebuilt(LocalTensorIndex, stand_in)
            place = index.tensor_key, index.global_offset, index.flattened_range
            files.setdefault(place, []).append((index.local_shape, name))
        for key, stand_ins in metadata.state_dict_metadata.items():
            sources = []
            for part in dict.fromkeys(_rebuilt(LocalTensorMetadata, x) for x in stand_ins):
                part.check(key)
                copies = files.get((key, part.global_offset, part.flattened_range), [])
                if names := [name for shape, name in copies if shape in (None, part.local_shape)]:
                    sources.append((part, _Source(key, part, names)))
            if sources:
                yield key, LazyTensor.of_parts(key, sources)

    def _whole_tensors(self) -> dict[str, LazyTensor]:
        listed: dict[str, str] = {}
        for path in self._root.glob(f"*{folder.SAFETENSORS}.index.json"):
            with decoding(path):
                listed |= json.loads(path.read_bytes())["weight_map"]
        sources: dict[str, _Source] = {}
        for path in sorted(self._root.glob(f"[!.]*{folder.SAFETENSORS}")):
            for key, array in self._open(path.name).items():
                if listed.get(key, path.name) != path.name:
                    continue
                if key in sources:
                    raise InvalidArgument(f"{key!r} is both in {sources[key].file_names[0]} and in {path}")
                part = LocalTensorMetadata((0,) * array.ndim, array.shape, array.dtype.name, array.shape)
                sources[key] = _Source(key, part, [path.name])
        if absent := sorted({name for key, name in listed.items() if key not in sources}):
            raise NotFound(f"the index in {self._root} lists {absent[0]}, which is missing or lacks tensors")
        return {key: LazyTensor.of_parts(key, [(source.part, source)]) for key, source in sources.items()}

    def _array(self, source: _Source) -> Array:
        key, part, names = source
        name = next((name for name in names if name in self._opened or self._path(name).is_file()), None)
        if name is None:
            raise NotFound(
                f"{self._root / names[0]} is missing, which has a part of {key!r}. Each rank must be able to "
                "read the files that have its parts"
            )
        array, dtype = self._open(name).get(key), as_dtype(part.dtype).numpy
        shape = (part.size,) if part.flattened_range else part.local_shape
        found = getattr(array, "dtype", None), getattr(array, "size", None)
        if array is None or found not in ((dtype, part.size), (checkpoint.stored_dtype(dtype), part.size)):
            raise InvalidArgument(
                f"{self._root / name} does not belong to its metadata: it lacks {key!r} as "
                f"{part.dtype} {list(shape)}"
            )
        return array.view(dtype)

    def _path(self, name: str) -> Path:
        path = self._root / name
        return draft if self._token and (draft := folder.draft_of(path, self._token)).exists() else path

    def _open(self, name: str) -> dict[str, Any]:
        if name not in self._opened:
            with decoding(self._root / name):
                reader = MappedReader(self._path(name))
                if safetensors.has_header(reader) or name.endswith(folder.SAFETENSORS):
                    arrays = safetensors.read_arrays(reader)
                else:
                    arrays = checkpoint.decode(dict(read_pickle(reader)), return_numpy=True)
            self._opened[name] = reader, arrays
        return self._opened[name][1]


def _rebuilt(kind: Any, stand_in: Any) -> Any:
    """An object of a metadata class. Older files lack some fields, and have lists for tuples."""
    found = {field.name: vars(stand_in)[field.name] for field in fields(kind) if field.name in vars(stand_in)}
    return kind(**{name: tuple(value) if isinstance(value, list) else value for name, value in found.items()})
