"""How much arithmetic a network does. A multiplication and its addition count as one."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from paddle import nn, to_tensor
from paddle._tables import table
from paddle.base.program import Program
from paddle.hapi.observing import element_count, example_inputs, observe, shapes_of
from paddle.utils.op_flops import multiply_adds
from paddlewheel.support.errors import InvalidType
from paddlewheel.tensor.context import context
from paddlewheel.tensor.tensor import Tensor

Rule = Callable[[Any, Tensor, Tensor], int]
Hook = Callable[[Any, tuple[Tensor, ...], Tensor], None]


def _convolution(layer: Any, x: Tensor, out: Tensor) -> int:
    taps = math.prod(layer.weight.shape[2:]) * layer._in_channels // layer._groups
    return element_count([out]) * (taps + (layer.bias is not None))


def _adaptive_pool(layer: Any, x: Tensor, out: Tensor) -> int:
    window = math.prod(whole // part for whole, part in zip(x.shape[2:], out.shape[2:]))
    return element_count([out]) * (window + 1)


_RULES: dict[tuple[type, ...], Rule] = {
    (
        nn.Conv1D,
        nn.Conv2D,
        nn.Conv3D,
        nn.Conv1DTranspose,
        nn.Conv2DTranspose,
        nn.Conv3DTranspose,
    ): _convolution,
    (nn.Linear,): lambda layer, x, out: element_count([out]) * x.shape[-1],
    (nn.BatchNorm, nn.BatchNorm1D, nn.BatchNorm2D, nn.BatchNorm3D, nn.SyncBatchNorm): (
        lambda layer, x, out: 2 * element_count([out])
    ),
    (nn.LeakyReLU, nn.AvgPool1D, nn.AvgPool2D, nn.AvgPool3D): lambda layer, x, out: element_count([out]),
    (nn.AdaptiveAvgPool1D, nn.AdaptiveAvgPool2D, nn.AdaptiveAvgPool3D): _adaptive_pool,
}


def _counting_hook(rule: Rule) -> Hook:
    def hook(m: Any, x: tuple[Tensor, ...], y: Tensor) -> None:
        m.total_ops += rule(m, x[0], y)

    return hook


register_hooks = {kind: _counting_hook(rule) for kinds, rule in _RULES.items() for kind in kinds}
"""The rules as forward hooks that add to a layer's `total_ops`, for toolkits that print their own tables."""


def count_parameters(m: Any, x: object, y: object) -> None:
    """A forward hook that fills the layer's buffer `total_params`."""
    m.total_params[0] = element_count(m.parameters())


def count_io_info(m: nn.Layer, x: tuple[Tensor, ...], y: Tensor | Sequence[Tensor]) -> None:
    """A forward hook that keeps the first input's and output's shapes as buffers of the layer."""
    m.register_buffer("input_shape", to_tensor(x[0].shape))
    m.register_buffer("output_shape", to_tensor((y if isinstance(y, Tensor) else y[0]).shape))


@context.using(recorder=None)
def flops(
    net: nn.Layer | Program,
    input_size: Any,
    custom_ops: Mapping[type, Callable[..., object]] | None = None,
    print_detail: bool = False,
) -> int:
    """Print and return the count for inputs of `input_size`, by layer. A Program has its own input sizes.

    `custom_ops` maps a layer class to a function `(layer, inputs, output)` that adds to `layer.total_ops`.
    """
    if isinstance(net, Program):
        rows, parameters = _by_operation(net), net.all_parameters()
    elif isinstance(net, nn.Layer):
        rows, parameters = _by_layer(net, example_inputs(net, input_size), custom_ops or {}), net.parameters()
    else:
        raise InvalidType(f"`net` must be a Layer or a Program, but got {type(net).__name__}", "flops")
    if print_detail:
        print(table(["Layer Name", "Input Shape", "Output Shape", "Params", "Flops"], rows))
    total = sum(row[-1] for row in rows)
    print(f"Total Flops: {total}     Total Params: {element_count(parameters)}")
    return total


def _by_layer(
    net: nn.Layer, args: list[Any], custom: Mapping[type, Callable[..., object]]
) -> list[list[Any]]:
    rows = []

    def note(layer: Any, inputs: tuple[Any, ...], output: Any) -> None:
        if type(layer) in custom:
            layer.total_ops = 0
            try:
                custom[type(layer)](layer, inputs, output)
                count = int(layer.total_ops)
            finally:
                del layer.total_ops
        else:
            rule = next((rule for kinds, rule in _RULES.items() if isinstance(layer, kinds)), None)
            count = rule(layer, inputs[0], output) if rule else 0
        own = element_count(layer.parameters(include_sublayers=False))
        rows.append(
            [layer.full_name(), shapes_of(inputs[0] if inputs else ()), shapes_of(output), own, count]
        )

    layers = net.sublayers(include_self=True)
    observe(net, [layer for layer in layers if type(layer) in custom or not layer.sublayers()], note, args)
    return rows


def _by_operation(program: Program) -> list[list[Any]]:
    """Products and convolutions only. An unknown size counts as 1."""
    rows = []
    for operation in program.recorder.operations:
        values = (*operation.operands, *operation.results[:1])
        shapes = [[size if isinstance(size, int) else 1 for size in value.shape] for value in values]
        if shapes and (count := multiply_adds(operation.op.name, shapes[:-1], shapes[-1])):
            rows.append([operation.op.name, shapes[0], shapes[-1], "", count])
    return rows
