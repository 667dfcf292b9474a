"""A table of a network's layers, shapes and parameters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import Any

from paddle._tables import table
from paddle.hapi.observing import element_count, example_inputs, observe, shapes_of
from paddle.nn import Layer
from paddle.nn.layer.rnn import RNNBase
from paddlewheel.capture.structure import flatten_sorted
from paddlewheel.support.errors import InvalidArgument, InvalidType
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor


@context.using(recorder=None)
def summary(net: Layer, input_size: Any = None, dtypes: Any = None, input: Any = None) -> dict[str, int]:
    """Print each layer's shapes and parameters, and return "total_params" and "trainable_params".

    The network runs on `input`, or on tensors of `input_size`: a shape, an InputSpec, or a list of them
    for several arguments. A size of None or -1 counts as 1.
    """
    if not isinstance(net, Layer):
        raise InvalidType(f"`net` must be a Layer, but got {type(net).__name__}", "summary")
    if input is None and input_size is None:
        raise InvalidArgument("needs `input_size` or `input`", "summary")
    args = example_inputs(net, input_size, dtypes) if input is None else [input]
    rows: list[list[object]] = []
    numbers: Counter[str] = Counter()
    output_bytes = 0

    def note(layer: Layer, inputs: tuple[Any, ...], output: Any) -> None:
        nonlocal output_bytes
        kind = type(layer).__name__
        numbers[kind] += 1
        count = element_count(layer.parameters(include_sublayers=_is_leaf(layer)))
        rows.append([f"{kind}-{numbers[kind]}", shapes_of(inputs), shapes_of(output), f"{count:,}"])
        output_bytes += _bytes(flatten_sorted(output, (Tensor,)))

    observe(net, _layers_with_rows(net), note, args)
    parameters = net.parameters()
    total, trainable = element_count(parameters), element_count(x for x in parameters if not x.stop_gradient)
    sizes = {
        "Input size": _bytes(flatten_sorted(args, (Tensor,))),
        "Forward/backward pass size": 2 * output_bytes,
        "Params size": _bytes(parameters),
    }
    sizes["Estimated Total Size"] = sum(sizes.values())
    print(
        table(["Layer (type)", "Input Shape", "Output Shape", "Param #"], rows),
        f"Total params: {total:,}",
        f"Trainable params: {trainable:,}",
        f"Non-trainable params: {total - trainable:,}",
        *(f"{name} (MB): {size / 2**20:.2f}" for name, size in sizes.items()),
        sep="\n",
    )
    return {"total_params": total, "trainable_params": trainable}


def _is_leaf(layer: Layer) -> bool:
    """Whether no sublayer gets a row. A recurrent layer holds its cells' weights, and never calls them."""
    return isinstance(layer, RNNBase) or not layer.sublayers()


def _layers_with_rows(net: Layer) -> list[Layer]:
    layers = net.sublayers(include_self=True)
    return [layer for layer in layers if _is_leaf(layer) or layer.parameters(include_sublayers=False)]


def _bytes(tensors: Iterable[Tensor]) -> int:
    return sum(element_count([tensor]) * tensor.element_size() for tensor in tensors)
