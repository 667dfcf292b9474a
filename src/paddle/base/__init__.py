"""Paddle's semi-private core: modes, programs and variables."""

from paddle._lazy import lazy_attributes
from paddle.base import core, dygraph, framework, values
from paddle.base.core import CPUPlace, CUDAPinnedPlace, CUDAPlace, XPUPlace
from paddle.base.flags import get_flags, set_flags
from paddle.base.framework import Program, default_main_program, default_startup_program, program_guard

_FROM_STATIC = (
    *("BuildStrategy", "CompiledProgram", "Executor", "Scope", "Variable", "append_backward", "cpu_places"),
    *("device_guard", "global_scope", "gradients", "name_scope", "scope_guard"),
)
_LAZY_NAMES = {
    **dict.fromkeys(_FROM_STATIC, "paddle.static"),
    **dict.fromkeys(("in_dygraph_mode", "in_dynamic_or_pir_mode", "in_pir_mode"), "paddle.base.framework"),
    **dict.fromkeys(("disable_dygraph", "enable_dygraph"), "paddle.base.dygraph"),
    **{f"is_compiled_with_{name}": "paddle.device" for name in ("cinn", "cuda", "rocm", "xpu")},
    "DataFeeder": "paddle.base.data_feeder",
    "ParamAttr": "paddle.base.param_attr",
    "set_global_initializer": "paddle.nn.initializer",
}
__getattr__ = lazy_attributes(__name__, _LAZY_NAMES)
