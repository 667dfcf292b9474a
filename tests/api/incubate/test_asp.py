"""Pruning to `n:m` sparsity."""

import numpy as np
import pytest

import paddle
from paddle import nn, static
from paddle.incubate import asp


@pytest.fixture(autouse=True)
def _restored(monkeypatch):
    monkeypatch.setattr(asp.pruning, "_pruners", dict(asp.pruning._pruners))
    yield
    asp.reset_excluded_layers()


@pytest.mark.parametrize("algorithm", asp.MaskAlgo)
@pytest.mark.parametrize("shape", [(7,), (6, 9), (2, 3, 8), (2, 2, 8, 3)])
def test_masks_pass_their_check(algorithm, shape):
    x, check = np.random.default_rng(0).normal(size=shape), asp.CheckMethod.get_checking_method(algorithm)
    mask = asp.create_mask(x, algorithm)
    assert mask.shape == shape and asp.check_sparsity(mask, check) and not asp.check_sparsity(x, check)


def test_masks_keep_the_largest():
    assert asp.get_mask_1d(np.array([[1, -5, 3, 2, 7]]), 2, 4).tolist() == [[0, 1, 1, 0, 1]]
    x = np.random.default_rng(0).normal(size=(16, 16))
    best, greedy = asp.get_mask_2d_best(x, 2, 4), asp.get_mask_2d_greedy(x, 2, 4)
    assert abs(x * best).sum() > abs(x * greedy).sum() and asp.calculate_density(best) == 0.5
    with pytest.raises(ValueError, match="too many patterns"):
        asp.get_mask_2d_best(x, 4, 8)


def test_which_parameters_are_pruned():
    model = nn.Sequential(
        nn.Linear(8, 2), nn.Conv2D(4, 2, 3), nn.Linear(4, 4), nn.Conv1D(4, 4, 1), nn.Linear(3, 4)
    )
    asp.set_excluded_layers([model[2].full_name()])
    asp.add_supported_layer(nn.Conv1D, lambda weight, m, n, algorithm, name: (weight * 0, weight * 0))
    with pytest.warns(UserWarning, match="fewer than 4 inputs"):
        asp.prune_model(model)
    assert [asp.calculate_density(layer.weight) for layer in model] == [0.5, 0.5, 1, 0, 1]
    assert ((model[1].weight != 0).sum(1) == 2).all()


def test_training_keeps_the_zeros_also_after_resuming():
    layer = nn.Linear(4, 2)
    optimizer = asp.decorate(paddle.optimizer.Adam(0.1, parameters=layer.parameters()))
    mask = asp.prune_model(layer)[layer.weight.name]
    state = optimizer.state_dict()
    del layer.weight._sparsity_mask
    optimizer.set_state_dict(state)
    before = layer.weight.numpy()
    layer(paddle.ones([1, 4])).sum().backward()
    optimizer.step()
    optimizer.clear_grad()
    np.testing.assert_allclose(layer.weight, (before - 0.1) * mask, atol=1e-6)


def test_a_program_keeps_the_zeros():
    main, startup = static.Program(), static.Program()
    paddle.enable_static()
    try:
        with static.program_guard(main, startup), static.scope_guard(static.Scope()):
            loss = static.nn.fc(static.data("x", [1, 4]), 2).sum()
            with pytest.raises(RuntimeError, match="minimize"):
                asp.prune_model(main)
            asp.decorate(paddle.optimizer.SGD(0.1)).minimize(loss)
            static.Executor().run(startup)
            ((name, mask),) = asp.prune_model(main).items()
            static.Executor().run(main, {"x": np.ones((1, 4), "float32")}, [loss])
            weight = np.array(static.global_scope().find_var(name).get_tensor())
    finally:
        paddle.disable_static()
    assert mask.sum() == 4 and ((weight != 0) == mask).all()
