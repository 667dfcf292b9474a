"""CTC and RNN-T: losses that sum over all alignments of a label sequence with an input sequence.

Each is the forward algorithm, as a scan over a lattice of log-probabilities. Those are kept in float64,
because they grow with the length.
"""

from __future__ import annotations

import math

from paddlewheel.ir.dims import Extent, below, differ, shapes_differ
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.control.assertion import checked
from paddlewheel.ops.control.scan import Tensors, scan
from paddlewheel.ops.creation.constants import full, iota, positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.indices import as_index, checked_index
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.math import reduction
from paddlewheel.ops.math.arithmetic import clip, maximum
from paddlewheel.ops.math.logic import isfinite
from paddlewheel.ops.math.transcendental import logaddexp
from paddlewheel.ops.rules import FLOAT_TRAITS, require_rank
from paddlewheel.ops.shape.concat_split import stack
from paddlewheel.ops.shape.padding import pad
from paddlewheel.ops.shape.views import detach, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Operand, Tensor

_LOG_ZERO = -math.inf


def _lengths(lengths: Tensor, batch: Extent, limit: Extent, name: str) -> Tensor:
    """The lengths as a column, checked to be from 0 to `limit`."""
    if shapes_differ(lengths.dims, (batch,)) and shapes_differ(lengths.dims, (batch, 1)):
        raise InvalidArgument(f"`{name}` has shape {list(lengths.dims)}, but must have shape [{batch}]")
    lengths = reshape_to(as_index(lengths, name), (batch, 1))
    is_valid = (lengths >= 0) & (lengths <= limit)
    return checked(lengths, is_valid, f"each of `{name}` must be from 0 to the padded length")


def _labels(
    labels: Tensor, lengths: Tensor, batch: Extent, classes: Extent, blank: int
) -> tuple[Tensor, Tensor]:
    """The labels with blanks for whatever their padding held, and their lengths."""
    if labels.ndim != 2 or differ(labels.dims[0], batch):
        raise InvalidArgument(f"the labels have shape {list(labels.dims)}, but must have shape [{batch}, n]")
    if blank < 0 or below(classes, blank + 1):
        raise InvalidArgument(f"`blank` is {blank}, but must be in [0, {classes})")
    width = labels.dims[1]
    lengths = _lengths(lengths, batch, width, "label_lengths")
    labels = reshape_to(as_index(labels, "labels"), (batch, width))
    return checked_index(where(iota(width) < lengths, labels, blank), classes), lengths


def _shifted(row: Tensor, by: int, filler: Operand = _LOG_ZERO) -> Tensor:
    return reshape_to(pad(row, (0, 0, by, -by), filler), row.dims)


def _initial_row(batch: Extent, width: Extent) -> Tensor:
    return where(iota(width) == 0, 0, full((batch, width), _LOG_ZERO, DType.FLOAT64))


def _at(row: Tensor, column: Tensor) -> Tensor:
    return take(row, [positions(column.dims, 0), column], 0)


def _scale_gradient(x: Tensor, factor: Operand) -> Tensor:
    """`x`, with its gradient multiplied by `factor`."""
    return where(isfinite(x), detach(x) + (x - detach(x)) * factor, x)


def _as_loss(likelihood: Tensor, dtype: DType) -> Tensor:
    """The negative of a log-likelihood. An impossible label has an infinite loss, and no gradient."""
    return as_type(where(likelihood == _LOG_ZERO, math.inf, 0 - likelihood), dtype)


@composite(inline=True, **FLOAT_TRAITS)
def warpctc(
    logits: Tensor,
    label: Tensor,
    logits_length: Tensor,
    labels_length: Tensor,
    blank: int = 0,
    norm_by_times: bool = False,
) -> Tensor:
    """Connectionist temporal classification (Graves et al., 2006), as a column of losses."""
    require_rank(logits, 3, "log_probs")
    time, batch, classes = logits.dims
    durations = _lengths(logits_length, batch, time, "input_lengths")
    label, lengths = _labels(label, labels_length, batch, classes, blank)
    width = 2 * label.dims[1]
    states = reshape_to(stack([full(label.dims, blank, DType.INT64), label], 2), (batch, width))
    states = pad(states, (0, 0, 0, 1), blank)  # the labels, with a blank before, between and after them
    repeats = (states != blank) & (states == _shifted(states, 2, blank))
    may_skip = (states != blank) & ~repeats

    # Only the classes in the label are normalised, so the log-softmax of all is never stored.
    is_running = positions(logits.dims, 0) < durations
    totals = reduction.logsumexp(where(is_running, logits, 0), (2,), True)
    scores = take(logits, [positions(states.dims, 0), states], 1)
    emissions = where(is_running, as_type(scores, DType.FLOAT64) - as_type(totals, DType.FLOAT64), 0)

    def advance(steps: Tensors, carried: Tensors) -> tuple[Tensors, Tensors]:
        (emission, running), (row,) = steps, carried
        arriving = logaddexp(_shifted(row, 1), where(may_skip, _shifted(row, 2), _LOG_ZERO))
        return [], [where(running, logaddexp(row, arriving) + emission, row)]

    _, (row,) = scan(advance, [emissions, is_running], [_initial_row(batch, width + 1)])
    likelihood = logaddexp(_at(row, 2 * lengths), _at(_shifted(row, 1), 2 * lengths))
    if norm_by_times:
        likelihood = _scale_gradient(likelihood, 1 / as_type(maximum(durations, 1), DType.FLOAT64))
    # Paddle programs rely on this: a label that is too long for its input costs nothing.
    fits = lengths + reduction.sum(repeats, (1,), None, True) <= durations
    return _as_loss(where(fits, likelihood, 0), logits.dtype)


@composite(inline=True, **FLOAT_TRAITS)
def warprnnt(
    input: Tensor,
    label: Tensor,
    input_lengths: Tensor,
    label_lengths: Tensor,
    blank: int = 0,
    fastemit_lambda: float = 0.0,
) -> Tensor:
    """The transducer's loss (Graves, 2012). Each step of the scan is an antidiagonal of the lattice."""
    require_rank(input, 4, "input")
    batch, time, width, classes = input.dims
    if below(time, 1):
        raise InvalidArgument(f"`input` has shape {list(input.dims)}, but needs at least one time step")
    durations = _lengths(input_lengths, batch, time, "input_lengths")
    label, lengths = _labels(label, label_lengths, batch, classes, blank)
    lengths = checked(lengths, lengths < width, "axis 2 of `input` must be longer than every label")
    label = reshape_to(pad(label, (0, 0, 0, width - label.dims[1]), blank), (batch, width))

    lattice = (time + width - 1, batch, width)
    diagonal, sample, emitted = (positions(lattice, axis) for axis in range(3))
    moment = diagonal - emitted
    is_inside = (moment >= 0) & (moment < durations)
    choices = reshape_to(stack([full(label.dims, blank, DType.INT64), label]), (2, 1, batch, width))
    scores = as_type(take(input, [sample, clip(moment, 0, time - 1), emitted, choices], 0), DType.FLOAT64)
    waiting = where(is_inside & (emitted <= lengths), scores[0], _LOG_ZERO)
    emitting = where(is_inside & (emitted < lengths), scores[1], _LOG_ZERO)
    if fastemit_lambda:  # Yu et al., 2021
        emitting = _scale_gradient(emitting, 1 + fastemit_lambda)

    def advance(steps: Tensors, carried: Tensors) -> tuple[Tensors, Tensors]:
        (wait, emit, running), (row,) = steps, carried
        return [], [where(running, logaddexp(row + wait, _shifted(row + emit, 1)), row)]

    _, (row,) = scan(
        advance, [waiting, emitting, diagonal < durations + lengths], [_initial_row(batch, width)]
    )
    return reshape_to(_as_loss(_at(row, lengths), input.dtype), (batch,))
