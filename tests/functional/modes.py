"""Run a function of tensors eagerly and as a static Program, and hold the two to the same outcome."""

import numpy as np
import pytest

import paddle


def eagerly(function, *arrays):
    return function(*map(paddle.to_tensor, arrays)).numpy()


def statically(function, *arrays, unknown=()):
    """The sizes on the `unknown` axes are not known while the Program is built."""
    paddle.enable_static()
    try:
        main, startup = paddle.static.Program(), paddle.static.Program()
        feed = {f"x{n}": array for n, array in enumerate(arrays)}
        with paddle.static.program_guard(main, startup):
            inputs = [
                paddle.static.data(name, [-1 if a in unknown else n for a, n in enumerate(x.shape)], x.dtype)
                for name, x in feed.items()
            ]
            output = function(*inputs)
        executor = paddle.static.Executor()
        executor.run(startup)
        return executor.run(main, feed=feed, fetch_list=[output])[0]
    finally:
        paddle.disable_static()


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


def ramp(*shape):
    return np.arange(np.prod(shape), dtype="float64").reshape(shape)
