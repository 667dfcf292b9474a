"""Automatic differentiation."""

from paddle._lazy import lazy_attributes
from paddle.autograd.backward_mode import backward, grad
from paddle.autograd.grad_mode import enable_grad, is_grad_enabled, no_grad, set_grad_enabled

_LAZY_NAMES = {
    **dict.fromkeys(("Function", "PyLayer", "PyLayerContext"), "paddle.autograd.py_layer"),
    **dict.fromkeys(("hessian", "jacobian"), "paddle.autograd.autograd"),
    "saved_tensors_hooks": "paddle.autograd.saved_tensor_hooks",
}
__all__ = ["backward", "enable_grad", "grad", "is_grad_enabled", "no_grad", "set_grad_enabled"]
__all__ += list(_LAZY_NAMES)
__getattr__ = lazy_attributes(__name__, _LAZY_NAMES)
