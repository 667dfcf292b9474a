"""An op's schema follows from the types of its parameters, however they are spelled."""

from __future__ import annotations

import typing
from collections.abc import Sequence

import pytest

from paddlewheel.ir.dims import Dim, Dims
from paddlewheel.ir.schema import REQUIRED, ParameterKind
from paddlewheel.ops.table import table
from paddlewheel.tensor import tensor
from paddlewheel.tensor.annotations import infer_schema
from paddlewheel.tensor.tensor import Tensor


def usual(x: Tensor, bias: Tensor | None, parts: Sequence[Tensor], shape: Dims, axes: tuple[int, ...] = ()):
    pass


def respelled(
    x: tensor.Tensor,
    bias: typing.Optional[Tensor],  # noqa: UP045
    parts: tuple[Tensor, ...],
    shape: Sequence[Dim | int],
    axes: list[int] = (),
):
    pass


@pytest.mark.parametrize("definition", [usual, respelled])
def test_spelling_does_not_matter(definition):
    parameters = infer_schema(definition, is_internal=False).parameters
    assert [(each.name, each.kind.name, each.is_optional, each.default) for each in parameters] == [
        ("x", "TENSOR", False, REQUIRED),
        ("bias", "TENSOR", True, REQUIRED),
        ("parts", "TENSORS", False, REQUIRED),
        ("shape", "DIMS", False, REQUIRED),
        ("axes", "INTS", False, ()),
    ]


def test_only_internal_ops_take_what_a_file_cannot_hold():
    for name, op in table().items():
        kinds = {parameter.kind for parameter in op.schema.parameters}
        assert op.schema.is_internal or ParameterKind.OTHER not in kinds, name
