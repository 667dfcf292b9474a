"""Automatic names, under their older path."""

from paddle.utils.unique_name import generate, guard, switch

__all__ = ["generate", "guard", "switch"]
