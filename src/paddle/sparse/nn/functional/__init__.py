"""The functions under the layers for sparse tensors."""

from paddle.sparse.nn.functional import activation, conv, pooling, transformer
from paddle.sparse.nn.functional.activation import *
from paddle.sparse.nn.functional.conv import *
from paddle.sparse.nn.functional.pooling import *
from paddle.sparse.nn.functional.transformer import *

__all__ = [*activation.__all__, *conv.__all__, *pooling.__all__, *transformer.__all__]
