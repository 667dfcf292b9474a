"""Static mode: build a Program once, then run it with an Executor."""

from typing import TYPE_CHECKING

from paddle._lazy import lazy_attributes
from paddle.base.mode import default_main_program, default_startup_program, program_guard
from paddle.base.program import Program
from paddle.base.scope import Scope, global_scope, scope_guard
from paddle.static.backward import append_backward, gradients
from paddle.static.building import cpu_places, create_global_var, cuda_places, device_guard, name_scope
from paddle.static.executor import CompiledProgram, Executor
from paddle.static.input import InputSpec, data
from paddlewheel.tensor.tensor import SymbolicTensor as Variable

if TYPE_CHECKING:  # it brings all of `paddle.nn`, so it is loaded on first use
    from paddle.nn._parameters import create_parameter

__all__ = [
    "CompiledProgram",
    "Executor",
    "InputSpec",
    "Program",
    "Scope",
    "Variable",
    "append_backward",
    "cpu_places",
    "create_global_var",
    "cuda_places",
    "data",
    "default_main_program",
    "default_startup_program",
    "device_guard",
    "global_scope",
    "gradients",
    "name_scope",
    "program_guard",
    "scope_guard",
]
_LAZY_NAMES = {
    "BuildStrategy": "paddle.static.strategy",
    "ExponentialMovingAverage": "paddle.static.averaging",
    "create_parameter": "paddle.nn._parameters",
    **dict.fromkeys(("Print", "py_func"), "paddle.static.callbacks"),
    **dict.fromkeys(("accuracy", "auc"), "paddle.static.metrics"),
    **dict.fromkeys(
        ("load", "load_program_state", "load_vars", "save", "save_vars", "set_program_state"),
        "paddle.static.checkpoints",
    ),
    **dict.fromkeys(
        (
            "deserialize_persistables",
            "deserialize_program",
            "load_from_file",
            "load_inference_model",
            "normalize_program",
            "save_inference_model",
            "save_to_file",
            "serialize_persistables",
            "serialize_program",
        ),
        "paddle.static.io",
    ),
}
__all__ += list(_LAZY_NAMES)
__getattr__ = lazy_attributes(__name__, _LAZY_NAMES)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
