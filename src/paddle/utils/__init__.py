"""Utilities."""

from paddle._lazy import lazy_attributes
from paddle.utils import unique_name
from paddle.utils.deprecated import deprecated
from paddle.utils.layers_utils import *
from paddle.utils.lazy_import import try_import

__getattr__ = lazy_attributes(
    __name__, dict.fromkeys(("require_version", "run_check"), "paddle.utils.install_check")
)
