import numpy as np

from paddlewheel.ir.dtypes import DType
from paddlewheel.ops.math.transcendental import sin
from paddlewheel.ops.random.generation import uniform
from paddlewheel.ops.shape.views import concat
from paddlewheel.testing.executions import record

from engine.ops.sample import noise, sample
from engine.ops.samples.random.generation import splitmix, unit

X, Y, TURNS = noise(3), noise(3, seed=1), np.array(0)


def regions(*functions, arrays):
    return [record(function, arrays, unknown_dims=True) for function in functions]


def only_float64(op, oracle, *args, **options):
    """A region has the dtypes that it was recorded with."""
    sample(op, oracle, *args, precisions=["float64"], **options)


for condition in (True, False):
    only_float64(
        "if",
        lambda condition, operands, *_: operands[0] * operands[1] if condition else np.sin(operands[0]),
        np.array(condition),
        [X, Y],
        *regions(lambda x, y: [x * y], lambda x, y: [sin(x)], arrays=[X, Y]),
    )

for condition in (True, False):
    only_float64(
        "while",
        lambda condition, *_: (TURNS + 3, np.sin(np.sin(np.sin(X) * Y) * Y) * Y) if condition else (TURNS, X),
        np.array(condition),
        [TURNS, X],
        [Y],
        *regions(lambda turns, x, y: [turns < 2, turns + 1, sin(x) * y], arrays=[TURNS, X, Y]),
    )

only_float64(
    "while",
    lambda *_: (TURNS + 2, np.concatenate([X, X * X, X * X, X**4])),
    np.array(True),
    [TURNS, X],
    [],
    *regions(lambda turns, x: [turns < 1, turns + 1, concat([x, x * x])], arrays=[TURNS, X]),
)

sample("append", lambda flat, x: np.append(flat, x), X, noise(2, 2))
sample("append", lambda flat, x: np.append(flat, x), noise(0), noise())
sample("append_record", lambda *_: np.array([7, 3, 2, 4]), np.array([7]), X, noise(2, 4), order=0)

POSITION = np.array(splitmix(7, 0), np.uint64)
sample("stream_position", lambda: POSITION)
sample("checked_number", lambda x, is_valid: x, np.array([3, -4]), np.array(1))
sample("assert", lambda *_: (), np.array(True), [], -1, "never shown")
sample("skip_keys", lambda count: (), np.array(2, np.uint64))
sample("key_after", lambda *_: np.uint64(splitmix(int(POSITION), 4)), POSITION, np.array(3, np.uint64))
sample(
    "keyed",
    lambda *_: unit(splitmix(int(POSITION), 4), (5,), "float64"),
    POSITION,
    np.array(3, np.uint64),
    uniform,
    ((5,), DType.FLOAT64, 0.0, 1.0),
)
sample("overwritten", lambda x, value: value, X, Y, order=0)
