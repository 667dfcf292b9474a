"""The functions on tensors. Each whose first argument is a tensor is also a method."""

from paddle._lazy import lazy_attributes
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
from paddle.tensor.manipulation import tensor_array_to_tensor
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

_ARRAY_NAMES = ("array_length", "array_read", "array_write", "create_array")
__getattr__ = lazy_attributes(__name__, dict.fromkeys(_ARRAY_NAMES, "paddle.tensor.array"))

methods.adopt(_FUNCTIONS)
