import math

import pytest

import paddle
from paddle.optimizer import lr

SCHEDULES = [
    (lambda: lr.StepDecay(8, 2, 0.5), [8, 8, 4, 4, 2]),
    (lambda: lr.MultiStepDecay(8, [1, 3], 0.5), [8, 4, 4, 2, 2]),
    (lambda: lr.PiecewiseDecay([1, 3], [3, 2, 1]), [3, 2, 2, 1, 1]),
    (lambda: lr.ExponentialDecay(8, 0.5), [8, 4, 2, 1, 0.5]),
    (lambda: lr.NaturalExpDecay(8, math.log(2)), [8, 4, 2, 1, 0.5]),
    (lambda: lr.InverseTimeDecay(12, 1), [12, 6, 4, 3, 2.4]),
    (lambda: lr.PolynomialDecay(5, 2, 1, power=2), [5, 2, 1, 1, 1]),
    (lambda: lr.PolynomialDecay(5, 2, 1, cycle=True), [5, 3, 1, 2, 1]),
    (lambda: lr.CosineAnnealingDecay(5, 3, 1), [5, 4, 2, 1, 2]),
    (lambda: lr.LambdaDecay(2, lambda epoch: epoch + 1), [2, 4, 6, 8, 10]),
    (lambda: lr.NoamDecay(4, 4, 16), [0, 1, 2, 3, 4, 8 / 5**0.5]),
    (lambda: lr.LinearWarmup(7, 2, 0, 4), [0, 2, 7, 7, 7]),
    (lambda: lr.LinearWarmup(lr.ExponentialDecay(4, 0.5), 2, 0, 4), [0, 2, 4, 2, 1]),
    (lambda: lr.MultiplicativeDecay(2, lambda epoch: epoch), [2, 2, 4, 12, 48]),
    (lambda: lr.LinearLR(8, 3, 0.25), [2, 4, 6, 8, 8]),
    (lambda: lr.OneCycleLR(5, 6, 5, 1, 0.5), [1, 3, 5, 4, 2, 1]),
    (lambda: lr.OneCycleLR(8, 8, 2, 1, 0.375, "linear", True), [4, 6, 8, 6, 4, 3, 2, 1]),
    (lambda: lr.CyclicLR(1, 5, 1, 2, "triangular2"), [1, 5, 3, 1, 3, 2]),
    (lambda: lr.CyclicLR(0, 8, 1, mode="exp_range", exp_gamma=0.5), [0, 4, 0, 1]),
    (lambda: lr.CyclicLR(0, 6, 1, scale_fn=lambda cycle: 1 / cycle), [0, 6, 0, 3, 0, 2]),
    (lambda: lr.CosineAnnealingWarmRestarts(5, 1, 3, 1), [5, 5, 4, 2, 5]),
]


def rates(schedule, count):
    found = []
    for _ in range(count):
        found.append(schedule())
        schedule.step()
    return found


@pytest.mark.parametrize(("make", "expected"), SCHEDULES)
def test_rates_across_a_resume(make, expected):
    first, second = make(), make()
    before = rates(first, 3)
    second.set_state_dict(first.state_dict())
    assert before + rates(second, len(expected) - 3) == pytest.approx(expected)


@pytest.mark.parametrize(("mode", "metrics"), [("min", [3, 2] + [1.9] * 8), ("max", [1, 2] + [2.1] * 8)])
def test_plateau_across_resumes(mode, metrics):
    state, found = None, []
    for metric in metrics:
        schedule = lr.ReduceOnPlateau(8, mode, 0.5, patience=1, threshold=0.1, cooldown=1, min_lr=1.5)
        schedule.set_state_dict(state or schedule.state_dict())
        schedule.step(paddle.to_tensor(metric))
        state = schedule.state_dict()
        found.append(schedule())
    assert found == [8, 8, 8, 4, 4, 4, 2, 2, 2, 1.5]


def test_jump_and_verbose(capsys):
    lr.StepDecay(8, 2, 0.5, verbose=True).step(4)
    assert capsys.readouterr().out.endswith("Epoch 4: StepDecay set learning rate to 2.0.\n")


def test_bad_arguments():
    with pytest.raises(ValueError, match="step_size"):
        lr.StepDecay(1, 0)
    with pytest.raises(ValueError, match="increasing"):
        lr.MultiStepDecay(1, [3, 2])
    with pytest.raises(ValueError, match="last_lr"):
        lr.StepDecay(1, 1).set_state_dict({"last_epoch": 2})


def rates_of(schedule, count):
    return [(schedule(), schedule.step())[0] for _ in range(count)]


def test_piecewise_takes_the_first_boundary_ahead_and_at_last_the_last_value():
    assert rates_of(lr.PiecewiseDecay([1, 4, 2, 5], [1, 2, 3, 4, 5]), 6) == [1, 2, 2, 2, 4, 5]
    assert rates_of(lr.PiecewiseDecay([1], [1, 2, 3]), 2) == [1, 3]


def test_cosine_and_linear_schedules_go_on_from_the_last_rate():
    cosine = lr.CosineAnnealingDecay(8, 3)
    cosine.set_state_dict({"last_epoch": 1, "last_lr": 3})
    assert rates_of(cosine, 4) == pytest.approx([3, 1, 0, 2])
    cosine.step(1)
    assert cosine() == pytest.approx(6)
    linear = lr.LinearLR(0.5, 5, 0.2, 0.8, last_epoch=2)
    assert rates_of(linear, 4) == pytest.approx([7 / 11, 8.5 / 11, 10 / 11, 10 / 11])


def test_one_cycle_follows_its_last_curve_for_one_more_step():
    assert rates_of(lr.OneCycleLR(4, 4, 2, 2, 0.5, "linear"), 4) == [2, 4, 3, 2]
    assert lr.OneCycleLR(4, 4, 2, 2, 0.5, "linear", last_epoch=3)() == 1


@pytest.mark.parametrize(("metrics", "rate"), [([-1] * 4, 1), ([1] * 4, 0.5), ([math.nan, 3, 2, 1], 0.5)])
def test_plateau_of_negative_and_missing_metrics(metrics, rate):
    schedule = lr.ReduceOnPlateau(1, factor=0.5, patience=1)
    for metric in metrics:
        schedule.step(metric)
    assert schedule() == rate


def test_a_subclass_jumps_by_its_closed_form_and_saves_numbers():
    class Halving(lr.LRScheduler):
        def get_lr(self):
            return self.last_lr / 2

        def _get_closed_form_lr(self):
            return 100 + self.last_epoch

        def state_keys(self):
            self.keys, self.best = ["last_lr", "best"], paddle.to_tensor([2.0])

    schedule = Halving(8)
    assert rates_of(schedule, 2) == [4, 2]
    schedule.step(3)
    assert (
        schedule.state_dict() == {"last_lr": 103, "best": 2} and type(schedule.state_dict()["best"]) is float
    )
