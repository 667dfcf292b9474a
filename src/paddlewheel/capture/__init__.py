"""Graph capture: how `to_static` turns a Python function into compiled graphs. See docs/capture.md.

A call goes to `cache.py`, which looks it up by its key (`arguments.py`) and replays a trace whose guards hold
(`guarded_trace.py`, `results.py`). On a miss, `tracer.py` records the function, which `rewrite/` has
transformed so that its control flow can depend on tensors, while `state/` logs the Python state that it reads
and writes.

Once a size has varied, the function gets `stand_ins.py` with symbolic sizes for its tensors. `explanation.py`
says why a call was traced again.

`numbers.py` and `arrays.py` stand in for Python numbers and lists in a graph. `structure.py` handles pytrees,
and `classify.py` their leaves. `control_flow.py`, `custom_gradient.py` and `block_function.py` serve
`static.nn.cond` and `while_loop`, `PyLayer`, and loaded models.
"""
