"""The input of a sparse convolution or pooling."""

from __future__ import annotations

from paddle.tensor.sparse_methods import as_sparse
from paddlewheel.ops.rules import require_choice
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.sparse import SparseTensor, sparse_rank
from paddlewheel.tensor.tensor import Tensor

DATA_FORMATS = {2: "NHWC", 3: "NDHWC"}


def as_sites(x: Tensor, rank: int, data_format: str) -> SparseTensor:
    """`x`, which must be in COO over a batch and `rank` spatial axes, with dense channels last."""
    require_choice(data_format, [DATA_FORMATS[rank]], "data_format")
    x = as_sparse("", x, layout="COO")
    if (x.ndim, sparse_rank(x)) != (rank + 2, rank + 1):
        raise InvalidArgument(
            f"`x` has shape {list(x.dims)} with {sparse_rank(x)} sparse axes, but must be {data_format} "
            f"with only the channels dense, as to_sparse_coo({rank + 1}) gives"
        )
    return x
