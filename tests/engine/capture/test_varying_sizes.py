"""Once a size has varied, one trace serves all sizes, and no function can tell."""

import collections
import contextlib
import copy
import decimal
import json
import math
import numbers
import pickle
import random
import types
import warnings

import numpy as np
import pytest

import paddle
import paddle.nn.functional as F
from paddle import nn
from paddle.jit import to_static
from paddlewheel.capture import cache
from paddlewheel.capture.structure import tree_leaves, tree_map
from paddlewheel.compiler.settings import settings
from paddlewheel.ops.control.custom import declared, py_func

SIZES = (2, 3, 4, 5, 7, 8, 9, 12)


def noise(*shape, tracked=False):
    array = np.random.default_rng(shape).standard_normal(shape).astype("float32")
    return paddle.to_tensor(array, stop_gradient=not tracked)


def outcome(function, arguments, parameters=()):
    """The results and the gradients, or the error."""
    paddle.seed(3)
    try:
        result = function(*arguments)
    except Exception as error:
        return type(error), str(error)
    tracked = [x for x in tree_leaves(result) if isinstance(x, paddle.Tensor) and not x.stop_gradient]
    sources = [x for x in (*tree_leaves(arguments), *parameters) if not getattr(x, "stop_gradient", True)]
    if not tracked:
        return result, arguments
    return result, paddle.grad(sum((x * x).sum() for x in tracked), sources, allow_unused=True)


def assert_alike(actual, expected, tolerance):
    assert tree_map(type, actual) == tree_map(type, expected)
    for found, due in zip(tree_leaves(actual), tree_leaves(expected)):
        if isinstance(due, paddle.Tensor):
            assert (found.shape, found.dtype, found.stop_gradient) == (
                due.shape,
                due.dtype,
                due.stop_gradient,
            )
            found, due = (x.astype("float64").numpy() for x in (found, due))
            np.testing.assert_allclose(found, due, 0, tolerance * np.abs(due).max(initial=1))
        else:
            assert np.array_equal(found, due)


def traces(function, make, sizes=SIZES, **options):
    """How many traces serve all `sizes`. Each call gives what eager mode gives, and a first call exactly."""
    parameters = function.parameters() if isinstance(function, nn.Layer) else ()
    function = getattr(function, "forward", function)
    converted = to_static(function, **options)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cache.EagerFallbackWarning)
        for size in random.Random(0).sample(sizes, len(sizes)):
            actual = outcome(converted, make(size), parameters)
            assert_alike(actual, outcome(function, make(size), parameters), 2e-5)
            assert_alike(actual, outcome(to_static(function, **options), make(size), parameters), 0)
    return converted.get_traced_count()


def rows(n):
    return [noise(n, 6, tracked=True)]


class Attention(nn.Layer):
    def __init__(self):
        super().__init__()
        self.positions, self.norm = nn.Embedding(32, 16), nn.LayerNorm(16)
        self.qkv, self.out = nn.Linear(16, 48), nn.Linear(16, 16)
        self.register_buffer("mask", paddle.tril(paddle.ones([32, 32])))

    def forward(self, x):
        b, t, c = x.shape
        assert t <= 32, f"{t} is too long"
        x = x + self.positions(paddle.arange(t))
        parts = self.qkv(self.norm(x)).split(3, -1)
        q, k, v = (part.reshape([b, t, 2, c // 2]).transpose([0, 2, 1, 3]) for part in parts)
        scores = (q @ k.mT * q.shape[-1] ** -0.5).masked_fill(self.mask[:t, :t] == 0, -math.inf)
        mixed = (F.softmax(scores) @ v).transpose([0, 2, 1, 3]).contiguous()
        return x + self.out(mixed.view([b, t, c]))


def convolutional():
    unit = [nn.Conv2D(3, 4, 3, padding=1), nn.BatchNorm2D(4, use_global_stats=True), nn.ReLU()]
    head = [nn.AdaptiveAvgPool2D(1), nn.Flatten(), nn.Linear(4, 2)]
    return nn.Sequential(*unit, nn.MaxPool2D(2), nn.Conv2D(4, 4, 3, 2, 1), *head)


MODELS = {
    "MLP": (lambda: nn.Sequential(nn.Linear(6, 8), nn.GELU(), nn.Dropout(), nn.Linear(8, 3)), rows),
    "CNN": (convolutional, lambda n: [noise(n, 3, 11 + n, 50 - n)]),
    "attention": (Attention, lambda n: [noise(2 + n % 3, n, 16)]),
    "encoder": (
        lambda: nn.TransformerEncoder(nn.TransformerEncoderLayer(16, 2, 8), 2),
        lambda n: [noise(3, n, 16), noise(3, 1, 1, n)],
    ),
    "LSTM": (lambda: nn.LSTM(4, 5, 2, direction="bidirect"), lambda n: [noise(n + 14, n, 4)]),
    "GRU": (lambda: nn.GRU(4, 5), lambda n: [noise(3, n, 4)]),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_model_gets_one_trace_after_the_first(name):
    build, make = MODELS[name]
    assert traces(build(), make, sizes=(7, 9, 10, 13, 17)) == 2


def step_with_cache(x, keys):
    keys = paddle.concat([keys, x], 1)
    position = paddle.arange(keys.shape[1] - 1, keys.shape[1])
    return F.softmax(x @ keys.mT + position) @ keys, keys


def test_a_cache_grows():
    make = lambda n: [noise(2, 1, 4), noise(2, n, 4)]  # noqa: E731
    assert traces(step_with_cache, make) == 2
    assert traces(step_with_cache, make, sizes=(0, 1, *SIZES)) == 4


def described(n):
    yield isinstance(n, int), isinstance(n, numbers.Integral), isinstance(n, paddle.Tensor), type(n) is int


def matched(x):
    match x.shape:
        case [int(n), 6]:
            return x.reshape([n * 6])
    return None


def written(x):
    y = x * 2
    y[-1] = 1
    y[:, 1:3] += y.shape[0]
    return y


def from_a_changed_list(x):
    row = [1, 2]
    y = paddle.to_tensor([x.shape, row])
    row[0] = 5
    return y


def halved(x):
    turns = len(x)
    while x.abs().max() > 0.1:
        x, turns = x / 2, turns + 1
    return x, turns


class Scale(paddle.autograd.PyLayer):
    @staticmethod
    def forward(ctx, x):
        ctx.count = x.shape[0]
        return x * 2

    @staticmethod
    def backward(ctx, gradient):
        return gradient * ctx.count


GENERAL = [
    lambda x: (x.shape, x.shape[0], len(x), x.shape[0] * 3 - 1, x.shape.numel(), {"rows": int(x.shape[0])}),
    lambda x: (next(described(x.shape[0])), type(x) is paddle.Tensor, paddle.is_tensor(len(x))),
    lambda x: (x.size + 0, x.size(0), x.size == 0, hasattr(len(x), "shape"), len(x) is None, len(x) == "a"),
    lambda x: (divmod(len(x), 3), -len(x) // 2, 100 % len(x), abs(-len(x)), len(x) ** 2, math.prod(x.shape)),
    lambda x: x.sum(0) / x.shape[0] + len(x) * x[0] - (x[-1] < len(x)).astype("float32"),
    lambda x: x.reshape([len(x) * 2, -1]).mean(0),
    lambda x: (x.reshape([len(x), 2, 3]), x[:1], x[-1:], x[: len(x) - 1, 0].sum() if len(x) > 99 else x.T),
    lambda x: (paddle.ones([len(x), 2]), paddle.full([2], len(x)), paddle.arange(1, 2 * len(x), 2)),
    lambda x: (paddle.to_tensor(len(x)), paddle.shape(x), paddle.numel(x)),
    lambda x: (paddle.eye(len(x)) @ x, x[0].expand(x.shape), x.tile([len(x), 1]), x.cumsum(0), x.flip(0)),
    lambda x: x + paddle.rand(x.shape),
    lambda x: (x.squeeze(), x.unsqueeze(0).squeeze(0), x.var(0), x.logsumexp(0)),
    lambda x: x * 2 if x.shape == (x + 1).shape and x.shape != [1, 6] else x,
    lambda x: copy.deepcopy(x.shape),
    lambda x: x * len(x) ** -0.5 / math.sqrt(x.shape[0]) + float(len(x)),
    lambda x: (1 / len(x), type(len(x) / 2) is float, int(len(x) / 2), len(x) >> 1, len(x) & 1),
    lambda x: paddle.to_tensor([x.shape, [1, 2]]) * paddle.to_tensor([len(x) / 3, 1]),
    lambda x: x * len(x) if x.sum() > 0 else x - 1,
    halved,
    from_a_changed_list,
    Scale.apply,
    matched,
    written,
]


@pytest.mark.parametrize("full_graph", [False, True])
@pytest.mark.parametrize("function", GENERAL)
def test_sizes_pass_for_integers(function, full_graph):
    assert traces(function, rows, full_graph=full_graph) == 2


def handled(x):
    try:
        return json.dumps(x.shape[0])
    except TypeError:
        return "no integer"


def suppressed(x):
    with contextlib.suppress(TypeError):
        return int.__add__(len(x), 1)


def caught(x):
    try:
        return x.reshape([4, -1])
    except ValueError:
        return x


def through_a_slice(x):
    y = x * 1
    y[:5, 0].reshape([-1])[0] = 9
    y.T[:, :5].T.reshape([-1])[1] = 7
    return y


namespace = {"json": json}
exec("def f(x):\n try: return json.dumps(x.shape[0])\n except TypeError: return None", namespace)
without_source = namespace["f"]


OTHERS = [
    lambda x: f"{x.shape[0]} {x.shape} {len(x):03d}" + "%d" % len(x),  # noqa: UP031
    lambda x: {2: "two", 5: "five"}.get(len(x), tuple(x.shape) in {(3, 6)}),
    lambda x: [x[n] * n for n in range(len(x))],
    lambda x: [row.sum() for row in x],
    lambda x: ([0] * len(x), "abcdefghijklm"[len(x)], len(x).bit_length(), len(x) >> 1, len(x) & 1),
    lambda x: (str(len(x)), repr(x.shape), "%s" % (len(x) / 2,), f"{x.size}", str(type(len(x)))),  # noqa: UP031
    lambda x: (pickle.dumps(len(x)), (np.array([3, 4]) == len(x)).tolist(), len(x) in range(3, 6)),
    lambda x: (1 // (len(x) - 4), 1 / (len(x) - 5), len(x) % (len(x) - 7), x)[-1],
    lambda x: ((len(x) - 5) ** 0.5, 2 ** (len(x) - 5), sum([1 / len(x)] * 10)),
    lambda x: paddle.Tensor(len(x), 2),
    lambda x: paddle.static.nn.cond(x.sum() > 0, lambda: (x, len(x)), lambda: (-x, len(x) + 0)),
    lambda x: paddle.ones([2], "int8") / (len(x) * 30 + 1),
    lambda x: x / math.sqrt(x.shape[0]) + 1 / len(x),
    lambda x: (np.prod(x.shape), np.sqrt(len(x)), np.array(x.shape).dtype.name, np.int64(2) * len(x)),
    lambda x: (np.isscalar(len(x)), len(x) == decimal.Decimal(3), len(x) > 4.5, len(x) == np.int64(3)),
    lambda x: (len(x) + True, round(len(x), -1), str(len(x) * decimal.Decimal(2))),
    lambda x: x.size,
    lambda x: paddle.static.InputSpec.from_tensor(x, "x").shape,
    lambda x: paddle.broadcast_shape(x.shape, [4, 1]),
    lambda x: (isinstance(x, paddle.pir.Value), x.__class__.__name__),
    lambda x: x.T[:, :5].reshape([-1]).add_(x[0, 0]) + x.sum(),
    lambda x: paddle.to_tensor(x.shape),
    lambda x: 1 // (len(x) - 4),
    lambda x: (x.squeeze(0), x[1:].squeeze(), x[2:].sum()),
    lambda x: x.reshape([len(x) - 3, -1]),
    lambda x: x.reshape([6, len(x)]) is x,
    lambda x: x.reshape([4, -1]),
    lambda x: (x + paddle.ones([5, 6]), x)[1],
    lambda x: x[1:] * x[:2],
    lambda x: x[4],
    lambda x: x.split(2),
    lambda x: x.chunk(2),
    lambda x: x.topk(3, 0),
    lambda x: x.topk(len(x) - 1, 0),
    lambda x: x.sum(len(x) - 2),
    lambda x: x.roll(len(x) // 2, 0),
    lambda x: (x.clip(max=len(x) - 4), x.scale(len(x)), x ** len(x), paddle.linspace(0, len(x), 3)),
    lambda x: paddle.ones([2], "int8") * (len(x) * 30),
    lambda x: paddle.full([2], len(x) * 30, "int8"),
    lambda x: paddle.sum(len(x)),
    lambda x: paddle.linalg.solve(paddle.eye(len(x)).expand([6, -1, -1]) * 2, x.T),
    lambda x: x[x > 0].shape,
    lambda x: next(described(paddle.zeros(paddle.shape(x)).shape[0])),
    lambda x: next(described(int(paddle.to_tensor(len(x))))),
    lambda x: x * 2 if x.sum() > 0 else x[:1],
    lambda x: (x.is_leaf, x.is_contiguous(), x.T[:, :5].T.is_contiguous()),
    lambda x: F.interpolate(x[None, None], [len(x) * 2, 5], mode="bilinear"),
    lambda x: F.pad(x, [0, len(x) % 4, 0, 0]),
    lambda x: collections.Counter(x.shape)[6],
    eval("lambda x: type(x.shape[0]) is int"),
    without_source,
    handled,
    suppressed,
    caught,
    through_a_slice,
]


@pytest.mark.parametrize("function", OTHERS)
def test_no_function_can_tell_which_sizes_came_before(function):
    assert traces(function, rows, sizes=(0, 1, *SIZES)) <= 10


def test_full_graph_raises_nothing_for_a_size():
    assert traces(lambda x: x * len({len(x), 3}), rows, full_graph=True) == len(SIZES)


def test_a_comparison_makes_a_trace_for_each_answer():
    assert traces(lambda x: x * 2 if len(x) > 4 else x[: min(len(x), 3)].sum(), rows, range(2, 20)) <= 4


def test_a_size_of_one_broadcasts_and_bad_shapes_raise():
    sizes = [(first, second) for first in (1, 2, 3, 4) for second in (1, 2, 3, 4)]
    make = lambda pair: [noise(n, 6, tracked=True) for n in pair]  # noqa: E731
    assert traces(lambda x, y: (x * y, x.shape == y.shape), make, sizes) < 10


def test_only_the_sizes_that_python_needs_are_pinned():
    make = lambda n: [noise(2 + n % 2, 10 + n)]  # noqa: E731
    assert traces(lambda x: [row.mean() for row in x], make, range(16)) <= 4


def test_strided_arguments():
    make = lambda n: [noise(3, n + 1)[:, 1:]]  # noqa: E731
    assert traces(lambda x: x.exp(), make) == 2
    assert traces(lambda x: (x.is_contiguous(), x.contiguous() is x), make) == len(SIZES)


def test_an_argument_is_written_in_place():
    assert traces(lambda x: x.add_(x.mean(0)), lambda n: [noise(n, 3)]) == 2


def test_a_returned_view_shares_the_memory_of_the_argument():
    flat = to_static(lambda x: x.reshape([len(x) * 2]))
    for n in SIZES:
        flat(x := paddle.zeros([n, 2]))[-1] = n
        assert x[-1, -1].item() == n
    assert flat.get_traced_count() == 2


def test_an_argument_whose_size_alone_is_needed_may_change_before_the_backward_pass():
    weight = noise(6, tracked=True)
    function = to_static(lambda x: (x + weight).mean())
    for n in SIZES:
        loss = function(x := noise(n, 6))
        x.add_(x)
        np.testing.assert_allclose(paddle.grad(loss, weight)[0].numpy(), np.full(6, 1 / 6), 1e-6)


def test_mixed_precision():
    layer = Attention()
    function = paddle.amp.auto_cast(dtype="bfloat16")(lambda x: layer(x).sum(1) / x.shape[1])
    converted = to_static(function)
    for n in (3, 5, 4, 9):
        assert_alike(converted(noise(2, n, 16)), to_static(function)(noise(2, n, 16)), 0)
    assert converted.get_traced_count() == 2


def test_second_derivatives():
    def curvature(function):
        return lambda x: paddle.grad(function(x), x, create_graph=True)[0]

    def function(x):
        return (F.softmax(x, 0) * x.mean(0)).tanh().sum()

    converted = to_static(function)
    for n in SIZES:
        assert_alike(outcome(curvature(converted), rows(n)), outcome(curvature(function), rows(n)), 2e-5)
    assert converted.get_traced_count() == 2


def test_a_function_that_refuses_symbols_is_not_tried_again_and_again(monkeypatch):
    histories, trace = [], cache.GuardedTrace
    monkeypatch.setattr(cache, "GuardedTrace", lambda *args: histories.append(args[3]) or trace(*args))
    converted = to_static(lambda x: x * {3: 2}.get(len(x), 1))
    for n in range(2, 40):
        converted(noise(n))
    assert converted.get_traced_count() == 38
    assert 1 <= sum(history is not None for history in histories) <= 2


def test_a_function_that_pins_each_size_never_runs_eagerly():
    converted = to_static(lambda x: sum(x[n] for n in range(len(x))))
    assert [converted(paddle.ones([n])).item() for n in range(2, 24)] == list(range(2, 24))
    assert converted.get_traced_count() == 22


def test_no_symbol_is_left_in_python_state():
    state = types.SimpleNamespace(rows=2, shape=(2,))

    def note(x):
        state.rows, state.shape = len(x), tuple(x.shape)
        return x + 1

    converted = to_static(note)
    for n in (2, 3, 4):
        state.rows, state.shape = n, (n,)  # so the function's stores change nothing
        converted(noise(n))
        assert (type(state.rows), type(state.shape[0])) == (int, int)


def test_a_callback_sees_the_size_of_its_own_call():
    def scaled(x):
        rows = len(x)
        return py_func([x], (declared(x),), lambda array: [array * rows])[0]

    converted = to_static(scaled)
    assert [converted(paddle.ones([n])).tolist() for n in (2, 3, 4)] == [[n] * n for n in (2, 3, 4)]


def test_an_argument_that_cannot_be_replaced_keeps_its_sizes():
    converted = to_static(lambda span: span.start.sum() + len(span.start))
    assert [converted(slice(paddle.ones([n]), None)).item() for n in SIZES] == [2 * n for n in SIZES]


def test_an_export_has_the_sizes_of_the_latest_new_call(tmp_path):
    layer = to_static(nn.Linear(6, 2))
    for n in (3, 4, 5):
        layer(noise(n, 6))
    paddle.jit.save(layer, str(tmp_path / "model"))
    assert paddle.jit.load(str(tmp_path / "model"))._input_spec()[0].shape == (5, 6)


def test_the_trace_that_is_used_is_not_evicted(monkeypatch):
    attempts, trace = [], cache.GuardedTrace
    monkeypatch.setattr(cache, "GuardedTrace", lambda *args: attempts.append(args[1].args) or trace(*args))
    function = to_static(lambda n: n)
    for n in range(3 * cache.MAX_SIGNATURES):
        assert [function("often"), function(n)] == ["often", n]
    assert attempts.count(("often",)) == 1


def test_the_first_trace_is_symbolic_if_all_sizes_vary():
    with settings.using(all_sizes_vary=True, verify=True):
        assert traces(lambda x: x.exp().sum(0) / len(x), rows, sizes=(3, 4, 9)) == 1
