"""Trading time for memory: running a function again in the backward pass."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from paddle.distributed.fleet.layers.mpu.random import get_rng_state_tracker
from paddle.nn import Layer
from paddlewheel.capture.structure import tree_leaves
from paddlewheel.ops.casting import assign
from paddlewheel.support.errors import PreconditionNotMet
from paddlewheel.tensor.context import context
from paddlewheel.tensor.generator import Generator, default_generator
from paddlewheel.tensor.mutation import write
from paddlewheel.tensor.saved import SavedTensorHooks, modified
from paddlewheel.tensor.tensor import Tensor, storage_of


def recompute(
    function: Callable[..., Any],
    *args: Any,
    preserve_rng_state: bool = True,
    use_reentrant: bool = True,
    **kwargs: Any,
) -> Any:
    """`function(*args, **kwargs)`, keeping nothing for its gradient: the backward pass calls it again.

    With `preserve_rng_state`, that call draws the same random numbers. `use_reentrant` is a hint. Inside
    `to_static` this is a plain call, and the compiler decides what to keep.
    """
    counter, saved = itertools.count(), list[Tensor]()
    inputs = [(x, storage_of(x).version) for x in tree_leaves([args, kwargs]) if isinstance(x, Tensor)]
    autocast, position = context.autocast, default_generator.skip(0)
    tracker = get_rng_state_tracker()
    tracked = tracker.get_states_tracker()

    def unpack(index: int) -> Tensor:
        if not saved:
            for x, version in inputs:
                if storage_of(x).version != version:
                    raise modified(x, version, "recompute")
            stream = Generator()
            stream.set_state(position)
            with (
                context.using(
                    grad_enabled=True,
                    autocast=autocast,
                    saved_tensor_hooks=SavedTensorHooks(saved.append, _unreached),
                ),
                default_generator.drawing_from(stream if preserve_rng_state else default_generator),
                tracker._replaying(tracked) if preserve_rng_state else nullcontext(),
                _keeping_statistics(getattr(function, "__self__", function)),
            ):
                function(*args, **kwargs)
        if index >= len(saved):
            raise PreconditionNotMet("the function did something else when it ran again", "recompute")
        return saved[index]

    with context.using(saved_tensor_hooks=SavedTensorHooks(lambda _: next(counter), unpack)):
        return context.callee(function)(*args, **kwargs)


def _unreached(_: None) -> Tensor:
    raise PreconditionNotMet("the function must not compute gradients itself", "recompute")


@contextmanager
def _keeping_statistics(owner: object) -> Iterator[None]:
    """Undo changes to the running statistics of `owner`, so that a recomputed batch is not counted twice."""
    layers = owner.sublayers(include_self=True) if isinstance(owner, Layer) else []
    named = (layer._parameters.get(name) for layer in layers for name in ("_mean", "_variance"))
    before = [(x, storage_of(x).version, assign(x)) for x in named if x is not None]
    yield
    with context.using(grad_enabled=False):
        for x, version, value in before:
            if storage_of(x).version != version:
                write(x, value)
