import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import paddle
from paddle import static
from paddle.static.nn import cond, while_loop
from paddle.tensor import array_length, array_read, array_write, create_array, tensor_array_to_tensor

from engine.ops.control.agreement import assert_agrees, building, run

X = np.array([[0.5, -1.5], [0.8, 0.3]])


def count_to(n, step, *state):
    def body(i, *rest):
        step(i, *rest)
        return [i + 1, *rest]

    return while_loop(lambda i, *_: i < n, body, [paddle.zeros([1], "int64"), *state])[1:]


def test_an_eager_array_is_a_list_of_the_tensors_themselves():
    x = paddle.ones([2])
    array = array_write(x, paddle.zeros([1], "int64"))
    x.add_(x)
    assert isinstance(array, list) and array_length(array) == 1
    assert array_read(array, -1) is x


@pytest.mark.parametrize("is_carried", [True, False])
def test_a_loop_reads_what_it_wrote(is_carried):
    def function(x, n):
        outer = create_array("float64", [x])

        def step(i, array=outer):
            array_write(paddle.sin(array_read(array, i)) @ x, i + 1, array)

        array, *_ = *count_to(n, step, *[outer][:is_carried]), outer
        return paddle.stack(array), paddle.concat(outer, 1), x * array_length(outer)

    results = assert_agrees(function, (X, 3), (X, 0), order=2)
    assert_allclose(results[0][0][1], np.sin(X) @ X)


def test_overwriting_and_writing_in_a_branch():
    def function(x, n):
        array = create_array("float64", [x, x * x])

        def step(i):
            product = array_read(array, 0) * array_read(array, -1)
            cond(
                i % 2 == 0,
                lambda: array_write(product, 0, array),
                lambda: array_write(product, array_length(array), array),
            )

        count_to(n, step)
        return tensor_array_to_tensor(array, -1, use_stack=True)

    assert_agrees(function, (X, 3), (X, 1))


def test_tensors_whose_shapes_differ():
    def function(x, n):
        array = create_array("float64", [x])
        count_to(n, lambda i: array_write(paddle.concat([array_read(array, i), x * x], 1), i + 1, array))
        return *tensor_array_to_tensor(array), array_read(array, n)

    assert_array_equal(assert_agrees(function, (X, 2), (X, 0), unknown=True)[0][1], [2, 4, 6])


def test_fetching():
    with building():
        x = static.data("x", [-1], "float32")
        array = create_array("float32", [x, x, x[:0]])
        array_write(x[:1], 1, array)
        fetched, empty, length = run([array, create_array("int32"), array_length(array)], x=[1.0, 2.0])
    assert [part.tolist() for part in fetched] == [[1, 2], [1], []]
    assert empty == [] and length.tolist() == [3]


@pytest.mark.parametrize(
    "use, error, message",
    [
        (
            lambda array, x: array_read(array, 2),
            IndexError,
            "index 2 is out of range for an array of length 2",
        ),
        (lambda array, x: array_read(array, -3), IndexError, "index -3"),
        (lambda array, x: array_write(x, 3, array), IndexError, "index 3"),
        (lambda array, x: array_read(array, x[0]), TypeError, "integer"),
        (lambda array, x: paddle.stack(array), ValueError, "shape"),
    ],
)
def test_errors_in_both_modes(use, error, message):
    def call(x):
        return use(create_array("float32", [x, x[:1]]), x)

    with pytest.raises(error, match=message):
        call(paddle.ones([2]))
    with building(), pytest.raises(error, match=message):
        run(call(static.data("x", [2])), x=[1.0, 1.0])


def test_a_recorded_array_has_one_dtype_and_rank():
    with building():
        x = static.data("x", [2])
        array = create_array("float32", [x])
        with pytest.raises(TypeError, match="bool tensor to a float32 array"):
            array_write(x > 0, 0, array)
        with pytest.raises(ValueError, match="one rank"):
            array_write(x.sum(), 0, array)


def test_the_gradient_of_a_growing_array_takes_linear_memory():
    with building():
        x, n = static.data("x", [256], "float64"), static.data("n", [], "int64")
        x.stop_gradient = False
        array = create_array("float64")
        count_to(n, lambda i: array_write(x * i, i, array))
        executor, gradient = static.Executor(), static.gradients(paddle.stack(array), x)
        executor.run(feed={"x": np.ones(256), "n": 2}, fetch_list=gradient)
        tracemalloc.start()
        (found,) = executor.run(feed={"x": np.ones(256), "n": 300}, fetch_list=gradient)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert_allclose(found, sum(range(300)))
    assert peak < 20 * 300 * 256 * 8
