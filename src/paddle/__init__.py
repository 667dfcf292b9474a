"""The PaddlePaddle API, on the paddlewheel engine."""

from math import e, inf, nan, pi

from paddle import cuda_env  # first, since it checks the installation

# isort: split

from paddle import _lazy

with _lazy.without_collections():
    # First, since deep inside other imports it can take a third longer: CPython then maps and unmaps a piece
    # of its stack at each call.
    import numpy as _numpy

    from paddle import autograd, base, device, framework, tensor, version

from paddle._compat.aliases import ALIASES as _ALIASES
from paddle.autograd import enable_grad, grad, is_grad_enabled, no_grad, set_grad_enabled
from paddle.base import core
from paddle.base.flags import get_flags, set_flags
from paddle.base.mode import disable_static, enable_static, in_dynamic_mode
from paddle.device import (
    CPUPlace,
    CUDAPinnedPlace,
    CUDAPlace,
    XPUPinnedPlace,
    XPUPlace,
    device_guard,
    get_all_custom_device_type,
    get_cudnn_version,
    get_default_device,
    get_device,
    is_compiled_with_cinn,
    is_compiled_with_cuda,
    is_compiled_with_custom_device,
    is_compiled_with_distribute,
    is_compiled_with_ipu,
    is_compiled_with_rocm,
    is_compiled_with_xpu,
    set_default_device,
    set_device,
)
from paddle.device.constructors import *
from paddle.framework import disable_signal_handler
from paddle.framework.dtype import *
from paddle.framework.limits import *
from paddle.framework.random import *
from paddle.framework.readers import batch
from paddle.tensor import *
from paddle.tensor.exchange import MmapStorage, from_dlpack, from_numpy, to_dlpack
from paddle.tensor.printing import set_printoptions
from paddle.tensor.size import Size
from paddlewheel.runtime import startup as _startup
from paddlewheel.support.aliases import AliasFinder as _AliasFinder
from paddlewheel.tensor.tensor import Tensor

_startup.install()

__version__, __git_commit__ = version.full_version, version.commit
newaxis = None

_LAZY_NAMES = {
    **dict.fromkeys(
        ("adaptive_avg_pool1d", "conv1d", "conv2d", "conv3d", "group_norm", "layer_norm"),
        "paddle.nn.functional",
    ),
    **dict.fromkeys(
        ("bartlett_window", "blackman_window", "hamming_window", "hann_window", "kaiser_window"),
        "paddle.audio.functional.window",
    ),
    "CustomPlace": "paddle.device.places",
    "DataParallel": "paddle.distributed.data_parallel",
    "LazyGuard": "paddle.base.parameter",
    **dict.fromkeys(("Model", "flops", "summary"), "paddle.hapi"),
    "ParamAttr": "paddle.base.param_attr",
    "autocast": "paddle.amp",
    "get_autocast_cpu_dtype": "paddle.amp",
    "get_autocast_dtype": "paddle.amp",
    "get_autocast_gpu_dtype": "paddle.amp",
    "is_autocast_enabled": "paddle.amp",
    "check_shape": "paddle.base.data_feeder",
    "create_parameter": "paddle.nn._parameters",
    "einsum": "paddle.tensor.contraction",
    "load": "paddle.framework.io",
    "pdist": "paddle.nn.functional",
    "save": "paddle.framework.io",
}
__getattr__ = _lazy.lazy_attributes(__name__, _LAZY_NAMES)

for _name, _home in (("create_parameter", "nn._parameters"), ("istft", "signal"), ("stft", "signal")):
    setattr(Tensor, _name, _lazy.LazyMethod(f"paddle.{_home}", _name))

_AliasFinder(_ALIASES).install()  # last, so that it can extend this module's `__getattr__`
