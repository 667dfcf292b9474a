"""Compiling Python functions and layers."""

from paddle._lazy import lazy_attributes
from paddle.jit.api import enable_to_static, ignore_module, not_to_static, to_static
from paddle.jit.logs import set_code_level, set_verbosity

__all__ = [
    "enable_to_static",
    "ignore_module",
    "not_to_static",
    "set_code_level",
    "set_verbosity",
    "to_static",
]
_LAZY_NAMES = {
    "TranslatedLayer": "paddle.jit.translated_layer",
    "load": "paddle.jit.files",
    "save": "paddle.jit.files",
}
__all__ += list(_LAZY_NAMES)
__getattr__ = lazy_attributes(__name__, _LAZY_NAMES)
