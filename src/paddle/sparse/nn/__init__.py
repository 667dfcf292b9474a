"""Layers for sparse tensors."""

from paddle.sparse.nn import functional
from paddle.sparse.nn.layer import activation, conv, norm, pooling
from paddle.sparse.nn.layer.activation import *
from paddle.sparse.nn.layer.conv import *
from paddle.sparse.nn.layer.norm import *
from paddle.sparse.nn.layer.pooling import *

__all__ = [*activation.__all__, *conv.__all__, *norm.__all__, *pooling.__all__]
