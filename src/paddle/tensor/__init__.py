"""The functions on tensors. Each whose first argument is a tensor is also a method."""

from paddle.tensor import (
    attribute,
    conversion,
    creation,
    gradient_methods,
    linalg,
    logic,
    manipulation,
    math,
    methods,
    ops,
    random,
    reduction,
    search,
    stat,
)
from paddle.tensor.attribute import *
from paddle.tensor.conversion import *
from paddle.tensor.creation import *
from paddle.tensor.linalg import *
from paddle.tensor.logic import *
from paddle.tensor.manipulation import *
from paddle.tensor.math import *
from paddle.tensor.ops import *
from paddle.tensor.random import *
from paddle.tensor.reduction import *
from paddle.tensor.search import *
from paddle.tensor.stat import *

_MODULES = (
    attribute,
    conversion,
    creation,
    linalg,
    logic,
    manipulation,
    math,
    ops,
    random,
    reduction,
    search,
    stat,
)
_FUNCTIONS = {name: getattr(module, name) for module in _MODULES for name in module.__all__}
__all__ = list(_FUNCTIONS)

methods.adopt(_FUNCTIONS)
