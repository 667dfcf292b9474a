"""Drop what no result and no effect depends on."""

from __future__ import annotations

from paddlewheel.ir.graph import Block, extract


def remove_dead_code(block: Block) -> Block:
    return extract(block.operations, block.arguments, block.results)
