"""Branches and loops that depend on the data of tensors."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import Any, TypeAlias

from paddle._arguments import require_callable, require_tensors
from paddle.static.nn.loop_values import run_loop
from paddlewheel.capture.control_flow import as_condition, tree_cond
from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.control.assertion import assert_
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.indexing.indices import as_index
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.tensor import Tensor

__all__ = ["Assert", "case", "cond", "switch_case", "while_loop"]

Branch: TypeAlias = Callable[[], Any]


def cond(
    pred: Tensor,
    true_fn: Branch | None = None,
    false_fn: Branch | None = None,
    name: str | None = None,
    return_names: Sequence[str] | None = None,
) -> Any:
    """`true_fn() if pred else false_fn()`. A missing function returns None.

    When recorded, both must return the same structure. Errors call its parts by `return_names`.
    """
    then, otherwise = (_nothing if function is None else function for function in (true_fn, false_fn))
    require_callable("cond", true_fn=then, false_fn=otherwise)
    return tree_cond(as_condition(pred, "cond"), then, otherwise, "cond", return_names or ())


def case(
    pred_fn_pairs: Sequence[tuple[Tensor, Branch]], default: Branch | None = None, name: str | None = None
) -> Any:
    """Call the first function whose condition holds; if none does, `default`, or else the last function."""
    _require_sequence("case", pred_fn_pairs=pred_fn_pairs)
    if not all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pred_fn_pairs):
        raise InvalidType("`pred_fn_pairs` must hold pairs of a condition and a function", "case")
    return _first_that_holds(pred_fn_pairs, default, "case")


def switch_case(
    branch_index: Tensor,
    branch_fns: Mapping[int, Branch] | Sequence[tuple[int, Branch]] | Sequence[Branch],
    default: Branch | None = None,
    name: str | None = None,
) -> Any:
    """Call the function whose key, or position in the list, is `branch_index`.

    If there is none, call `default`, or else the function with the largest key.
    """
    require_tensors("switch_case", branch_index=branch_index)
    items = list(branch_fns.items()) if isinstance(branch_fns, Mapping) else branch_fns
    _require_sequence("switch_case", branch_fns=items)
    functions: dict[int, Branch] = {}
    for pair in enumerate(items) if all(map(callable, items)) else items:
        if not (isinstance(pair, tuple | list) and len(pair) == 2 and isinstance(pair[0], Integral)):
            raise InvalidType(f"needs pairs of an integer and a function, but got {pair!r}", "switch_case")
        if pair[0] in functions:
            raise InvalidArgument(f"`branch_fns` has the key {pair[0]} twice", "switch_case")
        functions[int(pair[0])] = pair[1]
    index = as_index(branch_index, "branch_index")
    return _first_that_holds([(index == n, functions[n]) for n in sorted(functions)], default, "switch_case")


def while_loop(
    cond: Callable[..., Tensor],
    body: Callable[..., Any],
    loop_vars: Sequence[Any],
    is_test: bool = False,
    name: str | None = None,
) -> Any:
    """`while cond(*loop_vars): loop_vars = body(*loop_vars)`. Returns the last values.

    In eager mode the given tensors take each iteration's values too, as in Paddle.
    `is_test` is a hint: a loop keeps nothing for gradients unless they are asked for.
    """
    require_callable("while_loop", cond=cond, body=body)
    _require_sequence("while_loop", loop_vars=loop_vars)
    return run_loop(cond, body, loop_vars)


def Assert(
    cond: Tensor, data: Sequence[Tensor] | None = None, summarize: int = 20, name: str | None = None
) -> None:
    """Have a run fail unless `cond` holds, and show the first `summarize` elements of each of `data`."""
    require_tensors("Assert", cond=cond)
    assert_(as_condition(cond, "Assert"), data or (), summarize)


def _first_that_holds(pairs: Sequence[tuple[Tensor, Branch]], default: Branch | None, caller: str) -> Any:
    functions = [function for _, function in pairs] + ([] if default is None else [default])
    require_callable(caller, **{f"branch {n}": function for n, function in enumerate(functions)})
    chosen = full((), len(functions) - 1, DType.INT64)
    for position, (condition, _) in reversed(list(enumerate(pairs))):
        chosen = where(as_condition(condition, caller), position, chosen)

    def among(start: int, stop: int) -> Branch:
        """A binary search for the chosen branch, so that many cases do not nest deeply."""
        if stop - start == 1:
            return functions[start]
        middle = (start + stop) // 2
        return lambda: tree_cond(chosen < middle, among(start, middle), among(middle, stop), caller)

    return among(0, len(functions))()


def _nothing() -> None:
    return None


def _require_sequence(caller: str, **arguments: object) -> None:
    for name, value in arguments.items():
        if not isinstance(value, list | tuple):
            raise InvalidType(f"`{name}` must be a list or a tuple, but got {type(value).__name__}", caller)
        if not value:
            raise InvalidArgument(f"`{name}` must not be empty", caller)
