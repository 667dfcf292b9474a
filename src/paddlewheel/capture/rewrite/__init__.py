"""Rewriting users' functions, so that they report their accesses and may branch and loop on tensors.

`callees.py` decides, at each call, what to run instead of the callee. `source.py` finds a function's syntax
tree, runs `passes/` on it and compiles the result. The rewritten code calls `overloads/` instead of Python's
own syntax.
"""

from paddlewheel.capture.rewrite.callees import converted

__all__ = ["converted"]
