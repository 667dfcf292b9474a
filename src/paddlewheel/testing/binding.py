"""From the named inputs and attributes of an op test to a call of its Python function."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from paddlewheel.ir.graph import Array, find
from paddlewheel.tensor.tensor import Tensor
from paddlewheel.testing.arrays import from_paddle

_BACK_END_HINTS = frozenset({"mkldnn_data_type", "use_cudnn", "use_mkldnn", "use_onednn"})


class NamedArray(NamedTuple):
    """An array of `inputs` or `outputs`. In a list it has a name of its own; otherwise, that of its slot."""

    slot: str
    name: str
    array: Array

    def is_among(self, names: Any) -> bool:
        return self.slot in names or self.name in names


def named_arrays(slots: Mapping[str, Any]) -> Iterator[NamedArray]:
    """The arrays of `inputs` or `outputs`, in order.

    A slot holds an array, a list of `(name, array)`, or None.
    """
    for slot, value in slots.items():
        for name, array in value if isinstance(value, list) else [(slot, value)]:
            if array is not None:
                yield NamedArray(slot, name, from_paddle(array))


def bind(
    api: Callable[..., Any], inputs: Mapping[str, Any], attrs: Mapping[str, Any]
) -> Callable[..., list[Tensor]]:
    """`api` as a function from one tensor for each array of `inputs` to a flat list of tensors."""
    signature = inspect.signature(api)
    settings = [
        (name, value)
        for name, value in attrs.items()
        if name in signature.parameters or name not in _BACK_END_HINTS
    ]

    def call(*tensors: Tensor) -> list[Tensor]:
        remaining = iter(tensors)

        def operand(value: Any) -> Any:
            if isinstance(value, list):
                return [operand(array) for _, array in value]
            return None if value is None else next(remaining)

        bound = _match(signature, [(slot, operand(value)) for slot, value in inputs.items()] + settings)
        return list(find(Tensor, [api(*bound.args, **bound.kwargs)]))

    return call


def _match(signature: inspect.Signature, given: list[tuple[str, Any]]) -> inspect.BoundArguments:
    """Bind each value to the parameter of its name, ignoring case. The others fill the rest, in order."""
    parameters = signature.parameters.values()
    plain = {p.name.lower(): p for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}
    chosen = {name.lower(): value for name, value in given if name.lower() in plain}
    others = [(name, value) for name, value in given if name.lower() not in plain]
    for key, parameter in plain.items():
        if others and key not in chosen and parameter.kind is not parameter.KEYWORD_ONLY:
            chosen[key] = others.pop(0)[1]
    bound = signature.bind_partial()
    for key, parameter in plain.items():
        if chosen.get(key) is None and parameter.default is not parameter.empty:
            bound.arguments[parameter.name] = parameter.default
        elif key in chosen:
            bound.arguments[parameter.name] = chosen[key]
    while others and others[-1][1] is None:
        others.pop()
    if others:
        rest = next((p for p in parameters if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD)), None)
        if rest is None:
            raise TypeError(f"`python_api` has no parameter left for {[name for name, _ in others]}")
        is_positional = rest.kind is rest.VAR_POSITIONAL
        bound.arguments[rest.name] = tuple(value for _, value in others) if is_positional else dict(others)
    return bound
