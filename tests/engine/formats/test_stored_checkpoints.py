"""Checkpoints that release 0.1.0 wrote, with the results that it gave."""

from pathlib import Path

import numpy as np
from numpy.testing import assert_allclose

import paddle

FOLDER = Path(__file__).parent / "release_0_1_0"


def test_a_checkpoint():
    found = paddle.load(FOLDER / "checkpoint.pdparams")
    model, half, history = (found.pop(key) for key in ("model", "half", "history"))
    assert found == {"epoch": 2, "best": 0.5, "note": "模型", "dtype": paddle.float16, "seen": {1, 2}}
    assert model["bias"].tolist() == [-0.1963532567024231, 0.19531980156898499]
    assert (half.dtype, half.tolist()) == (paddle.bfloat16, [1.5, -2])
    assert type(history) is np.ndarray and history.tolist() == [0, 1, 2]


def test_an_optimizer_resumes():
    layer, schedule = paddle.nn.Linear(2, 2), paddle.optimizer.lr.CosineAnnealingDecay(0.1, 10)
    optimizer = paddle.optimizer.AdamW(schedule, parameters=layer.parameters(), weight_decay=0.1)
    layer.set_state_dict(paddle.load(FOLDER / "checkpoint.pdparams")["model"])
    optimizer.set_state_dict(paddle.load(FOLDER / "adamw.pdopt"))
    layer(paddle.to_tensor([[1.0, -2.0], [0.5, 3.0]])).square().mean().backward()
    optimizer.step()
    schedule.step()
    assert_allclose(layer.weight.numpy(), [[0.7700008, -0.6926796], [1.6585133, -0.0297163]], atol=1e-6)
    assert_allclose(layer.bias.numpy(), [-0.2844650, 0.2804472], atol=1e-6)
    assert_allclose(schedule(), 0.07938926261462366)
