# Written by `make stubs`. Do not edit.

from collections.abc import Callable
from collections.abc import Mapping
from collections.abc import Sequence
from paddle import nn
from paddle._arguments import AxesLike
from paddle._arguments import DTypeLike
from paddle._arguments import ShapeLike
from paddle._arguments import SizeLike
from paddle.base.program import Program
from paddle.device import PlaceLike
from paddle.framework.limits import FloatLimits
from paddle.framework.limits import IntegerLimits
from paddle.nn import Layer
from paddle.nn.functional._padding import Padding
from paddle.nn.functional._padding import Sizes
from paddle.nn.functional.pooling import OutputSize
from paddle.tensor.search import TopKRetType
from paddlewheel.ir.dtypes import Number
from paddlewheel.tensor.tensor import Operand
from paddlewheel.tensor.tensor import Tensor as Tensor
from typing import Any
from typing import overload
import builtins

__version__: str
from paddle.device.constructors import BFloat16Tensor as BFloat16Tensor
from paddle.device.constructors import BoolTensor as BoolTensor
from paddle.device.constructors import ByteTensor as ByteTensor
from paddle.device.places import CPUPlace as CPUPlace
from paddle.device.places import CUDAPinnedPlace as CUDAPinnedPlace
from paddle.device.places import CUDAPlace as CUDAPlace
from paddle.device.constructors import CharTensor as CharTensor
from paddle.device.places import CustomPlace as CustomPlace
from paddle.distributed.data_parallel import DataParallel as DataParallel
from paddle.device.constructors import DoubleTensor as DoubleTensor
from paddle.device.constructors import FloatTensor as FloatTensor
from paddle.framework.random import Generator as Generator
from paddle.device.constructors import HalfTensor as HalfTensor
from paddle.device.constructors import IntTensor as IntTensor
from paddle.base.parameter import LazyGuard as LazyGuard
from paddle.device.constructors import LongTensor as LongTensor
from paddle.tensor.exchange import MmapStorage as MmapStorage
from paddle.hapi.model import Model as Model
from paddle.base.param_attr import ParamAttr as ParamAttr
from paddle.device.constructors import ShortTensor as ShortTensor
from paddle.tensor.size import Size as Size
from paddlewheel.tensor.tensor import Tensor as Tensor
from paddle.device.places import XPUPinnedPlace as XPUPinnedPlace
from paddle.device.places import XPUPlace as XPUPlace
from paddle import _C_ops as _C_ops
def abs(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The absolute value; of a complex number, its magnitude.'
def abs_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `abs`.'
def acos(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The inverse cosine.'
def acos_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `acos`.'
def acosh(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The inverse hyperbolic cosine.'
def acosh_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `acosh`.'
def adaptive_avg_pool1d(x: Tensor = ..., output_size: OutputSize = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'Average sequences over windows that are chosen to give `output_size`.'
def add(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, alpha: Number = 1, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x + alpha * y`.'
def add_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, alpha: Number = 1, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `add`.'
from paddle.tensor.math import add_n as add_n
from paddle.tensor.products import addmm as addmm
def addmm_(input: Tensor, x: Tensor, y: Tensor, beta: builtins.float = 1.0, alpha: builtins.float = 1.0, name: str | None = None) -> Tensor: 'The in-place form of `addmm`.'
def all(x: Tensor = ..., axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'Whether no element is zero.'
def allclose(x: Tensor = ..., y: Tensor = ..., rtol: builtins.float = 1e-05, atol: builtins.float = 1e-08, equal_nan: builtins.bool = False, name: str | None = None, *, input: Tensor = ..., other: Tensor = ...) -> Tensor: 'Whether `isclose` holds for every pair, as a 0-D tensor.'
def amax(x: Tensor = ..., axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'The largest element. Equal ones share the gradient.'
def amin(x: Tensor = ..., axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'The smallest element. Equal ones share the gradient.'
from paddle import amp as amp
from paddle.tensor.math import angle as angle
def any(x: Tensor = ..., axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'Whether some element is not zero.'
from paddle.tensor.creation import arange as arange
def argmax(x: Tensor = ..., axis: SizeLike | None = None, keepdim: builtins.bool = False, dtype: DTypeLike = 'int64', name: str | None = None, *, input: Tensor = ..., dim: SizeLike | None = ...) -> Tensor: 'The position of the first maximum on an axis or in the flattened tensor. NaN is passed over.'
def argmin(x: Tensor = ..., axis: SizeLike | None = None, keepdim: builtins.bool = False, dtype: DTypeLike = 'int64', name: str | None = None, *, input: Tensor = ..., dim: SizeLike | None = ...) -> Tensor: 'The position of the first minimum on an axis or in the flattened tensor. NaN is passed over.'
def argsort(x: Tensor = ..., axis: builtins.int = -1, descending: builtins.bool = False, stable: builtins.bool = False, name: str | None = None, *, input: Tensor = ..., dim: builtins.int = ...) -> Tensor: 'The positions that `sort` reads. Equal elements always keep their order.'
from paddle.tensor.search import argwhere as argwhere
from paddle.tensor.manipulation import as_complex as as_complex
from paddle.tensor.manipulation import as_real as as_real
from paddle.tensor.strided import as_strided as as_strided
from paddle.tensor.conversion import as_tensor as as_tensor
from paddle.tensor.conversion import asarray as asarray
def asin(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The inverse sine.'
def asin_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `asin`.'
def asinh(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The inverse hyperbolic sine.'
def asinh_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `asinh`.'
from paddle.tensor.creation import assign as assign
def atan(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The inverse tangent.'
def atan2(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The angle of the point whose ordinate is `x` and abscissa is `y`.'
def atan_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `atan`.'
def atanh(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The inverse hyperbolic tangent.'
def atanh_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `atanh`.'
from paddle.tensor.joining import atleast_1d as atleast_1d
from paddle.tensor.joining import atleast_2d as atleast_2d
from paddle.tensor.joining import atleast_3d as atleast_3d
from paddle import audio as audio
from paddle.amp.auto_cast import autocast as autocast
from paddle import autograd as autograd
from paddle.tensor.products import baddbmm as baddbmm
def baddbmm_(input: Tensor, x: Tensor, y: Tensor, beta: builtins.float = 1.0, alpha: builtins.float = 1.0, name: str | None = None) -> Tensor: 'The in-place form of `baddbmm`.'
def bartlett_window(window_length: builtins.int, periodic: builtins.bool = True, *, dtype: DTypeLike | None = 'float32', layout: str | None = None, device: PlaceLike = None, pin_memory: builtins.bool = False, requires_grad: builtins.bool = False) -> Tensor: 'The Bartlett window.'
from paddle import base as base
from paddle.framework.readers import batch as batch
def bernoulli(x: Tensor = ..., p: builtins.float | None = None, name: str | None = None, *, input: Tensor = ...) -> Tensor: '1 with the probability that each element of `x` gives, or with `p`; otherwise 0.'
from paddle.tensor.random import bernoulli_ as bernoulli_
bfloat16: DType
from paddle.tensor.linalg.statistics import bincount as bincount
from paddle.tensor.random import binomial as binomial
def bitwise_and(x: Tensor = ..., y: Operand = ..., out: Tensor | None = None, name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x & y`.'
def bitwise_and_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `bitwise_and`.'
def bitwise_invert(x: Tensor = ..., out: Tensor | None = None, name: str | None = None, *, input: Tensor = ...) -> Tensor: '`~x`.'
def bitwise_invert_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `bitwise_not`.'
from paddle.tensor.logic import bitwise_left_shift as bitwise_left_shift
from paddle.tensor.logic import bitwise_left_shift_ as bitwise_left_shift_
def bitwise_not(x: Tensor = ..., out: Tensor | None = None, name: str | None = None, *, input: Tensor = ...) -> Tensor: '`~x`.'
def bitwise_not_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `bitwise_not`.'
def bitwise_or(x: Tensor = ..., y: Operand = ..., out: Tensor | None = None, name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x | y`.'
def bitwise_or_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `bitwise_or`.'
from paddle.tensor.logic import bitwise_right_shift as bitwise_right_shift
from paddle.tensor.logic import bitwise_right_shift_ as bitwise_right_shift_
def bitwise_xor(x: Tensor = ..., y: Operand = ..., out: Tensor | None = None, name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x ^ y`.'
def bitwise_xor_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `bitwise_xor`.'
def blackman_window(window_length: builtins.int, periodic: builtins.bool = True, *, dtype: DTypeLike | None = 'float32', layout: str | None = None, device: PlaceLike = None, pin_memory: builtins.bool = False, requires_grad: builtins.bool = False) -> Tensor: 'The Blackman window.'
from paddle.tensor.joining import block_diag as block_diag
def bmm(x: Tensor = ..., y: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., mat2: Tensor = ...) -> Tensor: 'The products of two equally long stacks of matrices.'
bool: DType
from paddle.tensor.math import broadcast_shape as broadcast_shape
from paddle.tensor.math import broadcast_shapes as broadcast_shapes
from paddle.tensor.manipulation import broadcast_tensors as broadcast_tensors
def broadcast_to(x: Tensor = ..., shape: ShapeLike = ..., name: str | None = None, *, input: Tensor = ..., size: ShapeLike = ...) -> Tensor: 'Another name for `expand`.'
def bucketize(x: Tensor = ..., sorted_sequence: Tensor = ..., out_int32: builtins.bool = False, right: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., boundaries: Tensor = ...) -> Tensor: '`searchsorted` in one sequence, with the values first.'
from paddle import callbacks as callbacks
from paddle.tensor.combinatorics import cartesian_prod as cartesian_prod
from paddle.tensor.manipulation import cast as cast
@overload
def cast_(x: Tensor, dtype: DTypeLike) -> Tensor: '`cast` in place. Earlier views of `x` stay as they are.'
@overload
def cast_(*args: Any, **kwargs: Any) -> Tensor: '`cast` in place. Earlier views of `x` stay as they are.'
def cat(x: Sequence[Tensor] = ..., axis: SizeLike = 0, name: str | None = None, *, out: Tensor | None = None, tensors: Sequence[Tensor] = ..., dim: SizeLike = ...) -> Tensor: 'Join tensors along an axis that they have. Scalars join into a vector.'
from paddle.tensor.random import cauchy_ as cauchy_
def cdist(x: Tensor = ..., y: Tensor = ..., p: builtins.float = 2.0, compute_mode: str = 'use_mm_for_euclid_dist_if_necessary', name: str | None = None, *, x1: Tensor = ..., x2: Tensor = ...) -> Tensor: 'The `p`-norm distance from each row of `x` to each row of `y`.'
cdouble: DType
def ceil(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'Round up.'
def ceil_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `ceil`.'
cfloat: DType
from paddle.base.data_feeder import check_shape as check_shape
from paddle.tensor.linalg.decompositions import cholesky as cholesky
def chunk(x: Tensor = ..., chunks: builtins.int = ..., axis: SizeLike = 0, name: str | None = None, *, input: Tensor = ..., dim: SizeLike = ...) -> list[Tensor]: 'Copies of `chunks` equal parts of `x`.'
def clamp(x: Tensor = ..., min: Operand | None = None, max: Operand | None = None, name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'Limit each element to the range from `min` to `max`.'
def clamp_(x: Tensor = ..., min: Operand | None = None, max: Operand | None = None, name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `clip`.'
def clip(x: Tensor = ..., min: Operand | None = None, max: Operand | None = None, name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'Limit each element to the range from `min` to `max`.'
def clip_(x: Tensor = ..., min: Operand | None = None, max: Operand | None = None, name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `clip`.'
def clone(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'A copy that gradients flow through.'
from paddle.tensor.joining import column_stack as column_stack
from paddle.tensor.combinatorics import combinations as combinations
from paddle import compat as compat
from paddle.tensor.creation import complex as complex
complex128: DType
complex64: DType
def concat(x: Sequence[Tensor] = ..., axis: SizeLike = 0, name: str | None = None, *, out: Tensor | None = None, tensors: Sequence[Tensor] = ..., dim: SizeLike = ...) -> Tensor: 'Join tensors along an axis that they have. Scalars join into a vector.'
def concatenate(x: Sequence[Tensor] = ..., axis: SizeLike = 0, name: str | None = None, *, out: Tensor | None = None, tensors: Sequence[Tensor] = ..., dim: SizeLike = ...) -> Tensor: 'Join tensors along an axis that they have. Scalars join into a vector.'
def conj(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The complex conjugate.'
def conv1d(x: Tensor = ..., weight: Tensor = ..., bias: Tensor | None = None, stride: Sizes = 1, padding: Padding = 0, dilation: Sizes = 1, groups: builtins.int = 1, data_format: str = 'NCL', name: str | None = None, *, input: Tensor = ...) -> Tensor: 'Cross-correlate sequences with a `weight` of shape `[outputs, channels / groups, length]`.'
def conv2d(x: Tensor = ..., weight: Tensor = ..., bias: Tensor | None = None, stride: Sizes = 1, padding: Padding = 0, dilation: Sizes = 1, groups: builtins.int = 1, data_format: str = 'NCHW', name: str | None = None, *, input: Tensor = ...) -> Tensor: 'Cross-correlate images with a `weight` of shape `[outputs, channels / groups, height, width]`.'
def conv3d(x: Tensor = ..., weight: Tensor = ..., bias: Tensor | None = None, stride: Sizes = 1, padding: Padding = 0, dilation: Sizes = 1, groups: builtins.int = 1, data_format: str = 'NCDHW', name: str | None = None, *, input: Tensor = ...) -> Tensor: 'Cross-correlate volumes with a `weight` shaped `[outputs, channels / groups, depth, height, width]`.'
def copysign(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The magnitude of `x` with the sign of `y`.'
def copysign_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `copysign`.'
from paddle.base import core as core
def cos(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The cosine.'
def cos_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `cos`.'
def cosh(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The hyperbolic cosine.'
def cosh_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `cosh`.'
def count_nonzero(x: Tensor = ..., axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, input: Tensor = ..., dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'How many elements are not zero.'
from paddle.nn._parameters import create_parameter as create_parameter
from paddle.tensor.manipulation import crop as crop
def cross(x: Tensor = ..., y: Tensor = ..., axis: builtins.int | None = 9, name: str | None = None, *, input: Tensor = ..., other: Tensor = ..., dim: builtins.int | None = ...) -> Tensor: 'The cross product along an axis of size 3; by default, the first such axis.'
from paddle import cuda as cuda
from paddle import cuda_env as cuda_env
def cummax(x: Tensor = ..., axis: SizeLike | None = None, dtype: DTypeLike = 'int64', name: str | None = None, *, input: Tensor = ..., dim: SizeLike | None = ...) -> tuple[Tensor, Tensor]: 'The largest element so far, and its last position, in `dtype`.'
def cummin(x: Tensor = ..., axis: SizeLike | None = None, dtype: DTypeLike = 'int64', name: str | None = None, *, input: Tensor = ..., dim: SizeLike | None = ...) -> tuple[Tensor, Tensor]: 'The smallest element so far, and its last position, in `dtype`.'
def cumprod(x: Tensor = ..., dim: SizeLike | None = None, dtype: DTypeLike | None = None, name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The running product, computed in `dtype`.'
def cumprod_(x: Tensor = ..., dim: SizeLike | None = None, dtype: DTypeLike | None = None, name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `cumprod`.'
def cumsum(x: Tensor = ..., axis: SizeLike | None = None, dtype: DTypeLike | None = None, name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., dim: SizeLike | None = ...) -> Tensor: 'The running sum, computed in `dtype`. Integers and bools are counted in int64 by default.'
def cumsum_(x: Tensor = ..., axis: SizeLike | None = None, dtype: DTypeLike | None = None, name: str | None = None, *, input: Tensor = ..., dim: SizeLike | None = ...) -> Tensor: 'The in-place form of `cumsum`.'
from paddle.tensor.cumulative import cumulative_trapezoid as cumulative_trapezoid
def deg2rad(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'Degrees as radians.'
from paddle import device as device
from paddle.device import device_guard as device_guard
from paddle.tensor.diagonals import diag as diag
from paddle.tensor.diagonals import diag_embed as diag_embed
from paddle.tensor.diagonals import diagflat as diagflat
def diagonal(x: Tensor = ..., offset: builtins.int = 0, axis1: builtins.int = 0, axis2: builtins.int = 1, name: str | None = None, *, input: Tensor = ..., dim1: builtins.int = ..., dim2: builtins.int = ...) -> Tensor: 'A view of the diagonal on two axes, as the last axis. A positive `offset` is above the main one.'
from paddle.tensor.diagonals import diagonal_scatter as diagonal_scatter
def diff(x: Tensor = ..., n: builtins.int = 1, axis: builtins.int = -1, prepend: Tensor | None = None, append: Tensor | None = None, name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., dim: builtins.int = ...) -> Tensor: 'Each element less the one before it, `n` times over; of bools, whether they differ.'
def digamma(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The derivative of `lgamma`.'
def digamma_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `digamma`.'
from paddle.framework import disable_signal_handler as disable_signal_handler
from paddle.base.mode import disable_static as disable_static
def dist(x: Tensor = ..., y: Tensor = ..., p: builtins.float = 2, name: str | None = None, *, input: Tensor = ..., other: Tensor = ...) -> Tensor: 'The `p`-norm of `x - y`.'
from paddle import distributed as distributed
from paddle import distribution as distribution
def div(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, rounding_mode: str | None = None, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x / y`; with a `rounding_mode`, rounded down ("floor") or toward zero ("trunc").'
def div_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, rounding_mode: str | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `divide`.'
def divide(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, rounding_mode: str | None = None, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x / y`; with a `rounding_mode`, rounded down ("floor") or toward zero ("trunc").'
def divide_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, rounding_mode: str | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `divide`.'
def dot(x: Tensor = ..., y: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., tensor: Tensor = ...) -> Tensor: 'The inner product of two vectors, or of each pair of rows of two matrices.'
double: DType
from paddle.tensor.splitting import dsplit as dsplit
from paddle.tensor.joining import dstack as dstack
from paddlewheel.ir.dtypes import DType as DType
dtype = DType
e: builtins.float
from paddle.tensor.linalg.decompositions import eigvalsh as eigvalsh
from paddle.tensor.contraction import einsum as einsum
@overload
def empty(shape: ShapeLike = ..., dtype: DTypeLike | None = None, name: str | None = None, *, out: Tensor | None = None, device: PlaceLike = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, size: ShapeLike = ...) -> Tensor: 'A tensor to be filled later. It holds zeros, so that nothing leaks and runs repeat.'
@overload
def empty(*sizes: SizeLike, **kwargs: Any) -> Tensor: 'A tensor to be filled later. It holds zeros, so that nothing leaks and runs repeat.'
def empty_like(x: Tensor = ..., dtype: DTypeLike | None = None, name: str | None = None, *, device: PlaceLike = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, input: Tensor = ...) -> Tensor: '`empty` with the shape of `x`, and by default its dtype.'
from paddle.autograd.grad_mode import enable_grad as enable_grad
from paddle.base.mode import enable_static as enable_static
def eq(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x == y`.'
def equal(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x == y`.'
def equal_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `equal`.'
from paddle.tensor.logic import equal_all as equal_all
def erf(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The error function.'
def erf_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `erf`.'
def erfinv(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The inverse of the error function. It is infinite from ±1 outward.'
def erfinv_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `erfinv`.'
def exp(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: '`e ** x`.'
def exp_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `exp`.'
@overload
def expand(x: Tensor = ..., shape: ShapeLike = ..., name: str | None = None, *, input: Tensor = ..., size: ShapeLike = ...) -> Tensor: 'A copy of `x` broadcast to `shape`, in which -1 keeps a size. An empty `shape` keeps all.'
@overload
def expand(x: Tensor, /, *sizes: SizeLike, **kwargs: Any) -> Tensor: 'A copy of `x` broadcast to `shape`, in which -1 keeps a size. An empty `shape` keeps all.'
def expand_as(x: Tensor, y: Tensor = ..., name: str | None = None, *, other: Tensor = ...) -> Tensor: 'A copy of `x` broadcast to the shape of `y`.'
def expm1(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: '`exp(x) - 1`, accurate near zero.'
def expm1_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `expm1`.'
def exponential_(x: Tensor, lam: builtins.float = 1.0, name: str | None = None, *, lambd: builtins.float = ...) -> Tensor: 'Fill `x` with exponential draws of rate `lam`.'
def eye(num_rows: SizeLike = ..., num_columns: SizeLike | None = None, dtype: DTypeLike | None = None, name: str | None = None, *, out: Tensor | None = None, device: PlaceLike = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, n: SizeLike = ..., m: SizeLike | None = ...) -> Tensor: 'A matrix with ones on its diagonal and zeros elsewhere.'
from paddle import fft as fft
from paddle.tensor.diagonals import fill_diagonal_ as fill_diagonal_
from paddle.tensor.diagonals import fill_diagonal_tensor as fill_diagonal_tensor
def fill_diagonal_tensor_(x: Tensor, y: Tensor, offset: builtins.int = 0, dim1: builtins.int = 0, dim2: builtins.int = 1, name: str | None = None) -> Tensor: 'The in-place form of `fill_diagonal_tensor`.'
def finfo(dtype: DTypeLike = ..., *, type: DTypeLike = ...) -> FloatLimits: 'The range and the precision of a float dtype, or of the parts of a complex one.'
def flatten(x: Tensor = ..., start_axis: builtins.int = 0, stop_axis: builtins.int = -1, name: str | None = None, *, input: Tensor = ..., start_dim: builtins.int = ..., end_dim: builtins.int = ...) -> Tensor: 'Merge the axes from `start_axis` to `stop_axis`, both included.'
@overload
def flatten_(x: Tensor = ..., start_axis: builtins.int = 0, stop_axis: builtins.int = -1, name: str | None = None, *, input: Tensor = ..., start_dim: builtins.int = ..., end_dim: builtins.int = ...) -> Tensor: '`flatten` in place. Earlier views of `x` stay as they are.'
@overload
def flatten_(*args: Any, **kwargs: Any) -> Tensor: '`flatten` in place. Earlier views of `x` stay as they are.'
from paddle.tensor.manipulation import flip as flip
float: DType
float16: DType
float32: DType
float64: DType
float8_e4m3fn: DType
float8_e5m2: DType
def floor(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'Round down.'
def floor_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `floor`.'
def floor_divide(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x // y`: the quotient, rounded down.'
def floor_divide_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `floor_divide`.'
def floor_mod(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x % y`, which has the sign of `y`.'
def floor_mod_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `remainder`.'
@overload
def flops(net: nn.Layer | Program, input_size: Any, custom_ops: Mapping[type, Callable[..., object]] | None = None, print_detail: builtins.bool = False) -> builtins.int: 'Print and return the count for inputs of `input_size`, by layer. A Program has its own input sizes.'
@overload
def flops(*args: Any, **kwargs: Any) -> builtins.int: 'Print and return the count for inputs of `input_size`, by layer. A Program has its own input sizes.'
def fmax(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The larger of each pair; beside a NaN, the other one.'
def fmin(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The smaller of each pair; beside a NaN, the other one.'
def frac(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The fractional part, which has the sign of `x`.'
def frac_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `frac`.'
from paddle import framework as framework
from paddle.tensor.floating_point import frexp as frexp
from paddle.tensor.exchange import from_dlpack as from_dlpack
from paddle.tensor.exchange import from_numpy as from_numpy
def full(shape: ShapeLike = ..., fill_value: Operand | str = ..., dtype: DTypeLike | None = None, name: str | None = None, *, out: Tensor | None = None, device: PlaceLike = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, size: ShapeLike = ...) -> Tensor: '`fill_value` everywhere. The dtype is the default float, unless the value is a bool or complex.'
def full_like(x: Tensor = ..., fill_value: Operand | str = ..., dtype: DTypeLike | None = None, name: str | None = None, *, device: PlaceLike = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, input: Tensor = ...) -> Tensor: '`full` with the shape of `x`, and by default its dtype.'
def gammainc(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The regularised lower incomplete gamma function of shape `x`, at `y`.'
def gammainc_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `gammainc`.'
def gammaincc(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`1 - gammainc(x, y)`, accurate where that is small.'
def gammaincc_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `gammaincc`.'
def gammaln(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The same as `lgamma`.'
def gammaln_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `gammaln`.'
@overload
def gather(x: Tensor, index: Tensor, axis: SizeLike | None = None, name: str | None = None, out: Tensor | None = None) -> Tensor: 'The entries of an axis at `index`; a 0-D index removes the axis.'
@overload
def gather(*args: Any, **kwargs: Any) -> Tensor: 'The entries of an axis at `index`; a 0-D index removes the axis.'
from paddle.tensor.gathering import gather_nd as gather_nd
def gcd(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The greatest common divisor.'
def gcd_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `gcd`.'
def ge(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x >= y`.'
from paddle import geometric as geometric
from paddle.tensor.random import geometric_ as geometric_
def ger(x: Tensor = ..., y: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., vec2: Tensor = ...) -> Tensor: 'The product of each element of `x` with each of `y`, as a matrix.'
from paddle.device.accelerators import get_all_custom_device_type as get_all_custom_device_type
from paddle.amp.auto_cast import get_autocast_dtype as get_autocast_dtype
get_autocast_cpu_dtype = get_autocast_dtype
from paddle.amp.auto_cast import get_autocast_dtype as get_autocast_dtype
from paddle.amp.auto_cast import get_autocast_dtype as get_autocast_dtype
get_autocast_gpu_dtype = get_autocast_dtype
from paddle.framework.random import get_cuda_rng_state as get_cuda_rng_state
from paddle.device.accelerators import get_cudnn_version as get_cudnn_version
from paddle.device import get_default_device as get_default_device
from paddle.framework.dtype import get_default_dtype as get_default_dtype
from paddle.device import get_device as get_device
from paddle.base.flags import get_flags as get_flags
from paddle.framework.random import get_rng_state as get_rng_state
from paddle.autograd.backward_mode import grad as grad
def greater(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x > y`.'
def greater_equal(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x >= y`.'
def greater_equal_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `greater_equal`.'
def greater_than(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x > y`.'
def greater_than_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `greater_than`.'
def group_norm(x: Tensor = ..., num_groups: builtins.int = ..., epsilon: builtins.float = 1e-05, weight: Tensor | None = None, bias: Tensor | None = None, data_format: str = 'NCHW', name: str | None = None, *, input: Tensor = ..., eps: builtins.float = ...) -> Tensor: 'Standardise each group of channels of each sample. `weight` and `bias` are per channel.'
def gt(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x > y`.'
half: DType
from paddle.audio.functional.window import hamming_window as hamming_window
def hann_window(window_length: builtins.int, periodic: builtins.bool = True, *, dtype: DTypeLike | None = 'float32', layout: str | None = None, device: PlaceLike = None, pin_memory: builtins.bool = False, requires_grad: builtins.bool = False) -> Tensor: 'The Hann window.'
from paddle import hapi as hapi
def heaviside(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '0 where `x` is negative, 1 where it is positive, and `y` at 0.'
from paddle.tensor.linalg.statistics import histogram as histogram
from paddle.tensor.linalg.statistics import histogram_bin_edges as histogram_bin_edges
from paddle.tensor.linalg.statistics import histogramdd as histogramdd
from paddle.tensor.splitting import hsplit as hsplit
from paddle.tensor.joining import hstack as hstack
from paddle import hub as hub
def hypot(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`sqrt(x * x + y * y)`, without overflow.'
def hypot_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `hypot`.'
def i0(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The modified Bessel function of the first kind, of order 0.'
def i0_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `i0`.'
def i0e(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: '`exp(-abs(x)) * i0(x)`, without overflow.'
def i1(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The modified Bessel function of the first kind, of order 1.'
def i1e(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: '`exp(-abs(x)) * i1(x)`, without overflow.'
def iinfo(dtype: DTypeLike = ..., *, type: DTypeLike = ...) -> IntegerLimits: 'The range of an integer dtype.'
from paddle.tensor.attribute import imag as imag
from paddle.base.mode import in_dynamic_mode as in_dynamic_mode
from paddle.tensor.math import increment as increment
from paddle import incubate as incubate
@overload
def index_add(x: Tensor = ..., index: Tensor = ..., axis: builtins.int = ..., value: Tensor = ..., alpha: builtins.float = 1, name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., dim: builtins.int = ..., source: Tensor = ...) -> Tensor: 'A copy of `x` with `alpha * value` added to what `index_select` would read.'
@overload
def index_add(*args: Any, **kwargs: Any) -> Tensor: 'A copy of `x` with `alpha * value` added to what `index_select` would read.'
@overload
def index_add_(x: Tensor = ..., index: Tensor = ..., axis: builtins.int = ..., value: Tensor = ..., alpha: builtins.float = 1, name: str | None = None, *, input: Tensor = ..., dim: builtins.int = ..., source: Tensor = ...) -> Tensor: 'The in-place form of `index_add`.'
@overload
def index_add_(*args: Any, **kwargs: Any) -> Tensor: 'The in-place form of `index_add`.'
from paddle.tensor.scattering import index_fill as index_fill
def index_fill_(x: Tensor, index: Tensor, axis: builtins.int, value: Operand, name: str | None = None) -> Tensor: 'The in-place form of `index_fill`.'
def index_put(x: Tensor = ..., indices: Sequence[Tensor] = ..., value: Operand = ..., accumulate: builtins.bool = False, name: str | None = None, *, input: Tensor = ..., values: Operand = ...) -> Tensor: 'A copy of `x` with `value` assigned, or added, to `x[indices]`.'
def index_put_(x: Tensor = ..., indices: Sequence[Tensor] = ..., value: Operand = ..., accumulate: builtins.bool = False, name: str | None = None, *, input: Tensor = ..., values: Operand = ...) -> Tensor: 'The in-place form of `index_put`.'
from paddle.tensor.gathering import index_sample as index_sample
@overload
def index_select(x: Tensor = ..., index: Tensor = ..., axis: builtins.int = 0, name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., dim: builtins.int = ...) -> Tensor: 'The entries of an axis at a 1-D `index`.'
@overload
def index_select(*args: Any, **kwargs: Any) -> Tensor: 'The entries of an axis at a 1-D `index`.'
inf: builtins.float
from paddle import inference as inference
def inner(x: Tensor = ..., y: Tensor = ..., name: str | None = None, *, input: Tensor = ..., other: Tensor = ...) -> Tensor: 'The sum of products over the last axis, for each row of `x` with each of `y`. A lone element scales.'
int: DType
int16: DType
int32: DType
int64: DType
int8: DType
def inverse(x: Tensor = ..., name: str | None = None, *, A: Tensor = ..., input: Tensor = ...) -> Tensor: 'The inverse of a square matrix. A singular one is an error.'
from paddle import io as io
from paddle.amp.auto_cast import is_autocast_enabled as is_autocast_enabled
from paddle.device.accelerators import is_compiled_with_cinn as is_compiled_with_cinn
from paddle.device.accelerators import is_compiled_with_cuda as is_compiled_with_cuda
from paddle.device.accelerators import is_compiled_with_custom_device as is_compiled_with_custom_device
from paddle.device.accelerators import is_compiled_with_distribute as is_compiled_with_distribute
from paddle.device.accelerators import is_compiled_with_ipu as is_compiled_with_ipu
from paddle.device.accelerators import is_compiled_with_rocm as is_compiled_with_rocm
from paddle.device.accelerators import is_compiled_with_xpu as is_compiled_with_xpu
def is_complex(x: Tensor = ..., *, input: Tensor = ...) -> builtins.bool: 'Whether the dtype is a complex one.'
from paddle.tensor.logic import is_empty as is_empty
def is_floating_point(x: Tensor = ..., *, input: Tensor = ...) -> builtins.bool: 'Whether the dtype is a real float.'
from paddle.autograd.grad_mode import is_grad_enabled as is_grad_enabled
from paddle.tensor.attribute import is_integer as is_integer
def is_tensor(x: Tensor | Any = ..., *, obj: Tensor | Any = ...) -> builtins.bool: 'Whether `x` is a tensor, eager or static.'
def isclose(x: Tensor = ..., y: Tensor = ..., rtol: builtins.float = 1e-05, atol: builtins.float = 1e-08, equal_nan: builtins.bool = False, name: str | None = None, *, input: Tensor = ..., other: Tensor = ...) -> Tensor: 'Whether `|x - y| <= atol + rtol * |y|`, for each pair.'
def isfinite(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'Whether each element is neither infinite nor NaN.'
def isin(x: Tensor = ..., test_x: Tensor = ..., assume_unique: builtins.bool = False, invert: builtins.bool = False, name: str | None = None, *, elements: Tensor = ..., test_elements: Tensor = ...) -> Tensor: 'Whether each element occurs in `test_x`, or with `invert` not. The hint `assume_unique` is unused.'
def isinf(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'Whether each element is infinite.'
def isnan(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'Whether each element is NaN.'
from paddle.tensor.floating_point import isneginf as isneginf
from paddle.tensor.floating_point import isposinf as isposinf
from paddle.tensor.floating_point import isreal as isreal
from paddle import jit as jit
from paddle.audio.functional.window import kaiser_window as kaiser_window
def kron(x: Tensor = ..., y: Tensor = ..., name: str | None = None, *, input: Tensor = ..., other: Tensor = ...) -> Tensor: 'The Kronecker product: a copy of `y` for each element of `x`, scaled by it.'
from paddle.tensor.search import kthvalue as kthvalue
def layer_norm(x: Tensor = ..., normalized_shape: builtins.int | Sequence[builtins.int] = ..., weight: Tensor | None = None, bias: Tensor | None = None, epsilon: builtins.float = 1e-05, name: str | None = None, *, input: Tensor = ..., eps: builtins.float = ...) -> Tensor: 'Standardise over the last axes, which have `normalized_shape`.'
def lcm(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The least common multiple.'
def lcm_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `lcm`.'
def ldexp(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x * 2 ** y`, in at least float32.'
def ldexp_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `ldexp`.'
def le(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x <= y`.'
from paddle.tensor.math import lerp as lerp
def lerp_(x: Tensor, y: Tensor, weight: Operand, name: str | None = None) -> Tensor: 'The in-place form of `lerp`.'
def less(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x < y`.'
def less_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `less_than`.'
def less_equal(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x <= y`.'
def less_equal_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `less_equal`.'
def less_than(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x < y`.'
def less_than_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `less_than`.'
def lgamma(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: "The logarithm of the gamma function's absolute value."
def lgamma_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `lgamma`.'
from paddle import linalg as linalg
def linspace(start: Operand, stop: Operand = ..., num: SizeLike = ..., dtype: DTypeLike | None = None, name: str | None = None, *, out: Tensor | None = None, device: PlaceLike = None, requires_grad: builtins.bool = False, end: Operand = ..., steps: SizeLike = ...) -> Tensor: '`num` evenly spaced numbers from `start` to `stop`, both included.'
from paddle.framework.io import load as load
def log(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The natural logarithm.'
def log10(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The logarithm to base 10.'
def log10_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `log10`.'
def log1p(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: '`log(1 + x)`, accurate near zero.'
def log1p_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `log1p`.'
def log2(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The logarithm to base 2.'
def log2_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `log2`.'
def log_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `log`.'
from paddle.tensor.random import log_normal as log_normal
from paddle.tensor.random import log_normal_ as log_normal_
def logaddexp(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`log(exp(x) + exp(y))`, without overflow.'
def logcumsumexp(x: Tensor = ..., axis: SizeLike | None = None, dtype: DTypeLike | None = None, name: str | None = None, *, input: Tensor = ..., dim: SizeLike | None = ...) -> Tensor: '`log(cumsum(exp(x)))` without overflow, computed in `dtype`.'
def logical_and(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: 'Whether both are not zero.'
def logical_and_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `logical_and`.'
def logical_not(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'Whether each element is zero.'
def logical_not_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `logical_not`.'
def logical_or(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: 'Whether either is not zero.'
def logical_or_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `logical_or`.'
def logical_xor(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: 'Whether exactly one is not zero.'
def logical_xor_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `logical_xor`.'
def logit(x: Tensor = ..., eps: builtins.float | None = None, name: str | None = None, *, input: Tensor = ...) -> Tensor: '`log(x / (1 - x))`. With `eps`, `x` is first held between `eps` and `1 - eps`.'
def logit_(x: Tensor = ..., eps: builtins.float | None = None, name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `logit`.'
from paddle.tensor.creation import logspace as logspace
def logsumexp(x: Tensor = ..., axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: '`log(sum(exp(x)))`, without overflow.'
long: DType
def lt(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x < y`.'
from paddle.framework.random import seed as seed
manual_seed = seed
from paddle.tensor.scattering import masked_fill as masked_fill
def masked_fill_(x: Tensor, mask: Tensor, value: Operand, name: str | None = None) -> Tensor: 'The in-place form of `masked_fill`.'
from paddle.tensor.scattering import masked_scatter as masked_scatter
def masked_scatter_(x: Tensor, mask: Tensor, value: Tensor, name: str | None = None) -> Tensor: 'The in-place form of `masked_scatter`.'
def masked_select(x: Tensor = ..., mask: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The elements of `x` where `mask` is true, in one row. The two broadcast.'
def matmul(x: Tensor = ..., y: Tensor = ..., transpose_x: builtins.bool = False, transpose_y: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Tensor = ...) -> Tensor: '`x @ y`, for vectors, matrices and stacks of matrices whose leading axes broadcast.'
from paddle.tensor.linalg.products import matrix_transpose as matrix_transpose
from paddle.tensor.reduction import max as max
def maximum(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The larger of each pair; NaN if either is.'
def mean(x: Tensor = ..., axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, dtype: DTypeLike | None = None, out: Tensor | None = None, input: Tensor = ..., dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'The mean, computed in `dtype`. That of bools, int32 or int64 is cast back to their dtype.'
@overload
def median(x: Tensor = ..., axis: builtins.int | None = None, keepdim: builtins.bool = False, mode: str = 'avg', name: str | None = None, *, out: Any = None, input: Tensor = ..., dim: builtins.int | None = ..., keepdims: builtins.bool = ...) -> Any: 'The middle element; of two, their mean ("avg") or the lower ("min"). NaN if any element is.'
@overload
def median(*args: Any, **kwargs: Any) -> Any: 'The middle element; of two, their mean ("avg") or the lower ("min"). NaN if any element is.'
from paddle.tensor.manipulation import meshgrid as meshgrid
from paddle import metric as metric
from paddle.tensor.reduction import min as min
def minimum(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The smaller of each pair; NaN if either is.'
from paddle.tensor.products import mm as mm
def mod(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x % y`, which has the sign of `y`.'
def mod_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `remainder`.'
from paddle.tensor.search import mode as mode
from paddle.tensor.manipulation import moveaxis as moveaxis
from paddle.tensor.search import msort as msort
def mul(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x * y`.'
def mul_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `multiply`.'
from paddle.tensor.special_functions import multigammaln as multigammaln
def multigammaln_(x: Tensor, p: builtins.int, name: str | None = None) -> Tensor: 'The in-place form of `multigammaln`.'
def multinomial(x: Tensor = ..., num_samples: SizeLike = 1, replacement: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'Positions on the last axis of `x`, drawn in proportion to the weights there.'
from paddle.tensor.combinatorics import multiplex as multiplex
def multiply(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x * y`.'
def multiply_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `multiply`.'
from paddle.tensor.linalg.products import mv as mv
nan: builtins.float
def nan_to_num(x: Tensor = ..., nan: builtins.float = 0.0, posinf: builtins.float | None = None, neginf: builtins.float | None = None, name: str | None = None, *, input: Tensor = ...) -> Tensor: "Replace NaN and the infinities, by default with 0 and with the dtype's extremes."
def nan_to_num_(x: Tensor = ..., nan: builtins.float = 0.0, posinf: builtins.float | None = None, neginf: builtins.float | None = None, name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `nan_to_num`.'
def nanmean(x: Tensor = ..., axis: AxesLike = None, keepdim: builtins.bool = False, name: str | None = None, *, input: Tensor = ..., dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'The mean of the elements that are not NaN.'
def nanmedian(x: Tensor = ..., axis: AxesLike = None, keepdim: builtins.bool = False, mode: str = 'avg', name: str | None = None, *, input: Tensor = ..., dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Any: '`median` of the elements that are not NaN. Positions come with "min" and an axis that is no list.'
def nanquantile(x: Tensor = ..., q: builtins.float | Sequence[builtins.float] | Tensor = ..., axis: AxesLike = None, keepdim: builtins.bool = False, interpolation: str = 'linear', name: str | None = None, *, input: Tensor = ..., dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: '`quantile` of the elements that are not NaN.'
def nansum(x: Tensor = ..., axis: AxesLike = None, dtype: DTypeLike | None = None, keepdim: builtins.bool = False, name: str | None = None, *, input: Tensor = ..., dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: '`sum`, with NaN as zero.'
from paddle.tensor.manipulation import narrow as narrow
def ne(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x != y`.'
from paddle.tensor.math import neg as neg
def neg_(x: Tensor, name: str | None = None) -> Tensor: 'The in-place form of `neg`.'
def negative(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: '`-x`.'
newaxis: None
def nextafter(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The float next to `x` in the direction of `y`.'
from paddle import nn as nn
from paddle.autograd.grad_mode import no_grad as no_grad
def nonzero(x: Tensor = ..., as_tuple: builtins.bool = False, *, out: Tensor | None = None, input: Tensor = ...) -> Any: 'The coordinates of the elements that are not zero: one row each, or one tensor for each axis.'
def norm(x: Tensor = ..., p: builtins.float | str | None = None, axis: AxesLike = None, keepdim: builtins.bool = False, out: Tensor | None = None, dtype: DTypeLike | None = None, name: str | None = None, *, input: Tensor = ..., A: Tensor = ..., ord: builtins.float | str | None = ..., dim: AxesLike = ...) -> Tensor: '`matrix_norm` on two axes, and otherwise `vector_norm`. By default `p` is 2 for both.'
def normal(mean: Operand = 0.0, std: Operand = 1.0, shape: ShapeLike | None = None, name: str | None = None, *, out: Tensor | None = None, size: ShapeLike | None = ...) -> Tensor: 'Normal. If `mean` or `std` is a tensor, it gives the shape and the dtype.'
from paddle.tensor.random import normal_ as normal_
def not_equal(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x != y`.'
def not_equal_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `not_equal`.'
from paddle.tensor.stat import numel as numel
@overload
def ones(shape: ShapeLike = ..., dtype: DTypeLike | None = None, name: str | None = None, *, out: Tensor | None = None, device: PlaceLike = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, size: ShapeLike = ...) -> Tensor: 'All ones.'
@overload
def ones(*sizes: SizeLike, **kwargs: Any) -> Tensor: 'All ones.'
def ones_like(x: Tensor = ..., dtype: DTypeLike | None = None, name: str | None = None, *, device: PlaceLike = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, input: Tensor = ...) -> Tensor: '`ones` with the shape of `x`, and by default its dtype.'
from paddle import onnx as onnx
from paddle import optimizer as optimizer
def outer(x: Tensor = ..., y: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., vec2: Tensor = ...) -> Tensor: 'The product of each element of `x` with each of `y`, as a matrix.'
from paddle.nn.functional.distance import pdist as pdist
@overload
def permute(input: Tensor, dims: Sequence[builtins.int]) -> Tensor: 'A view with the axes in the order `dims`, which may leave out the last ones.'
@overload
def permute(x: Tensor, /, *sizes: SizeLike, **kwargs: Any) -> Tensor: 'A view with the axes in the order `dims`, which may leave out the last ones.'
pi: builtins.float
from paddle import pir as pir
from paddle import pir_utils as pir_utils
from paddle.tensor.random import poisson as poisson
from paddle.tensor.creation import polar as polar
from paddle.tensor.special_functions import polygamma as polygamma
def polygamma_(x: Tensor, n: builtins.int, name: str | None = None) -> Tensor: 'The in-place form of `polygamma`.'
from paddle.tensor.math import positive as positive
def pow(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., exponent: Operand = ...) -> Tensor: '`x ** y`, except that integers stay integers: a number in the exponent loses its fraction.'
def pow_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., exponent: Operand = ...) -> Tensor: 'The in-place form of `pow`.'
def prod(x: Tensor = ..., axis: AxesLike = None, keepdim: builtins.bool = False, dtype: DTypeLike | None = None, out: Tensor | None = None, name: str | None = None, *, input: Tensor = ..., dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'The product, computed in `dtype`.'
from paddle import profiler as profiler
from paddle.tensor.scattering import put_along_axis as put_along_axis
def put_along_axis_(arr: Tensor, indices: Tensor, values: Operand, axis: builtins.int, reduce: str = 'assign', include_self: builtins.bool = True, broadcast: builtins.bool = True) -> Tensor: 'The in-place form of `put_along_axis`.'
def quantile(x: Tensor = ..., q: builtins.float | Sequence[builtins.float] | Tensor = ..., axis: AxesLike = None, keepdim: builtins.bool = False, interpolation: str = 'linear', name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'The value below which lies the share `q` of the elements. Several shares give a new first axis.'
from paddle import quantization as quantization
def rad2deg(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'Radians as degrees.'
@overload
def rand(shape: ShapeLike = ..., dtype: DTypeLike | None = None, name: str | None = None, *, out: Tensor | None = None, device: PlaceLike = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, size: ShapeLike = ...) -> Tensor: 'Uniform in [0, 1).'
@overload
def rand(*sizes: SizeLike, **kwargs: Any) -> Tensor: 'Uniform in [0, 1).'
from paddle.tensor.random import rand_like as rand_like
def randint(low: builtins.int = 0, high: builtins.int | None = None, shape: ShapeLike = ..., dtype: DTypeLike | None = None, name: str | None = None, *, size: ShapeLike = ...) -> Tensor: 'Integers from `low` up to but not including `high`; from 0 if only one bound is given.'
def randint_like(x: Tensor = ..., low: builtins.int = 0, high: builtins.int | None = None, dtype: DTypeLike | None = None, name: str | None = None, *, input: Tensor = ...) -> Tensor: '`randint` in the shape of `x`, and by default its dtype, which need not be an integer one.'
@overload
def randn(shape: ShapeLike = ..., dtype: DTypeLike | None = None, name: str | None = None, *, out: Tensor | None = None, device: PlaceLike = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, size: ShapeLike = ...) -> Tensor: 'Normal, with mean 0 and variance 1.'
@overload
def randn(*sizes: SizeLike, **kwargs: Any) -> Tensor: 'Normal, with mean 0 and variance 1.'
def randn_like(x: Tensor = ..., dtype: DTypeLike | None = None, name: str | None = None, *, device: PlaceLike = None, requires_grad: builtins.bool = False, input: Tensor = ...) -> Tensor: '`randn` in the shape of `x`, and by default its dtype.'
def random_(x: Tensor, from_: builtins.int = 0, to: builtins.int | None = None, *, generator: None = None) -> Tensor: 'Fill `x` as `randint` would. Without bounds, up to the last of the integers that its dtype holds.'
from paddle.tensor.random import randperm as randperm
from paddle.tensor.creation import range as range
def rank(input: Tensor) -> Tensor: 'The number of axes, as a 0-D int32 tensor.'
from paddle.tensor.manipulation import ravel as ravel
from paddle.tensor.attribute import real as real
def reciprocal(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: '`1 / x`.'
def reciprocal_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `reciprocal`.'
from paddle.tensor.reduction import reduce_as as reduce_as
from paddle import regularizer as regularizer
def remainder(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x % y`, which has the sign of `y`.'
def remainder_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `remainder`.'
from paddle.tensor.products import renorm as renorm
def renorm_(x: Tensor, p: builtins.float, axis: builtins.int, max_norm: builtins.float) -> Tensor: 'The in-place form of `renorm`.'
@overload
def repeat(input: Tensor, repeats: ShapeLike) -> Tensor: 'Another name for `tile`.'
@overload
def repeat(x: Tensor, /, *sizes: SizeLike, **kwargs: Any) -> Tensor: 'Another name for `tile`.'
def repeat_interleave(x: Tensor = ..., repeats: builtins.int | Tensor = ..., axis: builtins.int | None = None, name: str | None = None, *, output_size: builtins.int | None = None, input: Tensor = ..., dim: builtins.int | None = ...) -> Tensor: 'Each entry of an axis, or of the flattened `x`, as often as `repeats` says for all or for each.'
@overload
def reshape(x: Tensor = ..., shape: ShapeLike = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The same elements in another shape, as a view if possible. -1 is inferred, and 0 keeps a size.'
@overload
def reshape(x: Tensor, /, *sizes: SizeLike, **kwargs: Any) -> Tensor: 'The same elements in another shape, as a view if possible. -1 is inferred, and 0 keeps a size.'
@overload
def reshape_(x: Tensor = ..., shape: ShapeLike = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: '`reshape` in place. Earlier views of `x` stay as they are.'
@overload
def reshape_(*args: Any, **kwargs: Any) -> Tensor: '`reshape` in place. Earlier views of `x` stay as they are.'
from paddle.tensor.strided import resize_ as resize_
from paddle.tensor.manipulation import flip as flip
reverse = flip
def roll(x: Tensor = ..., shifts: SizeLike | ShapeLike = ..., axis: AxesLike = None, name: str | None = None, *, input: Tensor = ..., dims: AxesLike = ..., dim: AxesLike = ...) -> Tensor: 'Shift the elements cyclically along the given axes, or as one row.'
from paddle.tensor.manipulation import rot90 as rot90
def round(x: Tensor = ..., decimals: builtins.int = 0, name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'Round to `decimals` places; a tie goes to the even neighbour. Integers stay as they are.'
def round_(x: Tensor = ..., decimals: builtins.int = 0, name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `round`.'
from paddle.tensor.joining import vstack as vstack
row_stack = vstack
def rsqrt(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: '`1 / sqrt(x)`.'
def rsqrt_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `rsqrt`.'
from paddle.framework.io import save as save
from paddle.tensor.math import scale as scale
def scale_(x: Tensor, scale: Operand = 1.0, bias: Operand = 0.0, bias_after_scale: builtins.bool = True, act: str | None = None, name: str | None = None) -> Tensor: 'The in-place form of `scale`.'
@overload
def scatter(x: Tensor, index: Tensor, updates: Tensor, overwrite: builtins.bool = True, name: str | None = None, out: Tensor | None = None) -> Tensor: 'A copy of `x` with the rows at `index` replaced by their last update, or else by the sum of them.'
@overload
def scatter(*args: Any, **kwargs: Any) -> Tensor: 'A copy of `x` with the rows at `index` replaced by their last update, or else by the sum of them.'
@overload
def scatter_(x: Tensor = ..., index: Tensor = ..., updates: Tensor = ..., overwrite: builtins.bool = True, name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `scatter`.'
@overload
def scatter_(*args: Any, **kwargs: Any) -> Tensor: 'The in-place form of `scatter`.'
from paddle.tensor.scattering import scatter_add as scatter_add
def scatter_add_(input: Tensor, dim: builtins.int, index: Tensor, src: Tensor) -> Tensor: 'The in-place form of `scatter_add`.'
def scatter_nd(index: Tensor, updates: Tensor, shape: ShapeLike, name: str | None = None) -> Tensor: '`scatter_nd_add` into zeros.'
from paddle.tensor.scattering import scatter_nd_add as scatter_nd_add
from paddle.tensor.scattering import scatter_reduce as scatter_reduce
def searchsorted(sorted_sequence: Tensor, values: Tensor = ..., out_int32: builtins.bool = False, right: builtins.bool = False, name: str | None = None, *, side: str | None = None, out: Tensor | None = None, sorter: Tensor | None = None, input: Tensor = ...) -> Tensor: 'Where each value fits into a sorted last axis: before its equals, or with `right` after them.'
from paddle.framework.random import seed as seed
from paddle.tensor.scattering import select_scatter as select_scatter
def set_(x: Tensor, source: Tensor | None = None, shape: ShapeLike | None = None, stride: ShapeLike | None = None, offset: SizeLike = 0, name: str | None = None) -> Tensor: 'Make `x` share the elements of `source`, or those that `as_strided` gives. No gradient flows back.'
from paddle.framework.random import set_cuda_rng_state as set_cuda_rng_state
from paddle.device import set_default_device as set_default_device
from paddle.framework.dtype import set_default_dtype as set_default_dtype
from paddle.device import set_device as set_device
from paddle.base.flags import set_flags as set_flags
from paddle.autograd.grad_mode import set_grad_enabled as set_grad_enabled
from paddle.tensor.printing import set_printoptions as set_printoptions
from paddle.framework.random import set_rng_state as set_rng_state
def sgn(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: '-1, 0 or 1; of a complex number, `x / abs(x)`.'
from paddle.tensor.attribute import shape as shape
from paddle.tensor.gathering import shard_index as shard_index
short: DType
def sigmoid(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: '`1 / (1 + exp(-x))`.'
def sigmoid_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `sigmoid`.'
def sign(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The same as `sgn`.'
from paddle import signal as signal
def signbit(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'Whether the sign is negative, as it is for -0.0.'
def sin(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The sine.'
def sin_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `sin`.'
def sinc(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: '`sin(pi * x) / (pi * x)`, and 1 at 0.'
def sinc_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `sinc`.'
def sinh(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The hyperbolic sine.'
def sinh_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `sinh`.'
from paddle.tensor.manipulation import slice as slice
from paddle.tensor.scattering import slice_scatter as slice_scatter
from paddle.tensor.compat_softmax import softmax as softmax
from paddle.tensor.search import sort as sort
from paddle import sparse as sparse
from paddle import special as special
from paddle.tensor.splitting import split as split
from paddle.tensor.splitting import split_with_sizes as split_with_sizes
def sqrt(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The square root.'
def sqrt_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `sqrt`.'
def square(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: '`x * x`.'
def square_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `square`.'
def squeeze(x: Tensor = ..., axis: AxesLike = None, name: str | None = None, *, input: Tensor = ..., dim: AxesLike = ...) -> Tensor: 'Remove the given axes, or all, that have size 1. If a given axis has unknown size, that must be 1.'
@overload
def squeeze_(x: Tensor = ..., axis: AxesLike = None, name: str | None = None, *, input: Tensor = ..., dim: AxesLike = ...) -> Tensor: '`squeeze` in place. Earlier views of `x` stay as they are.'
@overload
def squeeze_(*args: Any, **kwargs: Any) -> Tensor: '`squeeze` in place. Earlier views of `x` stay as they are.'
def stack(x: Sequence[Tensor] = ..., axis: builtins.int = 0, name: str | None = None, *, out: Tensor | None = None, tensors: Sequence[Tensor] = ..., dim: builtins.int = ...) -> Tensor: 'Join tensors of one shape along a new axis.'
from paddle.tensor.random import standard_gamma as standard_gamma
from paddle.tensor.random import standard_normal as standard_normal
from paddle.tensor.math import stanh as stanh
from paddle import static as static
def std(x: Tensor = ..., axis: AxesLike = None, unbiased: builtins.bool = True, keepdim: builtins.bool = False, name: str | None = None, *, input: Tensor = ..., dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'The square root of `var`.'
from paddle.tensor.manipulation import strided_slice as strided_slice
def sub(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, alpha: Number = 1, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x - alpha * y`.'
def sub_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, alpha: Number = 1, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `subtract`.'
def subtract(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, alpha: Number = 1, out: Tensor | None = None, input: Tensor = ..., other: Operand = ...) -> Tensor: '`x - alpha * y`.'
def subtract_(x: Tensor = ..., y: Operand = ..., name: str | None = None, *, alpha: Number = 1, input: Tensor = ..., other: Operand = ...) -> Tensor: 'The in-place form of `subtract`.'
def sum(x: Tensor = ..., axis: AxesLike = None, dtype: DTypeLike | None = None, keepdim: builtins.bool = False, name: str | None = None, *, out: Tensor | None = None, input: Tensor = ..., dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'The sum, computed in `dtype`. Integers and bools are counted in int64 by default.'
@overload
def summary(net: Layer, input_size: Any = None, dtypes: Any = None, input: Any = None) -> dict[str, builtins.int]: 'Print each layer\'s shapes and parameters, and return "total_params" and "trainable_params".'
@overload
def summary(*args: Any, **kwargs: Any) -> dict[str, builtins.int]: 'Print each layer\'s shapes and parameters, and return "total_params" and "trainable_params".'
def swapaxes(x: Tensor = ..., perm: Sequence[builtins.int] = ..., name: str | None = None, *, input: Tensor = ..., dim0: Sequence[builtins.int] = ..., dim1: str | None = ..., axis0: Sequence[builtins.int] = ..., axis1: str | None = ...) -> Tensor: 'A view with the axes in the order `perm`. `transpose(x, a, b)` swaps two axes.'
def swapdims(x: Tensor = ..., perm: Sequence[builtins.int] = ..., name: str | None = None, *, input: Tensor = ..., dim0: Sequence[builtins.int] = ..., dim1: str | None = ..., axis0: Sequence[builtins.int] = ..., axis1: str | None = ...) -> Tensor: 'A view with the axes in the order `perm`. `transpose(x, a, b)` swaps two axes.'
from paddle import sysconfig as sysconfig
from paddle.tensor.linalg.products import t as t
def t_(input: Tensor, name: str | None = None) -> Tensor: 'The in-place form of `t`.'
def take(x: Tensor = ..., index: Tensor = ..., mode: str = 'raise', name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The elements at flat positions. One out of range is an error, or is wrapped or clipped into it.'
def take_along_axis(arr: Tensor = ..., indices: Tensor = ..., axis: builtins.int = ..., broadcast: builtins.bool = True, *, out: Tensor | None = None, input: Tensor = ..., dim: builtins.int = ...) -> Tensor: 'For each element of `indices`, the element of `arr` that it names on `axis`.'
def take_along_dim(arr: Tensor = ..., indices: Tensor = ..., axis: builtins.int = ..., broadcast: builtins.bool = True, *, out: Tensor | None = None, input: Tensor = ..., dim: builtins.int = ...) -> Tensor: 'For each element of `indices`, the element of `arr` that it names on `axis`.'
def tan(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The tangent.'
def tan_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `tan`.'
def tanh(x: Tensor = ..., name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'The hyperbolic tangent.'
def tanh_(x: Tensor = ..., name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `tanh`.'
from paddle import tensor as tensor
def tensor_split(x: Tensor = ..., num_or_indices: builtins.int | ShapeLike = ..., axis: SizeLike = 0, name: str | None = None, *, input: Tensor = ..., dim: SizeLike = ..., indices_or_sections: builtins.int | ShapeLike = ..., indices: builtins.int | ShapeLike = ..., sections: builtins.int | ShapeLike = ...) -> list[Tensor]: 'Copies of the parts between some indices, or of a number of parts, the first of which may be longer.'
from paddle.tensor.tensor_product import tensordot as tensordot
from paddle import text as text
@overload
def tile(x: Tensor = ..., repeat_times: ShapeLike = ..., name: str | None = None, *, input: Tensor = ..., dims: ShapeLike = ...) -> Tensor: 'Repeat `x` whole along each of its last axes.'
@overload
def tile(x: Tensor, /, *sizes: SizeLike, **kwargs: Any) -> Tensor: 'Repeat `x` whole along each of its last axes.'
from paddle.tensor.exchange import to_dlpack as to_dlpack
def to_tensor(data: Any, dtype: DTypeLike | None = None, place: PlaceLike = None, stop_gradient: builtins.bool = True, *, device: PlaceLike = ...) -> Tensor: 'A copy of `data`, without history.'
from paddle.tensor.manipulation import tolist as tolist
from paddle.tensor.search import top_p_sampling as top_p_sampling
def topk(x: Tensor = ..., k: SizeLike = ..., axis: builtins.int | None = None, largest: builtins.bool = True, sorted: builtins.bool = True, name: str | None = None, *, out: tuple[Tensor, Tensor] | None = None, input: Tensor = ..., dim: builtins.int | None = ...) -> TopKRetType: 'The `k` largest or smallest elements along an axis, by default the last, and their positions.'
def trace(x: Tensor = ..., offset: builtins.int = 0, axis1: builtins.int = 0, axis2: builtins.int = 1, name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The sum of `diagonal`.'
def transpose(x: Tensor = ..., perm: Sequence[builtins.int] = ..., name: str | None = None, *, input: Tensor = ..., dim0: Sequence[builtins.int] = ..., dim1: str | None = ..., axis0: Sequence[builtins.int] = ..., axis1: str | None = ...) -> Tensor: 'A view with the axes in the order `perm`. `transpose(x, a, b)` swaps two axes.'
@overload
def transpose_(x: Tensor = ..., perm: Sequence[builtins.int] = ..., name: str | None = None, *, input: Tensor = ..., dim0: Sequence[builtins.int] = ..., dim1: str | None = ..., axis0: Sequence[builtins.int] = ..., axis1: str | None = ...) -> Tensor: '`transpose` in place. Earlier views of `x` stay as they are.'
@overload
def transpose_(*args: Any, **kwargs: Any) -> Tensor: '`transpose` in place. Earlier views of `x` stay as they are.'
from paddle.tensor.cumulative import trapezoid as trapezoid
def tril(x: Tensor = ..., diagonal: builtins.int = 0, name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'Each matrix with zeros above its `diagonal`, which counts upward from the main one.'
def tril_(x: Tensor = ..., diagonal: builtins.int = 0, name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `tril`.'
from paddle.tensor.diagonals import tril_indices as tril_indices
def triu(x: Tensor = ..., diagonal: builtins.int = 0, name: str | None = None, *, out: Tensor | None = None, input: Tensor = ...) -> Tensor: 'Each matrix with zeros below its `diagonal`, which counts upward from the main one.'
def triu_(x: Tensor = ..., diagonal: builtins.int = 0, name: str | None = None, *, input: Tensor = ...) -> Tensor: 'The in-place form of `triu`.'
from paddle.tensor.diagonals import triu_indices as triu_indices
from paddle.tensor.math import true_divide as true_divide
from paddle.tensor.math import trunc as trunc
def trunc_(input: Tensor, name: str | None = None) -> Tensor: 'The in-place form of `trunc`.'
uint16: DType
uint32: DType
uint64: DType
uint8: DType
def unbind(input: Tensor, axis: builtins.int = 0, *, dim: builtins.int = ...) -> list[Tensor]: 'A view of `input` at each position of an axis.'
def unflatten(x: Tensor = ..., axis: builtins.int = ..., shape: ShapeLike = ..., name: str | None = None, *, input: Tensor = ..., dim: builtins.int = ..., sizes: ShapeLike = ...) -> Tensor: 'Split one axis into several. One size may be -1, for what remains.'
def unfold(x: Tensor, axis: builtins.int = ..., size: SizeLike = ..., step: SizeLike = ..., name: str | None = None, *, dimension: builtins.int = ...) -> Tensor: 'A view of the windows of `size` that are `step` apart on an axis. A new last axis runs through each.'
from paddle.tensor.random import uniform as uniform
def uniform_(x: Tensor, min: builtins.float = 0, max: builtins.float = 1.0, seed: builtins.int = 0, name: str | None = None, *, to: builtins.float = ...) -> Tensor: 'Fill `x` as `uniform` would.'
def unique(x: Tensor = ..., return_index: builtins.bool = False, return_inverse: builtins.bool = False, return_counts: builtins.bool = False, axis: builtins.int | None = None, dtype: DTypeLike = 'int64', sorted: builtins.bool = True, name: str | None = None, *, input: Tensor = ..., dim: builtins.int | None = ...) -> Any: 'The distinct elements, or entries of `axis`, in ascending order. As in Paddle, `sorted` is only a hint.'
def unique_consecutive(x: Tensor = ..., return_inverse: builtins.bool = False, return_counts: builtins.bool = False, axis: builtins.int | None = None, dtype: DTypeLike = 'int64', name: str | None = None, *, input: Tensor = ..., dim: builtins.int | None = ...) -> Any: 'The first of each run of equal elements, or entries of `axis`.'
def unsqueeze(x: Tensor = ..., axis: SizeLike | ShapeLike = ..., name: str | None = None, *, input: Tensor = ..., dim: SizeLike | ShapeLike = ...) -> Tensor: 'Insert axes of size 1, one after another.'
@overload
def unsqueeze_(x: Tensor = ..., axis: SizeLike | ShapeLike = ..., name: str | None = None, *, input: Tensor = ..., dim: SizeLike | ShapeLike = ...) -> Tensor: '`unsqueeze` in place. Earlier views of `x` stay as they are.'
@overload
def unsqueeze_(*args: Any, **kwargs: Any) -> Tensor: '`unsqueeze` in place. Earlier views of `x` stay as they are.'
from paddle.tensor.splitting import unstack as unstack
from paddle import utils as utils
from paddle.tensor.products import vander as vander
def var(x: Tensor = ..., axis: AxesLike = None, unbiased: builtins.bool | None = None, keepdim: builtins.bool = False, name: str | None = None, *, correction: builtins.float = 1, out: Tensor | None = None, input: Tensor = ..., dim: AxesLike = ..., keepdims: builtins.bool = ...) -> Tensor: 'The squared deviations from the mean, divided by their count less `correction` (1 if `unbiased`).'
def vecdot(x: Tensor, y: Tensor, axis: AxesLike = -1, name: str | None = None, *, dim: AxesLike = ...) -> Tensor: 'The sum of `conj(x) * y` over `axis`.'
from paddle import version as version
@overload
def view(x: Tensor, shape_or_dtype: ShapeLike | DTypeLike = ..., name: str | None = None, *, size: ShapeLike | DTypeLike = ..., dtype: ShapeLike | DTypeLike = ...) -> Tensor: 'The memory of `x` under another shape or dtype.'
@overload
def view(x: Tensor, /, *sizes: SizeLike, **kwargs: Any) -> Tensor: 'The memory of `x` under another shape or dtype.'
from paddle.tensor.manipulation import view_as as view_as
from paddle.tensor.manipulation import view_as_complex as view_as_complex
from paddle.tensor.manipulation import view_as_real as view_as_real
from paddle import vision as vision
from paddle.tensor.splitting import vsplit as vsplit
from paddle.tensor.joining import vstack as vstack
def where(condition: Tensor, x: Operand | None = None, y: Operand | None = None, name: str | None = None, *, out: Tensor | None = None, input: Operand | None = ..., other: Operand | None = ...) -> Any: '`x` where `condition` is true and `y` elsewhere; without them, `nonzero(condition, as_tuple=True)`.'
from paddle.tensor.search import where_ as where_
@overload
def zeros(shape: ShapeLike = ..., dtype: DTypeLike | None = None, name: str | None = None, *, out: Tensor | None = None, device: PlaceLike = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, size: ShapeLike = ...) -> Tensor: 'All zeros.'
@overload
def zeros(*sizes: SizeLike, **kwargs: Any) -> Tensor: 'All zeros.'
def zeros_like(x: Tensor = ..., dtype: DTypeLike | None = None, name: str | None = None, *, device: PlaceLike = None, requires_grad: builtins.bool = False, pin_memory: builtins.bool = False, input: Tensor = ...) -> Tensor: '`zeros` with the shape of `x`, and by default its dtype.'
