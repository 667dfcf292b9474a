"""The functions on tensors. Each whose first argument is a tensor is also a method."""

from paddle._lazy import lazy_attributes
from paddle.tensor import (
    attribute,
    combinatorics,
    compat_softmax,
    conversion,
    creation,
    cumulative,
    floating_point,
    gradient_methods,
    linalg,
    logic,
    manipulation,
    math,
    methods,
    ops,
    products,
    random,
    reduction,
    search,
    special_functions,
    stat,
)
from paddle.tensor.attribute import *
from paddle.tensor.combinatorics import *
from paddle.tensor.compat_softmax import *
from paddle.tensor.conversion import *
from paddle.tensor.creation import *
from paddle.tensor.cumulative import *
from paddle.tensor.floating_point import *
from paddle.tensor.linalg import *
from paddle.tensor.logic import *
from paddle.tensor.manipulation import *
from paddle.tensor.manipulation import tensor_array_to_tensor
from paddle.tensor.math import *
from paddle.tensor.ops import *
from paddle.tensor.products import *
from paddle.tensor.random import *
from paddle.tensor.reduction import *
from paddle.tensor.search import *
from paddle.tensor.special_functions import *
from paddle.tensor.stat import *

_MODULES = (
    attribute,
    combinatorics,
    compat_softmax,
    conversion,
    creation,
    cumulative,
    floating_point,
    linalg,
    logic,
    manipulation,
    math,
    ops,
    products,
    random,
    reduction,
    search,
    special_functions,
    stat,
)
_FUNCTIONS = {name: getattr(module, name) for module in _MODULES for name in module.__all__}
__all__ = list(_FUNCTIONS)

_ARRAY_NAMES = ("array_length", "array_read", "array_write", "create_array")
__getattr__ = lazy_attributes(
    __name__,
    {
        "einsum": "paddle.tensor.contraction",
        **dict.fromkeys(_ARRAY_NAMES, "paddle.tensor.array"),
        **dict.fromkeys(linalg.METHODS, "paddle.tensor.linalg"),
    },
)

methods.adopt(_FUNCTIONS)
methods.adopt({name: getattr(linalg, name) for name in linalg.METHODS})
