"""Seeded random programs: passes, fusion, layout and memory planning must not change any result."""

import random

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from paddlewheel.testing.executions import compiled, eager, interpreted

from ops.sample import noise

SHAPE = (2, 5, 4, 4)


def overwrite(x, y):
    x = x.clone()
    x[:, 1:3].add_(y[:, :2])
    return x


MOVES = [
    lambda x, y: x + y,
    lambda x, y: x * y * 0.5,
    lambda x, y: x - 1,
    lambda x, y: paddle.tanh(x),
    lambda x, y: F.relu(x),
    lambda x, y: paddle.where(x > 0.1, x, y),
    lambda x, y: x.transpose([0, 1, 3, 2]),
    lambda x, y: x.transpose([0, 2, 1, 3]).reshape(SHAPE),
    lambda x, y: x.flip([1]),
    lambda x, y: x[:, :, [3, -4, 0, 1]] * y,
    lambda x, y: paddle.take_along_axis(x, (y > 0).astype("int32"), 3) + x[[1, 1]],
    lambda x, y: x - y.mean([0, 2, 3], keepdim=True),
    lambda x, y: x * paddle.tanh(y.sum(-1, keepdim=True)),
    lambda x, y: x.max(1, keepdim=True).expand(SHAPE),
    lambda x, y: x + y[0, :, :1],
    lambda x, y: F.softmax(x, 1),
    lambda x, y: x @ y * 0.25,
    lambda x, y: F.conv2d(x, paddle.concat([y, y, y])[:5, :, :3, :3] * 0.1, padding=1),
    lambda x, y: (
        F.conv1d(x[:, :, 0], y[0, :, :, None, :3].flatten(0, 1)[:5].tile([1, 5, 1]) * 0.1, padding=1)[
            ..., None
        ]
        * y
    ),
    lambda x, y: F.avg_pool2d(x, 3, 1, 1, data_format="NHWC") + y[0, 0],
    lambda x, y: F.max_pool2d(x, 3, 1, 1),
    lambda x, y: paddle.concat([x[:, 3:], y[:, :3]], 1),
    lambda x, y: paddle.sort(x, 2),
    overwrite,
]


def program(seed):
    def run(*inputs):
        rng = random.Random(seed)
        for x in inputs:
            x.stop_gradient = False
        values = list(inputs)
        for _ in range(rng.randint(3, 18)):
            values.append(rng.choice(MOVES)(rng.choice(values[-3:]), rng.choice(values)))
        outputs = [values[-1], *rng.choices(values, k=2)]
        gradients = paddle.grad(sum((y * y).sum() for y in outputs), inputs, allow_unused=True)
        return outputs + [gradient for gradient in gradients if gradient is not None]

    return run


@pytest.mark.parametrize("seed", range(25))
def test_all_executions_agree(seed):
    arrays = [noise(*SHAPE, seed=n) for n in range(3)]
    expected = eager(program(seed), arrays)
    for execution in (interpreted, compiled):
        for actual, wanted in zip(execution(program(seed), arrays), expected, strict=True):
            np.testing.assert_allclose(actual, wanted, 1e-9, 1e-9, err_msg=execution.__name__)
