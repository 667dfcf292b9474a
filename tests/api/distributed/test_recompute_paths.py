"""`recompute` is a function, a package and a module at once."""

import importlib

import paddle
from paddle.distributed import fleet


def test_every_path_can_be_called_after_all_were_imported():
    module = importlib.import_module("paddle.distributed.fleet.recompute.recompute")
    for recompute in fleet.recompute, fleet.recompute.recompute, module.recompute:
        x = paddle.to_tensor(3.0, stop_gradient=False)
        assert paddle.grad(recompute(paddle.square, x), x)[0].item() == 6
