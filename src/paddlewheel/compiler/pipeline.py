"""The passes, in order."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from functools import partial

from paddlewheel.compiler.passes.batch_norm_folding import fold_batch_norms
from paddlewheel.compiler.passes.common_subexpressions import merge_common_subexpressions
from paddlewheel.compiler.passes.constant_folding import fold_constants
from paddlewheel.compiler.passes.dead_code import remove_dead_code
from paddlewheel.compiler.passes.idle_views import remove_idle_views
from paddlewheel.compiler.passes.thin_products import expand_thin_products
from paddlewheel.compiler.passes.view_sinking import sink_views
from paddlewheel.compiler.settings import settings
from paddlewheel.core.ir import Block, TensorType
from paddlewheel.core.printer import format_block
from paddlewheel.core.verifier import verify

_CLEAN_UP = remove_idle_views, merge_common_subexpressions, remove_dead_code


def simplify(block: Block, types: Sequence[TensorType]) -> Block:
    """The block in primitives, for arguments of these types. Only data-dependent sizes stay unknown."""
    return _apply(block, partial(fold_constants, types=types), *_CLEAN_UP)


def prepare_for_kernels(block: Block, stable: Sequence[int]) -> Block:
    """Rewrites that need every size, and pay only in native code."""
    for rewrite in (sink_views, partial(fold_batch_norms, stable=stable), expand_thin_products):
        if (rewritten := _apply(block, rewrite)) is not block:
            block = _apply(rewritten, *_CLEAN_UP)
    return block


def _apply(block: Block, *passes: Callable[[Block], Block]) -> Block:
    for rewrite in passes:
        block = rewrite(block)
        if settings.verify:
            verify(block)
        if settings.print_ir:
            name = getattr(rewrite, "func", rewrite).__name__
            print(f"# after {name}\n{format_block(block)}", file=sys.stderr)
    return block
