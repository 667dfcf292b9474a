"""Hold a Program and a converted function to what eager mode gives."""

import math
from contextlib import contextmanager

import numpy as np
from numpy.testing import assert_allclose

import paddle
from paddle import static
from paddlewheel.compiler.settings import settings


@contextmanager
def building():
    """Static mode, with new default programs and a new scope."""
    paddle.enable_static()
    try:
        with static.program_guard(static.Program(), static.Program()), static.scope_guard(static.Scope()):
            yield static.default_main_program()
    finally:
        paddle.disable_static()


def run(fetches, program=None, **feed):
    return static.Executor().run(program, feed, fetches)


def _derivatives(outputs, inputs, order):
    found = list(outputs)
    for _ in range(order):
        loss = sum(paddle.sin(y).sum() for y in outputs if y.dtype == paddle.float64)
        gradients = paddle.grad(loss + sum(x.sum() * 0 for x in inputs), inputs, create_graph=True)
        found += (outputs := gradients)
    return found


def _evaluated(function, inputs, order):
    floats = [x for x in inputs if x.dtype == paddle.float64]
    for x in floats:
        x.stop_gradient = not order
    outputs = function(*inputs)
    return _derivatives([outputs] if isinstance(outputs, paddle.Tensor) else outputs, floats, order)


def assert_agrees(function, *calls, order=1, unknown=False, in_program=True):
    """Each call is a tuple of arrays. Compares results, `order` derivatives, and the random stream after.

    A function that writes through views or `foo_` forms does not agree `in_program`.
    Returns the eager results of each call.
    """
    calls = [[np.asarray(x) for x in call] for call in calls]

    def outcomes(evaluate):
        paddle.seed(7)
        return [[*map(np.asarray, evaluate(call)), np.asarray(paddle.rand([1]))] for call in calls]

    def eagerly(callee):
        return outcomes(lambda call: _evaluated(callee, list(map(paddle.to_tensor, call)), order))

    expected = eagerly(function)
    with building() as program:
        shapes = [[-1, *x.shape[1:]] if unknown and x.ndim else x.shape for x in calls[0]]
        inputs = [static.data(f"x{n}", shapes[n], x.dtype) for n, x in enumerate(calls[0])]
        fetches = _evaluated(function, inputs, order)
    converted = paddle.jit.to_static(function, full_graph=True)
    found = [eagerly(converted)]

    def executed(executor):
        return outcomes(lambda call: executor.run(program, {f"x{n}": x for n, x in enumerate(call)}, fetches))

    for threshold in (math.inf, 0) if in_program else ():
        with settings.using(native_threshold=threshold, verify=True):
            found.append(executed(static.Executor()))
    for mode, outcome in zip(("converted", "interpreted", "compiled"), found):
        for actual, wanted in zip(outcome, expected, strict=True):
            for a, b in zip(actual, wanted, strict=True):
                assert_allclose(a, b, rtol=1e-6, atol=1e-9, strict=True, err_msg=mode)
    return expected
