"""Blocks that assign outer variables become branches and loops."""

import numpy as np
import pytest

from engine.formats.legacy_programs import BlockEncoder, noise, run


def counting(b, limit, fill):
    """`for i in range(limit): fill(body, i)`"""
    i = b.constant(0)
    test = b("less_than", X=i, Y=limit)
    body = BlockEncoder(b)
    fill(body, i)
    body("increment", {"Out": i}, X=i, step=1.0)
    body("less_than", {"Out": test}, X=i, Y=limit)
    b("while", {}, Condition=test, sub_block=body)
    return i


def when(b, test, fill):
    body = BlockEncoder(b)
    fill(body)
    b("conditional_block", {}, Cond=test, sub_block=body, is_scalar_condition=True)


@pytest.mark.parametrize("iterations", [0, 1, 4])
def test_a_loop_may_grow_a_tensor(iterations):
    b = BlockEncoder()
    x, limit = b.feed("x", [-1, 2]), b.feed("n", [1], "int64")
    y = b("assign", X=x)
    i = counting(b, limit, lambda body, i: body("concat", {"Out": y}, X=[y, x]))
    found, count = run(b.fetch(y, i).predictor(), noise(3, 2), np.array([iterations]))
    np.testing.assert_array_equal(found, np.tile(noise(3, 2), (iterations + 1, 1)))
    assert count.tolist() == [iterations]


@pytest.mark.parametrize("has_placeholder", [False, True])
def test_a_variable_may_get_its_first_value_in_a_loop(has_placeholder):
    b = BlockEncoder()
    x, y = b.feed("x", [-1, 2]), b.declare("y")
    if has_placeholder:
        b.constant(1e27, "float64", {"Out": y})
    counting(b, b.constant(2), lambda body, i: body("relu", {"Out": y}, X=x))
    np.testing.assert_array_equal(run(b.fetch(y).predictor(), noise(3, 2))[0], np.maximum(noise(3, 2), 0))


def test_two_blocks_and_a_selection_are_an_if():
    b = BlockEncoder()
    x = b.feed("x", [-1, 2])
    test = b("greater_than", X=b("mean", X=x), Y=b.constant(0, "float32"))
    then, otherwise = b.declare("then"), b.declare("otherwise")
    when(b, test, lambda body: body("slice", {"Out": then}, Input=x, axes=[0], starts=[0], ends=[1]))
    when(b, b("logical_not", X=test), lambda body: body("scale", {"Out": otherwise}, X=x, scale=2.0))
    chosen = b("select_input", X=[otherwise, then], Mask=b("cast", X=test, out_dtype=2))
    predictor = b.fetch(chosen).predictor()
    np.testing.assert_array_equal(run(predictor, noise(3, 2) + 5)[0], noise(3, 2)[:1] + 5)
    np.testing.assert_array_equal(run(predictor, noise(3, 2) - 5)[0], 2 * (noise(3, 2) - 5))


def test_a_branch_in_a_loop_keeps_what_it_does_not_assign():
    b = BlockEncoder()
    total, two = b.constant(0), b.constant(2)

    def add_if_large(body, i):
        test = body("greater_than", X=i, Y=two)
        when(body, test, lambda inner: inner("elementwise_add", {"Out": total}, X=total, Y=i))

    counting(b, b.feed("n", [1], "int64"), add_if_large)
    assert run(b.fetch(total).predictor(), np.array([6]))[0].tolist() == [3 + 4 + 5]


def test_an_array_starts_empty_in_each_run():
    b = BlockEncoder()
    x, limit = b.feed("x", [-1, 2]), b.feed("n", [1], "int64")
    array, copy = b.declare("array", is_array=True), b.declare("copy", is_array=True)

    def append(body, i):
        row = body("slice", Input=x, axes=[0], StartsTensorList=[i], ends=[99])
        body("write_to_array", {"Out": array}, X=row, I=body("lod_array_length", X=array))
        body("assign", {"Out": copy}, X=array)

    counting(b, limit, append)
    b("write_to_array", {"Out": array}, X=b("relu", X=x), I=b.constant(0))
    second = b("slice", Input=copy, axes=[0], starts=[1], ends=[2], decrease_axis=[0])
    b.fetch(b("tensor_array_to_tensor", X=copy), b("read_from_array", X=array, I=b.constant(0)), second)
    predictor, data = b.predictor(), noise(3, 2)
    for iterations in 3, 2:
        joined, first, second = run(predictor, data, np.array([iterations]))
        np.testing.assert_array_equal(joined, np.concatenate([data[i:] for i in range(iterations)]))
        np.testing.assert_array_equal(first, np.maximum(data, 0))
        np.testing.assert_array_equal(second, data[1:])


def test_a_loop_that_cannot_end_is_refused():
    b = BlockEncoder()
    b("while", {}, Condition=b.constant(1, "bool"), sub_block=BlockEncoder(b))
    with pytest.raises(ValueError, match="never assigns the condition"):
        b.fetch(b.constant(0)).predictor()


def test_a_block_cannot_contain_itself():
    b = BlockEncoder()
    test = b.constant(1, "bool")
    when(b, test, lambda body: body("while", {}, Condition=test, sub_block=body))
    with pytest.raises(ValueError, match="do not form a tree"):
        b.fetch(test).predictor()
