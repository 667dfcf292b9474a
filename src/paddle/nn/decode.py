"""Decoding a sequence step by step, and beam search."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from paddle.tensor.array import array_write, create_array
from paddle.tensor.joining import tensor_array_to_tensor
from paddlewheel.capture.control_flow import tree_while_loop
from paddlewheel.capture.structure import tree_leaves, tree_map
from paddlewheel.ir.dtypes import DType, default_float
from paddlewheel.ops.casting import as_type, as_wide
from paddlewheel.ops.creation.constants import full, iota, positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.indices import checked_index
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.math.reduction import all_
from paddlewheel.ops.nn.activation import log_softmax
from paddlewheel.ops.nn.beam_search import gather_tree
from paddlewheel.ops.search.sorting import topk
from paddlewheel.ops.shape.manipulation import move_axes, unsqueeze
from paddlewheel.ops.shape.views import broadcast_to, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.context import context
from paddlewheel.tensor.operand_device import on_operands_device
from paddlewheel.tensor.tensor import Tensor, on_device_of

__all__ = ["BeamSearchDecoder", "dynamic_decode"]

_RULED_OUT = -1e9
"""The score of a candidate that must lose. It is finite, so that such candidates keep an order."""


class Decoder:
    """What `dynamic_decode` drives. Inputs, states and outputs are tensors, or nests of them."""

    def initialize(self, inits: Any) -> tuple[Any, Any, Tensor]:
        """The first inputs, the first states, and which sequences are finished already."""
        raise NotImplementedError(f"{type(self).__name__} must define `initialize`")

    def step(self, time: Tensor, inputs: Any, states: Any, **kwargs: Any) -> tuple[Any, Any, Any, Tensor]:
        """The outputs, the next states, the next inputs, and which sequences are finished."""
        raise NotImplementedError(f"{type(self).__name__} must define `step`")

    def finalize(self, outputs: Any, final_states: Any, sequence_lengths: Tensor) -> tuple[Any, Any]:
        """The final outputs and states, given the outputs of all steps with time as the first axis."""
        return outputs, final_states

    @property
    def tracks_own_finished(self) -> bool:
        """Whether `step` reorders sequences, so that only it knows which are finished and how long."""
        return False


class BeamSearchDecoder(Decoder):
    """Keeps the `beam_size` most probable sequences of a cell, which is called as `cell(inputs, states)`.

    `embedding_fn` turns ids into the cell's inputs, and `output_fn` its outputs into logits.
    """

    class OutputWrapper(NamedTuple):
        scores: Tensor
        predicted_ids: Tensor
        parent_ids: Tensor

    class StateWrapper(NamedTuple):
        cell_states: Any
        log_probs: Tensor
        finished: Tensor
        lengths: Tensor

    def __init__(
        self,
        cell: Callable[..., Any],
        start_token: int,
        end_token: int,
        beam_size: int,
        embedding_fn: Callable[[Tensor], Any] | None = None,
        output_fn: Callable[[Any], Tensor] | None = None,
    ) -> None:
        if beam_size < 1:
            raise InvalidArgument(f"`beam_size` is {beam_size}, but must be positive", "BeamSearchDecoder")
        self.cell, self.embedding_fn, self.output_fn = cell, embedding_fn, output_fn
        self.start_token, self.end_token, self.beam_size = start_token, end_token, beam_size

    @staticmethod
    def tile_beam_merge_with_batch(x: Tensor, beam_size: int) -> Tensor:
        """Repeat each sample for its beams, as any tensor that the cell uses besides its states needs."""
        return _merge_beams_into_batch(_for_each_beam(x, beam_size))

    def _expand_to_beam_size(self, x: Tensor) -> Tensor:
        return _for_each_beam(x, self.beam_size)

    def _merge_batch_beams(self, x: Tensor) -> Tensor:
        return _merge_beams_into_batch(x)

    def _split_batch_beams(self, x: Tensor) -> Tensor:
        return reshape_to(x, (x.dims[0] // self.beam_size, self.beam_size, *x.dims[1:]))

    def _embedded(self, ids: Tensor) -> Any:
        return ids if self.embedding_fn is None else self.embedding_fn(ids)

    def initialize(self, initial_cell_states: Any) -> tuple[Any, Any, Tensor]:
        first = next(tree_leaves(initial_cell_states))
        beams = first.dims[0], self.beam_size
        with on_device_of(first):
            log_probs = where(iota(self.beam_size) == 0, 0, full(beams, _RULED_OUT, default_float()))
            finished, lengths = full(beams, False, DType.BOOL), full(beams, 0, DType.INT64)
            ids = full(beams, self.start_token, DType.INT64)
        cell_states = tree_map(self._expand_to_beam_size, initial_cell_states)
        return self._embedded(ids), self.StateWrapper(cell_states, log_probs, finished, lengths), finished

    def step(self, time: Tensor, inputs: Any, states: Any, **kwargs: Any) -> tuple[Any, Any, Any, Tensor]:
        merged = tree_map(self._merge_batch_beams, (inputs, states.cell_states))
        outputs, cell_states = tree_map(self._split_batch_beams, self.cell(*merged, **kwargs))
        logits = outputs if self.output_fn is None else self.output_fn(outputs)
        chosen, states = self._beam_search_step(time, logits, cell_states, states)
        return chosen, states, self._embedded(chosen.predicted_ids), states.finished

    @on_operands_device
    def _beam_search_step(
        self, time: Tensor, logits: Tensor, next_cell_states: Any, beam_state: StateWrapper
    ) -> tuple[OutputWrapper, StateWrapper]:
        (batch, width), vocabulary = beam_state.log_probs.dims, logits.dims[-1]
        end = checked_index(full((), self.end_token, DType.INT64), vocabulary)
        gains = log_softmax(as_wide(logits))
        only_the_end = where(iota(vocabulary) == end, 0, full((), _RULED_OUT, gains.dtype))
        gains = where(unsqueeze(beam_state.finished, (2,)), only_the_end, gains)
        totals = gains + unsqueeze(beam_state.log_probs, (2,))
        scores, candidates = topk(reshape_to(totals, (batch, width * vocabulary)), width)
        parents, ids = candidates // vocabulary, candidates % vocabulary
        cell_states, finished, lengths = tree_map(
            lambda x: take(x, [positions(parents.dims, 0), parents], 0),
            (next_cell_states, beam_state.finished, beam_state.lengths),
        )
        lengths = lengths + as_type(~finished, lengths.dtype)
        state = self.StateWrapper(cell_states, scores, finished | (ids == end), lengths)
        return self.OutputWrapper(scores, ids, parents), state

    def finalize(self, outputs: Any, final_states: Any, sequence_lengths: Tensor) -> tuple[Any, Any]:
        return gather_tree(outputs.predicted_ids, outputs.parent_ids), final_states

    @property
    def tracks_own_finished(self) -> bool:
        return True


def _for_each_beam(x: Tensor, beam_size: int) -> Tensor:
    return broadcast_to(unsqueeze(x, (1,)), (x.dims[0], beam_size, *x.dims[1:]))


def _merge_beams_into_batch(x: Tensor) -> Tensor:
    return reshape_to(x, (x.dims[0] * x.dims[1], *x.dims[2:]))


class _Progress(NamedTuple):
    time: Tensor
    inputs: Any
    states: Any
    finished: Tensor
    lengths: Tensor


def _advance(
    decoder: Decoder, now: _Progress, impute_finished: bool, kwargs: dict[str, Any]
) -> tuple[Any, _Progress]:
    """One step's outputs, and what follows it."""
    outputs, states, inputs, finished = context.callee(decoder.step)(
        now.time, now.inputs, now.states, **kwargs
    )
    if decoder.tracks_own_finished:
        return outputs, _Progress(
            now.time + 1, inputs, states, finished, getattr(states, "lengths", now.lengths)
        )
    if impute_finished:
        former = tree_leaves(now.states)

        def kept(state: Tensor) -> Tensor:
            mask = reshape_to(now.finished, now.finished.dims + (1,) * (state.ndim - now.finished.ndim))
            return where(mask, next(former), state)

        states = tree_map(kept, states)
    lengths = now.lengths + as_type(~now.finished, DType.INT64)
    return outputs, _Progress(now.time + 1, inputs, states, finished | now.finished, lengths)


def dynamic_decode(
    decoder: Decoder,
    inits: Any = None,
    max_step_num: int | Tensor | None = None,
    output_time_major: bool = False,
    impute_finished: bool = False,
    is_test: bool = False,
    return_length: bool = False,
    **kwargs: Any,
) -> tuple[Any, ...]:
    """Step `decoder` until every sequence is finished, or through step `max_step_num`, counting from 0.

    Returns the stacked outputs, the last states and, with `return_length`, the lengths. `impute_finished`
    freezes the states of finished sequences. `is_test` is a hint, and `kwargs` go to every step.
    """
    inputs, states, finished = decoder.initialize(inits)
    with on_device_of(finished):
        time, lengths = full((1,), 0, DType.INT64), full(finished.dims, 0, DType.INT64)
    start = _Progress(time, inputs, states, finished, lengths)
    # The first step runs before the loop, because its outputs give the structure and dtypes of the arrays
    # that collect the others.
    first, progress = _advance(decoder, start, impute_finished, kwargs)

    def should_continue(now: _Progress, *arrays: Any) -> Tensor:
        is_open = ~all_(now.finished)
        return is_open if max_step_num is None else is_open & (now.time <= max_step_num)

    def step(now: _Progress, *arrays: Any) -> tuple[Any, ...]:
        outputs, following = _advance(decoder, now, impute_finished, kwargs)
        return following, *(array_write(x, now.time, array) for x, array in zip(tree_leaves(outputs), arrays))

    arrays = [create_array(x.dtype, [x]) for x in tree_leaves(first)]
    progress, *arrays = tree_while_loop(should_continue, step, [progress, *arrays], "dynamic_decode")
    stacks = (tensor_array_to_tensor(array, 0, True)[0] for array in arrays)
    outputs, states = decoder.finalize(
        tree_map(lambda _: next(stacks), first), progress.states, progress.lengths
    )
    if not output_time_major:
        outputs = tree_map(lambda x: move_axes(x, (0,), (1,)), outputs)
    return (outputs, states, progress.lengths) if return_length else (outputs, states)
