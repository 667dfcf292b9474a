"""The ways in which users spell the padding of a convolution or a pooling."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import repeat
from typing import TypeAlias

from paddle._arguments import as_dims
from paddlewheel.ir.dims import Dims
from paddlewheel.ir.graph import SEQUENCES
from paddlewheel.support.errors import InvalidArgument

Sizes: TypeAlias = int | Sequence[int]
Padding: TypeAlias = str | Sizes | Sequence[Sequence[int]]


def read_padding(padding: Padding, rank: int, data_format: str) -> tuple[Dims, str]:
    """The ops' `paddings` (one or two for each of the `rank` spatial axes) and `padding_algorithm`."""
    if type(padding) is int:
        return (padding,) * rank, "EXPLICIT"
    if isinstance(padding, str):
        if padding.upper() not in ("SAME", "VALID"):
            raise InvalidArgument(f"`padding` is {padding!r}, but as a word it must be 'SAME' or 'VALID'")
        return (0,) * rank, padding.upper()
    if isinstance(padding, SEQUENCES) and True in map(isinstance, padding, repeat(SEQUENCES)):
        return _spatial_sides([as_dims(pair) for pair in padding], rank, data_format), "EXPLICIT"
    sides = as_dims(padding)
    if len(sides) not in (1, rank, 2 * rank):
        raise InvalidArgument(
            f"`padding` is {padding}, but needs one or two integers for each of {rank} axes"
        )
    return (sides * rank if len(sides) == 1 else sides), "EXPLICIT"


def _spatial_sides(pairs: list[Dims], rank: int, data_format: str) -> Dims:
    """The spatial paddings, from a pair for every axis. Those of the batch and the channels must be zero."""
    if len(pairs) != rank + 2 or any(len(pair) != 2 for pair in pairs):
        raise InvalidArgument(f"`padding` is {pairs}, but needs a pair for each of the {rank + 2} axes")
    channel = pairs.pop(-1 if data_format.endswith("C") else 1)
    if pairs[0] + channel != (0, 0, 0, 0):
        raise InvalidArgument(
            f"the batch and the channels cannot be padded, but got {pairs[0]} and {channel}"
        )
    return tuple(side for pair in pairs[1:] for side in pair)
