"""The functions on tensors. Each whose first argument is a tensor is also a method."""

from paddle._lazy import lazy_attributes, make_callable
from paddle.tensor import (
    attribute,
    casting_methods,
    combinatorics,
    compat_softmax,
    conversion,
    creation,
    cumulative,
    diagonals,
    exchange,
    floating_point,
    gradient_methods,
    linalg,
    logic,
    manipulation,
    math,
    memory_methods,
    methods,
    new_methods,
    ops,
    products,
    random,
    reduction,
    search,
    sparse_methods,
    special_functions,
    stat,
)
from paddle.tensor.attribute import *
from paddle.tensor.combinatorics import *
from paddle.tensor.compat_softmax import *
from paddle.tensor.conversion import *
from paddle.tensor.creation import *
from paddle.tensor.creation import create_tensor, fill_constant
from paddle.tensor.cumulative import *
from paddle.tensor.diagonals import *
from paddle.tensor.floating_point import *
from paddle.tensor.joining import tensor_array_to_tensor
from paddle.tensor.linalg import *
from paddle.tensor.logic import *
from paddle.tensor.manipulation import *
from paddle.tensor.math import *
from paddle.tensor.ops import *
from paddle.tensor.products import *
from paddle.tensor.random import *
from paddle.tensor.reduction import *
from paddle.tensor.search import *
from paddle.tensor.special_functions import *
from paddle.tensor.stat import *
from paddlewheel.tensor.tensor import Tensor

_MODULES = (
    attribute,
    combinatorics,
    compat_softmax,
    conversion,
    creation,
    cumulative,
    diagonals,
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

methods.add_as_methods(_FUNCTIONS)
methods.add_as_methods({name: getattr(linalg, name) for name in linalg.METHODS})
methods.add_as_methods({name: getattr(new_methods, name) for name in new_methods.__all__})
sparse_methods.add_sparse_members()

# Paddle has these on Tensor as well, although they take no single tensor first.
for _name in ("atleast_1d", "atleast_2d", "atleast_3d", "block_diag", "broadcast_tensors", "concat", "stack"):
    setattr(Tensor, _name, _FUNCTIONS[_name])
Tensor.create_tensor = create_tensor  # type: ignore[assignment, method-assign]

make_callable(__name__, conversion.as_tensor)  # PyTorch's name for it
