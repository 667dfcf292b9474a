"""Functions that PyTorch keeps in a namespace of this name."""

from paddle.tensor.compat_softmax import softmax
from paddle.tensor.ops import expm1
from paddle.tensor.reduction import logsumexp

__all__ = ["expm1", "logsumexp", "softmax"]
