"""The passes over a function's syntax tree. They only transform syntax, and run none of the user's code.

`instrumentation.py` runs first, and alone on code that keeps its control flow. `outlining.py` then drives the
rest, in this order: `jumps.py`, `definedness.py`, `liveness.py`, and its own pass, which extends
`expressions.py`. `syntax.py` has their helpers.
"""
