"""Control flow that runs eagerly, in a Program and under `to_static`."""

from paddle.static.nn.control_flow import case, cond, switch_case, while_loop

__all__ = ["case", "cond", "switch_case", "while_loop"]
