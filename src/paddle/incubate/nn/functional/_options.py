"""Arguments that several fused functions share."""

from __future__ import annotations

from paddlewheel.ops.nn.dropout import DOWNSCALE, UPSCALE
from paddlewheel.ops.rules import require_choice
from paddlewheel.support.errors import Unimplemented

_MODES = {"upscale_in_train": UPSCALE, "downscale_in_infer": DOWNSCALE}


def dropout_mode(mode: str) -> str:
    """The dropout op's name for a `mode`."""
    require_choice(mode, tuple(_MODES), "mode")
    return _MODES[mode]


def refuse_serving_options(caller: str, **is_given: bool) -> None:
    for name, given in is_given.items():
        if given:
            raise Unimplemented(f"`{name}` is for Paddle's GPU serving kernels; leave it out", caller)


def require_one_rank(caller: str, ring_id: int, nranks: int = 1) -> None:
    if ring_id != -1 or nranks != 1:
        raise Unimplemented("there is no tensor parallelism; leave out `ring_id` and `nranks`", caller)
