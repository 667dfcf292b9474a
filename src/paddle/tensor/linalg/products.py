"""Products and transposes of vectors and matrices."""

from __future__ import annotations

from collections.abc import Sequence

from paddle._arguments import AxesLike, as_axes, as_axis, require_tensor, require_tensors
from paddle._keywords import also_named
from paddle.tensor._elementwise import in_widest_float
from paddle.tensor.inplace import in_place_form, into
from paddlewheel.ir.dtypes import DType, as_dtype
from paddlewheel.ops.casting import as_type
from paddlewheel.ops.elementwise import as_tensors
from paddlewheel.ops.linalg import householder, products, vector_products
from paddlewheel.ops.linalg.matmul import matmul as matmul_op
from paddlewheel.ops.nn import activation
from paddlewheel.ops.rules import require_choice
from paddlewheel.ops.shape import views
from paddlewheel.ops.shape.concat_split import unbind
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.mutation import transform
from paddlewheel.tensor.tensor import Tensor


@also_named(input="x", other="y")
def matmul(
    x: Tensor,
    y: Tensor,
    transpose_x: bool = False,
    transpose_y: bool = False,
    name: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """`x @ y`, for vectors, matrices and stacks of matrices whose leading axes broadcast."""
    return into(out, matmul_op(x, y, transpose_x, transpose_y))


@also_named(input="x", mat2="y")
def bmm(x: Tensor, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The products of two equally long stacks of matrices."""
    return into(out, products.bmm(x, y))


@also_named(input="x", tensor="y")
def dot(x: Tensor, y: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor:
    """The inner product of two vectors, or of each pair of rows of two matrices."""
    return into(out, vector_products.dot(*in_widest_float(x, y)))


def mv(x: Tensor, vec: Tensor, name: str | None = None) -> Tensor:
    """A matrix times a vector."""
    return products.mv(x, vec)


@also_named(dim="axis")
def vecdot(x: Tensor, y: Tensor, axis: AxesLike = -1, name: str | None = None) -> Tensor:
    """The sum of `conj(x) * y` over `axis`."""
    x, y = as_tensors(x, y)
    return vector_products.vecdot(x, y, as_axes(axis))


@also_named(input="x", other="y", dim="axis")
def cross(x: Tensor, y: Tensor, axis: int | None = 9, name: str | None = None) -> Tensor:
    """The cross product along an axis of size 3; by default, the first such axis."""
    return vector_products.cross(x, y, vector_products.FIRST_AXIS_OF_THREE if axis is None else as_axis(axis))


def multi_dot(x: Tensor | Sequence[Tensor], name: str | None = None) -> Tensor:
    """The product of a list or a stack of matrices, in the cheapest order. A list's ends may be vectors."""
    return products.multi_dot(unbind(x) if isinstance(x, Tensor) else x)


def matrix_power(x: Tensor, n: int, name: str | None = None) -> Tensor:
    """A square matrix to an integer power. A negative power is one of the inverse."""
    return products.matrix_power(x, as_axis(n))


def matrix_exp(x: Tensor, name: str | None = None) -> Tensor:
    """The exponential of a square matrix, of each in a stack, or of a 0-D tensor."""
    from paddlewheel.ops.linalg import matrix_exponential  # it brings control flow, which few programs need

    return matrix_exponential.matrix_exp(x)


def householder_product(x: Tensor, tau: Tensor, name: str | None = None) -> Tensor:
    """The first columns of Q, a product of reflections with vectors below the diagonal of `x`."""
    return householder.householder_product(x, tau)


def ormqr(
    x: Tensor, tau: Tensor, y: Tensor, left: bool = True, transpose: bool = False, name: str | None = None
) -> Tensor:
    """`Q @ y` or `y @ Q`, for the whole Q of `householder_product` or its conjugate transpose."""
    return householder.ormqr(x, tau, y, bool(left), bool(transpose))


def fp8_fp8_half_gemm_fused(
    x: Tensor,
    y: Tensor,
    transpose_x: bool = False,
    transpose_y: bool = False,
    bias: Tensor | None = None,
    scale: float = 1.0,
    output_dtype: str = "float16",
    act: str = "identity",
    name: str | None = None,
) -> Tensor:
    """`act(scale * x @ y + bias)` of float8 matrices, computed in float32 and rounded once."""
    require_tensors("fp8_fp8_half_gemm_fused", x=x, y=y)
    require_choice(output_dtype, ("float16", "bfloat16"), "output_dtype")
    require_choice(act, ("identity", "relu", "gelu"), "act")
    out = matmul_op(as_type(x, DType.FLOAT32), as_type(y, DType.FLOAT32), transpose_x, transpose_y) * scale
    if bias is not None:
        out = out + bias
    return as_type(out if act == "identity" else getattr(activation, act)(out), as_dtype(output_dtype))


def t(input: Tensor, name: str | None = None) -> Tensor:
    """The transpose of a matrix, as a view. A vector or a number is its own."""
    require_tensor("t", input, "input")
    if input.ndim > 2:
        raise InvalidArgument(f"takes at most 2 axes, but got shape {list(input.dims)}; use transpose", "t")
    return views.transpose(input, (1, 0)) if input.ndim == 2 else input


t_ = in_place_form(t, transform)


def matrix_transpose(x: Tensor, name: str | None = None) -> Tensor:
    """A view with the last two axes swapped."""
    require_tensor("matrix_transpose", x)
    if x.ndim < 2:
        raise InvalidArgument(f"`x` has shape {list(x.dims)}, but needs at least 2 axes", "matrix_transpose")
    return views.move_axis(x, -1, -2)
