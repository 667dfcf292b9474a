"""Every optimizer resumes exactly, and steps alike in both modes."""

import copy
from functools import partial

import numpy as np
import pytest

import paddle
from paddle import nn, optimizer, static
from paddle.incubate import LookAhead, ModelAverage
from paddle.optimizer import SGD, Adam, lr

from engine.ops.sample import noise

X = noise(4, 2).astype("float32")
BUILT_IN = [x for x in vars(optimizer).values() if isinstance(x, type) and issubclass(x, optimizer.Optimizer)]
KINDS = {x.__name__: x for x in BUILT_IN if x not in (optimizer.Optimizer, optimizer.LBFGS)} | {
    "ASGD": partial(optimizer.ASGD, batch_num=2),
    "LookAhead": lambda rate, parameters: LookAhead(Adam(rate, parameters=parameters), k=2),
}
every_kind = pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)


def network():
    paddle.seed(1)
    return nn.Sequential(nn.Linear(2, 2), nn.Tanh(), nn.Linear(2, 2))


def trained(model, stepper, steps=3):
    for _ in range(steps):
        model(paddle.to_tensor(X)).square().sum().backward()
        stepper.step()
        stepper.clear_grad()
    return nn.utils.parameters_to_vector(model.parameters()).numpy()


def assert_resumes(build, kind, folder):
    first, second = build(), build()
    steppers = [kind(lr.StepDecay(0.1, 1), parameters=[{"params": x.parameters()}]) for x in (first, second)]
    trained(first, steppers[0])
    paddle.save(steppers[0].state_dict(), folder / "a.pdopt")
    second.set_state_dict(first.state_dict())
    steppers[1].set_state_dict(paddle.load(folder / "a.pdopt"))
    np.testing.assert_array_equal(trained(second, steppers[1]), trained(first, steppers[0]))


@every_kind
def test_a_model_that_is_built_again_resumes(kind, tmp_path):
    assert_resumes(network, kind, tmp_path)


def test_frozen_and_copied_layers_resume(tmp_path):
    def build():
        frozen, layer = nn.Linear(2, 2).requires_grad_(False), nn.Linear(2, 2)
        return nn.Sequential(frozen, layer, copy.deepcopy(layer), copy.deepcopy(layer))

    assert_resumes(build, Adam, tmp_path)


def test_a_state_that_fits_two_layers_is_refused():
    layer = nn.Linear(2, 2)
    trained(layer, stepper := Adam(parameters=layer.parameters()))
    with pytest.raises(ValueError, match="fits several"):
        Adam(parameters=network().parameters()).set_state_dict(stepper.state_dict())


@pytest.mark.parametrize("misfit", ["schedule", "inner schedule", "moments"])
def test_a_refused_state_changes_neither_the_moments_nor_the_schedule(misfit):
    def stepped(steps):
        model, schedule = network(), lr.LinearWarmup(lr.StepDecay(0.1, 1), 1, 0.01, 0.1)
        trained(model, stepper := Adam(schedule, parameters=model.parameters()), steps)
        for _ in range(steps):
            schedule.step()
        return stepper

    def contents(stepper):
        return {k: x.tolist() if paddle.is_tensor(x) else x for k, x in stepper.state_dict().items()}

    state, stepper = stepped(3).state_dict(), stepped(1)
    if misfit == "schedule":
        del state["LR_Scheduler"]["LinearWarmup_LR"]
    elif misfit == "inner schedule":
        del state["LR_Scheduler"]["LinearWarmup_LR"]["last_lr"]
    else:
        state[next(iter(state))] = paddle.ones([7])
    before = contents(stepper)
    with pytest.raises(ValueError, match=r"lacks|no use for|shape"):
        stepper.set_state_dict(state)
    assert contents(stepper) == before


def test_look_ahead_takes_a_state_of_slow_weights_alone():
    first, second = network(), network()
    stepper = KINDS["LookAhead"](0.1, first.parameters())
    stepper.set_state_dict({f"{x.name}_slow_0": x * 9 for x in first.parameters()})
    np.testing.assert_array_equal(
        trained(first, stepper), trained(second, KINDS["LookAhead"](0.1, second.parameters()))
    )


def run_statically(prepare, afterwards=lambda stepper, weights: weights()):
    paddle.enable_static()
    try:
        with static.program_guard(static.Program(), static.Program()), static.scope_guard(static.Scope()):
            model, executor = network(), static.Executor()
            vector = nn.utils.parameters_to_vector(model.parameters())
            testing = static.default_main_program().clone()
            stepper = prepare(model(static.data("x", X.shape)).square().sum())
            executor.run(static.default_startup_program())
            for _ in range(3):
                executor.run(feed={"x": X})
            return afterwards(stepper, lambda: executor.run(testing, fetch_list=[vector])[0])
    finally:
        paddle.disable_static()


@every_kind
def test_static_mode_steps_alike(kind):
    model = network()
    expected = trained(model, kind(0.1, parameters=model.parameters()))
    found = run_statically(lambda loss: kind(0.1, parameters=None).minimize(loss))
    np.testing.assert_allclose(found, expected, 1e-4, 1e-6)


def test_model_average_in_static_mode():
    def prepare(loss):
        SGD(0.1).minimize(loss)
        return ModelAverage(1.0)

    def mean_then_last(average, weights):
        with average.apply():
            mean = weights()
        return mean, weights()

    model = network()
    history = [trained(model, SGD(0.1, model.parameters()), 1) for _ in range(3)]
    np.testing.assert_allclose(
        run_statically(prepare, mean_then_last), [np.mean(history, 0), history[-1]], 1e-4
    )
