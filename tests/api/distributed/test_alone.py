"""What a process does without others."""

import itertools
import sys
import time
import weakref

import numpy as np
import pytest

import paddle
import paddle.distributed as dist
from paddle import nn
from paddle.distributed import fleet
from paddle.distributed.fleet.meta_parallel.schedules import schedule
from paddle.distributed.launch import launch
from paddlewheel.ranks.environment import rank_info
from paddlewheel.ranks.starting import job_environment
from paddlewheel.support import threads
from paddlewheel.tensor.observers import observers

from api.distributed.jobs import SCRIPTS, succeed

WITHOUT_MPI = """
import os, runpy, sys
sys.modules["mpi4py"] = None
runpy.run_path(sys.argv[1], run_name="__main__")
import paddle.distributed as dist
dist.destroy_process_group()
for start in (lambda: dist.spawn(print), dist.init_parallel_env):
    try:
        start()
    except RuntimeError as error:
        print(error)
    os.environ["PADDLE_TRAINERS_NUM"] = "2"
"""


def test_one_process_needs_no_mpi_and_more_say_what_to_install():
    output = succeed(sys.executable, "-c", WITHOUT_MPI, SCRIPTS / "exchanges.py")
    assert "rank 0 agrees" in output and output.count("paddlewheel[mpi]") == 2


def test_only_srun_makes_ranks_of_a_slurm_job(monkeypatch):
    for name, value in {"SLURM_NTASKS": "8", "SLURM_PROCID": "5", "SLURM_LOCALID": "1"}.items():
        monkeypatch.setenv(name, value)
    assert rank_info()[:2] == (0, 1)
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "8")
    assert rank_info() == (5, 8, 1)


@pytest.mark.parametrize(("other", "share"), [(range(8), "4"), (range(8, 16), "8")])
def test_ranks_divide_only_the_cores_that_they_have_in_common(other, share, monkeypatch):
    variables = {}
    monkeypatch.setattr(threads.os, "environ", variables)
    for name, value in {"own_cores": lambda: set(range(8)), "_quotas": list, "on_fewer_threads": []}.items():
        monkeypatch.setattr(threads, name, value)
    threads.thread_count.cache_clear()
    threads.share_cores([set(range(8)), set(other)])
    assert variables["OMP_NUM_THREADS"] == share


def test_what_is_missing_is_refused_by_name(monkeypatch, capsys):
    for name, value in {"sharding": True, "amp_configs": {}, "hybrid_configs": {"ep_degree": 2}}.items():
        with pytest.raises(NotImplementedError, match=name.replace("hybrid_configs", "ep_degree")):
            setattr(fleet.DistributedStrategy(), name, value)
    assert fleet.init(fleet.PaddleCloudRoleMaker(is_collective=True)).worker_num() == fleet.world_size() == 1
    with pytest.raises(NotImplementedError, match="xpus"):
        dist.spawn(print, xpus="0,1")
    with pytest.raises(NotImplementedError, match="bkcl"):
        dist.new_group([0], "bkcl")
    monkeypatch.setattr(sys, "argv", ["launch", "--ips=a,b", "train.py"])
    with pytest.raises(SystemExit):
        launch()
    assert "--ips is not supported" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("visible", "gpus", "taken"),
    [
        ("", None, [0, 1, 2]),
        ("", "3, 1", [3, 1, 3]),
        ("5", None, [0, 0, 0]),
        ("4,5,6", "6,4", [2, 0, 2]),
        ("4,5,6", "1,2", [1, 2, 1]),
        ("GPU-a,GPU-b", "GPU-b", [1, 1, 1]),
    ],
)
def test_the_ranks_on_a_machine_take_their_gpus_in_turn(visible, gpus, taken, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    monkeypatch.setenv("FLAGS_selected_gpus", "7")
    monkeypatch.setenv("FLAGS_selected_gpus", job_environment(gpus)["FLAGS_selected_gpus"])
    for local_rank, number in enumerate(taken):
        monkeypatch.setenv("MPI_LOCALRANKID", str(local_rank))
        assert dist.ParallelEnv().device_id == number


def test_a_bad_list_of_gpus_is_refused(monkeypatch):
    with pytest.raises(ValueError, match="list of numbers"):
        dist.spawn(print, gpus="0,first")
    monkeypatch.setenv("FLAGS_selected_gpus", "0;1")
    with pytest.raises(ValueError, match="FLAGS_selected_gpus"):
        dist.ParallelEnv()


def test_an_observed_gradient_arrives_while_the_pass_goes_on():
    events = []

    class Observer:
        serial = 0
        begin = finish = staticmethod(lambda: events.append("edge"))
        arrived = staticmethod(lambda parameter: events.append("weight"))

    first, last, observer = nn.Linear(2, 2), nn.Linear(2, 2), Observer()
    observers[id(last.weight)] = observer
    for _ in range(2):  # by the second pass, the weight is older than all else
        hidden = first(paddle.ones([2]))
        hidden.register_hook(lambda _: events.append("hidden"))
        last(last(hidden)).sum().backward()
    assert events == ["edge", "weight", "hidden", "edge"] * 2


def test_recompute_gives_the_same_gradients_and_statistics():
    def outcome(call):
        paddle.seed(0)
        block = nn.Sequential(nn.Linear(3, 8), nn.BatchNorm1D(8), nn.Dropout(), nn.Linear(8, 2))
        call(block, paddle.randn([4, 3])).square().sum().backward()
        return [block[0].weight.grad, block[3].weight.grad, block[1]._mean, paddle.rand([2])]

    for call in (fleet.recompute, paddle.jit.to_static(lambda f, x: fleet.recompute(f, x), full_graph=True)):
        for actual, expected in zip(outcome(call), outcome(lambda block, x: block(x))):
            np.testing.assert_allclose(actual, expected, 1e-4, 1e-5)


def test_recompute_keeps_no_activation_and_notices_a_changed_input():
    layer, x, activations = nn.Linear(3, 3), paddle.ones([2, 3]), []

    def block(x):
        hidden = layer(x).tanh()
        activations.append(weakref.ref(hidden._data))
        return layer(hidden)

    loss = fleet.recompute(block, x).sum()
    assert activations[0]() is None
    x.add_(x)
    with pytest.raises(RuntimeError, match="modified"):
        loss.backward()


def test_a_process_alone_has_groups_without_fleet_init():
    dummy = paddle.distributed.communication.group.Group(0, None, [0])
    for group in dummy, paddle.distributed.fleet.get_hybrid_communicate_group().get_model_parallel_group():
        paddle.distributed.all_reduce(x := paddle.ones([1]), group=group)
        assert (group.rank, group.nranks, x.item()) == (0, 1, 1)


def test_a_toolkits_own_recomputation_can_draw_again():
    from paddle.distributed.fleet.recompute.recompute import switch_rng_state_tracker

    def draws():
        with tracker.rng_state("own"):
            tracked = paddle.rand([]).item()
        return tracked, paddle.rand([]).item(), np.random.random()

    (tracker := fleet.meta_parallel.get_rng_state_tracker()).add("own", 5)
    states = paddle.get_rng_state(), tracker.get_states_tracker(), np.random.get_state()
    first, second = draws(), draws()
    with switch_rng_state_tracker(*states):
        assert draws() == first
    assert set(draws()).isdisjoint(first + second)
    tracker.reset()


@pytest.mark.parametrize(("stages", "chunks"), [(1, 1), (1, 2), (2, 1), (2, 3), (4, 1), (4, 2), (5, 3)])
def test_no_pipeline_schedule_waits_for_ever_or_holds_all_micro_batches(stages, chunks):
    for count in range(1, 21):
        queues = [schedule(stage, stages, chunks, count, alternates=True) for stage in range(stages)]
        assert all(len(set(queue)) == 2 * chunks * count for queue in queues)
        held = max(itertools.accumulate(1 if step.is_forward else -1 for step in queues[0]))
        assert held <= stages * (chunks + 1) or (chunks > 1 and count % stages)
        links = {(stage, is_forward): [] for stage in range(stages) for is_forward in (False, True)}

        def advance(stage, queue, links=links):
            """Run the next step if its message is the next on its link, and send its own."""
            is_forward, chunk, batch = queue[0]
            part, way = chunk * stages + stage, 1 if is_forward else -1
            if 0 <= part - way < chunks * stages:
                if links[stage, is_forward][:1] != [(part, batch)]:
                    return False
                del links[stage, is_forward][0]
            if 0 <= part + way < chunks * stages:
                links[(stage + way) % stages, is_forward].append((part + way, batch))
            return queue.pop(0)

        while any(queues):
            assert any(queue and advance(stage, queue) for stage, queue in enumerate(queues))


def test_a_pipeline_of_one_stage_trains_as_a_sequence_does():
    def layers():
        paddle.seed(0)
        return [nn.Linear(3, 3), nn.ReLU(), nn.Linear(3, 1)]

    strategy = fleet.DistributedStrategy()
    strategy.pipeline_configs = {"accumulate_steps": 2, "micro_batch_size": 3}
    strategy.hybrid_configs = {"pp_configs": {"delay_scale_loss": True}}
    fleet.init(strategy=strategy)
    first, _, last = layers()
    stages = [first, paddle.nn.functional.relu_, last]  # it writes to what the first chunk sent
    staged = fleet.meta_parallel.PipelineLayer(stages, 1, None, nn.MSELoss(), num_virtual_pipeline_stages=2)
    assert list(staged.state_dict()) == ["0.0.weight", "0.0.bias", "1.1.weight", "1.1.bias"]
    plain, x, y = nn.Sequential(*layers()), paddle.randn([6, 3]), paddle.randn([6, 1])
    loss = fleet.distributed_model(staged).train_batch([x, y], paddle.optimizer.SGD(1, staged.parameters()))
    (expected := nn.functional.mse_loss(plain(x), y)).backward()
    np.testing.assert_allclose(loss, expected, 1e-6)
    for trained, start in zip(staged.parameters(), plain.parameters()):
        np.testing.assert_allclose(trained, start - start.grad, 1e-5, 1e-6)
    with pytest.raises(ValueError, match="micro_batch_size"):
        fleet.distributed_model(staged).eval_batch([x[:5], y])


def test_the_grid_of_ranks():
    grid = fleet.CommunicateTopology(["data", "pipe", "model"], [2, 3, 2])
    assert grid.get_coord(9) == (1, 1, 1) and grid.get_rank_from_stage(9, pipe=2) == 11
    assert grid.get_comm_list("pipe") == [[0, 2, 4], [1, 3, 5], [6, 8, 10], [7, 9, 11]]
    assert grid.get_axis_list("pipe", 1) == [2, 3, 8, 9] == grid.get_fused_ranks(["model", "data"])[1]


def test_main_grad_adds_up_in_float32_and_is_what_an_optimizer_reads():
    layer = nn.Linear(1, 1, bias_attr=False).to(dtype="bfloat16")
    assert not hasattr(layer.weight, "main_grad")
    layer.weight.set_value(paddle.zeros([1, 1], "bfloat16"))
    model = fleet.utils.mix_precision_utils.MixPrecisionLayer(layer, "bfloat16")
    optimizer = fleet.utils.mix_precision_utils.MixPrecisionOptimizer(
        paddle.optimizer.SGD(1, layer.parameters())
    )
    for value in (256.0, 1.0):
        model(paddle.full([1], value, "bfloat16")).backward()
    assert (layer.weight.grad, layer.weight.main_grad.item()) == (None, 257)
    layer.weight.main_grad.subtract_(paddle.full([1, 1], 254.0))
    optimizer.step()
    assert layer.weight.item() == -3


def test_fleets_timers_add_up_and_refuse_a_second_start(monkeypatch):
    monkeypatch.setattr(time, "perf_counter", itertools.count().__next__)
    timer = fleet.utils.timer_helper.Timers()("step")
    timer.start(), timer.stop(), timer.start()
    with pytest.raises(AssertionError, match="running already"):
        timer.start()
    assert (timer.elapsed(), timer.elapsed()) == (2, 1)
