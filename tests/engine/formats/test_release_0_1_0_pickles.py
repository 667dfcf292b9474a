"""Objects that were stored with plain `pickle.dump` under release 0.1.0 load and work."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import paddle
from paddlewheel.support.errors import InvalidArgument

FOLDER = Path(__file__).parent / "release_0_1_0"


@pytest.fixture
def objects():
    return pickle.loads((FOLDER / "objects.pickle").read_bytes())


def test_training_goes_on(objects):
    layer, scaler = objects["training"]
    assert layer.weight.tolist() == [[0.5], [0.5]]
    scaler.scale(layer(paddle.ones([1, 2])).sum()).backward()
    scaler.step(paddle.optimizer.SGD(0.75, layer.parameters()))
    scaler.update()
    assert layer.weight.tolist() == [[-0.25], [-0.25]]
    assert scaler.state_dict()["scale"].item() == 16


def test_recurrent_layers_give_their_results(objects):
    for layer, sequence, expected in objects["recurrent"]:
        np.testing.assert_allclose(layer(paddle.to_tensor(sequence))[0].numpy(), expected, atol=1e-6)


def test_objects_keep_their_contents(objects):
    assert objects["static_layer"](paddle.to_tensor([-1.0, 2.0])).tolist() == [0, 2]
    assert objects["spec"].dtype is paddle.float16
    assert objects["distribution"].variance.item() == 4
    assert paddle.tensor.array_length(objects["array"]) == 1
    with objects["autocast"]:
        assert (paddle.ones([1, 1]) @ paddle.ones([1, 1])).dtype is paddle.bfloat16
    assert type(objects["hooks"]) is paddle.autograd.saved_tensors_hooks
    assert type(objects["error"]) is InvalidArgument
    assert objects["sound"].sample_rate == 8000
    assert objects["reduction"] is paddle.distributed.ReduceOp.MAX


def test_a_tensor_loads_before_paddle_is_imported():
    script = "import pickle, sys; print((pickle.load(open(sys.argv[1], 'rb')) * 2).tolist())"
    done = subprocess.run(
        [sys.executable, "-c", script, FOLDER / "tensor.pickle"], capture_output=True, text=True
    )
    assert done.stdout.strip() == "[2.0, 4.0]", done.stderr
