# Written by `make stubs`. Do not edit.

from collections.abc import Callable
from collections.abc import Iterator
from collections.abc import Sequence
from paddle._arguments import AxesLike
from paddle._arguments import DTypeLike
from paddle._arguments import ShapeLike
from paddle._arguments import SizeLike
from paddle.base.param_attr import ParamAttrLike
from paddle.device import Device
from paddle.device import Place
from paddle.device import PlaceLike
from paddle.nn.initializer import Initializer
from paddle.tensor.gradient_methods import GradNode
from paddle.tensor.gradient_methods import HookHandle
from paddle.tensor.memory_methods import DenseTensor
from paddle.tensor.memory_methods import VariableKind
from paddle.tensor.search import TopKRetType
from paddle.tensor.size import Size
from paddlewheel.ir.dtypes import Number
from paddlewheel.ir.graph import Array
from paddlewheel.tensor import tape
from paddlewheel.tensor.tensor import Operand
from paddlewheel.tensor.tensor import Tensor as Tensor
from typing import Any
from typing import overload
import builtins

class TensorMethods:
    @property
    def T(self) -> Tensor: 'A view with the axes in reverse order.'
    def __abs__(self) -> Tensor: ...
    def __array__(self, dtype: Any = None, copy: builtins.bool | None = None) -> Array: 'As in Paddle, a copy whatever `copy` says.'
    def __complex__(self) -> builtins.complex: ...
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]: "The tensor's memory, for CuPy, Numba and others. Only a tensor on the GPU has it."
    def __deepcopy__(self, memo: dict[builtins.int, Any]) -> Tensor: 'A leaf with the same class, elements and attributes, under a name of its own.'
    def __dlpack__(self, *, stream: builtins.int | None = None, max_version: tuple[builtins.int, builtins.int] | None = None, dl_device: tuple[builtins.int, builtins.int] | None = None, copy: builtins.bool | None = None) -> Any: "A DLPack capsule over the tensor's memory."
    def __dlpack_device__(self) -> tuple[builtins.int, builtins.int]: ...
    def __float__(self) -> builtins.float: ...
    def __format__(self, spec: str) -> str: ...
    def __getitem__(self, index: Any) -> Tensor: '`x[index]`. Integers, slices and None give a view; lists, arrays and tensors then pick from that.'
    def __getstate__(self) -> tuple[Array, dict[str, Any]]: ...
    def __index__(self) -> builtins.int: ...
    def __init__(self, *args: Any, **options: Any) -> None: "A copy of an array; a list in the default float; zeros of the given sizes; or a tensor's memory."
    def __int__(self) -> builtins.int: ...
    def __iter__(self) -> Iterator[Tensor]: ...
    def __len__(self) -> builtins.int: ...
    def __pos__(self) -> Tensor: ...
    def __repr__(self) -> str: ...
    def __setitem__(self, index: Any, value: Any) -> None: '`x[index] = value`, which is broadcast and takes the dtype of `x`.'
    def __setstate__(self, state: tuple[Array, dict[str, Any]]) -> None: ...
    def _apply_backward_hook(self) -> None: 'Call those hooks, for code that has added to the gradient by itself.'
    def _clear(self) -> None: 'Let go of the memory, and become empty. Other tensors over that memory keep it.'
    def _clear_data(self) -> None: 'Let go of the memory, and become empty. Other tensors over that memory keep it.'
    def _clear_dataptr(self) -> None: 'Let go of the memory, and become empty. Other tensors over that memory keep it.'
    def _clear_to_zero_allocation(self) -> None: 'Let go of the memory, and become empty. Other tensors over that memory keep it.'
    def _construct(self, value: Any, place: PlaceLike = None, persistable: builtins.bool = False, zero_copy: builtins.bool = False, name: str | None = None, stop_gradient: builtins.bool = True, dtype: DTypeLike | None = None) -> None: ...
    def _copy_to(self, place: PlaceLike, blocking: builtins.bool = True) -> Tensor: ...
    def _grad_ivar(self) -> Tensor | None: ...
    def _is_initialized(self) -> builtins.bool: 'Whether the tensor holds any memory.'
    def _is_shared_buffer_with(self, other: Tensor) -> builtins.bool: ...
    def _md5sum(self) -> str: ...
    def _numel(self) -> builtins.int: ...
    def _register_backward_hook(self, hook: Callable[[], object]) -> None: "Have `hook` called each time that a backward pass has added to this leaf's `grad`."
    def _register_grad_hook(self, hook: tape.Hook) -> None: ...
    def _share_buffer_to(self, other: Tensor) -> None: "Put `other`, in its own shape, over this tensor's memory."
    def _share_underline_tensor_to(self, other: Tensor) -> None: ...
    def _slice(self, start: builtins.int, end: builtins.int) -> Tensor: ...
    def _to(self, *targets: Any, device: PlaceLike = None, dtype: DTypeLike | None = None, other: Tensor | None = None, blocking: builtins.bool | None = None, non_blocking: builtins.bool = False, copy: builtins.bool = False) -> Tensor: 'The tensor with another dtype or device, or with those of another tensor.'
    def _unsafe_share_buffer_to(self, other: Tensor) -> None: "Put `other`, in its own shape, over this tensor's memory."
    def abs(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The absolute value; of a complex number, its magnitude.'
    def abs_(self, name: str | None = None) -> Tensor: 'The in-place form of `abs`.'
    def acos(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The inverse cosine.'
    def acos_(self, name: str | None = None) -> Tensor: 'The in-place form of `acos`.'
    def acosh(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The inverse hyperbolic cosine.'
    def acosh_(self, name: str | None = None) -> Tensor: 'The in-place form of `acosh`.'
    def add(self, y: Operand = ..., name: str | None = None, *, alpha: Number = 1, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x + alpha * y`.'
    def add_(self, y: Operand = ..., name: str | None = None, *, alpha: Number = 1, other: Operand = ...) -> Tensor: 'The in-place form of `add`.'
    def add_n(self, name: str | None = None) -> Tensor: 'The sum of tensors of one shape, or of one element each.'
    def addmm(self, x: Tensor, y: Tensor, beta: builtins.float = 1.0, alpha: builtins.float = 1.0, name: str | None = None) -> Tensor: '`beta * input + alpha * (x @ y)`.'
    def addmm_(self, x: Tensor, y: Tensor, beta: builtins.float = 1.0, alpha: builtins.float = 1.0, name: str | None = None) -> Tensor: 'The in-place form of `addmm`.'
    def all(self, axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None, dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'Whether no element is zero.'
    def allclose(self, y: Tensor = ..., rtol: builtins.float = 1e-05, atol: builtins.float = 1e-08, equal_nan: builtins.bool = False, name: str | None = None, *, other: Tensor = ...) -> Tensor: 'Whether `isclose` holds for every pair, as a 0-D tensor.'
    def amax(self, axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None, dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'The largest element. Equal ones share the gradient.'
    def amin(self, axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None, dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'The smallest element. Equal ones share the gradient.'
    def angle(self, name: str | None = None) -> Tensor: 'The angle to the positive real axis, in radians from -pi to pi.'
    def any(self, axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None, dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'Whether some element is not zero.'
    def apply(self, func: Callable[[Tensor], Tensor]) -> Tensor: '`func(self)`, for a tensor that takes no gradient.'
    def apply_(self, func: Callable[[Tensor], Tensor]) -> Tensor: 'Become `func(self)`. Earlier views stay as they are.'
    def argmax(self, axis: SizeLike | None = None, keepdim: builtins.bool = False, dtype: DTypeLike = 'int64', name: str | None = None, *, dim: SizeLike | None = ...) -> Tensor: 'The position of the first maximum on an axis or in the flattened tensor. NaN is passed over.'
    def argmin(self, axis: SizeLike | None = None, keepdim: builtins.bool = False, dtype: DTypeLike = 'int64', name: str | None = None, *, dim: SizeLike | None = ...) -> Tensor: 'The position of the first minimum on an axis or in the flattened tensor. NaN is passed over.'
    def argsort(self, axis: builtins.int = -1, descending: builtins.bool = False, stable: builtins.bool = False, name: str | None = None, *, dim: builtins.int = ...) -> Tensor: 'The positions that `sort` reads. Equal elements always keep their order.'
    def argwhere(self) -> Tensor: 'One row of coordinates for each element that is not zero.'
    def as_complex(self, name: str | None = None) -> Tensor: 'Pairs on the last axis as complex numbers.'
    def as_real(self, name: str | None = None) -> Tensor: 'A view of complex numbers as pairs on a new last axis.'
    def as_strided(self, shape: ShapeLike, stride: ShapeLike, offset: SizeLike = 0, name: str | None = None) -> Tensor: 'A view of the whole storage under `x`. Strides count elements, but `offset` counts bytes.'
    def asin(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The inverse sine.'
    def asin_(self, name: str | None = None) -> Tensor: 'The in-place form of `asin`.'
    def asinh(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The inverse hyperbolic sine.'
    def asinh_(self, name: str | None = None) -> Tensor: 'The in-place form of `asinh`.'
    def astype(self, dtype: DTypeLike) -> Tensor: 'The tensor in another dtype; itself, if it has that already.'
    def atan(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The inverse tangent.'
    def atan2(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: 'The angle of the point whose ordinate is `x` and abscissa is `y`.'
    def atan_(self, name: str | None = None) -> Tensor: 'The in-place form of `atan`.'
    def atanh(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The inverse hyperbolic tangent.'
    def atanh_(self, name: str | None = None) -> Tensor: 'The in-place form of `atanh`.'
    def atleast_1d(self, *inputs: Any, name: str | None = None) -> Any: 'Each input as a tensor with at least one axis. Several come as a list.'
    def atleast_2d(self, *inputs: Any, name: str | None = None) -> Any: 'As `atleast_1d`, for two axes. A vector becomes a row.'
    def atleast_3d(self, *inputs: Any, name: str | None = None) -> Any: 'As `atleast_1d`, for three axes. Shape `[n]` becomes `[1, n, 1]`, and `[m, n]` becomes `[m, n, 1]`.'
    def backward(self, grad_tensor: Tensor | None = None, retain_graph: builtins.bool = False, *, dump_backward_graph_path: str | None = None) -> None: "Add this tensor's gradient, weighted by `grad_tensor`, to the `grad` of each leaf behind it."
    def baddbmm(self, x: Tensor, y: Tensor, beta: builtins.float = 1.0, alpha: builtins.float = 1.0, name: str | None = None) -> Tensor: '`addmm` for two equally long stacks of matrices.'
    def baddbmm_(self, x: Tensor, y: Tensor, beta: builtins.float = 1.0, alpha: builtins.float = 1.0, name: str | None = None) -> Tensor: 'The in-place form of `baddbmm`.'
    def bernoulli(self, p: builtins.float | None = None, name: str | None = None) -> Tensor: '1 with the probability that each element of `x` gives, or with `p`; otherwise 0.'
    def bernoulli_(self, p: builtins.float | Tensor = 0.5, name: str | None = None) -> Tensor: 'Fill `x` with 1 at probability `p`, which broadcasts to it, and otherwise with 0.'
    def bfloat16(self) -> Tensor: 'The tensor as bfloat16.'
    def bincount(self, weights: Tensor | None = None, minlength: SizeLike = 0, name: str | None = None) -> Tensor: 'How often each integer from 0 up occurs in a vector, or the sum of its weights.'
    def binomial(self, prob: Tensor, name: str | None = None) -> Tensor: 'The number of successes in `count` trials of probability `prob`, as int64.'
    def bitwise_and(self, y: Operand = ..., out: Tensor | None = None, name: str | None = None, *, other: Operand = ...) -> Tensor: '`x & y`.'
    def bitwise_and_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `bitwise_and`.'
    def bitwise_invert(self, out: Tensor | None = None, name: str | None = None) -> Tensor: '`~x`.'
    def bitwise_invert_(self, name: str | None = None) -> Tensor: 'The in-place form of `bitwise_not`.'
    def bitwise_left_shift(self, y: Operand, is_arithmetic: builtins.bool = True, out: Tensor | None = None, name: str | None = None) -> Tensor: '`x << y`. A negative count shifts all bits out.'
    def bitwise_left_shift_(self, y: Operand, is_arithmetic: builtins.bool = True, out: Tensor | None = None, name: str | None = None) -> Tensor: 'The in-place form of `bitwise_left_shift`. `out` gets a copy.'
    def bitwise_not(self, out: Tensor | None = None, name: str | None = None) -> Tensor: '`~x`.'
    def bitwise_not_(self, name: str | None = None) -> Tensor: 'The in-place form of `bitwise_not`.'
    def bitwise_or(self, y: Operand = ..., out: Tensor | None = None, name: str | None = None, *, other: Operand = ...) -> Tensor: '`x | y`.'
    def bitwise_or_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `bitwise_or`.'
    def bitwise_right_shift(self, y: Operand, is_arithmetic: builtins.bool = True, out: Tensor | None = None, name: str | None = None) -> Tensor: '`x >> y`. An arithmetic shift fills with the sign, a logical one with zeros.'
    def bitwise_right_shift_(self, y: Operand, is_arithmetic: builtins.bool = True, out: Tensor | None = None, name: str | None = None) -> Tensor: 'The in-place form of `bitwise_right_shift`. `out` gets a copy.'
    def bitwise_xor(self, y: Operand = ..., out: Tensor | None = None, name: str | None = None, *, other: Operand = ...) -> Tensor: '`x ^ y`.'
    def bitwise_xor_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `bitwise_xor`.'
    def block_diag(self, name: str | None = None) -> Tensor: 'A matrix with the inputs along its diagonal and zeros elsewhere. A vector counts as a row.'
    def bmm(self, y: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, mat2: Tensor = ...) -> Tensor: 'The products of two equally long stacks of matrices.'
    def bool(self) -> Tensor: 'The tensor as bool.'
    def broadcast_shape(self, y_shape: Tensor | Sequence[SizeLike]) -> list[builtins.int]: '`broadcast_shapes` of two.'
    def broadcast_shapes(self, *shapes: Tensor | Sequence[SizeLike]) -> list[builtins.int]: 'The shape that all of `shapes` stretch to. -1 is an unknown size.'
    def broadcast_tensors(self, name: str | None = None) -> list[Tensor]: 'Copies of the tensors, broadcast to their common shape.'
    def broadcast_to(self, shape: ShapeLike = ..., name: str | None = None, *, size: ShapeLike = ...) -> Tensor: 'Another name for `expand`.'
    def bucketize(self, sorted_sequence: Tensor = ..., out_int32: builtins.bool = False, right: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None, boundaries: Tensor = ...) -> Tensor: '`searchsorted` in one sequence, with the values first.'
    def byte(self) -> Tensor: 'The tensor as uint8.'
    def cast(self, dtype: DTypeLike) -> Tensor: 'A copy of `x` in another dtype.'
    @overload
    def cast_(self, dtype: DTypeLike) -> Tensor: '`cast` in place. Earlier views of `x` stay as they are.'
    @overload
    def cast_(self, *args: Any, **kwargs: Any) -> Tensor: '`cast` in place. Earlier views of `x` stay as they are.'
    def cauchy_(self, loc: Operand = 0, scale: Operand = 1, name: str | None = None) -> Tensor: 'Fill `x` with Cauchy draws around `loc`, half of which lie within `scale` of it.'
    def cdist(self, y: Tensor = ..., p: builtins.float = 2.0, compute_mode: str = 'use_mm_for_euclid_dist_if_necessary', name: str | None = None, *, x2: Tensor = ...) -> Tensor: 'The `p`-norm distance from each row of `x` to each row of `y`.'
    def cdouble(self) -> Tensor: 'The tensor as complex128.'
    def ceil(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'Round up.'
    def ceil_(self, name: str | None = None) -> Tensor: 'The in-place form of `ceil`.'
    def cfloat(self) -> Tensor: 'The tensor as complex64.'
    def char(self) -> Tensor: 'The tensor as int8.'
    def cholesky(self, upper: builtins.bool = False, name: str | None = None) -> Tensor: 'The lower triangular L of `x = L @ L.H`, or with `upper` its adjoint. It reads that half of `x`.'
    def cholesky_inverse(self, upper: builtins.bool = False, name: str | None = None) -> Tensor: 'The inverse of the matrix whose Cholesky factor is `x`.'
    def cholesky_solve(self, y: Tensor, upper: builtins.bool = False, name: str | None = None) -> Tensor: "`solve` for the right-hand sides `x`, given the matrix's Cholesky factor `y`."
    def chunk(self, chunks: builtins.int, axis: SizeLike = 0, name: str | None = None, *, dim: SizeLike = ...) -> list[Tensor]: 'Copies of `chunks` equal parts of `x`.'
    def clamp(self, min: Operand | None = None, max: Operand | None = None, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'Limit each element to the range from `min` to `max`.'
    def clamp_(self, min: Operand | None = None, max: Operand | None = None, name: str | None = None) -> Tensor: 'The in-place form of `clip`.'
    def clear_grad(self, set_to_zero: builtins.bool = True) -> None: 'Reset `grad` to zeros, or to None.'
    def clear_gradient(self, set_to_zero: builtins.bool = True) -> None: 'Reset `grad` to zeros, or to None.'
    def clip(self, min: Operand | None = None, max: Operand | None = None, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'Limit each element to the range from `min` to `max`.'
    def clip_(self, min: Operand | None = None, max: Operand | None = None, name: str | None = None) -> Tensor: 'The in-place form of `clip`.'
    def clone(self, name: str | None = None) -> Tensor: 'A copy that gradients flow through.'
    def coalesce(self, name: str | None = None) -> Tensor: 'The entries of a COO tensor in row-major order, with those at one position added up.'
    def cols(self) -> Tensor: 'The column of each entry of a CSR tensor.'
    def combinations(self, r: builtins.int = 2, with_replacement: builtins.bool = False, name: str | None = None) -> Tensor: 'One row for each way to choose `r` elements of a vector. For `r=0` the result is empty.'
    def complex(self, imag: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor: '`real + imag * 1j`.'
    def complex128(self) -> Tensor: 'The tensor as complex128.'
    def complex64(self) -> Tensor: 'The tensor as complex64.'
    def concat(self, axis: SizeLike = 0, name: str | None = None, *, out: Tensor | None = None, dim: SizeLike = ...) -> Tensor: 'Join tensors along an axis that they have. Scalars join into a vector.'
    def cond(self, p: builtins.float | str | None = None, name: str | None = None) -> Tensor: "A matrix's norm times that of its inverse. For `p` of 2 (the default) or -2 it need not be square."
    def conj(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The complex conjugate.'
    def contiguous(self) -> Tensor: 'The tensor itself if it is contiguous, otherwise a copy that is.'
    def copy_(self, src: Tensor, blocking: builtins.bool = True, *, non_blocking: builtins.bool = False) -> Tensor: "Take the shape and the elements of `src`, in this tensor's dtype. No gradient flows to `src`."
    def copysign(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: 'The magnitude of `x` with the sign of `y`.'
    def copysign_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `copysign`.'
    def corrcoef(self, rowvar: builtins.bool = True, name: str | None = None) -> Tensor: "Pearson's correlations of the rows, or without `rowvar` of the columns."
    def cos(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The cosine.'
    def cos_(self, name: str | None = None) -> Tensor: 'The in-place form of `cos`.'
    def cosh(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The hyperbolic cosine.'
    def cosh_(self, name: str | None = None) -> Tensor: 'The in-place form of `cosh`.'
    def count_nonzero(self, axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'How many elements are not zero.'
    def cov(self, rowvar: builtins.bool = True, ddof: builtins.bool = True, fweights: Tensor | None = None, aweights: Tensor | None = None, name: str | None = None) -> Tensor: 'The covariances of the rows, or without `rowvar` of the columns. With `ddof` they are unbiased.'
    def cpu(self) -> Tensor: 'The tensor on the CPU; itself, if it is there already.'
    def create_parameter(self, dtype: DTypeLike, name: str | None = None, attr: ParamAttrLike = None, is_bias: builtins.bool = False, default_initializer: Initializer | None = None) -> Any: 'A new parameter, or None if `attr` is False. Biases start at zero and weights Xavier-uniform.'
    def create_tensor(self, name: str | None = None, persistable: builtins.bool = False) -> Tensor: 'A 0-D tensor for `assign` to write into.'
    def crop(self, shape: ShapeLike | None = None, offsets: ShapeLike | None = None, name: str | None = None) -> Tensor: 'A copy of the part that starts at `offsets`. It reaches to the end where `shape` has -1.'
    def cross(self, y: Tensor = ..., axis: builtins.int | None = 9, name: str | None = None, *, other: Tensor = ..., dim: builtins.int | None = ...) -> Tensor: 'The cross product along an axis of size 3; by default, the first such axis.'
    def crows(self) -> Tensor: 'Where each row of a CSR tensor starts among the entries of its matrix, and where the last ends.'
    def cuda(self, device_id: PlaceLike | builtins.int = None, blocking: builtins.bool = True) -> Tensor: 'The tensor on a GPU; itself, if it is there already. `blocking` is a hint, without effect.'
    def cummax(self, axis: SizeLike | None = None, dtype: DTypeLike = 'int64', name: str | None = None, *, dim: SizeLike | None = ...) -> tuple[Tensor, Tensor]: 'The largest element so far, and its last position, in `dtype`.'
    def cummin(self, axis: SizeLike | None = None, dtype: DTypeLike = 'int64', name: str | None = None, *, dim: SizeLike | None = ...) -> tuple[Tensor, Tensor]: 'The smallest element so far, and its last position, in `dtype`.'
    def cumprod(self, dim: SizeLike | None = None, dtype: DTypeLike | None = None, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The running product, computed in `dtype`.'
    def cumprod_(self, dim: SizeLike | None = None, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor: 'The in-place form of `cumprod`.'
    def cumsum(self, axis: SizeLike | None = None, dtype: DTypeLike | None = None, name: str | None = None, *, out: Tensor | None = None, dim: SizeLike | None = ...) -> Tensor: 'The running sum, computed in `dtype`. Integers and bools are counted in int64 by default.'
    def cumsum_(self, axis: SizeLike | None = None, dtype: DTypeLike | None = None, name: str | None = None, *, dim: SizeLike | None = ...) -> Tensor: 'The in-place form of `cumsum`.'
    def cumulative_trapezoid(self, x: Tensor | None = None, dx: Operand | None = None, axis: builtins.int = -1, name: str | None = None) -> Tensor: '`trapezoid` up to each point but the first.'
    @property
    def data(self) -> Tensor: "The elements without their history. Assigning a tensor to it shares that tensor's memory."
    @data.setter
    def data(self, value: Tensor) -> None: ...
    def data_ptr(self) -> builtins.int: 'The address of the first element; 0 if there is none.'
    def deg2rad(self, name: str | None = None) -> Tensor: 'Degrees as radians.'
    def dense_dim(self) -> builtins.int: 'The number of axes that are stored densely.'
    def detach(self) -> Tensor: 'A tensor over the same memory that gradients do not flow through.'
    def detach_(self) -> Tensor: "Drop the tensor's history in place, and stop its gradient."
    @property
    def device(self) -> Device: ...
    def diag(self, offset: builtins.int = 0, padding_value: builtins.float = 0, name: str | None = None) -> Tensor: "A copy of a matrix's diagonal, or a matrix of `padding_value` with a vector on that diagonal."
    def diag_embed(self, offset: builtins.int = 0, dim1: builtins.int = -2, dim2: builtins.int = -1) -> Tensor: 'Matrices on two axes of the result, with the last axis of `input` on their diagonals.'
    def diagflat(self, offset: builtins.int = 0, name: str | None = None) -> Tensor: 'The matrix that has all elements of `x` on a diagonal.'
    def diagonal(self, offset: builtins.int = 0, axis1: builtins.int = 0, axis2: builtins.int = 1, name: str | None = None, *, dim1: builtins.int = ..., dim2: builtins.int = ...) -> Tensor: 'A view of the diagonal on two axes, as the last axis. A positive `offset` is above the main one.'
    def diagonal_scatter(self, y: Tensor, offset: builtins.int = 0, axis1: builtins.int = 0, axis2: builtins.int = 1, name: str | None = None) -> Tensor: 'Another name for `fill_diagonal_tensor`.'
    def diff(self, n: builtins.int = 1, axis: builtins.int = -1, prepend: Tensor | None = None, append: Tensor | None = None, name: str | None = None, *, out: Tensor | None = None, dim: builtins.int = ...) -> Tensor: 'Each element less the one before it, `n` times over; of bools, whether they differ.'
    def digamma(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The derivative of `lgamma`.'
    def digamma_(self, name: str | None = None) -> Tensor: 'The in-place form of `digamma`.'
    def dim(self) -> builtins.int: 'The number of axes.'
    def dist(self, y: Tensor = ..., p: builtins.float = 2, name: str | None = None, *, other: Tensor = ...) -> Tensor: 'The `p`-norm of `x - y`.'
    def div(self, y: Operand = ..., name: str | None = None, *, rounding_mode: str | None = None, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x / y`; with a `rounding_mode`, rounded down ("floor") or toward zero ("trunc").'
    def div_(self, y: Operand = ..., name: str | None = None, *, rounding_mode: str | None = None, other: Operand = ...) -> Tensor: 'The in-place form of `divide`.'
    def divide(self, y: Operand = ..., name: str | None = None, *, rounding_mode: str | None = None, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x / y`; with a `rounding_mode`, rounded down ("floor") or toward zero ("trunc").'
    def divide_(self, y: Operand = ..., name: str | None = None, *, rounding_mode: str | None = None, other: Operand = ...) -> Tensor: 'The in-place form of `divide`.'
    def dot(self, y: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, tensor: Tensor = ...) -> Tensor: 'The inner product of two vectors, or of each pair of rows of two matrices.'
    def double(self) -> Tensor: 'The tensor as float64.'
    def dsplit(self, num_or_indices: builtins.int | ShapeLike, name: str | None = None) -> list[Tensor]: '`tensor_split` along the third axis.'
    def eig(self, name: str | None = None) -> tuple[Tensor, ...]: 'The eigenvalues, and unit eigenvectors as columns. Both are complex.'
    def eigh(self, UPLO: str = 'L', name: str | None = None) -> tuple[Tensor, ...]: 'The rising eigenvalues and the eigenvectors of a Hermitian matrix, of which it reads one half.'
    def eigvals(self, name: str | None = None) -> Tensor: 'The eigenvalues, as complex numbers. Unlike those of `eig`, they pass no gradient.'
    def eigvalsh(self, UPLO: str = 'L', name: str | None = None) -> Tensor: 'The eigenvalues of `eigh`.'
    def element_size(self) -> builtins.int: 'The bytes that one element takes.'
    def empty_like(self, dtype: DTypeLike | None = None, name: str | None = None, *, device: PlaceLike = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> Tensor: '`empty` with the shape of `x`, and by default its dtype.'
    def eq(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x == y`.'
    def equal(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x == y`.'
    def equal_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `equal`.'
    def equal_all(self, y: Tensor, name: str | None = None) -> Tensor: 'Whether the shapes and all elements are equal, as a 0-D tensor.'
    def erf(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The error function.'
    def erf_(self, name: str | None = None) -> Tensor: 'The in-place form of `erf`.'
    def erfinv(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The inverse of the error function. It is infinite from ±1 outward.'
    def erfinv_(self, name: str | None = None) -> Tensor: 'The in-place form of `erfinv`.'
    def exp(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: '`e ** x`.'
    def exp_(self, name: str | None = None) -> Tensor: 'The in-place form of `exp`.'
    @overload
    def expand(self, shape: ShapeLike = ..., name: str | None = None, *, size: ShapeLike = ...) -> Tensor: 'A copy of `x` broadcast to `shape`, in which -1 keeps a size. An empty `shape` keeps all.'
    @overload
    def expand(self, *sizes: SizeLike, **kwargs: Any) -> Tensor: 'A copy of `x` broadcast to `shape`, in which -1 keeps a size. An empty `shape` keeps all.'
    def expand_as(self, y: Tensor = ..., name: str | None = None, *, other: Tensor = ...) -> Tensor: 'A copy of `x` broadcast to the shape of `y`.'
    def expm1(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: '`exp(x) - 1`, accurate near zero.'
    def expm1_(self, name: str | None = None) -> Tensor: 'The in-place form of `expm1`.'
    def exponential_(self, lam: builtins.float = 1.0, name: str | None = None, *, lambd: builtins.float = ...) -> Tensor: 'Fill `x` with exponential draws of rate `lam`.'
    def fill_(self, value: Operand) -> Tensor: 'Set every element to `value`.'
    def fill_diagonal_(self, value: Operand, offset: builtins.int = 0, wrap: builtins.bool = False, name: str | None = None) -> Tensor: 'Write `value` to a diagonal. With `wrap`, that of a tall matrix skips a row and starts again.'
    def fill_diagonal_tensor(self, y: Tensor, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1, name: str | None = None) -> Tensor: 'A copy of `x` with `y` in place of what `diagonal` reads. As in Paddle, `y` gets no gradient.'
    def fill_diagonal_tensor_(self, y: Tensor, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1, name: str | None = None) -> Tensor: 'The in-place form of `fill_diagonal_tensor`.'
    def flatten(self, start_axis: builtins.int = 0, stop_axis: builtins.int = -1, name: str | None = None, *, start_dim: builtins.int = ..., end_dim: builtins.int = ...) -> Tensor: 'Merge the axes from `start_axis` to `stop_axis`, both included.'
    @overload
    def flatten_(self, start_axis: builtins.int = 0, stop_axis: builtins.int = -1, name: str | None = None, *, start_dim: builtins.int = ..., end_dim: builtins.int = ...) -> Tensor: '`flatten` in place. Earlier views of `x` stay as they are.'
    @overload
    def flatten_(self, *args: Any, **kwargs: Any) -> Tensor: '`flatten` in place. Earlier views of `x` stay as they are.'
    def flip(self, axis: builtins.int | Sequence[builtins.int], name: str | None = None) -> Tensor: 'A copy of `x` that is reversed along the given axes.'
    def float(self) -> Tensor: 'The tensor as float32.'
    def float16(self) -> Tensor: 'The tensor as float16.'
    def float32(self) -> Tensor: 'The tensor as float32.'
    def float64(self) -> Tensor: 'The tensor as float64.'
    def floor(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'Round down.'
    def floor_(self, name: str | None = None) -> Tensor: 'The in-place form of `floor`.'
    def floor_divide(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x // y`: the quotient, rounded down.'
    def floor_divide_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `floor_divide`.'
    def floor_mod(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x % y`, which has the sign of `y`.'
    def floor_mod_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `remainder`.'
    def fmax(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: 'The larger of each pair; beside a NaN, the other one.'
    def fmin(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: 'The smaller of each pair; beside a NaN, the other one.'
    def frac(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The fractional part, which has the sign of `x`.'
    def frac_(self, name: str | None = None) -> Tensor: 'The in-place form of `frac`.'
    def frexp(self, name: str | None = None) -> tuple[Tensor, Tensor]: 'A mantissa of magnitude from 0.5 up to 1, and the power of 2 that scales it to `x`. Both are floats.'
    def full_like(self, fill_value: Operand | str, dtype: DTypeLike | None = None, name: str | None = None, *, device: PlaceLike = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> Tensor: '`full` with the shape of `x`, and by default its dtype.'
    def gammainc(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: 'The regularised lower incomplete gamma function of shape `x`, at `y`.'
    def gammainc_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `gammainc`.'
    def gammaincc(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`1 - gammainc(x, y)`, accurate where that is small.'
    def gammaincc_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `gammaincc`.'
    def gammaln(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The same as `lgamma`.'
    def gammaln_(self, name: str | None = None) -> Tensor: 'The in-place form of `gammaln`.'
    @overload
    def gather(self, index: Tensor, axis: SizeLike | None = None, name: str | None = None, out: Tensor | None = None) -> Tensor: 'The entries of an axis at `index`; a 0-D index removes the axis.'
    @overload
    def gather(self, *args: Any, **kwargs: Any) -> Tensor: 'The entries of an axis at `index`; a 0-D index removes the axis.'
    def gather_nd(self, index: Tensor, name: str | None = None) -> Tensor: 'The elements or slices of `x` at the coordinates on the last axis of `index`.'
    def gcd(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: 'The greatest common divisor.'
    def gcd_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `gcd`.'
    def ge(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x >= y`.'
    def geometric_(self, probs: builtins.float | Tensor, name: str | None = None) -> Tensor: 'Fill `x` with waiting times. As in Paddle, they are not rounded down to the numbers of failures.'
    def ger(self, y: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, vec2: Tensor = ...) -> Tensor: 'The product of each element of `x` with each of `y`, as a matrix.'
    def get_device(self) -> builtins.int: 'The number of the GPU that holds the tensor: -1 for none.'
    def get_strides(self) -> list[builtins.int]: '`strides`.'
    def get_tensor(self) -> DenseTensor: 'A handle to read and replace the elements by.'
    @property
    def grad(self) -> Tensor | None: 'What backward passes have added up for this tensor.'
    @grad.setter
    def grad(self, gradient: Tensor | None) -> None: ...
    @property
    def grad_(self) -> Tensor | None: 'What backward passes have added up for this tensor.'
    @grad_.setter
    def grad_(self, gradient: Tensor | None) -> None: ...
    @property
    def grad_fn(self) -> GradNode | None: "The step that takes this tensor's gradient, if it has one."
    def gradient(self) -> Array | tuple[Array, Array] | None: '`grad` as a NumPy array; a row-sparse one as its values and its rows.'
    def greater(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x > y`.'
    def greater_equal(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x >= y`.'
    def greater_equal_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `greater_equal`.'
    def greater_than(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x > y`.'
    def greater_than_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `greater_than`.'
    def gt(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x > y`.'
    def half(self) -> Tensor: 'The tensor as float16.'
    def heaviside(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '0 where `x` is negative, 1 where it is positive, and `y` at 0.'
    def histogram(self, bins: builtins.int = 100, min: builtins.float = 0.0, max: builtins.float = 0.0, weight: Tensor | None = None, density: builtins.bool = False, name: str | None = None) -> Tensor: "Counts in equal bins from `min` to `max`, or over the data's range if they are equal."
    def histogram_bin_edges(self, bins: builtins.int = 100, min: builtins.float = 0.0, max: builtins.float = 0.0, name: str | None = None) -> Tensor: 'The edges of the bins of `histogram`, in float32.'
    def histogramdd(self, bins: builtins.int | Sequence[builtins.int] | Sequence[Tensor] = 10, ranges: Sequence[builtins.float] | None = None, density: builtins.bool = False, weights: Tensor | None = None, name: str | None = None) -> tuple[Tensor, list[Tensor]]: 'The histogram of points whose coordinates are on the last axis, and its edges on each axis.'
    def householder_product(self, tau: Tensor, name: str | None = None) -> Tensor: 'The first columns of Q, a product of reflections with vectors below the diagonal of `x`.'
    def hsplit(self, num_or_indices: builtins.int | ShapeLike, name: str | None = None) -> list[Tensor]: '`tensor_split` along the second axis, or along a vector.'
    def hypot(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`sqrt(x * x + y * y)`, without overflow.'
    def hypot_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `hypot`.'
    def i0(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The modified Bessel function of the first kind, of order 0.'
    def i0_(self, name: str | None = None) -> Tensor: 'The in-place form of `i0`.'
    def i0e(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: '`exp(-abs(x)) * i0(x)`, without overflow.'
    def i1(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The modified Bessel function of the first kind, of order 1.'
    def i1e(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: '`exp(-abs(x)) * i1(x)`, without overflow.'
    def imag(self, name: str | None = None) -> Tensor: 'The imaginary part.'
    def increment(self, value: builtins.float = 1.0, name: str | None = None) -> Tensor: 'Add `value` to a tensor of one element, in place.'
    @overload
    def index_add(self, index: Tensor, axis: builtins.int = ..., value: Tensor = ..., alpha: builtins.float = 1, name: str | None = None, *, out: Tensor | None = None, dim: builtins.int = ..., source: Tensor = ...) -> Tensor: 'A copy of `x` with `alpha * value` added to what `index_select` would read.'
    @overload
    def index_add(self, *args: Any, **kwargs: Any) -> Tensor: 'A copy of `x` with `alpha * value` added to what `index_select` would read.'
    @overload
    def index_add_(self, index: Tensor, axis: builtins.int = ..., value: Tensor = ..., alpha: builtins.float = 1, name: str | None = None, *, dim: builtins.int = ..., source: Tensor = ...) -> Tensor: 'The in-place form of `index_add`.'
    @overload
    def index_add_(self, *args: Any, **kwargs: Any) -> Tensor: 'The in-place form of `index_add`.'
    def index_fill(self, index: Tensor, axis: builtins.int, value: Operand, name: str | None = None) -> Tensor: 'A copy of `x` with one `value` in all that `index_select` would read.'
    def index_fill_(self, index: Tensor, axis: builtins.int, value: Operand, name: str | None = None) -> Tensor: 'The in-place form of `index_fill`.'
    def index_put(self, indices: Sequence[Tensor], value: Operand = ..., accumulate: builtins.bool = False, name: str | None = None, *, values: Operand = ...) -> Tensor: 'A copy of `x` with `value` assigned, or added, to `x[indices]`.'
    def index_put_(self, indices: Sequence[Tensor], value: Operand = ..., accumulate: builtins.bool = False, name: str | None = None, *, values: Operand = ...) -> Tensor: 'The in-place form of `index_put`.'
    def index_sample(self, index: Tensor) -> Tensor: 'From each row of `x`, the elements that the same row of `index` names.'
    @overload
    def index_select(self, index: Tensor, axis: builtins.int = 0, name: str | None = None, *, out: Tensor | None = None, dim: builtins.int = ...) -> Tensor: 'The entries of an axis at a 1-D `index`.'
    @overload
    def index_select(self, *args: Any, **kwargs: Any) -> Tensor: 'The entries of an axis at a 1-D `index`.'
    def indices(self) -> Tensor: "The coordinates of a COO tensor's entries, with a row for each sparse axis."
    def inner(self, y: Tensor = ..., name: str | None = None, *, other: Tensor = ...) -> Tensor: 'The sum of products over the last axis, for each row of `x` with each of `y`. A lone element scales.'
    @property
    def inplace_version(self) -> builtins.int: 'How often the storage has been written to by in-place ops.'
    def int(self) -> Tensor: 'The tensor as int32.'
    def int16(self) -> Tensor: 'The tensor as int16.'
    def int32(self) -> Tensor: 'The tensor as int32.'
    def int64(self) -> Tensor: 'The tensor as int64.'
    def int8(self) -> Tensor: 'The tensor as int8.'
    def inverse(self, name: str | None = None) -> Tensor: 'The inverse of a square matrix. A singular one is an error.'
    def is_coalesced(self) -> builtins.bool: 'Whether a COO tensor is known to be as `coalesce` would leave it.'
    def is_complex(self) -> builtins.bool: 'Whether the dtype is a complex one.'
    def is_contiguous(self) -> builtins.bool: 'Whether the elements lie in row-major order, without gaps.'
    @property
    def is_cuda(self) -> builtins.bool: ...
    def is_dense(self) -> builtins.bool: 'Whether each element is stored.'
    def is_dist(self) -> builtins.bool: 'Whether the tensor is spread over several ranks, as none here is.'
    def is_empty(self, name: str | None = None) -> Tensor: 'Whether there are no elements, as a 0-D tensor.'
    def is_floating_point(self) -> builtins.bool: 'Whether the dtype is a real float.'
    def is_integer(self) -> builtins.bool: 'Whether the dtype is an integer one, which bool is not.'
    @property
    def is_leaf(self) -> builtins.bool: 'Whether the tensor has no history to pass a gradient on to.'
    def is_same_shape(self, y: Tensor) -> builtins.bool: 'Whether `y` has the shape of this tensor.'
    def is_selected_rows(self) -> builtins.bool: 'Whether the tensor is a row-sparse gradient.'
    def is_sparse(self) -> builtins.bool: 'Whether the tensor is in COO or CSR.'
    def is_sparse_coo(self) -> builtins.bool: 'Whether the tensor stores the coordinates of its entries.'
    def is_sparse_csr(self) -> builtins.bool: 'Whether the tensor stores compressed rows.'
    def is_tensor(self) -> builtins.bool: 'Whether `x` is a tensor, eager or static.'
    def isclose(self, y: Tensor = ..., rtol: builtins.float = 1e-05, atol: builtins.float = 1e-08, equal_nan: builtins.bool = False, name: str | None = None, *, other: Tensor = ...) -> Tensor: 'Whether `|x - y| <= atol + rtol * |y|`, for each pair.'
    def isfinite(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'Whether each element is neither infinite nor NaN.'
    def isin(self, test_x: Tensor = ..., assume_unique: builtins.bool = False, invert: builtins.bool = False, name: str | None = None, *, test_elements: Tensor = ...) -> Tensor: 'Whether each element occurs in `test_x`, or with `invert` not. The hint `assume_unique` is unused.'
    def isinf(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'Whether each element is infinite.'
    def isnan(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'Whether each element is NaN.'
    def isneginf(self, name: str | None = None) -> Tensor: 'Whether each element is negative infinity.'
    def isposinf(self, name: str | None = None) -> Tensor: 'Whether each element is positive infinity.'
    def isreal(self, name: str | None = None) -> Tensor: "Whether each element's imaginary part is zero."
    def istft(self, n_fft: builtins.int, hop_length: builtins.int | None = None, win_length: builtins.int | None = None, window: Tensor | None = None, center: builtins.bool = True, normalized: builtins.bool = False, onesided: builtins.bool = True, length: SizeLike | None = None, return_complex: builtins.bool = False, name: str | None = None) -> Tensor: 'The signal whose `stft` is nearest to `x`, cut off at `length`.'
    def item(self, *index: builtins.int) -> Any: 'An element as a Python number: the only one, the one at a flat index, or at one index per axis.'
    @property
    def itemsize(self) -> builtins.int: 'The bytes that one element takes.'
    def kron(self, y: Tensor = ..., name: str | None = None, *, other: Tensor = ...) -> Tensor: 'The Kronecker product: a copy of `y` for each element of `x`, scaled by it.'
    def kthvalue(self, k: SizeLike, axis: builtins.int | None = None, keepdim: builtins.bool = False, name: str | None = None) -> tuple[Tensor, Tensor]: 'The `k`-th smallest element along an axis, by default the last, and its position.'
    @property
    def layout(self) -> str: 'As in Paddle, "NCHW" for every tensor. `strides` tells the order in memory.'
    def lcm(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: 'The least common multiple.'
    def lcm_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `lcm`.'
    def ldexp(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x * 2 ** y`, in at least float32.'
    def ldexp_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `ldexp`.'
    def le(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x <= y`.'
    def lerp(self, y: Tensor, weight: Operand, name: str | None = None) -> Tensor: '`x + weight * (y - x)`. As in Paddle, `weight` takes no gradient.'
    def lerp_(self, y: Tensor, weight: Operand, name: str | None = None) -> Tensor: 'The in-place form of `lerp`.'
    def less(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x < y`.'
    def less_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `less_than`.'
    def less_equal(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x <= y`.'
    def less_equal_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `less_equal`.'
    def less_than(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x < y`.'
    def less_than_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `less_than`.'
    def lgamma(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: "The logarithm of the gamma function's absolute value."
    def lgamma_(self, name: str | None = None) -> Tensor: 'The in-place form of `lgamma`.'
    def log(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The natural logarithm.'
    def log10(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The logarithm to base 10.'
    def log10_(self, name: str | None = None) -> Tensor: 'The in-place form of `log10`.'
    def log1p(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: '`log(1 + x)`, accurate near zero.'
    def log1p_(self, name: str | None = None) -> Tensor: 'The in-place form of `log1p`.'
    def log2(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The logarithm to base 2.'
    def log2_(self, name: str | None = None) -> Tensor: 'The in-place form of `log2`.'
    def log_(self, name: str | None = None) -> Tensor: 'The in-place form of `log`.'
    def log_normal_(self, mean: builtins.float = 1.0, std: builtins.float = 2.0, name: str | None = None) -> Tensor: 'Fill `x` as `log_normal` would.'
    def logaddexp(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`log(exp(x) + exp(y))`, without overflow.'
    def logcumsumexp(self, axis: SizeLike | None = None, dtype: DTypeLike | None = None, name: str | None = None, *, dim: SizeLike | None = ...) -> Tensor: '`log(cumsum(exp(x)))` without overflow, computed in `dtype`.'
    def logical_and(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: 'Whether both are not zero.'
    def logical_and_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `logical_and`.'
    def logical_not(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'Whether each element is zero.'
    def logical_not_(self, name: str | None = None) -> Tensor: 'The in-place form of `logical_not`.'
    def logical_or(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: 'Whether either is not zero.'
    def logical_or_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `logical_or`.'
    def logical_xor(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: 'Whether exactly one is not zero.'
    def logical_xor_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `logical_xor`.'
    def logit(self, eps: builtins.float | None = None, name: str | None = None) -> Tensor: '`log(x / (1 - x))`. With `eps`, `x` is first held between `eps` and `1 - eps`.'
    def logit_(self, eps: builtins.float | None = None, name: str | None = None) -> Tensor: 'The in-place form of `logit`.'
    def logsumexp(self, axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None, dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: '`log(sum(exp(x)))`, without overflow.'
    def long(self) -> Tensor: 'The tensor as int64.'
    def lstsq(self, y: Tensor, rcond: builtins.float | None = None, driver: str | None = None, name: str | None = None) -> tuple[Tensor, ...]: 'The shortest best fit of `x @ out = y`, its squared residuals, the rank and the singular values.'
    def lt(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x < y`.'
    def lu(self, pivot: builtins.bool = True, get_infos: builtins.bool = False, name: str | None = None) -> tuple[Tensor, ...]: 'L and U in one matrix, and the row swaps; with `get_infos`, also the first zero pivot or 0.'
    def lu_solve(self, lu: Tensor, pivots: Tensor, trans: str = 'N', name: str | None = None) -> Tensor: '`solve`, given the results of `lu`. `trans` is "T" for the transpose and "C" for its adjoint.'
    def lu_unpack(self, y: Tensor, unpack_ludata: builtins.bool = True, unpack_pivots: builtins.bool = True, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]: 'The factors of `P @ L @ U`, from the results of `lu`. Those not asked for are empty.'
    @property
    def mT(self) -> Tensor: 'A view with the last two axes swapped.'
    def masked_fill(self, mask: Tensor, value: Operand, name: str | None = None) -> Tensor: 'A copy of `x` with `value` where `mask` is true. All three broadcast.'
    def masked_fill_(self, mask: Tensor, value: Operand, name: str | None = None) -> Tensor: 'The in-place form of `masked_fill`.'
    def masked_scatter(self, mask: Tensor, value: Tensor, name: str | None = None) -> Tensor: 'A copy of `x` with the elements of `value`, one after another, where `mask` is true.'
    def masked_scatter_(self, mask: Tensor, value: Tensor, name: str | None = None) -> Tensor: 'The in-place form of `masked_scatter`.'
    def masked_select(self, mask: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The elements of `x` where `mask` is true, in one row. The two broadcast.'
    def matmul(self, y: Tensor = ..., transpose_x: builtins.bool = False, transpose_y: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None, other: Tensor = ...) -> Tensor: '`x @ y`, for vectors, matrices and stacks of matrices whose leading axes broadcast.'
    def matrix_power(self, n: builtins.int, name: str | None = None) -> Tensor: 'A square matrix to an integer power. A negative power is one of the inverse.'
    def matrix_transpose(self, name: str | None = None) -> Tensor: 'A view with the last two axes swapped.'
    def max(self, axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None) -> Tensor: 'The largest element. Equal ones share the gradient.'
    def maximum(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: 'The larger of each pair; NaN if either is.'
    def mean(self, axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, dtype: DTypeLike | None = None, out: Tensor | None = None, dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'The mean, computed in `dtype`. That of bools, int32 or int64 is cast back to their dtype.'
    @overload
    def median(self, axis: builtins.int | None = None, keepdim: builtins.bool = False, mode: str = 'avg', name: str | None = None, *, out: Any = None, dim: builtins.int | None = ..., keepdims: builtins.bool = ...) -> Any: 'The middle element; of two, their mean ("avg") or the lower ("min"). NaN if any element is.'
    @overload
    def median(self, *args: Any, **kwargs: Any) -> Any: 'The middle element; of two, their mean ("avg") or the lower ("min"). NaN if any element is.'
    def min(self, axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None) -> Tensor: 'The smallest element. Equal ones share the gradient.'
    def minimum(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: 'The smaller of each pair; NaN if either is.'
    def mm(self, mat2: Tensor, name: str | None = None) -> Tensor: '`input @ mat2`.'
    def mod(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x % y`, which has the sign of `y`.'
    def mod_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `remainder`.'
    def mode(self, axis: builtins.int = -1, keepdim: builtins.bool = False, name: str | None = None) -> tuple[Tensor, Tensor]: 'The commonest element along an axis, or the smallest of those, and its last position.'
    def moveaxis(self, source: builtins.int | Sequence[builtins.int], destination: builtins.int | Sequence[builtins.int], name: str | None = None) -> Tensor: 'A view with some axes in new places, and the others in their old order.'
    def msort(self, *, out: Tensor | None = None) -> Tensor: '`sort` along the first axis.'
    def mul(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x * y`.'
    def mul_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `multiply`.'
    def multi_dot(self, name: str | None = None) -> Tensor: "The product of a list or a stack of matrices, in the cheapest order. A list's ends may be vectors."
    def multigammaln(self, p: builtins.int, name: str | None = None) -> Tensor: 'The logarithm of the multivariate gamma function of dimension `p`.'
    def multigammaln_(self, p: builtins.int, name: str | None = None) -> Tensor: 'The in-place form of `multigammaln`.'
    def multinomial(self, num_samples: SizeLike = 1, replacement: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'Positions on the last axis of `x`, drawn in proportion to the weights there.'
    def multiplex(self, index: Tensor, name: str | None = None) -> Tensor: 'Row `i` of the result is row `i` of `inputs[index[i, 0]]`.'
    def multiply(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x * y`.'
    def multiply_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `multiply`.'
    def mv(self, vec: Tensor, name: str | None = None) -> Tensor: 'A matrix times a vector.'
    @property
    def name(self) -> str: ...
    @name.setter
    def name(self, name: str) -> None: ...
    def nan_to_num(self, nan: builtins.float = 0.0, posinf: builtins.float | None = None, neginf: builtins.float | None = None, name: str | None = None) -> Tensor: "Replace NaN and the infinities, by default with 0 and with the dtype's extremes."
    def nan_to_num_(self, nan: builtins.float = 0.0, posinf: builtins.float | None = None, neginf: builtins.float | None = None, name: str | None = None) -> Tensor: 'The in-place form of `nan_to_num`.'
    def nanmean(self, axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'The mean of the elements that are not NaN.'
    def nanmedian(self, axis: AxesLike = None, keepdim: builtins.bool = False, mode: str = 'avg', name: str | None = None, *, dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Any: '`median` of the elements that are not NaN. Positions come with "min" and an axis that is no list.'
    def nanquantile(self, q: builtins.float | Sequence[builtins.float] | Tensor, axis: AxesLike = None, keepdim: builtins.bool = False, interpolation: str = 'linear', name: str | None = None, *, dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: '`quantile` of the elements that are not NaN.'
    def nansum(self, axis: AxesLike = None, dtype: DTypeLike | None = None, keepdim: builtins.bool = False, name: str | None = None, *, dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: '`sum`, with NaN as zero.'
    def narrow(self, dim: builtins.int, start: SizeLike, length: SizeLike) -> Tensor: 'A view of `length` entries of an axis. A negative `start` counts from the end.'
    def ndimension(self) -> builtins.int: 'The number of axes.'
    def ne(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x != y`.'
    def neg(self, name: str | None = None) -> Tensor: '`-x`.'
    def neg_(self, name: str | None = None) -> Tensor: 'The in-place form of `neg`.'
    def negative(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: '`-x`.'
    @overload
    def new_empty(self, size: ShapeLike, *, dtype: DTypeLike | None = None, device: PlaceLike = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> Tensor: '`empty`, by default in the dtype of this tensor.'
    @overload
    def new_empty(self, *sizes: SizeLike, **kwargs: Any) -> Tensor: '`empty`, by default in the dtype of this tensor.'
    def new_full(self, size: ShapeLike, fill_value: Operand, *, dtype: DTypeLike | None = None, device: PlaceLike = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> Tensor: '`full`, by default in the dtype of this tensor.'
    @overload
    def new_ones(self, size: ShapeLike, *, dtype: DTypeLike | None = None, device: PlaceLike = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> Tensor: '`ones`, by default in the dtype of this tensor.'
    @overload
    def new_ones(self, *sizes: SizeLike, **kwargs: Any) -> Tensor: '`ones`, by default in the dtype of this tensor.'
    @overload
    def new_zeros(self, size: ShapeLike, *, dtype: DTypeLike | None = None, device: PlaceLike = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> Tensor: '`zeros`, by default in the dtype of this tensor.'
    @overload
    def new_zeros(self, *sizes: SizeLike, **kwargs: Any) -> Tensor: '`zeros`, by default in the dtype of this tensor.'
    def nextafter(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: 'The float next to `x` in the direction of `y`.'
    def nnz(self) -> builtins.int: 'The number of entries that a sparse tensor stores.'
    def nonzero(self, as_tuple: builtins.bool = False, *, out: Tensor | None = None) -> Any: 'The coordinates of the elements that are not zero: one row each, or one tensor for each axis.'
    def norm(self, p: builtins.float | str | None = None, axis: AxesLike = None, keepdim: builtins.bool = False, out: Tensor | None = None, dtype: DTypeLike | None = None, name: str | None = None, *, ord: builtins.float | str | None = ..., dim: AxesLike = ...) -> Tensor: '`matrix_norm` on two axes, and otherwise `vector_norm`. By default `p` is 2 for both.'
    def normal_(self, mean: builtins.float = 0.0, std: builtins.float = 1.0, name: str | None = None) -> Tensor: 'Fill `x` as `normal` would.'
    def not_equal(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x != y`.'
    def not_equal_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `not_equal`.'
    def numel(self, name: str | None = None) -> Tensor: 'The number of elements, as a 0-D int64 tensor.'
    def numpy(self, warn: builtins.bool = True) -> Array: 'A copy as a NumPy array. As in Paddle, bfloat16 comes as its bits, in uint16.'
    @property
    def offset(self) -> builtins.int: 'How many bytes into its storage the first element lies.'
    def ones_like(self, dtype: DTypeLike | None = None, name: str | None = None, *, device: PlaceLike = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> Tensor: '`ones` with the shape of `x`, and by default its dtype.'
    def ormqr(self, tau: Tensor, y: Tensor, left: builtins.bool = True, transpose: builtins.bool = False, name: str | None = None) -> Tensor: '`Q @ y` or `y @ Q`, for the whole Q of `householder_product` or its conjugate transpose.'
    def outer(self, y: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, vec2: Tensor = ...) -> Tensor: 'The product of each element of `x` with each of `y`, as a matrix.'
    def pca_lowrank(self, q: builtins.int | None = None, center: builtins.bool = True, niter: builtins.int = 2, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]: '`svd_lowrank` of the rows less their mean. The columns of V are the principal directions.'
    @overload
    def permute(self, dims: Sequence[builtins.int]) -> Tensor: 'A view with the axes in the order `dims`, which may leave out the last ones.'
    @overload
    def permute(self, *sizes: SizeLike, **kwargs: Any) -> Tensor: 'A view with the axes in the order `dims`, which may leave out the last ones.'
    def pin_memory(self, blocking: builtins.bool = True) -> Tensor: 'A hint for copies to a GPU, which has no effect.'
    def pinv(self, rcond: builtins.float | Tensor = 1e-15, hermitian: builtins.bool = False, name: str | None = None) -> Tensor: 'The pseudo-inverse. Singular values up to `rcond` times the largest count as zero.'
    @property
    def place(self) -> Place: ...
    def poisson(self, name: str | None = None) -> Tensor: 'Poisson counts for the rates `x`, in its dtype. As in Paddle, a negative or NaN rate gives 0.'
    def polar(self, angle: Tensor, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The complex numbers that have these magnitudes and angles.'
    def polygamma(self, n: builtins.int, name: str | None = None) -> Tensor: 'The `n`-th derivative of `digamma`.'
    def polygamma_(self, n: builtins.int, name: str | None = None) -> Tensor: 'The in-place form of `polygamma`.'
    def positive(self, name: str | None = None) -> Tensor: '`+x`: the tensor itself.'
    def pow(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, exponent: Operand = ...) -> Tensor: '`x ** y`, except that integers stay integers: a number in the exponent loses its fraction.'
    def pow_(self, y: Operand = ..., name: str | None = None, *, exponent: Operand = ...) -> Tensor: 'The in-place form of `pow`.'
    def prod(self, axis: AxesLike = None, keepdim: builtins.bool = False, dtype: DTypeLike | None = None, out: Tensor | None = None, name: str | None = None, *, dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'The product, computed in `dtype`.'
    def put_along_axis(self, indices: Tensor, values: Operand, axis: builtins.int, reduce: str = 'assign', include_self: builtins.bool = True, broadcast: builtins.bool = True) -> Tensor: 'A copy of `arr` with `values` assigned to, or reduced into, what `take_along_axis` would read.'
    def put_along_axis_(self, indices: Tensor, values: Operand, axis: builtins.int, reduce: str = 'assign', include_self: builtins.bool = True, broadcast: builtins.bool = True) -> Tensor: 'The in-place form of `put_along_axis`.'
    def qr(self, mode: str = 'reduced', name: str | None = None) -> Any: 'Orthonormal columns Q and an upper triangular R. With "complete" Q is square; "r" gives R alone.'
    def quantile(self, q: builtins.float | Sequence[builtins.float] | Tensor, axis: AxesLike = None, keepdim: builtins.bool = False, interpolation: str = 'linear', name: str | None = None, *, out: Tensor | None = None, dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'The value below which lies the share `q` of the elements. Several shares give a new first axis.'
    def rad2deg(self, name: str | None = None) -> Tensor: 'Radians as degrees.'
    def rand_like(self, name: str | None = None, *, dtype: DTypeLike | None = None, device: PlaceLike = None, requires_grad: builtins.bool = False) -> Tensor: '`rand` in the shape of `input`, and by default its dtype.'
    def randint_like(self, low: builtins.int = 0, high: builtins.int | None = None, dtype: DTypeLike | None = None, name: str | None = None) -> Tensor: '`randint` in the shape of `x`, and by default its dtype, which need not be an integer one.'
    def randn_like(self, dtype: DTypeLike | None = None, name: str | None = None, *, device: PlaceLike = None, requires_grad: builtins.bool = False) -> Tensor: '`randn` in the shape of `x`, and by default its dtype.'
    def random_(self, from_: builtins.int = 0, to: builtins.int | None = None, *, generator: None = None) -> Tensor: 'Fill `x` as `randint` would. Without bounds, up to the last of the integers that its dtype holds.'
    def rank(self) -> Tensor: 'The number of axes, as a 0-D int32 tensor.'
    def ravel(self) -> Tensor: 'All elements in one contiguous row, as a view if possible.'
    def real(self, name: str | None = None) -> Tensor: 'The real part.'
    def reciprocal(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: '`1 / x`.'
    def reciprocal_(self, name: str | None = None) -> Tensor: 'The in-place form of `reciprocal`.'
    def reconstruct_from_(self, other: Tensor) -> None: 'Share the memory of `other`, and take its shape, dtype and history.'
    def reduce_as(self, target: Tensor, name: str | None = None) -> Tensor: 'Sum down to the shape of `target`, which must broadcast to that of `x`.'
    def register_hook(self, hook: tape.Hook) -> HookHandle: 'Have `hook` see each gradient of this tensor. A tensor that it returns replaces the gradient.'
    def remainder(self, y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x % y`, which has the sign of `y`.'
    def remainder_(self, y: Operand = ..., name: str | None = None, *, other: Operand = ...) -> Tensor: 'The in-place form of `remainder`.'
    def renorm(self, p: builtins.float, axis: builtins.int, max_norm: builtins.float) -> Tensor: 'Scale down each slice on `axis` whose `p`-norm exceeds `max_norm`.'
    def renorm_(self, p: builtins.float, axis: builtins.int, max_norm: builtins.float) -> Tensor: 'The in-place form of `renorm`.'
    @overload
    def repeat(self, repeats: ShapeLike) -> Tensor: 'Another name for `tile`.'
    @overload
    def repeat(self, *sizes: SizeLike, **kwargs: Any) -> Tensor: 'Another name for `tile`.'
    def repeat_interleave(self, repeats: builtins.int | Tensor, axis: builtins.int | None = None, name: str | None = None, *, output_size: builtins.int | None = None, dim: builtins.int | None = ...) -> Tensor: 'Each entry of an axis, or of the flattened `x`, as often as `repeats` says for all or for each.'
    @property
    def requires_grad(self) -> builtins.bool: 'The opposite of `stop_gradient`.'
    @requires_grad.setter
    def requires_grad(self, required: builtins.bool) -> None: ...
    def requires_grad_(self, requires_grad: builtins.bool = True) -> Tensor: 'Set `requires_grad`, and return the tensor.'
    @overload
    def reshape(self, shape: ShapeLike, name: str | None = None) -> Tensor: 'The same elements in another shape, as a view if possible. -1 is inferred, and 0 keeps a size.'
    @overload
    def reshape(self, *sizes: SizeLike, **kwargs: Any) -> Tensor: 'The same elements in another shape, as a view if possible. -1 is inferred, and 0 keeps a size.'
    @overload
    def reshape_(self, shape: ShapeLike, name: str | None = None) -> Tensor: '`reshape` in place. Earlier views of `x` stay as they are.'
    @overload
    def reshape_(self, *args: Any, **kwargs: Any) -> Tensor: '`reshape` in place. Earlier views of `x` stay as they are.'
    def resize_(self, shape: ShapeLike, fill_zero: builtins.bool = False, name: str | None = None) -> Tensor: 'Give `x` another shape, dropping its last elements or adding some. Those added are always zeros.'
    def retain_grads(self) -> None: 'Have each backward pass replace `grad`, although this is not a leaf.'
    def reverse(self, axis: builtins.int | Sequence[builtins.int], name: str | None = None) -> Tensor: 'A copy of `x` that is reversed along the given axes.'
    def roll(self, shifts: SizeLike | ShapeLike, axis: AxesLike = None, name: str | None = None, *, dims: AxesLike = ..., dim: AxesLike = ...) -> Tensor: 'Shift the elements cyclically along the given axes, or as one row.'
    def rot90(self, k: builtins.int = 1, axes: Sequence[builtins.int] = ..., name: str | None = None) -> Tensor: '`x` after `k` quarter turns from the first of two axes towards the second; itself after none.'
    def round(self, decimals: builtins.int = 0, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'Round to `decimals` places; a tie goes to the even neighbour. Integers stay as they are.'
    def round_(self, decimals: builtins.int = 0, name: str | None = None) -> Tensor: 'The in-place form of `round`.'
    def rows(self) -> list[builtins.int]: "For a row-sparse gradient, the table's row for each row of values."
    def rsqrt(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: '`1 / sqrt(x)`.'
    def rsqrt_(self, name: str | None = None) -> Tensor: 'The in-place form of `rsqrt`.'
    def scale(self, scale: Operand = 1.0, bias: Operand = 0.0, bias_after_scale: builtins.bool = True, act: str | None = None, name: str | None = None) -> Tensor: '`x * scale + bias`, or `(x + bias) * scale`, in the dtype of `x`; then the activation `act`.'
    def scale_(self, scale: Operand = 1.0, bias: Operand = 0.0, bias_after_scale: builtins.bool = True, act: str | None = None, name: str | None = None) -> Tensor: 'The in-place form of `scale`.'
    @overload
    def scatter(self, index: Tensor, updates: Tensor, overwrite: builtins.bool = True, name: str | None = None, out: Tensor | None = None) -> Tensor: 'A copy of `x` with the rows at `index` replaced by their last update, or else by the sum of them.'
    @overload
    def scatter(self, *args: Any, **kwargs: Any) -> Tensor: 'A copy of `x` with the rows at `index` replaced by their last update, or else by the sum of them.'
    @overload
    def scatter_(self, index: Tensor, updates: Tensor, overwrite: builtins.bool = True, name: str | None = None) -> Tensor: 'The in-place form of `scatter`.'
    @overload
    def scatter_(self, *args: Any, **kwargs: Any) -> Tensor: 'The in-place form of `scatter`.'
    def scatter_add(self, dim: builtins.int, index: Tensor, src: Tensor) -> Tensor: '`scatter_reduce` by sums.'
    def scatter_add_(self, dim: builtins.int, index: Tensor, src: Tensor) -> Tensor: 'The in-place form of `scatter_add`.'
    def scatter_nd(self, updates: Tensor, shape: ShapeLike, name: str | None = None) -> Tensor: '`scatter_nd_add` into zeros.'
    def scatter_nd_add(self, index: Tensor, updates: Tensor, name: str | None = None) -> Tensor: 'A copy of `x` with `updates` added to what `gather_nd` would read.'
    def scatter_reduce(self, dim: builtins.int, index: Tensor, src: Tensor, reduce: str, *, include_self: builtins.bool = True) -> Tensor: '`put_along_axis` without broadcasting. `reduce` is "sum", "prod", "mean", "amax" or "amin".'
    def searchsorted(self, values: Tensor = ..., out_int32: builtins.bool = False, right: builtins.bool = False, name: str | None = None, *, side: str | None = None, out: Tensor | None = None, sorter: Tensor | None = None, input: Tensor = ...) -> Tensor: 'Where each value fits into a sorted last axis: before its equals, or with `right` after them.'
    def select_scatter(self, values: Tensor, axis: builtins.int, index: SizeLike, name: str | None = None) -> Tensor: 'A copy of `x` with `values` at one position of an axis.'
    def set_(self, source: Tensor | None = None, shape: ShapeLike | None = None, stride: ShapeLike | None = None, offset: SizeLike = 0, name: str | None = None) -> Tensor: 'Make `x` share the elements of `source`, or those that `as_strided` gives. No gradient flows back.'
    def set_value(self, value: Any) -> None: 'Take the elements of an array or a tensor of the same shape and dtype. Records no gradient.'
    def sgn(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: '-1, 0 or 1; of a complex number, `x / abs(x)`.'
    @property
    def shape(self) -> Size: 'The size of each axis.'
    def shard_index(self, index_num: builtins.int, nshards: builtins.int, shard_id: builtins.int, ignore_value: builtins.int = -1) -> Tensor: "Each id's place in one of `nshards` equal ranges of ids, or `ignore_value` if it is in another."
    def short(self) -> Tensor: 'The tensor as int16.'
    def sigmoid(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: '`1 / (1 + exp(-x))`.'
    def sigmoid_(self, name: str | None = None) -> Tensor: 'The in-place form of `sigmoid`.'
    def sign(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The same as `sgn`.'
    def signbit(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'Whether the sign is negative, as it is for -0.0.'
    def sin(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The sine.'
    def sin_(self, name: str | None = None) -> Tensor: 'The in-place form of `sin`.'
    def sinc(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: '`sin(pi * x) / (pi * x)`, and 1 at 0.'
    def sinc_(self, name: str | None = None) -> Tensor: 'The in-place form of `sinc`.'
    def sinh(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The hyperbolic sine.'
    def sinh_(self, name: str | None = None) -> Tensor: 'The in-place form of `sinh`.'
    @property
    def size(self) -> Any: 'The number of elements.'
    def slice(self, axes: Sequence[builtins.int], starts: ShapeLike, ends: ShapeLike) -> Tensor: 'The view `start:end` on each of `axes`.'
    def slice_scatter(self, value: Tensor, axes: Sequence[builtins.int], starts: ShapeLike, ends: ShapeLike, strides: ShapeLike, name: str | None = None) -> Tensor: 'A copy of `x` with `value`, which broadcasts, in place of what `strided_slice` would read.'
    def slogdet(self, name: str | None = None) -> Tensor: "The determinant's sign and the logarithm of its size, stacked on a new first axis."
    def softmax(self, dim: builtins.int | None = None, dtype: DTypeLike | None = None, *, out: Tensor | None = None) -> Tensor: '`exp(input)`, scaled to sum to 1 along `dim`: by default 0 for a tensor of 0, 1 or 3 axes, else 1.'
    def solve(self, y: Tensor = ..., left: builtins.bool = True, name: str | None = None, *, out: Tensor | None = None, B: Tensor = ...) -> Tensor: 'What solves `x @ out = y`, or without `left`, `out @ x = y`. A singular `x` is an error.'
    def sort(self, axis: builtins.int = -1, descending: builtins.bool = False, stable: builtins.bool = False, name: str | None = None) -> Tensor: 'The elements in order along an axis. NaN is the largest.'
    def sparse_dim(self) -> builtins.int: "The number of axes that are stored sparsely. A CSR tensor's batch does not count."
    def split(self, num_or_sections: builtins.int | ShapeLike, axis: SizeLike = 0, name: str | None = None) -> list[Tensor]: 'Copies of equal parts of `x`, or of parts with the given sizes, of which one may be -1.'
    def split_with_sizes(self, split_sizes: Sequence[builtins.int], dim: builtins.int = 0) -> list[Tensor]: 'Views of consecutive parts that have the given sizes.'
    def sqrt(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The square root.'
    def sqrt_(self, name: str | None = None) -> Tensor: 'The in-place form of `sqrt`.'
    def square(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: '`x * x`.'
    def square_(self, name: str | None = None) -> Tensor: 'The in-place form of `square`.'
    def squeeze(self, axis: AxesLike = None, name: str | None = None, *, dim: AxesLike = ...) -> Tensor: 'Remove the given axes, or all, that have size 1. If a given axis has unknown size, that must be 1.'
    @overload
    def squeeze_(self, axis: AxesLike = None, name: str | None = None, *, dim: AxesLike = ...) -> Tensor: '`squeeze` in place. Earlier views of `x` stay as they are.'
    @overload
    def squeeze_(self, *args: Any, **kwargs: Any) -> Tensor: '`squeeze` in place. Earlier views of `x` stay as they are.'
    def stack(self, axis: builtins.int = 0, name: str | None = None, *, out: Tensor | None = None, dim: builtins.int = ...) -> Tensor: 'Join tensors of one shape along a new axis.'
    def standard_gamma(self, name: str | None = None) -> Tensor: 'Gamma draws of shape parameter `x` and scale 1. Gradients reach `x` by implicit reparameterisation.'
    def stanh(self, scale_a: builtins.float = 0.67, scale_b: builtins.float = 1.7159, name: str | None = None) -> Tensor: '`scale_b * tanh(scale_a * x)`.'
    def std(self, axis: AxesLike = None, unbiased: builtins.bool = True, keepdim: builtins.bool = False, name: str | None = None, *, dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'The square root of `var`.'
    def stft(self, n_fft: builtins.int, hop_length: builtins.int | None = None, win_length: builtins.int | None = None, window: Tensor | None = None, center: builtins.bool = True, pad_mode: str = 'reflect', normalized: builtins.bool = False, onesided: builtins.bool | None = None, name: str | None = None) -> Tensor: 'The spectra of windowed frames: `[time]` or `[batch, time]` to `[..., frequency, frame]`.'
    def stride(self, dim: builtins.int | None = None) -> list[builtins.int] | builtins.int: '`strides`, or one of them.'
    def strided_slice(self, axes: Sequence[builtins.int], starts: ShapeLike, ends: ShapeLike, strides: ShapeLike, name: str | None = None) -> Tensor: 'The view `start:end:stride` on each of `axes`.'
    @property
    def strides(self) -> list[builtins.int]: 'How many elements apart the neighbours on each axis lie.'
    def sub(self, y: Operand = ..., name: str | None = None, *, alpha: Number = 1, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x - alpha * y`.'
    def sub_(self, y: Operand = ..., name: str | None = None, *, alpha: Number = 1, other: Operand = ...) -> Tensor: 'The in-place form of `subtract`.'
    def subtract(self, y: Operand = ..., name: str | None = None, *, alpha: Number = 1, out: Tensor | None = None, other: Operand = ...) -> Tensor: '`x - alpha * y`.'
    def subtract_(self, y: Operand = ..., name: str | None = None, *, alpha: Number = 1, other: Operand = ...) -> Tensor: 'The in-place form of `subtract`.'
    def sum(self, axis: AxesLike = None, dtype: DTypeLike | None = None, keepdim: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None, dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'The sum, computed in `dtype`. Integers and bools are counted in int64 by default.'
    def svd(self, full_matrices: builtins.bool = False, name: str | None = None, *, out: Sequence[Tensor] | None = None) -> tuple[Tensor, ...]: 'The factors of `U @ diag(S) @ VH`, with falling S. With `full_matrices`, U and VH are square.'
    def svd_lowrank(self, q: builtins.int | None = None, niter: builtins.int = 2, M: Tensor | None = None, name: str | None = None) -> tuple[Tensor, Tensor, Tensor]: 'Randomised estimates U, S and V of the `q` (by default 6) leading singular triplets of `x - M`.'
    def svdvals(self, name: str | None = None) -> Tensor: 'The singular values, largest first.'
    def swapaxes(self, perm: Sequence[builtins.int] = ..., name: str | None = None, *, dim0: Sequence[builtins.int] = ..., dim1: str | None = ..., axis0: Sequence[builtins.int] = ..., axis1: str | None = ...) -> Tensor: 'A view with the axes in the order `perm`. `transpose(x, a, b)` swaps two axes.'
    def swapdims(self, perm: Sequence[builtins.int] = ..., name: str | None = None, *, dim0: Sequence[builtins.int] = ..., dim1: str | None = ..., axis0: Sequence[builtins.int] = ..., axis1: str | None = ...) -> Tensor: 'A view with the axes in the order `perm`. `transpose(x, a, b)` swaps two axes.'
    def t(self, name: str | None = None) -> Tensor: 'The transpose of a matrix, as a view. A vector or a number is its own.'
    def t_(self, name: str | None = None) -> Tensor: 'The in-place form of `t`.'
    def take(self, index: Tensor, mode: str = 'raise', name: str | None = None) -> Tensor: 'The elements at flat positions. One out of range is an error, or is wrapped or clipped into it.'
    def take_along_axis(self, indices: Tensor, axis: builtins.int = ..., broadcast: builtins.bool = True, *, out: Tensor | None = None, dim: builtins.int = ...) -> Tensor: 'For each element of `indices`, the element of `arr` that it names on `axis`.'
    def take_along_dim(self, indices: Tensor, axis: builtins.int = ..., broadcast: builtins.bool = True, *, out: Tensor | None = None, dim: builtins.int = ...) -> Tensor: 'For each element of `indices`, the element of `arr` that it names on `axis`.'
    def tan(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The tangent.'
    def tan_(self, name: str | None = None) -> Tensor: 'The in-place form of `tan`.'
    def tanh(self, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'The hyperbolic tangent.'
    def tanh_(self, name: str | None = None) -> Tensor: 'The in-place form of `tanh`.'
    def tensor_split(self, num_or_indices: builtins.int | ShapeLike = ..., axis: SizeLike = 0, name: str | None = None, *, dim: SizeLike = ..., indices_or_sections: builtins.int | ShapeLike = ..., indices: builtins.int | ShapeLike = ..., sections: builtins.int | ShapeLike = ...) -> list[Tensor]: 'Copies of the parts between some indices, or of a number of parts, the first of which may be longer.'
    def tensordot(self, y: Tensor, axes: Any = 2, name: str | None = None) -> Tensor: 'The sum of products over pairs of axes, which broadcast.'
    @overload
    def tile(self, repeat_times: ShapeLike = ..., name: str | None = None, *, dims: ShapeLike = ...) -> Tensor: 'Repeat `x` whole along each of its last axes.'
    @overload
    def tile(self, *sizes: SizeLike, **kwargs: Any) -> Tensor: 'Repeat `x` whole along each of its last axes.'
    def to(self, *targets: Any, device: PlaceLike = None, dtype: DTypeLike | None = None, other: Tensor | None = None, blocking: builtins.bool | None = None, non_blocking: builtins.bool = False, copy: builtins.bool = False) -> Tensor: 'The tensor with another dtype or device, or with those of another tensor.'
    def to_dense(self) -> Tensor: 'All elements of a sparse tensor. Entries at one position add up.'
    def to_sparse_coo(self, sparse_dim: builtins.int) -> Tensor: 'The tensor in COO. Of a dense one, the first `sparse_dim` axes become sparse.'
    def to_sparse_csr(self) -> Tensor: 'A matrix, or a batch of them, in CSR.'
    def tolist(self) -> Any: 'The elements as nested lists of Python numbers.'
    def top_p_sampling(self, ps: Tensor, threshold: Tensor | None = None, topp_seed: Tensor | None = None, seed: builtins.int = -1, k: builtins.int = 0, mode: str = 'truncated', return_top: builtins.bool = False, name: str | None = None) -> tuple[Tensor, ...]: 'For each row of probabilities, one drawn from the likeliest that add up to `ps`, and its position.'
    def topk(self, k: SizeLike, axis: builtins.int | None = None, largest: builtins.bool = True, sorted: builtins.bool = True, name: str | None = None, *, out: tuple[Tensor, Tensor] | None = None, dim: builtins.int | None = ...) -> TopKRetType: 'The `k` largest or smallest elements along an axis, by default the last, and their positions.'
    def trace(self, offset: builtins.int = 0, axis1: builtins.int = 0, axis2: builtins.int = 1, name: str | None = None) -> Tensor: 'The sum of `diagonal`.'
    def transpose(self, perm: Sequence[builtins.int] = ..., name: str | None = None, *, dim0: Sequence[builtins.int] = ..., dim1: str | None = ..., axis0: Sequence[builtins.int] = ..., axis1: str | None = ...) -> Tensor: 'A view with the axes in the order `perm`. `transpose(x, a, b)` swaps two axes.'
    @overload
    def transpose_(self, perm: Sequence[builtins.int] = ..., name: str | None = None, *, dim0: Sequence[builtins.int] = ..., dim1: str | None = ..., axis0: Sequence[builtins.int] = ..., axis1: str | None = ...) -> Tensor: '`transpose` in place. Earlier views of `x` stay as they are.'
    @overload
    def transpose_(self, *args: Any, **kwargs: Any) -> Tensor: '`transpose` in place. Earlier views of `x` stay as they are.'
    def trapezoid(self, x: Tensor | None = None, dx: Operand | None = None, axis: builtins.int = -1, name: str | None = None) -> Tensor: 'The integral of `y` by the trapezoidal rule, sampled at the points `x` or `dx` apart.'
    def tril(self, diagonal: builtins.int = 0, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'Each matrix with zeros above its `diagonal`, which counts upward from the main one.'
    def tril_(self, diagonal: builtins.int = 0, name: str | None = None) -> Tensor: 'The in-place form of `tril`.'
    def triu(self, diagonal: builtins.int = 0, name: str | None = None, *, out: Tensor | None = None) -> Tensor: 'Each matrix with zeros below its `diagonal`, which counts upward from the main one.'
    def triu_(self, diagonal: builtins.int = 0, name: str | None = None) -> Tensor: 'The in-place form of `triu`.'
    def true_divide(self, other: Operand, *, out: Tensor | None = None) -> Tensor: '`input / other`.'
    def trunc(self, name: str | None = None) -> Tensor: 'Round toward zero.'
    def trunc_(self, name: str | None = None) -> Tensor: 'The in-place form of `trunc`.'
    @property
    def type(self) -> VariableKind: ...
    def type_as(self, other: Tensor) -> Tensor: 'The tensor in the dtype of `other`.'
    def uint8(self) -> Tensor: 'The tensor as uint8.'
    def unbind(self, axis: builtins.int = 0, *, dim: builtins.int = ...) -> list[Tensor]: 'A view of `input` at each position of an axis.'
    def unflatten(self, axis: builtins.int = ..., shape: ShapeLike = ..., name: str | None = None, *, dim: builtins.int = ..., sizes: ShapeLike = ...) -> Tensor: 'Split one axis into several. One size may be -1, for what remains.'
    def unfold(self, axis: builtins.int = ..., size: SizeLike = ..., step: SizeLike = ..., name: str | None = None, *, dimension: builtins.int = ...) -> Tensor: 'A view of the windows of `size` that are `step` apart on an axis. A new last axis runs through each.'
    def uniform_(self, min: builtins.float = 0, max: builtins.float = 1.0, seed: builtins.int = 0, name: str | None = None, *, to: builtins.float = ...) -> Tensor: 'Fill `x` as `uniform` would.'
    def unique(self, return_index: builtins.bool = False, return_inverse: builtins.bool = False, return_counts: builtins.bool = False, axis: builtins.int | None = None, dtype: DTypeLike = 'int64', sorted: builtins.bool = True, name: str | None = None, *, dim: builtins.int | None = ...) -> Any: 'The distinct elements, or entries of `axis`, in ascending order. As in Paddle, `sorted` is only a hint.'
    def unique_consecutive(self, return_inverse: builtins.bool = False, return_counts: builtins.bool = False, axis: builtins.int | None = None, dtype: DTypeLike = 'int64', name: str | None = None, *, dim: builtins.int | None = ...) -> Any: 'The first of each run of equal elements, or entries of `axis`.'
    def unsqueeze(self, axis: SizeLike | ShapeLike = ..., name: str | None = None, *, dim: SizeLike | ShapeLike = ...) -> Tensor: 'Insert axes of size 1, one after another.'
    @overload
    def unsqueeze_(self, axis: SizeLike | ShapeLike = ..., name: str | None = None, *, dim: SizeLike | ShapeLike = ...) -> Tensor: '`unsqueeze` in place. Earlier views of `x` stay as they are.'
    @overload
    def unsqueeze_(self, *args: Any, **kwargs: Any) -> Tensor: '`unsqueeze` in place. Earlier views of `x` stay as they are.'
    def unstack(self, axis: builtins.int = 0, num: builtins.int | None = None) -> list[Tensor]: 'A copy of `x` at each position of an axis. `num` gives the size of that axis, if it is unknown.'
    def value(self) -> Tensor: 'The tensor itself.'
    def values(self) -> Tensor: 'A view of the entries of a sparse tensor, which gradients flow through.'
    def vander(self, n: SizeLike | None = None, increasing: builtins.bool = False, name: str | None = None) -> Tensor: 'The first `n` powers of a vector, as columns; by default as many as it has elements.'
    def var(self, axis: AxesLike = None, unbiased: builtins.bool | None = None, keepdim: builtins.bool = False, name: str | None = None, *, correction: builtins.float = 1, out: Tensor | None = None, dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'The squared deviations from the mean, divided by their count less `correction` (1 if `unbiased`).'
    def vecdot(self, y: Tensor, axis: AxesLike = -1, name: str | None = None, *, dim: AxesLike = ...) -> Tensor: 'The sum of `conj(x) * y` over `axis`.'
    @overload
    def view(self, shape_or_dtype: ShapeLike | DTypeLike = ..., name: str | None = None, *, size: ShapeLike | DTypeLike = ..., dtype: ShapeLike | DTypeLike = ...) -> Tensor: 'The memory of `x` under another shape or dtype.'
    @overload
    def view(self, *sizes: SizeLike, **kwargs: Any) -> Tensor: 'The memory of `x` under another shape or dtype.'
    def view_as(self, other: Tensor, name: str | None = None) -> Tensor: 'The memory of `x` under the shape of `other`.'
    def view_as_complex(self) -> Tensor: 'Another name for `as_complex`.'
    def view_as_real(self) -> Tensor: 'Another name for `as_real`.'
    def vsplit(self, num_or_indices: builtins.int | ShapeLike, name: str | None = None) -> list[Tensor]: '`tensor_split` along the first of at least two axes.'
    def where(self, x: Operand | None = None, y: Operand | None = None, name: str | None = None, *, out: Tensor | None = None, input: Operand | None = ..., other: Operand | None = ...) -> Any: '`x` where `condition` is true and `y` elsewhere; without them, `nonzero(condition, as_tuple=True)`.'
    def where_(self, x: Tensor | None = None, y: Operand | None = None, name: str | None = None) -> Tensor: '`where`, written into `x`.'
    def zero_(self) -> Tensor: 'Set every element to zero.'
    def zeros_like(self, dtype: DTypeLike | None = None, name: str | None = None, *, device: PlaceLike = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False) -> Tensor: '`zeros` with the shape of `x`, and by default its dtype.'
