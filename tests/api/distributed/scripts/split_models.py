"""What `hybrid.py` leaves out: memory, state, random numbers, forms of data, and mistakes. For 4 ranks."""

import gc
import sys
import tracemalloc
import warnings
from pathlib import Path

import numpy as np
from exchanges import fails

import paddle
import paddle.distributed as dist
from paddle import nn
from paddle.distributed import fleet
from paddle.distributed.fleet import meta_parallel as mp
from paddle.distributed.fleet.utils import mix_precision_utils
from paddle.distributed.sharding import group_sharded_parallel, save_group_sharded_model

RANK, FOLDER = dist.get_rank(), Path(sys.argv[1])


def init(pipeline=(), split_param=False, **degrees):
    strategy = fleet.DistributedStrategy()
    strategy.hybrid_configs = {f"{name}_degree": degree for name, degree in degrees.items()}
    strategy.hybrid_configs = {"sharding_configs": {"split_param": split_param}}
    strategy.pipeline_configs = dict(pipeline)
    fleet.init(is_collective=True, strategy=strategy)


def network(width=3, depth=2, dtype="float32"):
    paddle.seed(0)
    with paddle.utils.unique_name.guard():
        layers = [x for _ in range(depth) for x in (nn.Linear(width, width), nn.Tanh())]
    model = nn.Sequential(*layers, nn.PReLU()).to(dtype=dtype)
    model[-1]._weight.name = "slope"
    return model, paddle.optimizer.Adam(
        0.1, epsilon=1e-2, parameters=model.parameters(), multi_precision=True
    )


def step(model, optimizer, width=3, dtype="float32"):
    model(paddle.ones([2, width], dtype)).square().mean().backward()
    optimizer.step()
    optimizer.clear_grad()


def sharded(how, model, optimizer):
    if how in ("os_g", "p_g_os"):
        init()
        return group_sharded_parallel(model, optimizer, how, segment_size=0)[:2]
    init(sharding=4, split_param=how == "split")
    return fleet.distributed_model(model), fleet.distributed_optimizer(optimizer)


def assert_same_state(actual, expected, tolerance=1e-5):
    assert sorted(actual) == sorted(expected)
    for key, value in expected.items():
        if isinstance(value, dict):
            assert_same_state(actual[key], value, tolerance)
        else:
            np.testing.assert_allclose(
                *(x.astype("float32") for x in (actual[key], value)), tolerance, 1e-7, key
            )


def check_memory():
    """Of 16 matrices with Adam's state: between steps, and at the most during one."""

    def measured(shards):
        gc.collect()
        paddle.device.empty_cache()
        tracemalloc.start()
        model, optimizer = network(256, 16)
        if shards:
            model, optimizer = sharded("p_g_os", model, optimizer)
        step(model, optimizer, 256)
        tracemalloc.reset_peak()
        step(model, optimizer, 256)
        gc.collect()
        try:
            return np.array(tracemalloc.get_traced_memory())
        finally:
            tracemalloc.stop()

    measured(True), measured(False)  # plans are made once
    assert (shares := measured(True) / measured(False)).max() < 0.4, shares


def check_state():
    """State from before sharding is kept, a rank's state resumes, and so does that of the whole model."""
    for dtype in ("float32", "bfloat16"):
        plain, plain_optimizer = network(dtype=dtype)
        for _ in range(4):
            step(plain, plain_optimizer, dtype=dtype)
        for how in ("whole", "split", "os_g", "p_g_os"):
            step(*(pair := network(dtype=dtype)), dtype=dtype)
            mix_precision_utils.MixPrecisionLayer(pair[0], "bfloat16")
            step(*(pair := sharded(how, *pair)), dtype=dtype)
            states = [x.state_dict() for x in pair]
            for number in range(2):
                pair = sharded(how, *network(dtype=dtype))
                for owner, state in zip(pair, states):
                    owner.set_state_dict(state)
                step(*pair, dtype=dtype)
                states = [x.state_dict() for x in pair]
                if how in ("os_g", "p_g_os"):
                    save_group_sharded_model(pair[0], folder := FOLDER / f"{dtype} {how} {number}", pair[1])
                    states = [paddle.load(str(folder / name)) for name in ("model.pdmodel", "model.pdopt")]
            assert_same_state(states[0], plain.state_dict())
            if how in ("os_g", "p_g_os"):
                assert_same_state(states[1], plain_optimizer.state_dict())


def check_gradients_that_some_ranks_lack():
    for level in ("os_g", "p_g_os"):
        init()
        model = nn.ParameterList([paddle.create_parameter([5], "float32", is_bias=True) for _ in range(2)])
        first, second = model
        optimizer = paddle.optimizer.SGD(1, model.parameters())
        model, optimizer, _ = group_sharded_parallel(model, optimizer, level)
        (first.sum() + (second.sum() if RANK == 3 else 0)).backward()
        optimizer.step()
        assert (first.tolist(), second.tolist()) == ([-1] * 5, [-0.25] * 5)


def check_what_ranks_take_from_the_first():
    init(mp=2)
    model, x = fleet.distributed_model(mp.ColumnParallelLinear(2, 2)), paddle.full([2], float(RANK))
    (model(x) + model(x)).sum().backward()
    assert x.tolist() == [RANK - RANK % 2] * 2 and model._layers.weight.grad[0, 0] == 2 * x[0]
    init()
    paddle.seed(RANK)
    untrained = nn.Linear(2, 2)
    sharded("os_g", untrained, paddle.optimizer.SGD(1, [untrained.bias]))
    dist.all_gather(weights := [], untrained.weight)
    assert paddle.equal_all(weights[0], weights[-1])


def check_sharded_parameters_under_to_static():
    plain, pair = network(), sharded("p_g_os", *network())
    compiled = paddle.jit.to_static(lambda x: pair[0](x))
    with warnings.catch_warnings(record=True) as caught:
        for _ in range(2):
            step(*plain), step(compiled, pair[1])
    assert "sharded parameters" in str(caught[0].message)
    assert_same_state(pair[0].state_dict(), plain[0].state_dict())


def check_random_numbers():
    paddle.seed(RANK)
    init(mp=2)
    group, tracker = (
        fleet.get_hybrid_communicate_group().get_model_parallel_group(),
        mp.get_rng_state_tracker(),
    )
    with paddle.LazyGuard():
        lazy = mp.ColumnParallelLinear(4, 4)
    for drawn, is_alike in ((nn.Linear(4, 2), True), (mp.ColumnParallelLinear(4, 4), False), (lazy, False)):
        dist.all_gather(weights := [], drawn.weight, group)
        assert bool(paddle.equal_all(*weights)) == is_alike

    def dropped(x):
        with tracker.rng_state():
            return nn.functional.dropout(x)

    x = paddle.ones([64]).requires_grad_()
    y, _, states = fleet.recompute(dropped, x), dropped(x), tracker.get_states_tracker()
    y.sum().backward()
    assert paddle.equal_all(x.grad, y) and tracker.get_states_tracker() == states


def check_forms_of_pipeline_data():
    init({"accumulate_steps": 3, "micro_batch_size": 1}, pp=4)
    stages = [
        lambda given: {"x": given[0], "rest": (given[1], None, "text", given[0] > 1)},
        mp.LayerDesc(nn.Identity),
        lambda given: given["x"] * given["rest"][0] * given["rest"][3],
        lambda x: x.sum(),
    ]
    model = fleet.distributed_model(mp.PipelineLayer(stages, 4, loss_fn=lambda x, label: x - label.sum()))
    rows = [paddle.full([1, length], float(length)) for length in (1, 2, 3)]
    factors, labels = paddle.full([3, 1], 2.0), paddle.ones([3])
    outputs = model.eval_batch([(rows, factors), None] if RANK == 0 else None)
    assert [*map(float, outputs)] == ([0, 8, 18] if RANK == 3 else [])
    one_by_one = (((row, factors[:1]), labels[:1]) for row in rows)
    for data in ([(rows, factors), labels], one_by_one):
        assert abs(float(model.eval_batch(data, compute_loss=True)) - 23 / 3) < 1e-5


def check_mistakes():
    fails("mp_degree=3 must be the number of ranks, 4", lambda: init(mp=3))
    fails("dp_degree=4, pp_degree=2", lambda: init(dp=4, pp=2))
    init(mp=4)
    fails("`out_features` is 6", mp.ColumnParallelLinear, 4, 6)
    fails("`in_features` is 6", mp.RowParallelLinear, 6, 4)
    fails("`num_embeddings` is 6", mp.VocabParallelEmbedding, 6, 4)
    fails("among 4 ranks", fleet.utils.sequence_parallel_utils.ScatterOp.apply, paddle.ones([6]))
    fails("index", mp.VocabParallelEmbedding(8, 4), paddle.to_tensor([8]))
    init(pp=4)
    fails("3 layers cannot fill 4 stages", mp.PipelineLayer, [nn.Tanh()] * 3, 4)
    fails("5 layers match", lambda: mp.PipelineLayer([nn.Tanh()] * 5, 4, seg_method="layer:Tanh"))
    fails("needs a PipelineLayer", fleet.distributed_model, nn.Tanh())
    model, optimizer = network()
    fails("Lamb needs whole", sharded, "p_g_os", model, paddle.optimizer.Lamb(parameters=model.parameters()))
    sharded("p_g_os", model, optimizer)
    assert model[0].weight.shape == [3, 3]
    fails("get_all_parameters", model[0].weight.numpy)
    fails("sharded already", sharded, "os_g", model, optimizer)


if __name__ == "__main__":
    check_memory()
    check_state()
    check_gradients_that_some_ranks_lack()
    check_what_ranks_take_from_the_first()
    check_sharded_parameters_under_to_static()
    check_random_numbers()
    check_forms_of_pipeline_data()
    check_mistakes()
    sys.stdout.write(f"rank {RANK} agrees\n")
