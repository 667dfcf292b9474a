"""Batches of Fourier transforms, one in each lane of a vector.

A task loads its signals into scratch as `[point, real or imaginary, lane]`, in digit-reversed order. It runs
the Cooley-Tukey passes in place, and then scales and stores the result:

    for each pass, with its radix:
        for each offset, with its twiddle factors:
            for each butterfly at that offset

A real signal is transformed as a complex one of half the length, with a split step after or before.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any, NamedTuple

import numpy as np

from paddlewheel.backend.common.buffers import BufferView, constant, temporary
from paddlewheel.backend.common.builder import INT64, Index
from paddlewheel.backend.common.launch import Launch
from paddlewheel.backend.common.tiling import ceil_div, merge_axes
from paddlewheel.backend.cpu.kernel import Kernel, per_thread_scratch
from paddlewheel.backend.cpu.kernels.map_reduce import dense
from paddlewheel.backend.cpu.kernels.operand import SHORT_AXIS, Operand
from paddlewheel.backend.cpu.target import Target
from paddlewheel.backend.cpu.values import Element, Pointer, unravel
from paddlewheel.ir.dims import larger
from paddlewheel.ir.dtypes import DType, Kind
from paddlewheel.ir.graph import Array, Operation
from paddlewheel.ir.symbolic import computed, example, pinned
from paddlewheel.ops.signal.fft import fft_c2c, fft_r2c

_RADICES = (4, 2, 3, 5, 7)
_MAX_POINTS = 8192  # points; a task's signals must stay in the second-level cache
_SPARE = 16  # points past the end, where the lanes of a last, partly filled vector go


@dataclass(frozen=True)
class Complex:
    """A pair of elements, with the arithmetic that butterflies need."""

    re: Any
    im: Any

    def __add__(self, other: Complex) -> Complex:
        return Complex(self.re + other.re, self.im + other.im)

    def __sub__(self, other: Complex) -> Complex:
        return Complex(self.re - other.re, self.im - other.im)

    def __mul__(self, other: Complex) -> Complex:
        fused = self.re.builder.intrinsic
        return Complex(
            fused("fmuladd", self.re, other.re, -(self.im * other.im)),
            fused("fmuladd", self.re, other.im, self.im * other.re),
        )

    def plus(self, other: Complex, weight: float) -> Complex:
        """`self + other * weight`, for a real weight."""
        fused = self.re.builder.intrinsic
        return Complex(
            fused("fmuladd", other.re, weight, self.re), fused("fmuladd", other.im, weight, self.im)
        )

    @property
    def conjugate(self) -> Complex:
        return Complex(self.re, -self.im)

    @property
    def times_minus_i(self) -> Complex:
        return Complex(self.im, -self.re)


def _butterfly(x: Sequence[Complex]) -> list[Complex]:
    """The DFT of one radix's points."""
    count = len(x)
    if count == 2:
        return [x[0] + x[1], x[0] - x[1]]
    if count == 4:
        (a, b), (c, d) = _butterfly(x[::2]), _butterfly(x[1::2])
        return [a + c, b + d.times_minus_i, a - c, b - d.times_minus_i]
    pairs = [(x[q] + x[-q], (x[q] - x[-q]).times_minus_i) for q in range(1, count // 2 + 1)]
    out = [sum((even for even, _ in pairs), x[0])] * count
    for k in range(1, count // 2 + 1):
        cosines, sines = x[0], Complex(-0.0, -0.0)
        for q, (even, odd) in enumerate(pairs, 1):
            angle = 2 * math.pi * k * q / count
            cosines = cosines.plus(even, math.cos(angle))
            sines += Complex(odd.re * math.sin(angle), odd.im * math.sin(angle))
        out[k], out[-k] = cosines + sines, cosines - sines
    return out


class FftDescriptor(NamedTuple):
    """A batch of transforms along one axis, as a kernel's argument."""

    kind: str
    """`c2c`, `r2c` or `c2r`."""
    points: Any
    passes: tuple[Any, ...]
    """The number of passes for each of `_RADICES`."""
    slots: Any
    """A table of each input point's digit-reversed index in the scratch."""
    factors: Any
    """A table of complex numbers: the scale, the twiddle factors, then the factors of `split_real`."""
    batch: tuple[Any, ...]
    """The lanes run along the last of these axes."""
    is_across: bool
    """Neighbours in memory belong to neighbouring signals, not to one signal."""
    scratch: Any
    scratch_pitch: Any


class _Signals:
    """A task's signals in its thread's scratch. Indexing loads or stores one point of all of them."""

    def __init__(self, kernel: Kernel, fft: FftDescriptor, dtype: DType) -> None:
        self.kernel, self.fft, self.dtype = kernel, fft, dtype
        self.lanes, self.vector = kernel.lanes(dtype), kernel.target.vector_bytes
        self.start = fft.scratch + kernel.thread * fft.scratch_pitch

    def pointer(self, slot: Index, part: int) -> Pointer:
        return self.start + (slot * 2 + part) * self.vector

    def __getitem__(self, slot: Index) -> Complex:
        return Complex(
            *(self.kernel.load(self.pointer(slot, part), self.dtype, self.lanes) for part in (0, 1))
        )

    def __setitem__(self, slot: Index, value: Complex) -> None:
        for part, vector in enumerate((value.re, value.im)):
            self.kernel.store(self.pointer(slot, part), vector)

    def factor(self, number: Index) -> Complex:
        pointers = (self.fft.factors + (number * 2 + part) * self.dtype.itemsize for part in (0, 1))
        return Complex(*(self.kernel.splat(self.kernel.load(at, self.dtype), self.lanes) for at in pointers))

    def read(self, x: Operand, count: Index, length: Index) -> None:
        """`count` signals of `length` points, from `[signal, point]`."""
        kernel, lanes = self.kernel, self.lanes
        if self.fft.is_across:
            for point in kernel.range(0, length):
                low, high = [
                    kernel.load(at, self.dtype, lanes, mask) for at, mask in self._halves(x, count, point)
                ]
                parts = (kernel.shuffle(low, high, range(part, 2 * lanes, 2)) for part in (0, 1))
                self[self.fft.slots.word(point)] = Complex(*parts)
            return
        for first, pointers, mask in self._squares(x, count, length):
            square = [kernel.load(at, self.dtype, lanes, mask) for at in pointers]
            for number, vector in enumerate(kernel.transposed(square)):
                kernel.store(self.pointer(self.fft.slots.word(first + number // 2), number % 2), vector)

    def write(self, out: Operand, count: Index, length: Index) -> None:
        kernel, lanes, scale = self.kernel, self.lanes, self.factor(0).re
        if self.fft.is_across:
            for point in kernel.range(0, length):
                value = self[point]
                with kernel.when(count == lanes):
                    self._write_across(
                        value, scale, [(at, None) for at, _ in self._halves(out, count, point)]
                    )
                with kernel.when(count < lanes):
                    self._write_across(value, scale, self._halves(out, count, point))
            return
        for first, pointers, mask in self._squares(out, count, length):
            square = [kernel.load(self.pointer(first, n), self.dtype, lanes) * scale for n in range(lanes)]
            for at, vector in zip(pointers, kernel.transposed(square)):
                kernel.store(at, vector, mask)

    def _write_across(self, value: Complex, scale: Element, halves: Sequence[tuple[Pointer, Any]]) -> None:
        for half, (at, mask) in enumerate(halves):
            picks = [(half * self.lanes + lane) // 2 + lane % 2 * self.lanes for lane in range(self.lanes)]
            self.kernel.store(at, self.kernel.shuffle(value.re, value.im, picks) * scale, mask)

    def _halves(self, x: Operand, count: Index, point: Index) -> list[tuple[Pointer, Element]]:
        """The two vectors that hold one point of all the signals."""
        start = x.start + point * x.strides[1]
        self.kernel.prefetch(start + 2 * self.vector)  # for the next task
        return [
            (start + half * self.vector, self.kernel.prefix_mask(2 * count - half * self.lanes, self.lanes))
            for half in (0, 1)
        ]

    def _squares(
        self, x: Operand, count: Index, length: Index
    ) -> Iterator[tuple[Element, list[Pointer], Element | None]]:
        """A loop over square tiles to transpose: the first point, a pointer per signal, and the mask.

        Spare lanes repeat the last signal.
        """
        rows = [x.indexed([self.kernel.min(lane, count - 1)]).start for lane in range(self.lanes)]
        for index, mask in self.kernel.vector_range(0, 2 * length, self.lanes):
            pointers = [row + index * self.dtype.itemsize for row in rows]
            for at in pointers:
                self.kernel.prefetch(at + self.lanes * x.strides[0])
            yield index >> 1, pointers, mask

    def transform(self) -> None:
        kernel, points, span = self.kernel, self.fft.points, self.kernel.variable(1)
        for radix, passes in zip(_RADICES, self.fft.passes):
            for _ in kernel.range(0, passes):
                part = span.value
                step = points // (part * radix)
                for offset in kernel.range(0, part):
                    twiddles = [self.factor(1 + offset * step * q) for q in range(1, radix)]
                    for first in kernel.range(offset, points, part * radix):
                        slots = [first + part * q for q in range(radix)]
                        twiddled = [
                            self[first],
                            *(self[slot] * root for slot, root in zip(slots[1:], twiddles)),
                        ]
                        for slot, value in zip(slots, _butterfly(twiddled)):
                            self[slot] = value
                span.value = part * radix

    def split_real(self, is_reordered: bool) -> None:
        """Convert between a real signal's spectrum, and that of its pairs taken as complex numbers."""
        points = self.fft.points
        for k in self.kernel.range(0, points // 2 + 1):
            low, high = (self.fft.slots.word(i) if is_reordered else i for i in (k, points - k))
            a, b = self[low], self[high].conjugate
            even, odd = a + b, (a - b) * self.factor(1 + points + k)
            self[low], self[high] = even + odd, (even - odd).conjugate


def fourier_kernel(kernel: Kernel, fft: FftDescriptor, x: Operand, out: Operand) -> None:
    """Both are `[*batch, point]`, and may be one tensor."""
    signals, points = _Signals(kernel, fft, x.dtype.real), fft.points
    *outer, block = unravel(kernel.task, [*fft.batch[:-1], ceil_div(fft.batch[-1], signals.lanes)])
    first = block * signals.lanes
    count = kernel.min(fft.batch[-1] - first, signals.lanes)
    x, out = (each.indexed(outer) for each in (x, out))
    x, out = (each._replace(start=each.start + first * each.strides[0]) for each in (x, out))
    signals.read(x, count, points + int(fft.kind == "c2r"))
    if fft.kind == "c2r":
        for slot in (0, points):
            kernel.store(signals.pointer(slot, 1), kernel.constant(0, signals.dtype, signals.lanes))
        signals.split_real(is_reordered=True)
    signals.transform()
    if fft.kind == "r2c":
        signals[points] = signals[0]
        signals.split_real(is_reordered=False)
    signals.write(out, count, points + int(fft.kind == "r2c"))


def _passes(points: int) -> tuple[int, ...] | None:
    """How often each radix divides `points`, or None if it has another factor."""
    counts = []
    for radix in _RADICES:
        counts.append(0)
        while points % radix == 0:
            points, counts[-1] = points // radix, counts[-1] + 1
    return tuple(counts) if points == 1 else None


def _has_passes(points: int) -> bool:
    return 1 < points <= _MAX_POINTS and _passes(points) is not None


@lru_cache(maxsize=64)
def _tables(kind: str, points: int, forward: bool, scale: float, dtype: DType) -> tuple[Array, Array]:
    """The `slots` and `factors`. An inverse transform is the forward one of the signal reversed."""
    radices = np.repeat(_RADICES, _passes(points) or 0).tolist()
    slots = np.arange(points).reshape(radices[::-1]).transpose().ravel()
    slots = np.append(slots if forward else np.roll(slots[::-1], 1), np.arange(points, points + _SPARE))
    twiddles = np.exp(-2j * np.pi * np.arange(points) / points)
    splitting = -1j * np.exp(-1j * np.pi * np.arange(points // 2 + 1) / points)
    factors = [scale / 2 if kind == "r2c" else scale], twiddles, splitting if forward else splitting.conj()
    return slots.astype(np.int64), np.concatenate(factors).astype(dtype.complex.numpy)


def supports(operation: Operation) -> bool:
    """It takes many signals, of a length with small factors. A real one must lie along the last axis."""
    (x,), (out,), (axes, _, forward, *onesided) = operation.operands, operation.results, operation.args[1:]
    signal, spectrum = (x.shape, out.shape) if operation.op is fft_r2c else (out.shape, x.shape)
    rank = len(signal)
    lengths = [signal[axis] for axis in axes]
    if operation.op is not fft_c2c:
        is_usual = (
            forward == (operation.op is fft_r2c) and onesided != [False] and axes[-1] % rank == rank - 1
        )
        if not is_usual or lengths[-1] % 2 or spectrum[-1] != lengths[-1] // 2 + 1:
            return False
        lengths[-1] //= 2
    lanes = (spectrum[-1] if axis % rank < rank - 1 else reduce(larger, signal[:-1], 1) for axis in axes)
    return all(count >= SHORT_AXIS for count in lanes) and all(
        computed(_has_passes, points) for points in lengths
    )


def _one_axis(
    target: Target, kind: str, x: BufferView, out: BufferView, axis: int, normalization: str, forward: bool
) -> Launch:
    length = pinned((x if kind == "r2c" else out).shape[axis])
    points, rank, real = length if kind == "c2c" else length // 2, len(x.shape), x.dtype.real
    divisor = {"ortho": length**0.5, "forward" if forward else "backward": length}.get(normalization, 1)
    slots, factors = _tables(kind, points, forward, 1 / divisor, real)
    is_across = axis < rank - 1
    x, out = (each.transposed(*range(axis), *range(axis + 1, rank), axis) for each in (x, out))
    batch = merge_axes(x.shape[:-1], [x.strides, out.strides], [0] * rank)
    if not is_across:
        batch.append(batch.pop(max(range(len(batch)), key=lambda place: example(batch[place]))))
    sizes = tuple(size for size, _ in batch)
    scratch = per_thread_scratch((points + _SPARE, 2 * target.vector_bytes), DType.UINT8)
    tables = constant(slots, INT64).address, constant(factors, real.complex).address
    fft = FftDescriptor(
        kind, points, _passes(points) or (), *tables, sizes, is_across, scratch.address, scratch.strides[0]
    )
    operands = (
        Operand(each.address, (*(each.strides[a] for _, a in batch), each.strides[-1]), each.dtype)
        for each in (x, out)
    )
    tasks = math.prod(sizes[:-1]) * ceil_div(sizes[-1], target.vector_bytes // real.itemsize)
    return Launch(fourier_kernel, tasks, (fft, *operands), [out.buffer, scratch.buffer])


def transform(
    target: Target,
    out: BufferView,
    x: BufferView,
    axes: Sequence[int],
    normalization: str,
    forward: bool,
    *_: object,
) -> Iterator[Launch]:
    """One axis at a time. A real signal's axis is the first on the way to a spectrum, and the last back."""
    if x.strides[-1] != x.layout.itemsize:
        x = yield from dense(x)
    order = [axis % len(x.shape) for axis in axes]
    is_to_real = out.dtype.kind is not Kind.COMPLEX
    spectrum = temporary(x.shape, x.dtype) if is_to_real else out
    for axis in order if is_to_real else reversed(order):
        is_last = is_to_real and axis == order[-1]
        kind = "c2r" if is_last else "c2c" if x.dtype.kind is Kind.COMPLEX else "r2c"
        yield _one_axis(target, kind, x, out if is_last else spectrum, axis, normalization, forward)
        x = spectrum
