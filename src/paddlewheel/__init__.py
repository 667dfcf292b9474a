"""The engine under `paddle`: tensors, ops, the compiler and its back ends."""

import time

from paddlewheel.support.aliases import AliasFinder, VirtualModule

__version__ = "0.1.0"

IMPORTED_AT = time.time()
"""A source file that has changed since may differ from its module."""

# The paths by which pickles from release 0.1.0 name the engine's classes. Tensor comes through `paddle`,
# which gives it the `__setstate__` that unpickling calls.
PICKLED_PATHS = {
    "paddlewheel.core": VirtualModule({}),
    "paddlewheel.core.autocast": VirtualModule({"paddlewheel.tensor.autocast": "CastPolicy Unlisted"}),
    "paddlewheel.core.dtypes": VirtualModule({"paddlewheel.ir.dtypes": "DType Kind"}),
    "paddlewheel.core.errors": VirtualModule({"paddlewheel.support.errors": "*"}),
    "paddlewheel.core.program": VirtualModule({"paddlewheel.recording.program": "ProgramRecorder"}),
    "paddlewheel.core.tensor": VirtualModule({"paddle": "Tensor", "paddle.pir": "SymbolicTensor=Value"}),
    "paddlewheel.ops.loss_scaling": VirtualModule({"paddlewheel.ops.optim.loss_scaling": "Schedule"}),
}
AliasFinder(PICKLED_PATHS).install()
