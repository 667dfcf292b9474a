"""Training in several ways, each on this rank's part of every batch. Saves the final states."""

import sys
from contextlib import nullcontext

import numpy as np

import paddle
import paddle.distributed as dist
from paddle import nn
from paddle.distributed import fleet
from paddle.distributed.fleet.utils.hybrid_parallel_util import fused_allreduce_gradients

RANK, SIZE = dist.get_rank(), dist.get_world_size()
BATCH = 8
IMAGES = np.random.default_rng(0).standard_normal((3 * BATCH, 2, 4, 4))
TARGETS = np.random.default_rng(1).standard_normal((3 * BATCH, 3))
TINY_BUCKETS = {"comm_buffer_size": 1e-4, "last_comm_buffer_size": 1e-5}


class Reentrant(paddle.autograd.PyLayer):
    """Recomputation as toolkits write it, with a backward pass inside the backward pass."""

    @staticmethod
    def forward(ctx, layer, x):
        ctx.layer, ctx.x = layer, x.detach()
        return layer(x)

    @staticmethod
    def backward(ctx, gradient):
        ctx.x.stop_gradient = False
        with paddle.enable_grad():
            ctx.layer(ctx.x).backward(gradient)
        return ctx.x.grad


class Network(nn.Layer):
    def __init__(self, norm=nn.SyncBatchNorm, call=lambda layer, x: layer(x)):
        paddle.seed(RANK)  # so only the broadcast makes the ranks agree
        super().__init__()
        self.features = nn.Sequential(nn.Conv2D(2, 3, 3, bias_attr=False), norm(3), nn.Tanh(), nn.Flatten())
        self.shared, self.head, self.call = nn.Linear(12, 12), nn.Linear(12, 3), call

    def forward(self, x):
        return self.head(self.call(self.shared, self.call(self.shared, self.call(self.features, x))))


def optimizer_of(model):
    return paddle.optimizer.Momentum(0.1, parameters=model.parameters(), weight_decay=0.01)


def squared_error(model, rows):
    return ((model(paddle.to_tensor(IMAGES[rows])) - paddle.to_tensor(TARGETS[rows])) ** 2).sum()


def train(model, backward=lambda model, rows: (squared_error(model, rows) * SIZE / BATCH).backward()):
    optimizer = fleet.distributed_optimizer(optimizer_of(model))
    for batch in np.arange(len(IMAGES)).reshape(-1, BATCH):
        backward(model, np.split(batch, SIZE)[RANK])
        optimizer.step()
        optimizer.clear_grad(set_to_zero=False)
    return model


def unevenly(model, rows):
    """Rank 0 has no samples at all, and the last has most."""
    batch = np.arange(BATCH) + rows[0] // BATCH * BATCH
    (squared_error(model, np.split(batch, range(SIZE - 1))[RANK]) * SIZE / BATCH).backward()


def accumulating(model, rows):
    for row in rows:
        with model.no_sync() if row != rows[-1] else nullcontext():
            (squared_error(model, [row]) * SIZE / BATCH).backward()


def by_hand(model, rows):
    with model.no_sync():
        (squared_error(model, rows) * SIZE / BATCH).backward()
    fused_allreduce_gradients(model.parameters(), None)


def routed(model, rows):
    """A sample's place in its batch picks its expert, so ranks use different ones, and none the last."""
    experts = model._layers
    losses = [experts[int(row) % BATCH // 3](paddle.to_tensor(TARGETS[row])).square().sum() for row in rows]
    (sum(losses) * SIZE / BATCH).backward()
    assert experts[3].weight.grad is None and experts[0].weight.grad is not None


def fitted():
    model = paddle.Model(network := Network())
    model.prepare(optimizer_of(network), nn.MSELoss())
    data = paddle.io.TensorDataset([paddle.to_tensor(IMAGES), paddle.to_tensor(TARGETS)])
    model.fit(data, data, [BATCH // SIZE, BATCH], epochs=2, verbose=0)
    return network


def trained():
    strategy = fleet.DistributedStrategy()
    strategy.sync_batch_norm = True
    fleet.init(is_collective=True, strategy=strategy)
    yield "fleet", train(fleet.distributed_model(Network(nn.BatchNorm2D, fleet.utils.recompute)))
    yield "eager", train(paddle.DataParallel(Network(), **TINY_BUCKETS))
    yield "uneven", train(paddle.DataParallel(Network()), unevenly)
    yield "static inside", train(paddle.DataParallel(paddle.jit.to_static(Network(), full_graph=True)))
    yield "static outside", train(paddle.jit.to_static(paddle.DataParallel(Network()), full_graph=True))
    yield "no_sync", train(paddle.DataParallel(Network(nn.Identity)), accumulating)
    yield "by hand", train(paddle.DataParallel(Network()), by_hand)
    nested = Network(call=lambda layer, x: layer(x) if x.stop_gradient else Reentrant.apply(layer, x))
    yield "nested", train(paddle.DataParallel(nested, **TINY_BUCKETS))
    paddle.seed(RANK)
    experts = nn.LayerList([nn.Linear(3, 2) for _ in range(4)])
    yield "unused", train(paddle.DataParallel(experts, find_unused_parameters=True, **TINY_BUCKETS), routed)
    yield "fit", fitted()


if __name__ == "__main__":
    paddle.set_default_dtype("float64")
    states = {f"{way}: {key}": x.numpy() for way, model in trained() for key, x in model.state_dict().items()}
    np.savez(f"{sys.argv[1]}/{RANK}.npz", **states)
