"""Calling a function of tensors on arrays in each mode, and holding the modes to the same outcome."""

import numpy as np
import pytest

import paddle


def eagerly(function, *arrays):
    result = function(*map(paddle.to_tensor, arrays))
    return [x.numpy() for x in result] if isinstance(result, list | tuple) else result.numpy()


def converted(function, *arrays):
    return eagerly(paddle.jit.to_static(function, full_graph=True), *arrays)


def record(function, *arrays, unknown=()):
    """The Program and what `function` returns in it. The sizes on the `unknown` axes are left open."""
    main, startup = paddle.static.Program(), paddle.static.Program()
    paddle.enable_static()
    try:
        with paddle.static.program_guard(main, startup):
            shapes = [[-1 if axis in unknown else n for axis, n in enumerate(x.shape)] for x in arrays]
            result = function(
                *(paddle.static.data(f"x{n}", shapes[n], x.dtype) for n, x in enumerate(arrays))
            )
        paddle.static.Executor().run(startup)
        return main, result
    finally:
        paddle.disable_static()


def statically(function, *arrays, unknown=()):
    program, result = record(function, *arrays, unknown=unknown)
    several = isinstance(result, list | tuple)
    values = list(result) if several else [result]
    fetched = paddle.static.Executor().run(program, {f"x{n}": x for n, x in enumerate(arrays)}, values)
    for value, array in zip(values, fetched, strict=True):
        assert all(declared in (-1, size) for declared, size in zip(value.shape, array.shape, strict=True))
    return fetched if several else fetched[0]


def with_unknown_sizes(function, *arrays):
    return statically(function, *arrays, unknown=range(max((x.ndim for x in arrays), default=0)))


in_both_modes = pytest.mark.parametrize("run", [eagerly, statically, with_unknown_sizes])
where_writes_show = pytest.mark.parametrize("run", [eagerly, converted])
in_every_mode = pytest.mark.parametrize("run", [eagerly, statically, with_unknown_sizes, converted])


def assert_gives(expected, function, *arrays, unknown=(0,)):
    for actual in (eagerly(function, *arrays), statically(function, *arrays, unknown=unknown)):
        assert actual.shape == np.shape(expected)
        np.testing.assert_allclose(actual, expected, rtol=1e-6, atol=1e-12)


def assert_refuses(error, reason, function, *arrays):
    messages = set()
    for run in (eagerly, statically):
        with pytest.raises(error, match=reason) as caught:
            run(function, *arrays)
        messages.add(caught.value.args[0])
    assert len(messages) == 1, messages


def gradient(function, array):
    x = paddle.to_tensor(array, stop_gradient=False)
    function(x).sum().backward()
    return x.grad.numpy()


def same(actual, expected):
    if isinstance(actual, list):
        for item, wanted in zip(actual, expected, strict=True):
            same(item, wanted)
    else:
        actual = actual.numpy() if isinstance(actual, paddle.Tensor) else actual
        np.testing.assert_array_equal(actual, np.asarray(expected), strict=True)


def ramp(*shape):
    """0.0, 1.0, 2.0 and so on."""
    return np.arange(np.prod(shape), dtype="float64").reshape(shape)


def ramp1(*shape):
    """1.0, 2.0, 3.0 and so on."""
    return np.arange(1.0, 1 + np.prod(shape)).reshape(shape)
