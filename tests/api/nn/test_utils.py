import copy

import numpy as np
import pytest

import paddle
from paddle import nn, static
from paddle.nn import utils

from engine.ops.sample import noise

X = noise(2, 3).astype("float32")


@pytest.mark.parametrize(("dim", "summed"), [(0, 1), (1, 0), (None, None)])
def test_weight_norm(dim, summed):
    layer, x = nn.Linear(3, 4), paddle.to_tensor(X)
    weight = layer.weight.numpy()
    utils.weight_norm(layer, dim=dim)
    assert list(layer.state_dict()) == ["bias", "weight_v", "weight_g"]
    np.testing.assert_allclose(layer.weight_g.numpy(), np.linalg.norm(weight, axis=summed), 1e-6)
    layer.weight_v.set_value(5 * layer.weight_v)
    layer.weight_g.set_value(2 * layer.weight_g)
    np.testing.assert_allclose(layer(x).numpy(), 2 * X @ weight, 1e-5)
    layer.weight_g.set_value(2 * layer.weight_g)
    utils.remove_weight_norm(layer)
    assert list(layer.state_dict()) == ["bias", "weight"]
    np.testing.assert_allclose(layer(x).numpy(), 4 * X @ weight, 1e-5)


def test_spectral_norm():
    layer, x = nn.Linear(3, 4), paddle.to_tensor(X)
    layer.weight.set_value(noise(3, 4).astype("float32"))
    utils.spectral_norm(layer, n_power_iterations=20)
    assert np.linalg.norm(layer.weight.numpy(), 2) == pytest.approx(1, 1e-3)
    (layer(x) + layer(x)).sum().backward()
    assert np.linalg.norm(layer.weight.numpy(), 2) == pytest.approx(1, 1e-4)
    # Scaling the weight changes nothing, so its gradient has no part along it.
    assert (layer.weight_orig.grad * layer.weight_orig).sum().item() == pytest.approx(0, abs=1e-5)
    layer.eval().weight_u.set_value(paddle.ones([4]))
    layer(x)
    assert layer.weight_u.tolist() == [1] * 4


def losses(layer, model):
    optimizer, found = paddle.optimizer.SGD(0.1, layer.parameters()), []
    for _ in range(3):
        loss = model(paddle.to_tensor(X)).square().sum()
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        found.append(loss.item())
    return found


@pytest.mark.parametrize("normalised", [utils.weight_norm, utils.spectral_norm])
def test_training_is_the_same_in_every_mode(normalised, tmp_path):
    def build():
        paddle.seed(1)
        return normalised(nn.Linear(3, 4))

    eager, traced = build(), copy.deepcopy(build())
    expected = losses(eager, eager)
    model = paddle.jit.to_static(nn.Sequential(traced), full_graph=True)
    assert losses(traced, model) == pytest.approx(expected, 1e-4)
    np.testing.assert_allclose(traced.weight, eager.weight, 1e-4)
    paddle.jit.save(eager.eval(), str(tmp_path / "model"), [static.InputSpec([None, 3])])
    x = paddle.to_tensor(X)
    np.testing.assert_allclose(paddle.jit.load(str(tmp_path / "model"))(x), eager.eval()(x), 1e-5)
    paddle.enable_static()
    try:
        with static.program_guard(static.Program(), static.Program()), static.scope_guard(static.Scope()):
            loss = build()(static.data("x", [2, 3])).square().sum()
            paddle.optimizer.SGD(0.1).minimize(loss)
            executor = static.Executor()
            executor.run(static.default_startup_program())
            found = [executor.run(feed={"x": X}, fetch_list=[loss])[0] for _ in range(3)]
    finally:
        paddle.disable_static()
    assert found == pytest.approx(expected, 1e-4)


def test_a_weight_is_normalised_once():
    with pytest.raises(ValueError, match="normalised already"):
        utils.spectral_norm(utils.weight_norm(nn.Linear(1, 1)))
    with pytest.raises(ValueError, match="no weight norm"):
        utils.remove_weight_norm(nn.Linear(1, 1))


def test_vectors():
    layer, vector = nn.Linear(2, 2), paddle.arange(6.0)
    utils.vector_to_parameters(vector, iter(layer.parameters()))
    vector.zero_()
    with pytest.raises(ValueError, match=r"need \[6\]"):
        utils.vector_to_parameters(vector[1:], layer.parameters())
    assert layer.weight.tolist() == [[0, 1], [2, 3]] and not layer.weight.stop_gradient
    assert utils.parameters_to_vector(layer.parameters()).tolist() == list(range(6))


def with_gradients(*values):
    weights = [paddle.ones([1], requires_grad=True) for _ in values]
    sum(w * value for w, value in zip(weights, values)).backward()
    return weights


@pytest.mark.parametrize(("p", "norm"), [(2, 5), (1, 7), ("inf", 4)])
def test_clip_grad_norm(p, norm):
    weights = with_gradients(3, -4)
    assert utils.clip_grad_norm_(weights, 100, p).item() == norm
    assert utils.clip_grad_norm_([*weights, weights[0], paddle.ones([1])], norm / 2, p).item() == norm
    assert [w.grad.item() for w in weights] == pytest.approx([1.5, -2])


def test_clip_grad_value_and_a_norm_that_is_not_finite():
    weights = with_gradients(1, -np.inf)
    with pytest.raises(RuntimeError, match="inf"):
        utils.clip_grad_norm_(weights, 1, error_if_nonfinite=True)
    utils.clip_grad_value_(weights, 2)
    assert [w.grad.item() for w in weights] == [1, -2]


def test_weight_norm_trains_a_frozen_weight_and_outlasts_an_assignment():
    layer = utils.weight_norm(nn.Linear(3, 2, paddle.ParamAttr(trainable=False, learning_rate=0.1)))
    assert layer.weight_v.trainable and layer.weight_g.optimize_attr["learning_rate"] == 1
    layer.weight = paddle.zeros([3, 2])
    assert layer(paddle.to_tensor(X)).numpy().all()
