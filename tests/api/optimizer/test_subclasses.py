"""Optimizers, clips and regularizers of a user's own, written against Paddle's private methods."""

import numpy as np
import pytest

import paddle
from paddle import nn
from paddle.optimizer import SGD, AdamW, Momentum, Optimizer
from paddle.regularizer import L1Decay, WeightDecayRegularizer

from api.optimizer.test_optimizers import GRADIENTS, START, adam, descent, train, weight
from api.optimizer.test_resume import assert_resumes, network, run_statically, trained


class Heavy(Optimizer):
    """Momentum, from scratch."""

    def _create_accumulators(self, block, parameters):
        for parameter in self._update_param_group(parameters) if isinstance(parameters, dict) else parameters:
            self._add_accumulator("speed", parameter)

    def _append_optimize_op(self, block, pair):
        assert isinstance(block, paddle.pir.Block)
        parameter, grad = pair = self._update_param_group(pair) if isinstance(pair, dict) else pair
        speed = self._get_accumulator("speed", parameter)
        paddle.assign(0.9 * speed + grad, speed)
        paddle.assign(parameter - self._create_param_lr(pair) * speed, parameter)


class LateHeavy(Heavy):
    """It makes its state only when it needs it."""

    def _create_accumulators(self, block, parameters):
        pass

    def _append_optimize_op(self, block, pair):
        self._add_accumulator("speed", (pair["params"] if isinstance(pair, dict) else pair)[0])
        super()._append_optimize_op(block, pair)


class Halved(AdamW):
    def _append_optimize_op(self, block, pair):
        settings = pair[0].optimize_attr
        settings["learning_rate"] /= 2
        super()._append_optimize_op(block, pair)
        settings["learning_rate"] *= 2


def test_an_optimizer_from_scratch_gets_clipped_and_regularized_gradients():
    w = weight(learning_rate=2)
    found = train(Heavy(0.1, [w], 0.2, nn.ClipGradByValue(0.4)), w)
    np.testing.assert_allclose(found, descent(0.2, 0.9, adjust=lambda g, w: g.clip(-0.4, 0.4) + 0.2 * w))


def test_an_override_around_the_built_in_update():
    w = weight()
    np.testing.assert_allclose(train(Halved(0.1, parameters=[w], weight_decay=0.3), w), adam(0.05, decay=0.3))


@pytest.mark.parametrize("kind", [Heavy, Halved])
def test_subclasses_step_alike_in_a_program(kind):
    model = network()
    expected = trained(model, kind(0.1, parameters=model.parameters(), weight_decay=0.1))
    found = run_statically(lambda loss: kind(0.1, weight_decay=0.1).minimize(loss))
    np.testing.assert_allclose(found, expected, 1e-4, 1e-6)


def test_a_subclass_resumes(tmp_path):
    assert_resumes(network, Heavy, tmp_path)


def test_accumulators_that_are_made_late_resume():
    w = weight()
    train(first := LateHeavy(0.1, [w]), w, gradients=GRADIENTS[:1])
    second = LateHeavy(0.1, [w])
    second.set_state_dict(first.state_dict())
    np.testing.assert_allclose(train(second, w, gradients=GRADIENTS[1:]), descent(mu=0.9))


@pytest.mark.parametrize("kind", [SGD, Momentum, AdamW, paddle.optimizer.Lamb, paddle.optimizer.RMSProp])
@pytest.mark.parametrize("is_grouped", [False, True])
def test_the_separate_stages_agree_with_the_fused_step(kind, is_grouped):
    def result(finish):
        weights = [weight(regularizer=L1Decay(0.3)), weight(learning_rate=0.5)]
        groups = [{"params": weights[:1], "weight_decay": 0.2, "epsilon": 0.1}, {"params": weights[1:]}]
        optimizer = kind(0.1, parameters=groups if is_grouped else weights)
        if finish:
            optimizer._finish_update = finish
        train(optimizer, *weights)
        return [w.numpy() for w in weights]

    calls = []
    np.testing.assert_allclose(result(lambda block, pairs: calls.append(pairs)), result(None))
    assert [type(pairs) for pairs in calls] == ([dict] * 6 if is_grouped else [list] * 3)


def test_a_subclass_chooses_its_own_moments_and_finds_master_weights():
    class Small(AdamW):
        def _add_moments_pows(self, p):
            self._add_accumulator(self._moment1_acc_str, p, fill_value=2, shape=[1])

        def _append_optimize_op(self, block, pair):
            master = self._master_weights[pair[0].name]
            master[:] = master * self._get_accumulator_master(self._moment1_acc_str, pair[0])
            pair[0][:] = master.astype(pair[0].dtype)

    w = weight("bfloat16")
    optimizer = Small(parameters=[w], multi_precision=True)
    assert train(optimizer, w).tolist() == list(START * 8)
    assert list(optimizer.state_dict()) == [f"{w.name}_fp32_master_0_moment1_0", "master_weights"]


def test_a_clip_and_a_regularizer_of_ones_own():
    class Doubling(nn.ClipGradByValue):
        def _dygraph_clip(self, pairs):
            return [(parameter, grad * 2) for parameter, grad in super()._dygraph_clip(pairs)]

    class Cubic(WeightDecayRegularizer):
        def __call__(self, param, grad, block):
            return param * param

    w = weight()
    found = train(SGD(0.1, [w], Cubic(), Doubling(0.4)), w)
    np.testing.assert_allclose(found, descent(adjust=lambda g, w: 2 * g.clip(-0.4, 0.4) + w * w))


def test_a_found_overflow_skips_the_update():
    w = weight()
    for optimizer in (SGD(0.1, [w]), Heavy(0.1, [w])):
        optimizer._set_auxiliary_var("found_inf", True)
        assert train(optimizer, w).tolist() == list(START)
