"""`paddlewheel show`: what a program holds. Its weights are not read."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator

from paddlewheel.command.drawing import draw
from paddlewheel.command.locating import locate
from paddlewheel.command.text import print_rows, type_text
from paddlewheel.formats.model import read_program
from paddlewheel.ir.graph import Block
from paddlewheel.ir.printer import format_block
from paddlewheel.runtime import startup


def show(model: str, ir: bool, dot: bool) -> None:
    startup.install()  # readers compute small constants eagerly
    program, _ = locate(model)
    declared = read_program(program)
    block, outputs = declared.block(), [name for name, _ in declared.outputs]
    if ir:
        print(format_block(block, dict(zip(block.arguments, [*declared.inputs, *declared.parameters]))))
        return
    if dot:
        print(draw(block, list(declared.inputs), outputs))
        return
    weights = block.arguments[len(declared.inputs) :]
    elements = sum(math.prod(value.shape) for value in weights)
    size = sum(math.prod(value.shape) * value.dtype.itemsize for value in weights)
    counts = Counter(_op_names(block))
    print_rows(
        [
            ("program", program),
            ("parameters", f"{elements:,} in {len(weights)} tensors, {size / 1e6:.1f} MB"),
            ("ops", f"{counts.total()} of {len(counts)} kinds, all supported"),
        ]
    )
    for title, names, values in (
        ("inputs", declared.inputs, block.arguments),
        ("outputs", outputs, block.results),
    ):
        print(f"\n{title}")
        print_rows([(name, type_text(value.type)) for name, value in zip(names, values)], "  ")
    print("\nops")
    print_rows(counts.most_common(), "  ")


def _op_names(block: Block) -> Iterator[str]:
    for operation in block.operations:
        yield operation.op.name
        for region in operation.regions:
            yield from _op_names(region)
