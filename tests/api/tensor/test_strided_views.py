import pytest

import paddle
from paddlewheel.testing import check_derivatives

from modes import ramp1, same, where_writes_show, with_unknown_sizes

VIEWS = {
    "unfold": (lambda x: x.unfold(0, 2, 3)[1], [3, 4]),
    "as_strided": (lambda x: x[4:].as_strided([2], [3], 8), [1, 4]),
    "narrow": (lambda x: x.narrow(0, 1, 2), [1, 2]),
    "unflatten": (lambda x: x.unflatten(0, [2, 3]).T[0], [0, 3]),
    "split_with_sizes": (lambda x: x.split_with_sizes([4, 2])[1], [4, 5]),
}


def written_through(view):
    def function(x, y):
        base = x.clone()
        view(base).multiply_(y)
        return [base]

    return function


@where_writes_show
@pytest.mark.parametrize("name", VIEWS)
def test_a_write_reaches_the_base(run, name):
    view, places = VIEWS[name]
    expected = ramp1(6)
    expected[places] *= [10, 20]
    same(run(written_through(view), ramp1(6), ramp1(2) * 10), [expected])


@pytest.mark.parametrize("name", VIEWS)
def test_a_write_reaches_the_gradient(name):
    check_derivatives(written_through(VIEWS[name][0]), [ramp1(6), ramp1(2)], order=2)


def test_a_write_to_overlapping_windows_is_plain_or_refused(tmp_path):
    x = paddle.to_tensor(ramp1(3))
    x.unfold(0, 2, 1)[0, 1] = 0
    same(x, [1.0, 0, 3])
    with pytest.raises(NotImplementedError, match="may overlap"):
        paddle.jit.save(lambda x: x.unfold(0, 2, 1).zero_(), tmp_path / "m", [x])


def test_the_storage_is_found_without_history():
    with paddle.no_grad():
        same(paddle.to_tensor(ramp1(6))[2:][::-1].as_strided([2], [5]), [1.0, 6])


def test_a_view_that_is_a_leaf_gets_its_gradient():
    whole, part = paddle.to_tensor(ramp1(4)).reshape([2, 2]), paddle.to_tensor(ramp1(4))[1:]
    whole.stop_gradient = part.stop_gradient = False
    whole.as_strided([2, 2], [1, 1]).sum().backward()
    same(whole.grad, [[1.0, 2], [1, 0]])
    with pytest.raises(NotImplementedError, match="clone"):
        part.as_strided([2], [1])


def test_bounds_are_checked_once_sizes_are_known():
    with pytest.raises(ValueError, match="only 3"):
        with_unknown_sizes(lambda x: x.as_strided([2], [3]), ramp1(3))


@where_writes_show
def test_set_shares_the_source_and_leaves_older_views(run):
    def function(x, y):
        target, source = x.clone(), y.clone()
        older = target[:1]
        target.set_(source, [2], [2], 8).add_(paddle.ones([2], "float64"))
        return target, source, older

    same(run(function, ramp1(3) * 10, ramp1(4)), [[3.0, 5], [1.0, 3, 3, 5], [10.0]])


def test_fill_diagonal_moves_the_main_diagonal_sideways():
    assert paddle.zeros([5, 3]).fill_diagonal_(1, offset=-1).nonzero().tolist() == [[1, 0], [2, 1]]
    assert paddle.zeros([7, 2]).fill_diagonal_(1, -1, wrap=True).nonzero().tolist() == [[1, 0], [4, 0]]
