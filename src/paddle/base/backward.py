"""Gradients of programs, under their older path."""

from paddle.static.backward import append_backward, gradients

__all__ = ["append_backward", "gradients"]
