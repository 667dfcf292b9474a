"""The best sequence of tags under a linear-chain conditional random field."""

from __future__ import annotations

from paddle.nn import Layer
from paddlewheel.ops.nn import viterbi
from paddlewheel.tensor.tensor import Tensor


def viterbi_decode(
    potentials: Tensor,
    transition_params: Tensor,
    lengths: Tensor,
    include_bos_eos_tag: bool = True,
    name: str | None = None,
) -> tuple[Tensor, Tensor]:
    """The best score and path for each of `[batch, time, tags]`. Paths are padded with 0 to the longest.

    `transition_params[i, j]` scores tag `j` after tag `i`. With `include_bos_eos_tag`, its last row scores
    the first tag, and the row before it the last tag.
    """
    return viterbi.viterbi_decode(potentials, transition_params, lengths, bool(include_bos_eos_tag))


class ViterbiDecoder(Layer):
    """`viterbi_decode` with given transitions."""

    def __init__(
        self, transitions: Tensor, include_bos_eos_tag: bool = True, name: str | None = None
    ) -> None:
        super().__init__()
        self.transitions, self.include_bos_eos_tag, self.name = transitions, include_bos_eos_tag, name

    def forward(self, potentials: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        return viterbi_decode(potentials, self.transitions, lengths, self.include_bos_eos_tag)
