"""Random programs, as source text. Each line is tried eagerly as it is drawn, and dropped if it is refused.

Rounding may differ between executions, so only values that are `exact` reach ops with jumps or poles.
"""

import math

import numpy as np

import paddle
from paddle.nn.layer.rnn import _unrolled
from paddlewheel.ir.dtypes import DType, from_numpy
from paddlewheel.ops.control.scan import scan
from paddlewheel.ops.table import table
from paddlewheel.tensor.context import context
from paddlewheel.testing.arrays import strided
from paddlewheel.testing.executions import eager

from engine.ops import sample as samples
from engine.ops.test_table import call_of, converted

F = paddle.nn.functional
OPS, SAMPLES = table(), samples.load()
DTYPES = {dtype.label: dtype.numpy for dtype in DType}
WIDE = ["float32", "float32", "float64"]
SIZES = [2, 3, 1, 4, 5, 7, 8, 9, 16, 17, 33]
LARGEST = 400_000
LAYOUTS = [
    lambda x: x,
    lambda x: np.moveaxis(np.moveaxis(x, 1, -1).copy(), -1, 1) if x.ndim > 1 else x,
    lambda x: x.T.copy().T,
    strided,
]


def written_through_view(x, key, y):
    x = x.clone()
    before = x.clone()
    x[key].add_(y)
    return paddle.stack([x, before])[0] - before * 0.5


def assigned(x, key, y):
    x = x.clone()
    x[key] = y
    return x


def branched(condition, x, y):
    return paddle.static.nn.cond(condition, lambda: x * y + x, lambda: x + y + y)


def looped(turns, x, y):
    def turn(i, a, b):
        return [i + 1, b, paddle.tanh(a) + b * y]

    return paddle.static.nn.while_loop(
        lambda i, a, b: i < turns, turn, [paddle.zeros_like(turns), x.clone(), x * y]
    )[2]


def scanned(x, state, weight, reverse=False):
    def turn(rows, carried):
        state = paddle.tanh(rows[0] + carried[0] @ weight)
        return [state * rows[0]], [state]

    if context.recorder is None and x.dims[1:] != state.dims:
        raise ValueError("a scan's state keeps its shape")
    (outputs,), (last,) = (scan if context.recorder else _unrolled)(turn, [x], [state], reverse)
    return outputs + last


def sampled(op, number, *tensors):
    return call_of(op, SAMPLES[op][number])(*tensors)[0]


class Variable:
    def __init__(self, name, array, exact):
        self.name, self.array, self.exact = name, array, exact
        self.shape, self.rank, self.dtype = array.shape, array.ndim, from_numpy(array.dtype).label

    def __repr__(self):
        return self.name


class Program:
    """A function of `inputs` that gives some of its values, and the gradients of their weighted sum."""

    def __init__(self, rng):
        self.rng, self.inputs, self.values, self.lines = rng, [], [], []
        self.needs_sizes = self.needs_order = self.pads = False
        self.has_specials, self.has_gradients = self.chance(0.25), not self.chance(0.25)
        self.noise = np.random.default_rng(rng.randrange(1000))
        rng.choice(OPENINGS)(self)
        for _ in range(rng.randint(0, 8)):
            x = rng.choice(self.values[:-3:-1] or self.inputs or [self.new([3], "float32")])
            rng.choice(MOVES)(self, x)
        self.outputs = self.values[-1:] + [x for x in self.values[:-1] if self.chance(0.15)]
        if self.pads:  # a convolution's padding times an infinite gradient may be 0 or NaN
            self.has_gradients &= all(np.isfinite(x.array).all() for x in self.values)

    def __repr__(self):
        inputs = (f"# {x}: {x.dtype}{list(x.shape)}, strides {x.array.strides}" for x in self.inputs)
        return "\n".join(
            ["", *inputs, *self.lines, f"return {self.outputs}  # specials: {self.has_specials}"]
        )

    def __call__(self, *tensors):
        tracked = [x for x in tensors if self.has_gradients and x.is_floating_point()]
        for x in tracked:
            x.stop_gradient = False
        names = globals() | {x.name: tensor for x, tensor in zip(self.inputs, tensors)}
        exec("\n".join(self.lines), names)
        outputs = [names[x.name] for x in self.outputs]
        reals = [paddle.as_real(y) if y.is_complex() else y for y in outputs if not y.stop_gradient]
        if not reals:
            return outputs
        gradients = paddle.grad([y * (y + 1) for y in reals], tracked, allow_unused=True)
        return outputs + [gradient for gradient in gradients if gradient is not None]

    def chance(self, probability):
        return self.rng.randrange(100) >= 100 * (1 - probability)

    def pick(self, *choices):
        return self.rng.choice(choices)

    def axis(self, x):
        return self.rng.randrange(max(x.rank, 1))

    def given(self, array):
        self.inputs.append(Variable(f"x{len(self.inputs)}", self.pick(*LAYOUTS)(array), True))
        return self.inputs[-1]

    def fill(self, shape, dtype, scale=1):
        """Few distinct numbers, so that there are ties and zeros."""
        array = np.array(self.noise.integers(-8, 9, shape))
        if from_numpy(DTYPES[dtype]).is_inexact:
            array = np.array(array * scale / 4 + (1j * np.flip(array) / 8 if "complex" in dtype else 0))
            if self.has_specials and array.size and scale == 1:
                array.flat[self.noise.integers(0, array.size, 2)] = self.noise.choice(
                    [np.nan, np.inf, -np.inf], 2
                )
        return array.astype(DTYPES[dtype])

    def new(self, shape, dtype, scale=1):
        return self.given(self.fill(shape, dtype, scale))

    def indices(self, size, shape):
        return self.given(
            np.array(self.noise.integers(-size, max(size, 1), shape), self.pick("int64", "int32"))
        )

    def partner(self, x, exact=False):
        """An earlier value of the same type, or a new input that broadcasts with `x`."""
        alike = [y for y in (*self.inputs, *self.values) if (y.shape, y.dtype) == (x.shape, x.dtype)]
        alike = [y for y in alike if y.exact or not exact]
        alike = [
            y for y in alike if x.exact or np.isfinite(y.array).all()
        ]  # a product with infinity is a jump
        if alike and self.chance(0.5):
            return self.pick(*alike)
        shape = [self.pick(size, size, 1) for size in x.shape[self.pick(0, 0, 1, 2, 9) :]]
        return self.new(shape, x.dtype, 1 if x.exact else 0.5)

    def add(self, expression, exact=False):
        """Append a line. With `exact`, its value is exact if all that it reads is."""
        code = compile(expression, "<program>", "eval")
        read = [x for x in (*self.inputs, *self.values) if x.name in code.co_names]

        def evaluate(*tensors):
            return [eval(code, globals() | {x.name: tensor for x, tensor in zip(read, tensors)})]

        try:
            (array,) = eager(evaluate, [x.array for x in read])
        except (ValueError, TypeError, IndexError, NotImplementedError, RuntimeError):
            return None
        if array.size > LARGEST or array.ndim > 6:
            return None
        self.values.append(Variable(f"v{len(self.values)}", array, exact and all(x.exact for x in read)))
        self.lines.append(f"{self.values[-1]} = {expression}")
        return self.values[-1]


OPENINGS, MOVES = [], []


def drawn(choices, weight=1):
    return lambda function: choices.extend([function] * weight) or function


@drawn(OPENINGS, 6)
def any_tensor(p):
    shape = [0 if p.chance(0.04) else p.pick(*SIZES) for _ in range(p.pick(2, 0, 1, 2, 3, 3, 4))]
    p.new(shape, p.pick(*DTYPES) if p.chance(0.6) else p.pick(*WIDE))


@drawn(OPENINGS)
def short_rows(p):
    p.new([p.rng.randint(1, 3000), p.rng.randint(1, 4)], p.pick(*WIDE, "int64", "uint8", "float16"))


@drawn(OPENINGS, 3)
def op_sample(p):
    op = p.pick(*sorted(name for name in SAMPLES if not name.endswith("_")))
    number = p.rng.randrange(len(SAMPLES[op]))
    case = SAMPLES[op][number]
    precision, p.needs_sizes = p.pick(*case.precisions), True
    p.has_gradients &= case.order > 0
    p.needs_order = op in ("searchsorted", "insertion_points")
    p.add(f"sampled({op!r}, {number}, *{[p.given(converted(x, precision)) for x in case.arrays]})")


@drawn(OPENINGS, 4)
def wide_convolution(p):
    """Channels enough for Winograd's method."""
    height = p.pick(1, *(p.rng.randint(1, 30) for _ in range(4)))
    x = p.new([p.pick(1, 2), p.rng.randint(24, 130), height, p.rng.randint(1, 900 // height)], p.pick(*WIDE))
    size = p.pick([3, 3], [1, 3], [p.rng.randint(1, 5), p.rng.randint(1, 5)])
    filter = p.new([p.rng.randint(24, 130), x.shape[1], *size], x.dtype, 1 / 16)
    p.pads = True
    p.add(f"F.conv2d({x}, {filter}, padding={[p.pick(1, 0, 1, 2, 5) for _ in range(4)]})")


@drawn(OPENINGS, 6)
def image(p):
    spatial = [p.rng.randint(1, most) for most in p.pick((24, 40), (24, 40), (200,), (6, 6, 9))]
    x = p.new([p.pick(1, 2, 3), p.pick(*SIZES, 24, 41), *spatial], p.pick(*WIDE, *WIDE, "float16"))
    p.pick(convolution, pooling)(p, x)


@drawn(OPENINGS, 3)
def matrices(p):
    rows = p.pick(1, p.rng.randint(1, 150))
    product(p, p.new([*p.pick([], [], [3], [2, 3]), rows, p.rng.randint(1, 300)], p.pick(*WIDE)))


@drawn(OPENINGS, 2)
def signals(p):
    p.has_specials = False  # which of a spectrum's parts become NaN depends on the algorithm
    length = math.prod(p.pick(2, 2, 3, 4, 5, 7, 1) for _ in range(p.rng.randint(1, 4)))
    shape = [*p.pick([], [2], [6]), p.rng.randint(1, 21), length]
    x, norm = p.new(shape, p.pick(*WIDE, "complex64", "complex128")), p.pick("backward", "ortho", "forward")
    name = p.pick("fft", "ifft", *(["irfft", "hfft"] if "complex" in x.dtype else ["rfft", "rfft", "ihfft"]))
    where = p.pick(f"({x}", f"({x}, n={p.pick(8, 12, 30)}", f"({x}, axis=-2", f"2({x}", f"n({x}")
    p.add(f"paddle.fft.{name}{where}, norm={norm!r})")


@drawn(OPENINGS, 2)
def recurrence(p):
    steps, batch, width, dtype = p.rng.randint(1, 6), p.pick(*SIZES), p.pick(*SIZES), p.pick(*WIDE)
    x, state = p.new([steps, batch, width], dtype), p.new([batch, width], dtype)
    p.add(f"scanned({x}, {state}, {p.new([width, width], dtype, 1 / 8)}, {p.chance(0.5)})")


@drawn(MOVES, 2)
def convolution(p, x):
    if 3 <= x.rank <= 5 and 0 < x.shape[1] < 140:
        rank, channels = x.rank - 2, x.shape[1]
        groups = p.pick(1, channels, p.pick(*(n for n in (1, 2, 3, 4) if channels % n == 0)))
        columns = p.pick(1, 1, 1, 2) if groups == channels > 1 else p.pick(*SIZES)
        size, stride = ([p.pick(*sizes) for _ in range(rank)] for sizes in ((3, 1, 2, 3, 5), (1, 1, 2, 2, 3)))
        stride, padding = (
            p.pick(stride, stride, size),
            p.pick(0, [p.pick(0, 1, 2, 4) for _ in range(rank)], 1),
        )
        kind = p.pick("", "", "_transpose")
        p.pads |= bool(padding)
        shape = [channels, columns] if kind else [columns * groups, channels // groups]
        settings = f"{stride=}, {padding=}, dilation={p.pick(1, 1, 1, 2)}, {groups=}"
        p.add(f"F.conv{rank}d{kind}({x}, {p.new(shape + size, x.dtype, 1 / 8)}, {settings})")


@drawn(MOVES, 2)
def pooling(p, x):
    if 3 <= x.rank <= 5:
        size, stride = ([p.pick(*sizes) for _ in x.shape[2:]] for sizes in ((2, 1, 3, 3, 5), (1, 2, 2, 3)))
        kind, padding = (
            p.pick("max", "max", "avg") if x.exact else "avg",
            [p.rng.randint(0, n // 2) for n in size],
        )
        settings = f"{size}, {stride}, {padding}, ceil_mode={p.chance(0.3)}"
        p.add(f"F.{kind}_pool{x.rank - 2}d({x}, {settings})", kind == "max")


@drawn(MOVES, 2)
def product(p, x):
    if x.rank and x.shape[-1] <= 300:
        columns = p.pick(1, 2, 3, 4, p.rng.randint(5, 70))
        batch = x.shape[:-2] if p.chance(0.3) else ()
        y = p.new([*batch, x.shape[-1], columns], x.dtype, 1 / 8)
        p.add(f"paddle.matmul({x}, {y})", "int" in x.dtype)


SMOOTH = ["negative", "tanh", "sigmoid", "erf", "atan", "assign"]
SPECIAL_OPERANDS = {"cast", "checked_index", "checked_number", "key_after", "random_word"}
ELEMENTWISE = [name for name, op in OPS.items() if op.scalar_form and name not in SPECIAL_OPERANDS]
UNROUNDED = {"negative", "assign", "abs", "sign", "floor", "ceil", "trunc", "rint", "maximum", "minimum"}


@drawn(MOVES, 5)
def elementwise(p, x):
    name = p.pick(*ELEMENTWISE) if x.exact else p.pick(*SMOOTH)
    if "complex" in x.dtype and not x.exact and name not in UNROUNDED:  # these have poles and branch cuts
        return
    for operands in (f"{x}", f"{x}, {p.partner(x, True)}"):
        if y := p.add(f"OPS[{name!r}]({operands})", True):
            y.exact &= name in UNROUNDED or not from_numpy(y.array.dtype).is_inexact
            return


@drawn(MOVES, 5)
def arithmetic(p, x):
    y = p.partner(x) if p.chance(0.7) else p.pick(0, 1, -1, 2, 0.5)
    if z := p.add(f"{x} {p.pick('+', '-', '*')} {y}", True):
        z.exact &= not from_numpy(z.array.dtype).is_inexact


@drawn(MOVES)
def selection(p, x):
    p.add(f"paddle.where({p.new(x.shape[p.pick(0, 1) :], 'bool')}, {x}, {p.partner(x)})", True)


@drawn(MOVES, 2)
def conversion(p, x):
    dtype = p.pick(*DTYPES) if x.exact else p.pick(*WIDE)
    is_defined = not ("int" in dtype and from_numpy(x.array.dtype).is_inexact) or (
        not p.has_specials and dtype.startswith("int") and x in p.inputs
    )
    if is_defined:  # a float that the integer type cannot hold has no defined result
        p.add(f"{x}.astype({dtype!r})", True)


def _key(p, x):
    starts = [None, None, 1, 2, -3]
    parts = [slice(p.pick(*starts), p.pick(None, None, -1, 4), p.pick(1, 1, 2, 2, 3, -1)) for _ in x.shape]
    return tuple(p.pick(slice(None), slice(None), part, part, part, 0) for part in parts)


@drawn(MOVES, 5)
def view(p, x):
    order, axis = p.rng.sample(range(x.rank), x.rank), p.axis(x)
    forms = [f"[{_key(p, x)}]", "[..., ::2]", "[..., 1::2]", f".transpose({order})", f".flip([{axis}])"]
    forms += [f".flatten({axis})", ".reshape([-1, 2])", f".unsqueeze({axis})", f".roll(1, {axis})"]
    forms += [".tile([2])", f".expand({[2] + [-1] * x.rank})"]
    p.add(f"{x}{p.pick(*forms)}", True)


@drawn(MOVES, 3)
def reduction(p, x):
    axes, keepdim = sorted({p.axis(x), p.axis(x)})[: x.rank], p.chance(0.5)
    name = p.pick("sum", "mean", *["max", "min", "amax", "any", "all"] * x.exact)
    p.add(f"paddle.{name}({x}, {axes}, {keepdim=})", name not in ("sum", "mean") or "int" in x.dtype)


@drawn(MOVES)
def along_an_axis(p, x):
    name = p.pick("F.softmax", "paddle.cumsum", *["paddle.sort", "paddle.argmax"] * x.exact)
    p.add(f"{name}({x}, {p.axis(x)})", name in ("paddle.sort", "paddle.argmax"))


@drawn(MOVES, 3)
def joining(p, x):
    parts = [p.pick(f"{x}", f"{x} * {p.partner(x)}", f"{x} + {x}", f"-{x}") for _ in range(p.pick(2, 3))]
    p.add(f"paddle.{p.pick('concat', 'concat', 'stack')}([{', '.join(parts)}], {p.axis(x)})")


@drawn(MOVES, 3)
def indexing(p, x):
    if x.rank:
        axis = p.axis(x)
        shape = p.pick([], [p.pick(*SIZES)], [3, 2])
        at = [p.indices(size, shape) for size in x.shape[axis : axis + p.pick(1, 1, 2)]]
        if p.chance(0.4):
            p.add(f"OPS['take']({x}, {at}, {axis})", True)
            return
        values = [*x.shape[:axis], *shape, *x.shape[axis + len(at) :]]
        combine = p.pick("assign", "add", *["maximum"] * x.exact)
        values = p.new(values[p.pick(0, 0, 1) :], x.dtype)
        p.add(f"OPS['put']({x}, {at}, {values}, {axis}, {combine!r})", combine != "add")


@drawn(MOVES, 2)
def writing(p, x):
    key = _key(p, x)
    if 0 not in x.shape:
        y = p.new(x.array[key].shape[p.pick(0, 1) :], x.dtype)
        write = p.pick(assigned, written_through_view)
        p.add(f"{write.__name__}({x}, {key}, {y})", write is assigned)


@drawn(MOVES, 2)
def control_flow(p, x):
    if p.chance(0.5):
        p.add(f"branched({p.given(np.array(p.chance(0.5)))}, {x}, {p.partner(x)})")
    elif "float" in x.dtype:
        p.add(f"looped({p.given(np.array(p.rng.randint(0, 3)))}, {x}, {p.partner(x)})")
