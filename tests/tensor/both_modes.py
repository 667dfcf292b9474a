"""Calling a function of tensors on arrays: eagerly, in a Program, and in one that knows no size."""

import numpy as np
import pytest

import paddle


def eagerly(function, *arrays):
    result = function(*map(paddle.to_tensor, arrays))
    return [x.numpy() for x in result] if isinstance(result, list | tuple) else result.numpy()


def record(function, *arrays, sizes_known=True):
    program = paddle.static.Program()
    paddle.enable_static()
    try:
        with paddle.static.program_guard(program, paddle.static.Program()):
            shapes = [array.shape if sizes_known else [-1] * array.ndim for array in arrays]
            inputs = [paddle.static.data(f"x{n}", shapes[n], array.dtype) for n, array in enumerate(arrays)]
            return program, function(*inputs)
    finally:
        paddle.disable_static()


def statically(function, *arrays, sizes_known=True):
    program, result = record(function, *arrays, sizes_known=sizes_known)
    several = isinstance(result, list | tuple)
    values = list(result) if several else [result]
    fetched = paddle.static.Executor().run(program, {f"x{n}": x for n, x in enumerate(arrays)}, values)
    for value, array in zip(values, fetched, strict=True):
        assert all(declared in (-1, size) for declared, size in zip(value.shape, array.shape, strict=True))
    return fetched if several else fetched[0]


def with_unknown_sizes(function, *arrays):
    return statically(function, *arrays, sizes_known=False)


in_every_mode = pytest.mark.parametrize("run", [eagerly, statically, with_unknown_sizes])


def ramp(*shape):
    return np.arange(1.0, 1 + np.prod(shape)).reshape(shape)


def same(actual, expected):
    if isinstance(actual, list):
        for item, wanted in zip(actual, expected, strict=True):
            same(item, wanted)
    else:
        actual = actual.numpy() if isinstance(actual, paddle.Tensor) else actual
        np.testing.assert_array_equal(actual, np.asarray(expected), strict=True)
