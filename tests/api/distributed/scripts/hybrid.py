"""Each kind of parallelism, and each pair of kinds, against one process. Every rank trains that one too."""

import itertools
import sys
import warnings
from functools import cache

import numpy as np

import paddle
import paddle.distributed as dist
from paddle import nn
from paddle.distributed import fleet
from paddle.distributed.fleet import meta_parallel as mp
from paddle.distributed.fleet.utils import sequence_parallel_utils as sp
from paddle.distributed.sharding import group_sharded_parallel

SIZE = dist.get_world_size()
WORDS, WIDTH, LENGTH, BATCH, STEPS, BLOCKS = 12, 5, 4, 16, 3, 4
TOKENS = np.random.default_rng(0).integers(0, WORDS, (STEPS, BATCH, LENGTH + 1))
paddle.set_default_dtype("float64")
warnings.simplefilter("error")  # as when a compiled function runs eagerly


def filled(layer, number):
    """Weights that depend on `number` alone. A rank takes its part of them."""
    for index, (name, parameter) in enumerate(layer.named_parameters()):
        axis, shape = getattr(parameter, "split_axis", None), list(parameter.shape)
        if axis is not None:
            shape[axis] *= tensor_group().nranks
        whole = np.random.default_rng([number, index]).normal(0, 0.5, shape)
        parameter.set_value(
            whole if axis is None else np.split(whole, tensor_group().nranks, axis)[tensor_group().rank]
        )
        parameter.label = f"{number}.{name}"


def tensor_group():
    return fleet.get_hybrid_communicate_group().get_model_parallel_group()


class Words(nn.Layer):
    """Between the layers, the first axis is the sequence."""

    def __init__(self, split):
        super().__init__()
        self.table, self.split = (mp.VocabParallelEmbedding if split else nn.Embedding)(WORDS, WIDTH), split
        filled(self, 100)

    @property
    def weight(self):
        return self.table.weight

    def forward(self, ids):
        x = self.table(ids.T)
        return sp.ScatterOp.apply(x) if self.split == "sequence" else x

    def logits(self, x):
        x = sp.GatherOp.apply(x) if self.split == "sequence" else x
        x = fleet.layers.mpu.mp_ops._c_identity(x, tensor_group()) if self.split else x
        return paddle.matmul(x, self.weight, transpose_y=True)


class Block(nn.Layer):
    def __init__(self, split, number):
        super().__init__()
        self.norm = nn.LayerNorm(WIDTH)
        if split == "sequence":
            self.up = sp.ColumnSequenceParallelLinear(WIDTH, 8, has_bias=True, gather_output=False)
            self.down = sp.RowSequenceParallelLinear(8, WIDTH, input_is_parallel=True)
            for parameter in self.norm.parameters():
                sp.mark_as_sequence_parallel_parameter(parameter)
        elif split:
            self.up = mp.ColumnParallelLinear(WIDTH, 8, has_bias=True, gather_output=number % 2 == 0)
            self.down = mp.RowParallelLinear(8, WIDTH, input_is_parallel=number % 2 == 1)
        else:
            self.up, self.down = nn.Linear(WIDTH, 8), nn.Linear(8, WIDTH)
        self.unused, self.recomputes = self.create_parameter([3]), number == 1
        filled(self, number)
        self.up.bias.stop_gradient = number == 2

    def change(self, x):
        return self.down(self.up(self.norm(x)).tanh())

    def forward(self, x):
        return x + (fleet.recompute(self.change, x) if self.recomputes else self.change(x))


def loss_of(split):
    def loss(logits, labels):
        if split:
            return mp.ParallelCrossEntropy()(logits, labels.T).mean()
        return nn.functional.cross_entropy(logits, labels.T)

    return loss


class Model(nn.Layer):
    def __init__(self, split):
        super().__init__()
        self.words, self.blocks = Words(split), nn.Sequential(*(Block(split, n) for n in range(BLOCKS)))

    def forward(self, ids):
        return self.words.logits(self.blocks(self.words(ids)))


def pipeline(split, **settings):
    layers = [
        mp.SharedLayerDesc("words", Words, split=split),
        *(mp.LayerDesc(Block, split, number) for number in range(BLOCKS)),
        mp.SharedLayerDesc("words", Words, Words.logits, split=split),
    ]
    topology = fleet.get_hybrid_communicate_group().topology()
    return mp.PipelineLayer(layers, topology=topology, loss_fn=loss_of(split), **settings)


def optimizer_of(model):
    plain = {x.name for x in model.parameters() if x.ndim == 1}
    return paddle.optimizer.AdamW(
        0.05,
        epsilon=1e-3,  # so that the size of a gradient matters
        parameters=model.parameters(),
        weight_decay=0.1,
        apply_decay_param_fun=lambda name: name not in plain,
        grad_clip=nn.ClipGradByGlobalNorm(0.1),
    )


def train(model, optimizer, split, rows=slice(None), spoils=False):
    """Gives the losses. A first step overflows, in one gradient of the ranks with `spoils`."""
    scaler, losses = paddle.amp.GradScaler(init_loss_scaling=64.0), []
    scaler = fleet.distributed_scaler(scaler)
    victim = next(x for x in model.parameters() if x.ndim == 2)
    hook = victim.register_hook(lambda gradient: gradient * np.inf if spoils else None)
    for batch in (TOKENS[0], *TOKENS):
        ids, labels = paddle.to_tensor(batch[rows, :-1]), paddle.to_tensor(batch[rows, 1:])
        if isinstance(model, mp.PipelineParallel):
            loss = model.train_batch([ids, labels], optimizer, scaler=scaler)
        else:
            loss = 0
            for half in zip(ids.chunk(2), labels.chunk(2)):
                part = loss_of(split)(model(half[0]), half[1]) / 2
                scaler.scale(part).backward()
                loss += part.detach()
            scaler.step(optimizer)
            scaler.update()
            optimizer.clear_grad()
        hook.remove()
        losses.append(float(loss))
    assert scaler.state_dict()["scale"] == 32
    return losses


@cache
def one_process():
    losses = train(model := Model(None), optimizer_of(model), None, spoils=True)
    return losses, {x.label: x.numpy() for x in model.parameters()}


def check(
    dp=1,
    tp=1,
    pp=1,
    sharding=1,
    level=None,
    split="tensor",
    splits_parameters=False,
    compiled=False,
    micro_batches=4,
    **settings,
):
    strategy, rows = fleet.DistributedStrategy(), BATCH // (dp * sharding)
    strategy.hybrid_configs = {"dp_degree": dp, "mp_degree": tp, "pp_degree": pp, "sharding_degree": sharding}
    strategy.hybrid_configs["sharding_configs"].split_param = splits_parameters
    strategy.pipeline_configs = {"accumulate_steps": micro_batches, "micro_batch_size": rows // micro_batches}
    fleet.init(is_collective=True, strategy=strategy)
    ranks, split = fleet.get_hybrid_communicate_group(), split if tp > 1 else None
    start = (ranks.get_data_parallel_rank() * sharding + ranks.get_sharding_parallel_rank()) * rows
    model = inner = pipeline(split, **settings) if pp > 1 else Model(split)
    if start:  # only the broadcast makes the copies agree
        model.parameters()[-1].set_value(model.parameters()[-1] + 1)
    sp.register_sequence_parallel_allreduce_hooks(model, 2, False)
    if compiled:
        paddle.jit.to_static(model, full_graph=True)
    optimizer = optimizer_of(model)
    if level:
        groups = {"group": ranks.get_sharding_parallel_group(), "dp_group": ranks.get_data_parallel_group()}
        model, optimizer, _ = group_sharded_parallel(model, optimizer, level, segment_size=4, **groups)
    else:
        model, optimizer = fleet.distributed_model(model), fleet.distributed_optimizer(optimizer)
    losses = paddle.to_tensor(
        train(model, optimizer, split, slice(start, start + rows), dist.get_rank() == 1), "float64"
    )
    dist.all_reduce(losses, dist.ReduceOp.AVG)
    expected_losses, expected = one_process()
    np.testing.assert_allclose(losses, expected_losses, 1e-9)
    assert list(model.state_dict()) == list(inner.state_dict())
    for x in inner.parameters():
        whole = expected[x.label]
        part = np.split(whole, tp, x.split_axis)[tensor_group().rank] if x.is_distributed else whole
        np.testing.assert_allclose(x.numpy(), part, 1e-8, 1e-10, err_msg=x.label)


def cases():
    shardings = {}, {"splits_parameters": True}, {"level": "os_g"}, {"level": "p_g_os"}
    yield from ({"tp": SIZE, "split": split} for split in ("tensor", "sequence"))
    yield from ({"sharding": SIZE, **how} for how in shardings)
    yield {"pp": SIZE}
    if SIZE == 2:
        yield from ({"tp": 2, "split": split, "compiled": True} for split in ("tensor", "sequence"))
        yield {"sharding": 2, "level": "os_g", "compiled": True}
        yield {"pp": 2, "seg_method": "layer:block", "recompute_interval": 2}
        yield from ({"pp": 2, "num_virtual_pipeline_stages": 2, "micro_batches": n} for n in (1, 4))
        return
    for first, second in itertools.combinations(("dp", "tp", "pp"), 2):
        yield {first: 2, second: 2, "split": "sequence" if second == "pp" else "tensor"}
    for other, how in itertools.product(("dp", "tp", "pp"), shardings):
        if other != "pp" or "level" not in how:
            yield {other: 2, "sharding": 2, **how}


if __name__ == "__main__":
    for case in cases():
        try:
            check(**case)
        except Exception as error:
            error.add_note(str(case))
            raise
    sys.stdout.write(f"rank {dist.get_rank()} agrees\n")
