"""Drawing a block as a graph, in Graphviz's DOT language."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from paddlewheel.command.text import printable, type_text
from paddlewheel.ir.graph import Block, Value


def draw(block: Block, inputs: Sequence[str], outputs: Sequence[str]) -> str:
    """A box for each operation. The arguments after `inputs` are weights, listed where they are used."""
    drawing = _Drawing()
    for name, value in zip(inputs, block.arguments):
        drawing.sources[value] = drawing.node([name], "ellipse")
    drawing.add(block)
    for name, value in zip(outputs, block.results):
        drawing.connect(value, drawing.node([name], "ellipse"))
    return "\n".join(["digraph model {", *drawing.lines, "}"])


def _label(lines: Sequence[str]) -> str:
    """A quoted DOT label. Graphviz reads escapes and entities in labels, so names from a file are escaped."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    return '"' + "\\n".join(printable(line).translate(escapes) for line in lines) + '"'


class _Drawing:
    def __init__(self) -> None:
        self.lines: list[str] = []
        self.sources: dict[Value, str] = {}
        """The node that defines each value. Weights have none."""
        self._numbers: Iterator[int] = itertools.count()

    def node(self, lines: Sequence[str], shape: str) -> str:
        name = f"n{next(self._numbers)}"
        self.lines.append(f"  {name} [shape={shape}, label={_label(lines)}];")
        return name

    def connect(self, value: Value, target: str) -> None:
        if value in self.sources:
            self.lines.append(
                f"  {self.sources[value]} -> {target} [label={_label([type_text(value.type)])}];"
            )

    def add(self, block: Block) -> None:
        for operation in block.operations:
            weights = [type_text(value.type) for value in operation.operands if value not in self.sources]
            name = self.node([operation.op.name, *weights], "box")
            for value in dict.fromkeys(operation.uses):
                self.connect(value, name)
            self.sources.update(dict.fromkeys(operation.results, name))
            for region in operation.regions:
                self._add_region(region, name)

    def _add_region(self, region: Block, owner: str) -> None:
        self.lines.append(f"  subgraph cluster_{next(self._numbers)} {{")
        entry = self.node(["arguments"], "ellipse")
        self.sources.update(dict.fromkeys(region.arguments, entry))
        self.add(region)
        results = self.node(["results"], "ellipse")
        for value in region.results:
            self.connect(value, results)
        self.lines += "  }", f"  {owner} -> {entry} [style=dashed];"
