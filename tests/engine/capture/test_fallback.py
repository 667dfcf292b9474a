"""A converted function says, once, why it runs eagerly."""

import pytest

import paddle
from paddle.jit import to_static
from paddlewheel.capture.cache import EagerFallbackWarning

LOG = []


def branches(x):
    return x if x.numpy().sum() > 0 else -x


def appends(x):
    LOG.append(1)
    return x


def prints(x):
    print(end="")
    return x


def counts(x):
    return str(x[x > 0].shape[0])


@pytest.mark.parametrize(
    "function, reason",
    [
        (branches, r"(?s)branches on a tensor.*test_fallback\.py.*x\.numpy\(\)"),
        (appends, "changes Python state"),
        (prints, "prints"),
        (counts, "size or a number that depends on data"),
        (lambda x: {x}, "returns a set"),
    ],
)
def test_one_warning_gives_the_reason(function, reason):
    converted = to_static(function)
    with pytest.warns(EagerFallbackWarning, match=reason) as caught:
        for size in (1, 1, 1, 2):
            converted(paddle.ones([size]))
    (warning,) = caught
    assert f"ran {function.__qualname__} eagerly" in str(warning.message)
    assert warning.filename == __file__


def test_arguments_that_share_written_memory():
    x = paddle.ones([2])
    with pytest.warns(EagerFallbackWarning, match="share memory"):
        assert to_static(lambda a, b: a.add_(b) + b)(x, x.detach()).tolist() == [4, 4]


def test_a_call_that_fails_raises_its_own_error_and_no_warning():
    with pytest.raises(ValueError, match="broadcast"):
        to_static(lambda x: x + paddle.ones([3]))(paddle.ones([2]))


def test_known_sizes_may_be_read_beside_unknown_ones():
    function = to_static(lambda x: x[x > 0] * x.shape[0])
    assert function(paddle.to_tensor([1.0, -1.0])).tolist() == [2]
    assert function.get_traced_count() == 1


def test_a_view_of_a_detached_input_shares_its_memory():
    x = paddle.zeros([2, 2])
    function = to_static(lambda x: x.detach()[1].detach().reshape([2, 1])[0])
    function(x).fill_(1)
    assert x.tolist() == [[0, 0], [1, 0]] and function.get_traced_count() == 1


@pytest.mark.filterwarnings("ignore:to_static ran")
@pytest.mark.parametrize("effect", [list, print])
def test_a_loop_leaves_its_variables_alone_with_or_without_a_graph(effect):
    def function(x):
        effect()
        return paddle.static.nn.while_loop(lambda y: y < 5 * x, lambda y: [y * 2], [x])[0]

    x = paddle.ones([])
    assert [to_static(function)(x).item(), x.item()] == [8, 1]


@pytest.mark.parametrize("function", [lambda x: f"{x * 2}", lambda x: f"{x.sum()}", lambda x: repr([x + 1])])
def test_the_text_of_a_result_is_that_of_eager_mode(function):
    x = paddle.ones([2])
    with pytest.warns(EagerFallbackWarning, match="the text of a tensor"):
        assert to_static(function)(x) == function(x)
