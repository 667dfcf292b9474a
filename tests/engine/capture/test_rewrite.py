"""Python's control flow on tensors: one graph gives eager mode's values and gradients for every input."""

import math

import numpy as np
import pytest

import paddle
from paddle.jit import to_static
from paddle.static import InputSpec

INPUTS = [[0.5, 1.5, 2.0], [-3.0, 0.25, -1.0], [4.0, 9.0, -0.5, 2.5, 0.75], [0.125]]
CASES = []


def case(function):
    CASES.append(function)
    return function


@case
def elif_chain(x):
    if x.sum() > 10:
        y, scale = x * x, 2
    elif x.sum() > 0:
        y, scale = x.sin(), 0.5
        unused = "a variable that nothing reads may be anything"
    else:
        y, scale, unused = -x, 3, x  # noqa: F841
    return y * scale


@case
def early_returns(x):
    if x.max() > 1:
        if x.min() < 0:
            return x * 2, 1
        x = x + 1
    if x.sum() < 0:
        x = x.sum()
        return x.reshape([1]), 2
    return x * x, 3


@case
def logic(x):
    inside = 0 < x.sum() < 5 and not x.shape[0] == 1  # noqa: SIM201
    return x * 2 if inside or (x.shape[0] > 4 and x[4] > 0) else x * x


@case
def break_continue_else(x):
    turns = 0
    while turns < x.shape[0]:
        turns += 1
        if x[turns - 1] < 0:
            continue
        x = x * 1.5
        if x.sum() > 8:
            break
    else:
        x = -x
    return x, turns


@case
def return_from_nested_loops(x):
    while True:
        for i in range(x.shape[0]):
            if abs(x[i]) > 5:
                return x * i
        x = x * 2


@case
def ranges(x):
    total = 0
    for i in range(len(x) - 1, -1, -2):
        total += x[i] * i
    for _ in range((x > 0).sum()):
        total = total * 0.5
    return total


@case
def over_tensors(x):
    total = paddle.zeros([])
    for i, (a, b) in enumerate(zip(x, reversed(x * x)), start=1):
        total = total + a * b / i
    return total


@case
def long_range_with_break(x):
    for step in range(1_000_000):  # noqa: B007
        if x.abs().sum() > 20:
            break
        x = x * 2
    return x, step


@case
def break_over_python_objects(x):
    functions = [paddle.sin, paddle.exp, paddle.square]
    for i in range(3):
        x = functions[i](x)
        if x.sum() > 2:
            break
    return x


@case
def appends(x):
    rows = [x]
    while rows[-1].abs().sum() < 20:
        rows.append(rows[-1] * 3)
    return paddle.stack(rows), len(rows)


@case
def appends_in_a_branch(x):
    kept = []
    for item in x:
        if item > 0:
            kept.append(item * item)
    total = 0.0
    for item in kept:
        total += item
    return total, paddle.stack(kept)


@case
def slice_as_a_size(x):
    counts, parts = (x > 0).astype("int32") + 1, []
    for i in range(x.shape[0]):
        parts.append(paddle.expand(x[i : i + 1], [counts[i : i + 1]]))
    return paddle.concat(parts)


@case
def items_attributes_and_nonlocals(x):
    state, pair, calls = {"h": x}, [x, x], 0

    def double(y):
        nonlocal calls
        calls += 1
        return y * 2 if y.max() > 1 else y * 3

    while state["h"].abs().sum() < 20:
        state["h"] = double(state["h"])
        pair[1] = pair[1] + state["h"]
    return state["h"], pair[0] * pair[1], calls


@case
def numbers(x):
    count = int((x > 0).sum())
    mean = float(x.detach().sum()) / max(count, 1)
    half = math.ceil(x.shape[0] / 2) + round(x.shape[0] / 2) % 2
    return x[:half] * mean + x.sum() / math.sqrt(len(x)), count // 2, isinstance(count, int), x.sum().item()


@case
def shapes(x):
    y = x.reshape([x.shape[0], 1]) * paddle.ones([1, x.shape[0] + 1])
    assert y.shape[0] == x.shape[0] > 0
    if y.shape == [3, 4] or x.shape[0] in (1, 2):
        y = y * 2
    scalars = x.sum() * (len(x) / 2), x.astype("int32") * (len(x) / 2), x.astype("float16") / len(x)
    return y.sum(0), *scalars, paddle.ones([2], "int32") * x.size, paddle.to_tensor(x.shape[0] / 2)


@case
def writes_in_place(x):
    out = paddle.zeros([x.shape[0], 2])
    for i in range(x.shape[0]):
        out[i, :] = x[i] * i
    return out


@paddle.no_grad()
def sign(x):
    return 1 if x.sum() > 0 else -1


@case
def callees(x):
    fold = lambda y: y if y.sum() > 0 else -y  # noqa: E731
    first, second = map(fold, [x, x - 1])
    return paddle.static.nn.cond(x[0] > 0, lambda: fold(first - 2), lambda: second) * sign(x)


def outcome(function, values):
    x = paddle.to_tensor(values, stop_gradient=False)
    result = function(x)
    results = result if isinstance(result, tuple) else (result,)
    results[0].sum().backward()
    return [*results, x.grad]


def assert_same(actual, expected):
    for got, wanted in zip(actual, expected, strict=True):
        assert type(got) is type(wanted)
        assert getattr(got, "dtype", None) == getattr(wanted, "dtype", None)
        np.testing.assert_allclose(np.asarray(got), np.asarray(wanted), rtol=1e-5, atol=1e-6, strict=True)


@pytest.mark.parametrize("function", CASES)
def test_one_graph_serves_all_data_and_sizes(function):
    static = to_static(function, [InputSpec([None], "float32")])
    for values in INPUTS:
        assert_same(outcome(static, values), outcome(function, values))
    assert static.get_traced_count() == 1


class Decoder(paddle.nn.Layer):
    """Attends to a sequence, and emits tokens until every row has ended."""

    def __init__(self):
        super().__init__()
        self.score, self.mix, self.emit = (
            paddle.nn.Linear(4, 4),
            paddle.nn.Linear(9, 4),
            paddle.nn.Linear(4, 5),
        )

    def forward(self, features):
        batch = features.shape[0]
        hidden, token = paddle.zeros((batch, 4)), paddle.zeros([batch], "int32")
        logits, tokens = paddle.zeros((batch, 7, 5)), paddle.zeros((batch, 7), "int64")
        for i in range(paddle.to_tensor(6) + 1):
            weights = paddle.nn.functional.softmax(features @ self.score(hidden).unsqueeze(2), axis=1)
            inputs = [(weights * features).sum(1) + hidden, paddle.nn.functional.one_hot(token, 5)]
            hidden = self.mix(paddle.concat(inputs, 1)).tanh()
            step = self.emit(hidden)
            token = step.argmax(axis=1, dtype="int32")
            logits[:, i, :] = step
            tokens[:, i] = token
            if (tokens == 1).any(-1).all():
                break
        return logits[:, : i + 1], tokens


@pytest.mark.parametrize("shape", [[None, None, 4], [2, 3, 4]])
def test_a_decoder_inside_a_sequential(shape):
    paddle.seed(3)
    net = paddle.nn.Sequential(Decoder())
    static = to_static(lambda x: net(x), [InputSpec(shape)], full_graph=True)
    for seed, rows in enumerate([2, 2, 1 if shape[0] is None else 2]):
        values = np.random.default_rng(seed).normal(size=(rows, 3, 4)).astype("float32")
        assert_same(outcome(static, values), outcome(net, values))
    assert static.get_traced_count() == 1


def beam_search(table, limit):
    paths, scores, best = paddle.zeros([2, 1], "int64"), paddle.zeros([2]), None
    while paths.shape[1] < limit:
        candidates = (scores.unsqueeze(1) + table[paths[:, -1]]).flatten()
        scores, indices = candidates.topk(2)
        paths = paddle.concat([paths[indices // 4], (indices % 4).unsqueeze(1)], 1)
        best = scores if best is None else paddle.maximum(best, scores)
        if (paths[:, -1] == 3).all():
            break
    return best, paths


def test_a_beam_search_with_a_growing_tensor_and_a_variable_that_starts_as_none():
    static = to_static(beam_search, full_graph=True)
    for seed, limit in enumerate([2, 5, 6]):
        values = np.random.default_rng(seed).normal(size=(4, 4)).astype("float32")
        results = [outcome(lambda x: f(x, paddle.to_tensor(limit)), values) for f in (static, beam_search)]  # noqa: B023
        assert_same(*results)
    assert static.get_traced_count() == 1
    with pytest.warns(UserWarning, match="must run at least once"):
        assert static(paddle.ones([4, 4]), paddle.to_tensor(0))[0] is None


@pytest.mark.parametrize("function", [break_continue_else, return_from_nested_loops, appends, shapes])
def test_saved_models_keep_their_control_flow(function, tmp_path):
    paddle.jit.save(lambda x: function(x)[0], str(tmp_path / "model"), [InputSpec([None])])
    loaded = paddle.jit.load(str(tmp_path / "model"))
    for x in map(paddle.to_tensor, INPUTS):
        assert_same([loaded(x)], [function(x)[0]])
