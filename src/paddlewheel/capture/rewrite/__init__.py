"""Rewriting users' functions, so that Python's own control flow can depend on recorded tensors."""

from paddlewheel.capture.rewrite.callees import converted

__all__ = ["converted"]
