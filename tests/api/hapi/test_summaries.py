import re

import pytest

import paddle
from paddle import nn


def network():
    return nn.Sequential(nn.Conv2D(1, 2, 3), nn.BatchNorm2D(2), nn.ReLU(), nn.Flatten(), nn.Linear(72, 3))


def test_summary_leaves_the_network_as_it_was(capsys):
    net = network()
    net[2].eval()
    assert paddle.summary(net, (None, 1, 8, 8)) == {"total_params": 247, "trainable_params": 243}
    assert re.search(r"Linear-1 +\[\[1, 72]] +\[1, 3] +219\n", capsys.readouterr().out)
    with pytest.raises(ValueError, match="conv"):
        paddle.summary(net, (1, 5, 8, 8))
    assert [layer.training for layer in net] == [True, True, False, True, True]
    assert not any(layer._forward_post_hooks for layer in net)
    assert not net[1]._mean.any()


def test_summary_of_several_inputs_and_shared_layers(capsys):
    class Tagger(nn.Layer):
        def __init__(self):
            super().__init__()
            self.words, self.lstm = nn.Embedding(1, 4), nn.LSTM(4, 5)

        def forward(self, ids, extra):
            return self.lstm(self.words(ids) + self.words(ids) + extra)

    assert paddle.summary(Tagger(), [(2, 3), (2, 3, 4)], ["int64", "float32"])["total_params"] == 224
    assert re.search(r"LSTM-1 .*\[\[2, 3, 5], \[\[1, 2, 5], \[1, 2, 5]]] +220", capsys.readouterr().out)


def test_flops():
    def per_element(layer, inputs, output):
        layer.total_ops += int(inputs[0].numel())

    convolution, norm, linear = 72 * (9 + 1), 72 * 2, 72 * 3
    assert paddle.flops(network(), [1, 1, 8, 8]) == convolution + norm + linear
    assert (
        paddle.flops(network(), [1, 1, 8, 8], {nn.ReLU: per_element}, True)
        == convolution + norm + linear + 72
    )


def test_flops_of_a_program():
    paddle.enable_static()
    try:
        with paddle.static.program_guard(program := paddle.static.Program(), paddle.static.Program()):
            network()(paddle.static.data("x", [None, 1, 8, 8]))
    finally:
        paddle.disable_static()
    assert paddle.flops(program, None) == 72 * 9 + 72 * 3
