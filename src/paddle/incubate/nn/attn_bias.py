"""Descriptions of masks for `memory_efficient_attention`. `materialize` gives what is added to the scores."""

from __future__ import annotations

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import paddle
from paddle._arguments import DTypeLike
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor


class AttentionBias(ABC):
    """A mask that need not be stored."""

    @abstractmethod
    def materialize(self, shape: Sequence[int], dtype: DTypeLike = "float32") -> Tensor:
        """The mask as a tensor whose `shape` ends in the numbers of queries and keys."""


class LowerTriangularMask(AttentionBias):
    """Each query sees the keys up to its own position."""

    def materialize(self, shape: Sequence[int], dtype: DTypeLike = "float32") -> Tensor:
        return paddle.triu(paddle.full(shape, -math.inf, dtype), 1)

    def add_bias(self, bias: Tensor) -> LowerTriangularMaskWithTensorBias:
        """This mask plus `bias`."""
        return LowerTriangularMaskWithTensorBias(bias)


class LowerTriangularMaskWithTensorBias(LowerTriangularMask):
    """`LowerTriangularMask` plus a tensor."""

    def __init__(self, bias: Tensor) -> None:
        self._bias = bias

    def materialize(self, shape: Sequence[int], dtype: DTypeLike = "float32") -> Tensor:
        return super().materialize(shape, dtype) + self._bias

    def add_bias(self, bias: Tensor) -> LowerTriangularMaskWithTensorBias:
        return LowerTriangularMaskWithTensorBias(self._bias + bias)


@dataclass
class SeqLenInfo:
    """Where each of several concatenated sequences starts, and where the last one ends."""

    seqstart: Tensor
    max_seqlen: int
    seqstart_py: list[int]

    @classmethod
    def from_seqlens(cls, seqlens: Sequence[int]) -> Self:
        """From the lengths of the sequences."""
        lengths = [int(length) for length in seqlens]
        if not lengths or min(lengths) < 0:
            raise InvalidArgument(f"needs lengths that are not negative, but got {lengths}", "from_seqlens")
        starts = [0, *itertools.accumulate(lengths)]
        return cls(paddle.to_tensor(starts, "int32"), max(lengths), starts)

    def intervals(self) -> Iterator[tuple[int, int]]:
        """The start and the end of each sequence."""
        return itertools.pairwise(self.seqstart_py)

    def split(self, x: Tensor, batch_sizes: Sequence[int] | None = None) -> list[Tensor]:
        """`[1, total, ...]` as batches of `batch_sizes` equally long sequences; by default, of one each."""
        sizes = batch_sizes or [1] * (len(self.seqstart_py) - 1)
        ends = [self.seqstart_py[index] for index in (0, *itertools.accumulate(sizes))]
        parts = paddle.split(x, [end - start for start, end in itertools.pairwise(ends)], 1)
        return [part.reshape([size, -1, *x.dims[2:]]) for part, size in zip(parts, sizes)]


@dataclass
class BlockDiagonalMask(AttentionBias):
    """For concatenated sequences: each query sees the keys of its own sequence."""

    q_seqinfo: SeqLenInfo
    k_seqinfo: SeqLenInfo
    _batch_sizes: Sequence[int] | None = None

    @classmethod
    def from_seqlens(cls, q_seqlen: Sequence[int], kv_seqlen: Sequence[int] | None = None) -> Self:
        """From the numbers of queries and of keys in each sequence, which by default are the same."""
        if kv_seqlen is not None and len(kv_seqlen) != len(q_seqlen):
            raise InvalidArgument("needs as many sequences of keys as of queries", "from_seqlens")
        queries = SeqLenInfo.from_seqlens(q_seqlen)
        return cls(queries, queries if kv_seqlen is None else SeqLenInfo.from_seqlens(kv_seqlen))

    @classmethod
    def from_tensor_list(cls, tensors: Sequence[Tensor]) -> tuple[Self, Tensor]:
        """The mask for several `[batch, time, ...]`, and their sequences as one `[1, total, ...]`."""
        info, joined = _concatenated(tensors)
        return cls(info, info, [x.shape[0] for x in tensors]), joined

    @classmethod
    def from_tensor_lists_qkv(
        cls,
        tensors_q: Sequence[Tensor],
        tensors_k: Sequence[Tensor],
        tensors_v: Sequence[Tensor] | None = None,
    ) -> tuple[Self, Tensor, Tensor, Tensor | None]:
        """As `from_tensor_list`, for queries, keys and values."""
        (queries, q), (keys, k) = _concatenated(tensors_q), _concatenated(tensors_k)
        v = None if tensors_v is None else _concatenated(tensors_v)[1]
        return cls(queries, keys, [x.shape[0] for x in tensors_q]), q, k, v

    def split_queries(self, tensor: Tensor) -> list[Tensor]:
        """Undo the concatenation of the queries, or of the output."""
        return self.q_seqinfo.split(tensor, self._batch_sizes)

    split = split_queries

    def split_kv(self, tensor: Tensor) -> list[Tensor]:
        """Undo the concatenation of the keys or values."""
        return self.k_seqinfo.split(tensor, self._batch_sizes)

    def make_causal(self) -> BlockDiagonalCausalMask:
        """The causal mask for the same sequences."""
        return BlockDiagonalCausalMask(self.q_seqinfo, self.k_seqinfo, self._batch_sizes)

    def _block(self, shape: Sequence[int], dtype: DTypeLike) -> Tensor:
        return paddle.zeros(shape, dtype)

    def materialize(self, shape: Sequence[int], dtype: DTypeLike = "float32") -> Tensor:
        mask = paddle.full([self.q_seqinfo.seqstart_py[-1], self.k_seqinfo.seqstart_py[-1]], -math.inf, dtype)
        for (top, bottom), (left, right) in zip(self.q_seqinfo.intervals(), self.k_seqinfo.intervals()):
            mask[top:bottom, left:right] = self._block([bottom - top, right - left], dtype)
        return mask.expand(shape)


class BlockDiagonalCausalMask(BlockDiagonalMask):
    """`BlockDiagonalMask` with a `LowerTriangularMask` within each sequence."""

    def _block(self, shape: Sequence[int], dtype: DTypeLike) -> Tensor:
        return LowerTriangularMask().materialize(shape, dtype)


def _concatenated(tensors: Sequence[Tensor]) -> tuple[SeqLenInfo, Tensor]:
    info = SeqLenInfo.from_seqlens([x.shape[1] for x in tensors for _ in range(x.shape[0])])
    return info, paddle.concat([x.flatten(0, 1) for x in tensors]).unsqueeze(0)
