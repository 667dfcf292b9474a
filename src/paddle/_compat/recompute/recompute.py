"""`fleet.recompute.recompute`. The package says why it can be called."""

from paddle import _lazy
from paddle._compat.refusing import refusal
from paddle.distributed.fleet.utils import recompute

_OWN_RECOMPUTATION = "it is part of a toolkit's own recomputation; use `fleet.utils.recompute`"

check_recompute_necessary = refusal("check_recompute_necessary", _OWN_RECOMPUTATION)
switch_rng_state_tracker = refusal("switch_rng_state_tracker", _OWN_RECOMPUTATION)

_lazy.make_callable(__name__, recompute)
