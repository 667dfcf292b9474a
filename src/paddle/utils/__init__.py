"""Utilities."""

from paddle.utils import unique_name
