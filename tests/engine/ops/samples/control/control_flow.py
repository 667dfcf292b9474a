import numpy as np

from paddlewheel.ops.math.transcendental import sin
from paddlewheel.ops.shape.concat_split import concat
from paddlewheel.testing.executions import record

from engine.ops.sample import noise, sample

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
