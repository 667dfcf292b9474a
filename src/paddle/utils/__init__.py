"""Utilities."""

from paddle._lazy import lazy_attributes
from paddle.utils import unique_name

__getattr__ = lazy_attributes(__name__, {})
