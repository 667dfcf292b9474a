"""Derivatives of functions, and forward-mode derivatives of tensors."""

from paddle.incubate.autograd.functional import Hessian, Jacobian, jvp, vjp
from paddle.incubate.autograd.primapi import disable_prim, enable_prim, forward_grad, grad, prim_enabled

__all__ = [
    "Hessian",
    "Jacobian",
    "disable_prim",
    "enable_prim",
    "forward_grad",
    "grad",
    "jvp",
    "prim_enabled",
    "vjp",
]
