import copy

import numpy as np
import pytest

import paddle
from paddle import nn, static
from paddle.optimizer import SGD, Adam, AdamW, Momentum, lr
from paddle.regularizer import L1Decay, L2Decay
from paddle.utils import unique_name
from paddlewheel.tensor import dispatch as op

START = np.array([1.0, -2.0, 0.5])
GRADIENTS = np.array([[0.5, -1.0, 4.0], [0.1, 2.0, -0.2], [-0.3, 0.0, 0.1]])


def weight(dtype="float64", **attr):
    attr = paddle.ParamAttr(initializer=nn.initializer.Assign(START), **attr)
    return paddle.create_parameter([3], dtype, attr=attr)


def train(optimizer, *weights, gradients=GRADIENTS):
    for gradient in gradients:
        sum((w * paddle.to_tensor(gradient).astype(w.dtype)).sum() for w in weights).backward()
        optimizer.step()
        optimizer.clear_grad()
    return weights[0].astype("float64").numpy()


def descent(rate=0.1, mu=0.0, nesterov=False, adjust=lambda g, w: g):
    w, velocity = START, 0
    for g in GRADIENTS:
        g = adjust(g, w)
        velocity = mu * velocity + g
        w = w - rate * (g + mu * velocity if nesterov else velocity)
    return w


def adam(rate=0.1, beta2=0.999, l2=0.0, decay=0.0, amsgrad=False):
    w, m, v, peak = START, 0, 0, 0
    for t, g in enumerate(GRADIENTS, 1):
        g = g + l2 * w
        m, v = 0.9 * m + 0.1 * g, beta2 * v + (1 - beta2) * g**2
        peak = np.maximum(peak, v) if amsgrad else v
        w = w - rate * (m / (1 - 0.9**t) / (np.sqrt(peak / (1 - beta2**t)) + 1e-8) + decay * w)
    return w


@pytest.mark.parametrize(
    ("kind", "options", "expected"),
    [
        (SGD, {}, descent()),
        (SGD, {"weight_decay": L1Decay(0.2)}, descent(adjust=lambda g, w: g + 0.2 * np.sign(w))),
        (
            SGD,
            {"weight_decay": 0.2, "grad_clip": nn.ClipGradByValue(0.4)},
            descent(adjust=lambda g, w: g.clip(-0.4, 0.4) + 0.2 * w),
        ),
        (
            SGD,
            {"grad_clip": nn.ClipGradByNorm(1)},
            descent(adjust=lambda g, w: g / max(1, np.linalg.norm(g))),
        ),
        (Momentum, {"use_nesterov": True}, descent(mu=0.9, nesterov=True)),
        (Momentum, {"rescale_grad": 0.5, "weight_decay": 1}, descent(mu=0.9, adjust=lambda g, w: g + w)),
        (Adam, {"weight_decay": L2Decay(0.2)}, adam(l2=0.2)),
        (Adam, {"beta2": 0.5, "amsgrad": True}, adam(beta2=0.5, amsgrad=True)),
        (AdamW, {"weight_decay": 0.3, "lr_ratio": lambda p: 0.5}, adam(0.05, decay=0.3)),
        (AdamW, {"apply_decay_param_fun": lambda name: False}, adam()),
    ],
)
def test_updates(kind, options, expected):
    w = weight()
    np.testing.assert_allclose(train(kind(0.1, parameters=[w], **options), w), expected, 1e-10)


def test_groups_overwrite_the_settings_of_their_parameters():
    plain, grouped, own = weight(), weight(), weight(learning_rate=2, regularizer=L2Decay(0.5))
    frozen = weight(trainable=False)
    group = {"params": grouped, "learning_rate": 0.5, "momentum": 0, "weight_decay": None}
    optimizer = Momentum(0.1, parameters=[{"params": [plain, own, frozen]}, group], weight_decay=0.1)
    train(optimizer, plain, grouped, own, frozen)
    np.testing.assert_allclose(plain.numpy(), descent(mu=0.9, adjust=lambda g, w: g + 0.1 * w))
    np.testing.assert_allclose(grouped.numpy(), descent(0.05))
    np.testing.assert_allclose(own.numpy(), plain.numpy())
    np.testing.assert_array_equal(frozen.numpy(), START)


@pytest.mark.parametrize(("kind", "options"), [(SGD, {}), (Momentum, {"momentum": 0})])
@pytest.mark.parametrize("decay", [0.1, L1Decay(0.1)])
def test_settings_of_a_parameter_win_outside_groups(kind, options, decay):
    w = weight(learning_rate=2, regularizer=L2Decay(0.5))
    found = train(kind(0.1, parameters=[w], weight_decay=decay, **options), w)
    np.testing.assert_allclose(found, descent(0.2, adjust=lambda g, w: g + 0.5 * w))


def test_a_group_without_decay_or_with_an_unknown_key_gets_the_optimizers_settings():
    w = weight()
    with pytest.warns(UserWarning, match="'learning_rate'"):
        optimizer = SGD(0.1, [{"params": [w], "weight_decay": None, "lr": 9}], weight_decay=0.5)
    np.testing.assert_allclose(train(optimizer, w), descent(adjust=lambda g, w: g + 0.5 * w))


def test_a_parameter_that_is_listed_twice_steps_twice():
    w = weight()
    np.testing.assert_allclose(train(SGD(0.1, [w, w]), w), descent(0.2))


def test_settings_that_are_changed_between_steps():
    w, late = weight(), weight()
    optimizer = AdamW(0.1, parameters=[{"params": [w]}], weight_decay=paddle.to_tensor([0.25]))
    optimizer._param_groups[0]["beta2"] = 0.5
    optimizer._add_param_group({"params": [late], "learning_rate": 0.5})
    np.testing.assert_allclose(train(optimizer, w, late), adam(beta2=0.5, decay=0.25))
    np.testing.assert_allclose(late.numpy(), adam(0.05, decay=0.25))


def test_only_set_lr_changes_a_rate_that_is_in_use():
    w = weight()
    optimizer = SGD(9.0, [w])
    optimizer._learning_rate = 0.1
    train(optimizer, w, gradients=GRADIENTS[:1])
    optimizer._learning_rate = 9.0
    np.testing.assert_allclose(train(optimizer, w, gradients=GRADIENTS[1:]), descent())


def test_the_powers_of_tensor_betas_start_from_the_defaults():
    w = weight()
    optimizer = Adam(0.1, paddle.to_tensor([0.5]), parameters=[w])
    train(optimizer, w, gradients=GRADIENTS[:1])
    assert optimizer.state_dict()[f"{w.name}_beta1_pow_acc_0"].item() == pytest.approx(0.45)


def test_global_norm_clips_each_gradient_in_place_and_once():
    first, second = weight(), weight()
    ((first + second) * paddle.to_tensor([3.0, 0, 3], "float64")).sum().backward()
    SGD(1.0, [first, second], grad_clip=nn.ClipGradByGlobalNorm(2)).step()
    np.testing.assert_allclose([first.grad.numpy(), second.grad.numpy()], [[1, 0, 1]] * 2)
    np.testing.assert_allclose(second.numpy(), START - [1, 0, 1])


def test_global_norm():
    grads = [paddle.to_tensor([value], "float16") for value in (3000, 4000, 9)]
    pairs = zip([weight(), weight(), weight(need_clip=False), weight()], [*grads, None])
    clipped = [grad for _, grad in nn.ClipGradByGlobalNorm(5)(pairs)]
    assert [grad.item() for grad in clipped] == [3, 4, 9] and clipped[0].dtype == paddle.float16


def test_master_weights_keep_small_updates():
    def trained(multi_precision):
        w = weight("bfloat16")
        return train(SGD(2.0**-10, [w], multi_precision=multi_precision), w, gradients=np.ones((16, 3)))[0]

    assert (trained(False), trained(True)) == (1, 1 - 2.0**-6)


def test_a_step_is_one_dispatch_for_each_parameter(monkeypatch):
    weights, schedule = [weight(), weight()], lr.ExponentialDecay(0.1, 0.5)
    optimizer = AdamW(schedule, parameters=weights)
    train(optimizer, *weights)
    (weights[0] * weights[1]).sum().backward()
    schedule.step()
    dispatched = []
    monkeypatch.setattr(
        op.DispatchedOp, "__call__", lambda *call: dispatched.append(call[0].name) or op.dispatch(*call)
    )
    optimizer.step()
    assert dispatched == ["optimizer_step"] * 2


def test_eager_minimize():
    w, excluded = weight(), weight()
    loss = (w + excluded).sum()
    loss.backward()
    SGD(0.5, [w, excluded]).minimize(loss, no_grad_set={excluded})
    assert w.tolist() == list(START - 0.5) and excluded.tolist() == list(START)


@pytest.mark.parametrize("scheduled", [False, True])
def test_a_program_follows_the_rate_and_its_test_clone_does_not_train(scheduled):
    main, startup, schedule = static.Program(), static.Program(), lr.ExponentialDecay(1.0, 0.5)
    paddle.enable_static()
    try:
        with static.program_guard(main, startup), static.scope_guard(static.Scope()):
            loss = weight("float32").sum()
            optimizer = Momentum(schedule if scheduled else 1.0, 0.5)
            optimizer.minimize(loss)
            executor, testing = static.Executor(), main.clone(for_test=True)
            executor.run(startup)
            executor.run(main)
            schedule.step() if scheduled else optimizer.set_lr(0.5)
            executor.run(main)
            losses = [executor.run(testing, fetch_list=[loss])[0] for _ in range(2)]
    finally:
        paddle.disable_static()
    assert losses == [START.sum() - 3 * (1 + 0.5 * 1.5)] * 2


def trainer(**options):
    with unique_name.guard():
        w = weight("bfloat16" if options.get("multi_precision") else "float64")
    return Adam(lr.StepDecay(0.1, 1), parameters=[w], **options), w


@pytest.mark.parametrize("options", [{}, {"amsgrad": True, "multi_precision": True}])
def test_resume(options, tmp_path):
    (first, w), (second, resumed) = trainer(**options), trainer(**options)
    train(first, w)
    first._learning_rate.step()
    paddle.save(first.state_dict(), tmp_path / "a.pdopt")
    resumed.set_value(w)
    second.set_state_dict(paddle.load(tmp_path / "a.pdopt"))
    assert second.get_lr() == pytest.approx(0.01)
    np.testing.assert_array_equal(train(second, resumed), train(first, w))


def test_state_keys():
    optimizer, w = trainer(multi_precision=True)
    train(optimizer, w)
    accumulators = "moment1", "moment2", "beta1_pow_acc", "beta2_pow_acc"
    keys = [f"create_parameter_0.w_0_fp32_master_0_{name}_0" for name in accumulators]
    assert list(optimizer.state_dict()) == [*keys, "master_weights", "LR_Scheduler"]


def test_a_state_is_ordered_by_accumulator_and_may_hold_more_than_is_needed():
    first, second, frozen = weight(), weight(), weight(trainable=False)
    train(optimizer := Adam(parameters=[first, second]), first, second)
    state = optimizer.state_dict()
    assert list(state)[:2] == [f"{first.name}_moment1_0", f"{second.name}_moment1_0"]
    fewer = Adam(parameters=[second, frozen])
    fewer.set_state_dict(state | {"epoch": 3})
    assert list(fewer.state_dict()) == list(state)[1::2]
    assert all(x.tolist() == state[key].tolist() for key, x in fewer.state_dict().items())
    frozen.trainable = True
    with pytest.raises(ValueError, match="keyed by parameter names"):
        train(fewer, frozen)


def test_an_untrained_state_starts_afresh():
    optimizer, w = trainer()
    untrained = optimizer.state_dict()
    expected = train(optimizer, w)
    w.set_value(START)
    optimizer.set_state_dict(untrained)
    np.testing.assert_array_equal(train(optimizer, w), expected)


def test_a_state_that_does_not_fit_is_refused():
    optimizer, w = trainer()
    train(optimizer, w)
    state = optimizer.state_dict()
    with pytest.raises(ValueError, match="keyed by parameter names"):
        Adam(parameters=[weight(name="other")]).set_state_dict(state)
    with pytest.raises(ValueError, match="moment2_max"):
        trainer(amsgrad=True)[0].set_state_dict(state)
    twin, twin_weight = copy.deepcopy((optimizer, w))
    zeroed = {key: value * 0 if "moment1" in key else value for key, value in state.items()}
    with pytest.raises(ValueError, match="shape"):
        optimizer.set_state_dict(zeroed | {f"{w.name}_moment2_0": np.zeros(4)})
    np.testing.assert_array_equal(train(optimizer, w), train(twin, twin_weight))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda w: SGD(0.1), "`parameters` must be given"),
        (lambda w: SGD(0.1, w), "must be a list"),
        (lambda w: SGD("0.1", [w]), "must be a number"),
        (lambda w: SGD(0.1, [{"params": [w]}, {"params": [w]}]), "more than one group"),
        (lambda w: SGD(lr.StepDecay(1, 1), [w]).set_lr(1), "LRScheduler"),
        (lambda w: Adam(beta1=1, parameters=[w]), "betas"),
        (lambda w: Adam(parameters=[w], grad_clip=1.0), "grad_clip"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises((ValueError, TypeError, RuntimeError), match=message):
        make(weight())
