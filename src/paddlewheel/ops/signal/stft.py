"""The short-time Fourier transform and its inverse."""

from __future__ import annotations

from paddlewheel.ir.dims import Extent, below, differ, larger, smaller
from paddlewheel.ir.dtypes import Kind
from paddlewheel.ops.casting import as_precise
from paddlewheel.ops.control.assertion import checked
from paddlewheel.ops.creation.constants import full
from paddlewheel.ops.elementwise import conjugate
from paddlewheel.ops.math.complex_numbers import squared_magnitude
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.ops.shape.padding import pad
from paddlewheel.ops.shape.views import broadcast_to, move_axis, narrow, reshape_to
from paddlewheel.ops.signal.fft import fft_c2c, fft_c2r, fft_r2c
from paddlewheel.ops.signal.framing import frame, overlap_add
from paddlewheel.support.errors import FailedAssertion
from paddlewheel.tensor.dispatch import composite
from paddlewheel.tensor.tensor import Tensor

_LEAST_COVERAGE = 1e-11
"""The least sum of squared windows at a sample that the inverse transform may divide by."""


def _require(condition: bool, reason: str) -> None:
    if not condition:
        raise FailedAssertion(reason)


def _is_complex(*tensors: Tensor | None) -> bool:
    return any(x is not None and x.dtype.kind is Kind.COMPLEX for x in tensors)


def _norm(normalized: bool) -> str:
    return "ortho" if normalized else "backward"


@composite()
def stft(x: Tensor, window: Tensor, n_fft: int, hop_length: int, normalized: bool, onesided: bool) -> Tensor:
    """`[..., time]` to `[..., frequency, frame]`. In memory, each frame's spectrum is one run."""
    _require(hop_length > 0, f"`hop_length` is {hop_length}, but must be positive")
    _require(not below(x.dims[-1], n_fft), f"`n_fft` is {n_fft}, but the signal has {x.dims[-1]} samples")
    frames = move_axis(frame(as_precise(x), n_fft, hop_length), -1, -2) * window
    if _is_complex(frames):
        _require(not onesided, "the spectrum of a complex signal or window cannot be `onesided`")
        return move_axis(fft_c2c(frames, (-1,), _norm(normalized), True), -1, -2)
    return move_axis(fft_r2c(frames, (-1,), _norm(normalized), True, onesided), -1, -2)


def _frame_window(window: Tensor | None, win_length: int, n_fft: int, x: Tensor) -> Tensor:
    """The window, by default a rectangle, in the middle of `n_fft` samples."""
    _require(0 < win_length <= n_fft, f"`win_length` is {win_length}, but must be in (0, n_fft = {n_fft}]")
    if window is None:
        window = full((win_length,), 1, as_precise(x).dtype.real)
    _require(
        window.ndim == 1 and not differ(window.dims[0], win_length),
        f"`window` has shape {list(window.dims)}, but must have shape [{win_length}], the `win_length`",
    )
    window, spare = as_precise(reshape_to(window, (win_length,))), n_fft - win_length
    return pad(window, (spare // 2, spare - spare // 2)) if spare else window


def _with_margins(x: Tensor, margin: int, mode: str) -> Tensor:
    _require(mode in ("reflect", "constant"), f"`pad_mode` is {mode!r}, but must be 'reflect' or 'constant'")
    time, length = x.ndim - 1, x.dims[-1]
    if mode == "constant":
        before = after = full((*x.dims[:-1], margin), 0, x.dtype)
    else:
        _require(not below(length, margin + 1), f"{length} samples are too few to reflect {margin} of them")
        before, after = narrow(x, time, margin, margin, -1), narrow(x, time, length - 2, margin, -1)
    return concat([before, x, after], time)


@composite(internal=True, inline=True)
def short_time_transform(
    x: Tensor,
    window: Tensor | None,
    n_fft: int,
    hop_length: int,
    win_length: int,
    center: bool,
    pad_mode: str,
    normalized: bool,
    onesided: bool | None,
) -> Tensor:
    """`paddle.signal.stft`: the op `stft`, after padding the window and centring the signal."""
    _require(x.ndim in (1, 2), f"`x` has shape {list(x.dims)}, but must be [time] or [batch, time]")
    window = _frame_window(window, win_length, n_fft, x)
    if center:
        x = _with_margins(x, n_fft // 2, pad_mode)
    onesided = not _is_complex(x, window) if onesided is None else onesided
    return stft(x, window, n_fft, hop_length, normalized, onesided)


@composite(internal=True, inline=True)
def inverse_short_time_transform(
    x: Tensor,
    window: Tensor | None,
    n_fft: int,
    hop_length: int,
    win_length: int,
    center: bool,
    normalized: bool,
    onesided: bool,
    length: Extent | None,
    return_complex: bool,
) -> Tensor:
    """`paddle.signal.istft`: `overlap_add(frames * conj(window)) / overlap_add(abs(window)**2)`."""
    window, bins = _frame_window(window, win_length, n_fft, x), n_fft // 2 + 1 if onesided else n_fft
    _require(
        x.ndim in (2, 3) and not differ(x.dims[-2], bins),
        f"`x` has shape {list(x.dims)}, but must be [{bins}, frame] or [batch, {bins}, frame]",
    )
    _require(0 < hop_length <= win_length, f"`hop_length` is {hop_length}, but must be in (0, {win_length}]")
    _require(length is None or not below(length, 0), f"`length` is {length}, but must not be negative")
    spectra = move_axis(x, -1, -2)
    if return_complex:
        _require(not onesided, "a `onesided` spectrum gives a real signal, so `return_complex` must be False")
        frames = fft_c2c(spectra, (-1,), _norm(normalized), False)
    else:
        _require(not _is_complex(window), "a complex `window` needs `return_complex`")
        frames = fft_c2r(spectra, (-1,), _norm(normalized), False, n_fft)
    total = overlap_add(move_axis(frames * conjugate(window), -1, -2), hop_length)
    weights = broadcast_to(squared_magnitude(window), (x.dims[-1], n_fft))
    coverage = overlap_add(weights, hop_length, 0)

    margin = n_fft // 2 if center else 0
    length = larger(total.dims[-1] - 2 * margin, 0) if length is None else length
    kept = smaller(length, total.dims[-1] - margin)
    total, coverage = narrow(total, total.ndim - 1, margin, kept), narrow(coverage, 0, margin, kept)
    reason = "the windows leave out some samples: the nonzero overlap-add (NOLA) condition fails"
    return total / checked(coverage, coverage >= _LEAST_COVERAGE, reason)
