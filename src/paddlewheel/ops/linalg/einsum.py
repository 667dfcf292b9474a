"""Einstein summation. A term has one letter, its label, for each axis of an operand."""

from __future__ import annotations

import re
import string
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import opt_einsum

from paddlewheel.ir.dims import Dims, Extent, broadcast, product, shapes_differ
from paddlewheel.ops.casting import assign, to_common_dtype
from paddlewheel.ops.creation.constants import positions
from paddlewheel.ops.elementwise import where
from paddlewheel.ops.linalg.matmul import matrix_product
from paddlewheel.ops.math.reduction import reduce_over, reduce_sum
from paddlewheel.ops.rules import NUMERIC, require_kind
from paddlewheel.ops.shape.diagonals import diagonal
from paddlewheel.ops.shape.views import broadcast_to, reshape_to, transpose
from paddlewheel.support.errors import FailedAssertion, InvalidArgument
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

_TERM = re.compile(r"[a-zA-Z]*(\.\.\.)?[a-zA-Z]*")
_LIKELY_SIZE = 64
"""Stands for an unknown size while the order of the products is chosen."""


class _Labelled(NamedTuple):
    """A tensor with a label for each axis."""

    tensor: Tensor
    labels: str

    def size(self, label: str) -> Extent:
        return self.tensor.dims[self.labels.index(label)] if label in self.labels else 1

    def sizes(self, labels: Iterable[str]) -> Dims:
        return tuple(map(self.size, labels))

    def arranged(self, labels: str) -> Tensor:
        """With its axes in that order, and size 1 for a label that it lacks."""
        order = tuple(self.labels.index(label) for label in labels if label in self.labels)
        return reshape_to(transpose(self.tensor, order), self.sizes(labels))


def _distinct(labels: Iterable[str]) -> str:
    return "".join(dict.fromkeys(labels))


def _parse(equation: str, operands: Sequence[Tensor]) -> tuple[list[str], str]:
    """The operands' terms and the result's, with unused letters in place of each ellipsis."""

    def require(holds: object, reason: str) -> None:
        if not holds:
            raise FailedAssertion(f"Invalid equation {equation!r}: {reason}")

    left, arrow, output = equation.replace(" ", "").partition("->")
    terms = left.split(",")
    for term in (*terms, output):
        require(_TERM.fullmatch(term), f"{term!r} must consist of letters and at most one '...'")
    require(len(terms) == len(operands), f"it has {len(terms)} terms for {len(operands)} operands")
    unnamed = [x.ndim - len(term.replace(".", "")) for term, x in zip(terms, operands)]
    for term, x, count in zip(terms, operands, unnamed):
        require(count == 0 or (count > 0 and "." in term), f"{term!r} does not fit shape {list(x.dims)}")
    if not arrow:
        output = "..." + "".join(
            sorted(label for label in left if label.isalpha() and left.count(label) == 1)
        )
    require(set(output) <= {*left, "."}, "the result has a label that no operand has")
    require("." in output or not max(unnamed), "the result needs '...' for the axes without a label")
    spare = "".join(letter for letter in string.ascii_letters if letter not in left)[: max(unnamed)]
    require(len(spare) == max(unnamed), "it has more axes than there are letters")
    terms = [term.replace("...", spare[len(spare) - count :]) for term, count in zip(terms, unnamed)]
    return terms, output.replace("...", spare)


def _reduce_operand(x: Tensor, labels: str, needed: str) -> _Labelled:
    """Take the diagonal where a label repeats, and sum over the labels that are not needed."""
    for label, count in Counter(labels).items():
        for _ in range(count - 1):
            first, last = labels.index(label), labels.rindex(label)
            if shapes_differ((x.dims[first],), (x.dims[last],)):
                raise InvalidArgument(f"label {label!r} has sizes {x.dims[first]} and {x.dims[last]}")
            x = diagonal(x, 0, first, last)
            labels = labels[:first] + labels[first + 1 : last] + labels[last + 1 :] + label
    if summed := tuple(axis for axis, label in enumerate(labels) if label not in needed):
        x = reduce_over(reduce_sum, x, summed, keepdim=False)
    return _Labelled(x, "".join(label for label in labels if label in needed))


def _contract_pair(x: _Labelled, y: _Labelled, output: str) -> _Labelled:
    """One matrix product. Labels that both have are a batch if `output` has them, or else summed over."""
    shared = [label for label in x.labels if label in y.labels]
    for label in shared:
        sizes = x.size(label), y.size(label)
        if all(isinstance(size, int) and size != 1 for size in sizes) and sizes[0] != sizes[1]:
            raise InvalidArgument(f"label {label!r} has sizes {sizes[0]} and {sizes[1]}")
    inner = "".join(label for label in shared if label not in output)
    if not inner:
        return _Labelled(x.arranged(output) * y.arranged(output), output)
    batch = "".join(label for label in output if label in shared)
    rows, columns = ("".join(label for label in each.labels if label not in shared) for each in (x, y))
    depth = broadcast(x.sizes(inner), y.sizes(inner))

    def matrices(each: _Labelled, outer: str) -> Tensor:
        stretched = broadcast_to(each.arranged(batch + outer + inner), each.sizes(batch + outer) + depth)
        return reshape_to(stretched, (*each.sizes(batch), product(each.sizes(outer)), product(depth)))

    right = transpose(matrices(y, columns), (*range(len(batch)), -1, -2))
    out = matrix_product(matrices(x, rows), right)
    return _Labelled(
        reshape_to(out, out.dims[:-2] + x.sizes(rows) + y.sizes(columns)), batch + rows + columns
    )


def _on_diagonals(x: _Labelled, output: str) -> Tensor:
    """Where `output` repeats a label, the elements lie on that diagonal, among zeros."""
    out, dims = x.arranged(_distinct(output)), x.sizes(output)
    firsts = [output.index(label) for label in output]
    out = reshape_to(
        out, tuple(size if first == axis else 1 for axis, (size, first) in enumerate(zip(dims, firsts)))
    )
    for axis, first in enumerate(firsts):
        if axis != first:
            out = where(positions(dims, axis) == positions(dims, first), out, 0)
    return out


@composite(promote=to_common_dtype, widens=True)
def einsum(x: Sequence[Tensor], equation: str) -> tuple[Tensor, tuple[Tensor, ...], tuple[Tensor, ...]]:
    """Einstein summation of one or two operands. The lists that Paddle fills for its gradient are empty."""
    terms, output = _parse(equation, x)
    if len(x) > 2:
        raise InvalidArgument(f"the op takes one or two operands, but got {len(x)}")
    require_kind(x[0], NUMERIC)
    others = terms[::-1] if len(x) == 2 else [""]
    parts = [_reduce_operand(each, term, output + other) for each, term, other in zip(x, terms, others)]
    if len(parts) == 1:
        return assign(_on_diagonals(parts[0], output)), (), ()
    return _on_diagonals(_contract_pair(parts[0], parts[1], _distinct(output)), output), (), ()


@composite(internal=True, inline=True)
def contract(operands: Sequence[Tensor], equation: str) -> Tensor:
    """`einsum` of any number of operands, two at a time, in an order that keeps the work small."""
    terms, output = _parse(equation, operands)
    if len(operands) <= 2:
        return einsum(operands, f"{','.join(terms)}->{output}")[0]
    remaining = list(map(_Labelled, operands, terms))
    sizes: dict[str, int] = {}
    for term, x in zip(terms, operands):
        for label, size in zip(term, x.dims):
            sizes[label] = max(sizes.get(label, 1), size if isinstance(size, int) else _LIKELY_SIZE)
    for step in opt_einsum.paths.auto(list(map(frozenset, terms)), frozenset(output), sizes):
        chosen = [remaining[index] for index in step]
        remaining = [each for index, each in enumerate(remaining) if index not in step]
        tensors, own = zip(*chosen)
        needed = output + "".join(each.labels for each in remaining)
        labels = _distinct(label for label in "".join(own) if label in needed) if remaining else output
        remaining.append(_Labelled(einsum(tensors, f"{','.join(own)}->{labels}")[0], labels))
    return remaining[0].tensor
