import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.static import InputSpec
from paddlewheel.capture.structure import tree_leaves

LENGTHS = [4, 1, 3]


def sequences(batch=3, time=4):
    return paddle.to_tensor(
        np.random.default_rng(0).standard_normal((batch, time, 5), "float32"), stop_gradient=False
    )


def assert_same(actual, expected):
    for a, b in zip(tree_leaves(actual), tree_leaves(expected), strict=True):
        np.testing.assert_allclose(a.numpy(), b.numpy(), atol=1e-5)


@pytest.mark.parametrize("kind", [nn.SimpleRNN, nn.GRU, nn.LSTM])
def test_the_fused_layers_agree_with_their_cells(kind):
    stack, x = kind(5, 2, 2, "bidirect"), sequences()
    fused, by_cells = stack(x)[0], stack[1](stack[0](x)[0])[0]
    assert_same(fused, by_cells)
    sources = [x, *stack.parameters()]
    assert_same(paddle.grad((fused**2).sum(), sources), paddle.grad((by_cells**2).sum(), sources))


@pytest.mark.parametrize("proj_size", [0, 2])
def test_padding_changes_nothing(proj_size):
    lstm, x = nn.LSTM(5, 3, direction="bidirect", proj_size=proj_size), sequences()
    out, states = lstm(x, sequence_length=paddle.to_tensor(LENGTHS))
    for row, length in enumerate(LENGTHS):
        assert out.numpy()[row, length:].any() == (proj_size > 0 and length < 4)
        alone = lstm(x[row : row + 1, :length])
        assert_same([out[row : row + 1, :length], [state[:, row : row + 1] for state in states]], alone)


def test_states_continue_a_sequence():
    gru, x = nn.GRU(5, 2, 2, time_major=True), sequences()
    out, final = gru(x)
    assert_same(gru(x[1:], gru(x[:1])[1]), (out[1:], final))


def test_keys_are_those_of_paddle():
    parts = ["weight_ih", "weight_hh", "bias_ih", "bias_hh"]
    expected = [f"{part}_l0" for part in parts] + [f"0.cell.{part}" for part in parts]
    assert list(nn.LSTM(5, 2).state_dict()) == expected


def test_dropout_is_between_layers_and_in_training_only():
    x, single, double = sequences(), nn.GRU(5, 8, dropout=0.5), nn.GRU(5, 8, 2, dropout=0.5)
    assert_same(single(x), single(x))
    assert not paddle.allclose(double(x)[0], double(x)[0])
    assert_same(double.eval()(x), double(x))


@pytest.mark.parametrize("make", [lambda: nn.LSTM(5, 2), lambda: nn.RNN(nn.GRUCell(5, 2), is_reverse=True)])
def test_one_program_takes_any_length(make):
    layer = make()
    program = paddle.jit.to_static(lambda x: layer(x), [InputSpec([None, None, 5])], full_graph=True)
    for x in (sequences(2, 3), sequences(1, 6)):
        assert_same(program(x), layer(x))
        sources = [x, *layer.parameters()]
        assert_same(paddle.grad(program(x)[0].sum(), sources), paddle.grad(layer(x)[0].sum(), sources))


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"sequence_length": [5, 1, 1]}, "number of steps"),
        ({"sequence_length": [1, 1]}, "sequence_length"),
        ({"initial_states": [[0.0, 0.0]]}, "initial state"),
    ],
)
def test_refusals(settings, reason):
    with pytest.raises(ValueError, match=reason):
        nn.GRU(5, 2)(sequences(), **{name: paddle.to_tensor(value) for name, value in settings.items()})


@pytest.mark.filterwarnings("error")
def test_a_projection_shifts_the_flat_names_and_unshifted_ones_still_load():
    source, lstm = (nn.LSTM(5, 3, 2, proj_size=2) for _ in range(2))
    assert lstm.weight_ih_l1 is lstm[0].cell.weight_ho and lstm.weight_hh_l1 is lstm[1].cell.weight_ih
    unshifted = {f"{name}_l1": x for name, x in source[1].cell.named_parameters() if name != "weight_ho"}
    assert lstm.set_state_dict(source.state_dict() | unshifted) == ([], [])
    assert_same(lstm(sequences()), source(sequences()))


@pytest.mark.parametrize(("kind", "expected"), [(nn.SimpleRNNCell, 5), (nn.GRUCell, -20), (nn.LSTMCell, 125)])
def test_a_cell_uses_the_activations_that_it_is_given(kind, expected):
    cell = kind(5, 1, weight_ih_attr=False, bias_ih_attr=False, bias_hh_attr=False)
    cell._activation_fn = cell._activation = cell._gate_activation = lambda x: x
    assert cell(paddle.ones([1, 5]))[0].item() == expected
