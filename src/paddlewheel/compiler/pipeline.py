"""The passes, in order."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial

from paddlewheel.compiler.passes.batch_norm_folding import fold_batch_norms
from paddlewheel.compiler.passes.canonicalization import canonicalize
from paddlewheel.compiler.passes.common_subexpressions import merge_common_subexpressions
from paddlewheel.compiler.passes.constant_folding import fold_constants
from paddlewheel.compiler.passes.dead_code import remove_dead_code
from paddlewheel.compiler.passes.thin_products import expand_thin_products
from paddlewheel.compiler.passes.view_sinking import sink_views
from paddlewheel.compiler.settings import settings
from paddlewheel.ir.graph import Block, TensorType
from paddlewheel.ir.printer import format_block
from paddlewheel.recording.verifier import verify


def simplify(block: Block, types: Sequence[TensorType]) -> Block:
    """The block in primitives, for arguments of these types. Only data-dependent sizes stay unknown."""
    return clean_up(_apply(block, partial(fold_constants, types=types)))


def clean_up(block: Block) -> Block:
    """The cheap passes, which follow each of the others."""
    return _apply(block, canonicalize, merge_common_subexpressions, remove_dead_code)


def prepare_for_kernels(block: Block, stable: Sequence[int]) -> Block:
    """Rewrites that pay only in native code."""
    for rewrite in (sink_views, partial(fold_batch_norms, stable=stable), expand_thin_products):
        block = _rewrite(block, rewrite)
    return block


def _rewrite(block: Block, rewrite: Callable[[Block], Block]) -> Block:
    rewritten = rewrite(block)
    return block if rewritten is block else clean_up(_report(rewritten, rewrite))


def _apply(block: Block, *passes: Callable[[Block], Block]) -> Block:
    for rewrite in passes:
        block = _report(rewrite(block), rewrite)
    return block


def _report(block: Block, rewrite: Callable[[Block], Block]) -> Block:
    if settings.verify:
        verify(block)
    if settings.print_ir:
        print(f"# after {getattr(rewrite, 'func', rewrite).__name__}\n{format_block(block)}", file=sys.stderr)
    return block
