"""The PaddlePaddle API, on the paddlewheel engine."""

import paddlewheel.compiler
import paddlewheel.ops
from paddle import _lazy, autograd, base, device, framework, tensor, version
from paddle.autograd import enable_grad, grad, is_grad_enabled, no_grad, set_grad_enabled
from paddle.base import core
from paddle.base.flags import get_flags, set_flags
from paddle.base.mode import disable_static, enable_static, in_dynamic_mode
from paddle.device import *
from paddle.device import CPUPlace
from paddle.framework.dtype import *
from paddle.framework.random import *
from paddle.tensor import *
from paddle.tensor.printing import set_printoptions
from paddle.tensor.size import Size
from paddlewheel.core.tensor import Tensor

__version__ = version.full_version

_LAZY_NAMES = {
    "ParamAttr": "paddle.base.param_attr",
    "autocast": "paddle.amp",
    "get_autocast_cpu_dtype": "paddle.amp",
    "get_autocast_dtype": "paddle.amp",
    "get_autocast_gpu_dtype": "paddle.amp",
    "is_autocast_enabled": "paddle.amp",
    "create_parameter": "paddle.base.parameter",
    "einsum": "paddle.tensor.contraction",
    "load": "paddle.framework.io",
    "save": "paddle.framework.io",
}
__getattr__ = _lazy.lazy_attributes(__name__, _LAZY_NAMES)
