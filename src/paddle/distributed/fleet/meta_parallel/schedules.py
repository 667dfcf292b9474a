"""The order in which a pipeline stage runs the forward and backward passes of its micro-batches."""

from __future__ import annotations

from itertools import chain
from typing import NamedTuple


class Step(NamedTuple):
    is_forward: bool
    chunk: int
    micro_batch: int


def schedule(stage: int, stages: int, chunks: int, micro_batches: int, alternates: bool) -> list[Step]:
    """One-forward-one-backward, interleaved if there are several chunks (Narayanan et al., 2021).

    A stage runs just enough forward passes ahead to fill the pipeline, so the activations that it holds do
    not grow with the number of micro-batches. Unless it `alternates`, it runs all forward passes first.
    """
    # Micro-batches pass a chunk in rounds of one for each stage. A last, shorter round could leave the first
    # stage waiting for the last, and the last for the first.
    is_even = chunks == 1 or micro_batches % stages == 0
    size = stages if is_even else micro_batches
    rounds = [range(start, min(start + size, micro_batches)) for start in range(0, micro_batches, size)]
    order = [(chunk, micro_batch) for batch in rounds for chunk in range(chunks) for micro_batch in batch]
    forward = [Step(True, chunk, micro_batch) for chunk, micro_batch in order]
    backward = [Step(False, chunks - 1 - chunk, micro_batch) for chunk, micro_batch in order]
    later_stages = stages - 1 - stage
    ahead = later_stages if chunks == 1 else 2 * later_stages + (chunks - 1) * stages
    steady = max(len(order) - ahead, 0) if alternates and is_even else 0
    pairs = zip(forward[len(order) - steady :], backward)
    return [*forward[: len(order) - steady], *chain.from_iterable(pairs), *backward[steady:]]
