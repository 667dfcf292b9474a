"""Decoding a linear-chain conditional random field."""

from __future__ import annotations

from paddlewheel.ir.dims import below, shapes_differ
from paddlewheel.ops.control.scan import Tensors, scan
from paddlewheel.ops.creation.constants import iota
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.indices import as_index
from paddlewheel.ops.indexing.take_put import take
from paddlewheel.ops.math import reduction
from paddlewheel.ops.nn.recurrent import valid_steps
from paddlewheel.ops.rules import FLOAT, require_kind, require_rank
from paddlewheel.ops.search.searching import argmax
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.views import move_axis, narrow, reshape_to
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor, item_of


def best_paths(
    emissions: Tensor, transitions: Tensor, lengths: Tensor, ends: tuple[Tensor, Tensor] | None
) -> tuple[Tensor, Tensor]:
    """The score and the tags of the best path through each of `[batch, time, tags]`. Padding gets tag 0.

    `transitions[i, j]` scores tag `j` after tag `i`, and `ends` score the first and the last tag.
    """
    batch, time, tags = emissions.dims
    is_valid = reshape_to(valid_steps(lengths, time, batch), (time, batch, 1))
    emissions = move_axis(emissions, 1, 0)

    def advance(steps: Tensors, carried: Tensors) -> tuple[Tensors, Tensors]:
        (emission, counts), (best,) = steps, carried
        candidates = reshape_to(best, (batch, tags, 1)) + transitions
        previous = where(counts, argmax(candidates, 1), iota(tags))  # the padding keeps the last tag
        return [previous], [where(counts, reduction.max(candidates, (1,)) + emission, best)]

    def trace_back(steps: Tensors, carried: Tensors) -> tuple[Tensors, Tensors]:
        return carried, [take(steps[0], [iota(batch), carried[0]], 0)]

    first = reshape_to(narrow(emissions, 0, 0, 1), (batch, tags))
    later = [narrow(x, 0, 1, time - 1) for x in (emissions, is_valid)]
    (previous,), (best,) = scan(advance, later, [first + ends[0] if ends else first])
    if ends:
        best = where(reshape_to(lengths > 0, (batch, 1)), best + ends[1], best)
    (rest,), (start,) = scan(trace_back, [previous], [argmax(best, 1)], reverse=True)
    paths = concat([reshape_to(start, (1, batch)), reshape_to(rest, (time - 1, batch))], 0)
    return reduction.max(best, (1,)), move_axis(where(reshape_to(is_valid, (time, batch)), paths, 0), 0, 1)


@composite(widens=True)
def viterbi_decode(
    potentials: Tensor, transition_params: Tensor, lengths: Tensor, include_bos_eos_tag: bool = True
) -> tuple[Tensor, Tensor]:
    """Each sequence's best score and path. The paths are padded with 0 to the largest of `lengths`.

    With `include_bos_eos_tag`, the last row of transitions scores the first tag, and the row before it the
    last tag.
    """
    require_kind(potentials, FLOAT, "potentials")
    require_rank(potentials, 3, "potentials")
    batch, time, tags = potentials.dims
    if shapes_differ(transition_params.dims, (tags, tags)):
        raise InvalidArgument(
            f"`transition_params` has shape {list(transition_params.dims)}, but must be {[tags, tags]}"
        )
    if below(batch, 1) or below(time, 1) or below(tags, 1 + include_bos_eos_tag):
        raise InvalidArgument(f"`potentials` has shape {list(potentials.dims)}, which is too small to decode")
    lengths, ends = as_index(lengths, "lengths"), None
    if include_bos_eos_tag:
        ends = narrow(transition_params, 0, tags - 1, 1), narrow(transition_params, 0, tags - 2, 1)
    scores, paths = best_paths(potentials, transition_params, lengths, ends)
    return scores, narrow(paths, 1, 0, item_of(reduction.max(lengths)))
