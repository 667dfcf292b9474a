"""The PaddlePaddle API, on the paddlewheel engine."""

import importlib as _importlib
from typing import Any as _Any

import paddlewheel.compiler
import paddlewheel.ops
from paddle.base.mode import disable_static, enable_static, in_dynamic_mode
from paddlewheel.core.tensor import Tensor

__version__ = "3.3.1"  # the API level, which client libraries test; `paddlewheel.__version__` is ours

_LAZY_NAMES: dict[str, str] = {}
"""Names whose module is imported when they are first used, to keep `import paddle` quick."""


def __getattr__(name: str) -> _Any:
    """Import a namespace such as `paddle.nn`, or the module behind a lazy name."""
    if name in _LAZY_NAMES:
        globals()[name] = getattr(_importlib.import_module(_LAZY_NAMES[name]), name)
        return globals()[name]
    try:
        return _importlib.import_module(f"paddle.{name}")
    except ModuleNotFoundError as error:
        if error.name != f"paddle.{name}":
            raise
        raise AttributeError(f"module 'paddle' has no attribute {name!r}") from None
