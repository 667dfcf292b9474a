"""What `while_loop` does to the tensors that it was given. Paddle's differs by mode."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from paddle.base.mode import in_dynamic_mode, is_building_program
from paddlewheel.capture.cache import is_falling_back
from paddlewheel.capture.control_flow import tree_while_loop
from paddlewheel.capture.structure import tree_leaves
from paddlewheel.ops.casting import assign
from paddlewheel.tensor.context import context
from paddlewheel.tensor.mutation import transform, write
from paddlewheel.tensor.tape import is_leaf
from paddlewheel.tensor.tensor import Tensor


def run_loop(test: Callable[..., Any], body: Callable[..., Any], given: Sequence[Any]) -> Any:
    """Run or record the loop, and update the `given` tensors as Paddle does in the present mode."""
    # In eager mode, Paddle assigns the values of each iteration to the tensors that it was given.
    if in_dynamic_mode() and not is_falling_back.get():
        return tree_while_loop(_with_write_back(test, given), body, given, "while_loop")
    if not is_building_program():
        return tree_while_loop(test, body, given, "while_loop")
    # In a Program, a given tensor takes its final value only if the body wrote to it in place.
    written: set[int] = set()

    def watched(*state: Any) -> Any:
        before = {
            position: (x, x._data) for position, x in enumerate(tree_leaves(state)) if isinstance(x, Tensor)
        }
        following = context.callee(body)(*state)
        for position, x in enumerate(tree_leaves(following)):
            if position in before and x is before[position][0] and x._data is not before[position][1]:
                written.add(position)
        return following

    final = tree_while_loop(test, watched, given, "while_loop")
    for position, (target, value) in enumerate(zip(tree_leaves(given), tree_leaves(final))):
        if position in written and isinstance(target, Tensor):
            write(target, value)
    return final


def _with_write_back(test: Callable[..., Any], given: Sequence[Any]) -> Callable[..., Any]:
    """`test`, wrapped to copy each iteration's values into the given tensors.

    A leaf that takes gradients is left alone.
    """
    targets = list(tree_leaves(given))
    follows = [isinstance(x, Tensor) and (x.stop_gradient or not is_leaf(x)) for x in targets]
    has_iterated = False

    def tested(*state: Any) -> Any:
        nonlocal has_iterated
        holds, values = test(*state), list(tree_leaves(state))
        if has_iterated and len(values) == len(targets):
            for target, value, is_following in zip(targets, values, follows):
                if is_following and isinstance(value, Tensor):
                    transform(lambda _, x: assign(x), target, value)
        has_iterated = True
        return holds

    return tested
