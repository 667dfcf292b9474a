"""Measure how training scales from one rank to several, with one thread each, under each kind of parallelism.

All runs take the same step of a decoder on the same batch.
"""

import argparse
import os
import resource
import statistics
import time
from dataclasses import dataclass

import paddle
import paddle.distributed as dist
from paddle import nn
from paddle.distributed import fleet
from paddle.distributed.fleet import meta_parallel as parallel
from paddle.distributed.sharding import group_sharded_parallel

KINDS = {
    "data": "dp",
    "tensor": "mp",
    "pipeline": "pp",
    "sharded state": "sharding",
    "sharded gradients": "sharding",
    "sharded parameters": "sharding",
}
LEVELS = {"sharded gradients": "os_g", "sharded parameters": "p_g_os"}
HEAD = 64


@dataclass
class Job:
    width: int = 1024
    layers: int = 8
    batch: int = 16
    length: int = 128
    steps: int = 3


class Block(nn.Layer):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norms = nn.LayerList([nn.LayerNorm(width), nn.LayerNorm(width)])
        self.heads = parallel.ColumnParallelLinear(width, 3 * width, gather_output=False)
        self.mix = parallel.RowParallelLinear(width, width, input_is_parallel=True)
        self.up = parallel.ColumnParallelLinear(width, 4 * width, gather_output=False)
        self.down = parallel.RowParallelLinear(4 * width, width, input_is_parallel=True)

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        heads = self.heads(self.norms[0](x)).reshape([0, 0, -1, 3, HEAD]).unbind(3)
        x = x + self.mix(nn.functional.scaled_dot_product_attention(*heads, is_causal=True).flatten(2))
        return x + self.down(nn.functional.gelu(self.up(self.norms[1](x))))


def measure(kind: str, job: Job) -> tuple[float, int, int]:
    """This rank's median seconds a step, its bytes of parameters and state, and its peak resident bytes."""
    ranks, axis = dist.get_world_size(), KINDS[kind]
    strategy = fleet.DistributedStrategy()
    strategy.hybrid_configs = {f"{axis}_degree": ranks}
    strategy.pipeline_configs = {"accumulate_steps": job.batch // 2, "micro_batch_size": 2}
    fleet.init(is_collective=True, strategy=strategy)
    with paddle.LazyGuard():
        blocks = [parallel.LayerDesc(Block, job.width)] * job.layers
        if axis == "pp":
            model = parallel.PipelineLayer(blocks, ranks, loss_fn=nn.MSELoss())
        else:
            model = nn.Sequential(*(block.build_layer() for block in blocks))
    clip = nn.ClipGradByGlobalNorm(1.0)
    optimizer = paddle.optimizer.AdamW(1e-4, parameters=model.parameters(), grad_clip=clip)
    if kind in LEVELS:
        model, optimizer, _ = group_sharded_parallel(model, optimizer, LEVELS[kind])
    else:
        model, optimizer = fleet.distributed_model(model), fleet.distributed_optimizer(optimizer)
    x = paddle.randn([job.batch // (ranks if axis in ("dp", "sharding") else 1), job.length, job.width])
    times = []
    for _ in range(1 + job.steps):
        start = time.perf_counter()
        if axis == "pp":
            model.train_batch([x, x], optimizer)
        else:
            nn.functional.mse_loss(model(x), x).backward()
            optimizer.step()
            optimizer.clear_grad()
        times.append(time.perf_counter() - start)
    weights = model.sharded_state_dict()
    held = [entry.local_tensor for entry in (weights | optimizer.sharded_state_dict(weights)).values()]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024  # Linux counts kilobytes
    return statistics.median(times[1:]), sum(tensor.size * tensor.itemsize for tensor in held), peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS), help=f"of {list(KINDS)}")
    parser.add_argument("--ranks", type=int, default=2)
    for name, default in vars(Job()).items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = vars(parser.parse_args())
    kinds, ranks, job = options.pop("kinds"), options.pop("ranks"), Job(**options)
    os.environ["OMP_NUM_THREADS"] = "1"
    alone = None
    for kind, count in [("data", 1), *((kind, ranks) for kind in kinds)]:
        results = [queue.get() for queue in dist.spawn(measure, (kind, job), count).return_queues]
        seconds, held, peak = map(max, zip(*results))
        alone = alone or seconds
        label = kind if count > 1 else "one process"
        print(
            f"{label:20}{seconds:6.2f} s a step, {alone / seconds / count:4.0%} "
            f"efficient; a rank holds {held / 1e6:5.0f} MB, and peaks at {peak / 1e6:5.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    main()
