"""A `put` that replaces its own operand writes only its rows, and only once nothing can fail."""

import numpy as np
import pytest

import paddle
from paddlewheel.backend.cpu.kernels import scatter
from paddlewheel.ops.indexing.take_put import put
from paddlewheel.tensor.mutation import write


def tables():
    return paddle.zeros([5000, 4]), paddle.zeros([3000, 4])


def fill(first, second, rows, values):
    write(first, put(first, [rows], values, 0, "add"))
    write(second, put(second, [rows], values, 0, "assign"))
    write(values, values + 1)


@paddle.jit.to_static(full_graph=True)
def fill_with_copy(first, second, rows, values):
    fill(first, second, rows, values * 1)


def test_the_table_is_not_copied(monkeypatch):
    monkeypatch.delattr(scatter, "copy")
    first, second = tables()
    fill_with_copy(first, second, paddle.to_tensor([2, 2]), paddle.full([2, 4], 3.0))
    assert (first.sum().item(), first[2, 0].item(), second.sum().item()) == (24, 6, 12)


def test_a_bad_index_changes_no_table():
    first, second = tables()
    with pytest.raises(IndexError):
        fill_with_copy(first, second, paddle.to_tensor([2, 4000]), paddle.ones([2, 4]))
    assert not np.any(first.numpy()) and not np.any(second.numpy())


def test_values_that_are_overwritten_are_read_as_they_were():
    (first, second), values = tables(), paddle.ones([2, 4])
    paddle.jit.to_static(fill, full_graph=True)(first, second, paddle.to_tensor([2, 3]), values)
    assert first.sum().item() == second.sum().item() == 8 and values.sum().item() == 16
