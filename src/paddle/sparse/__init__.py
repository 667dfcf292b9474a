"""Sparse tensors, in COO and CSR. Time and memory follow their entries."""

from paddle._lazy import lazy_attributes
from paddle.sparse import binary, creation, multiary, unary
from paddle.sparse.binary import *
from paddle.sparse.creation import *
from paddle.sparse.multiary import *
from paddle.sparse.unary import *

__all__ = [*creation.__all__, *unary.__all__, *binary.__all__, *multiary.__all__]
__getattr__ = lazy_attributes(__name__, {})
