"""Compiling a function or a layer for inference alone."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from paddle.amp import auto_cast
from paddle.autograd import no_grad
from paddle.jit import to_static
from paddle.nn import Layer
from paddlewheel.ops.rules import require_choice

__all__ = ["inference", "is_inference_mode"]


def inference(
    function: Any = None,
    cache_static_model: bool = False,
    save_model_dir: str | None = None,
    memory_pool_init_size_mb: int = 1000,
    precision_mode: str = "float32",
    switch_ir_optim: bool = True,
    switch_ir_debug: bool = False,
    enable_cinn: bool = False,
    with_trt: bool = False,
    trt_precision_mode: str = "float32",
    trt_use_static: bool = False,
    collect_shape: bool = False,
    enable_new_ir: bool = False,
    exp_enable_use_cutlass: bool = False,
    delete_pass_lists: Sequence[str] | None = None,
    skip_prune_program: bool = False,
) -> Any:
    """`to_static` without gradients, for a function, a method or a Layer. Also a decorator with arguments.

    A narrow `precision_mode` runs it under `auto_cast`. The other arguments tune Paddle's predictor and its
    files, and are hints.
    """
    require_choice(precision_mode, ("float32", "float16", "bfloat16"), "precision_mode")
    if function is None:
        return functools.partial(inference, precision_mode=precision_mode)
    if isinstance(function, Layer):
        function.forward = inference(function.forward, precision_mode=precision_mode)  # type: ignore[method-assign]
        return function
    compiled = to_static(function)

    @functools.wraps(function)
    def infer(*args: Any, **kwargs: Any) -> Any:
        with no_grad(), nullcontext() if precision_mode == "float32" else auto_cast(dtype=precision_mode):
            return compiled(*args, **kwargs)

    vars(infer)["_is_for_inference"] = True
    return infer


def is_inference_mode(function: Any) -> bool:
    """Whether a function or a Layer went through `inference`."""
    return hasattr(function.forward if isinstance(function, Layer) else function, "_is_for_inference")
