"""Derivatives of functions, as opposed to those of tensors that were computed already."""

from paddle.incubate.autograd.functional import Hessian, Jacobian, jvp, vjp

__all__ = ["Hessian", "Jacobian", "jvp", "vjp"]
