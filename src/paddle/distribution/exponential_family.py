"""Distributions whose entropy follows from the derivatives of their log-normaliser."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import paddle
from paddle.autograd.autograd import gradients
from paddle.distribution._numerics import sum_last
from paddle.distribution.distribution import Distribution
from paddlewheel.tensor.tensor import Tensor


class ExponentialFamily(Distribution):
    """Densities `exp(<t(x), natural> - log_normalizer(natural) + carrier(x))`.

    A subclass that defines `_natural_parameters`, `_log_normalizer` and `_mean_carrier_measure` gets its
    entropy, and its divergence from others of its class.
    """

    _log_normalizer: Callable[..., Tensor]

    @property
    def _natural_parameters(self) -> tuple[Tensor, ...]:
        raise self._lacks("_natural_parameters")

    @property
    def _mean_carrier_measure(self) -> float | Tensor:
        raise self._lacks("_mean_carrier_measure")

    def entropy(self) -> Tensor:
        origin = [paddle.zeros_like(x) for x in self._natural_parameters]
        return self._tangent_at(origin) - self._mean_carrier_measure

    def _tangent_at(self, point: Sequence[Tensor]) -> Tensor:
        """The value at `point` of the plane that touches the log-normaliser at this distribution."""
        natural = self._natural_parameters
        tracked = paddle.is_grad_enabled() and not all(x.stop_gradient for x in natural)
        with paddle.enable_grad():
            # Copies, so that one tensor given for two parameters has a slope for each.
            inputs = [x.clone() for x in natural]
            for x in inputs:
                x.stop_gradient = False
            height = self._log_normalizer(*inputs)
            slopes = gradients([height], inputs)
        if not tracked:
            height, slopes = height.detach(), [slope.detach() for slope in slopes]
        for slope, start, end in zip(slopes, natural, point):
            height = height + sum_last(slope * (end - start), max(slope.ndim - len(self.batch_shape), 0))
        return height
