"""Collectives on the GPU. Here one rank uses NCCL too, which needs neither MPI nor a second GPU."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest

import paddle
from paddlewheel.backend.cuda import nccl
from paddlewheel.ir.dtypes import DType
from paddlewheel.ranks.gpu_group import Alone, gpu_groups

from api.distributed.jobs import LAUNCH, SCRIPTS, succeed
from engine.backend.cuda.scripts import collectives

RANK = Path(__file__).with_name("scripts") / "rank.py"
QUICK = DType.FLOAT32, DType.BFLOAT16


@pytest.fixture(scope="module")
def one_rank():
    paddle.ones([1]).cuda()
    return nccl.NcclGroup(1, nccl.library().get_unique_id(), 0)


@pytest.fixture(params=["nccl", "alone"])
def group(request, monkeypatch):
    paddle.set_device("gpu")
    chosen = request.getfixturevalue("one_rank") if request.param == "nccl" else Alone()
    monkeypatch.setattr(gpu_groups, "of", lambda ranks, comm: chosen)


@pytest.mark.parametrize(
    "dtype", [pytest.param(x, id=x.label, marks=() if x in QUICK else pytest.mark.slow) for x in DType]
)
def test_every_collective_and_reduction(group, dtype):
    collectives.check_dtypes([dtype])


def test_shapes_and_views(group):
    collectives.check_shapes()


@pytest.mark.filterwarnings("ignore:to_static ran .*with_objects")
def test_a_compiled_all_reduce(group):
    collectives.exchanges.check_compiled()


@pytest.mark.parametrize("dtype", ["float32", "float64", "bfloat16"])
def test_gradients(group, dtype):
    collectives.check_gradients(dtype)


def test_nothing_goes_to_the_cpu(group, traffic):
    collectives.check_nothing_goes_to_the_cpu(traffic)


def test_a_missing_library_is_named(monkeypatch):
    monkeypatch.setattr(nccl.library(), "available", False)
    with pytest.raises(RuntimeError, match="need NCCL"):
        nccl.library()


def job(*command):
    if paddle.device.device_count() < 2:
        pytest.skip("needs two GPUs")
    folders = [str(Path(__file__).parents[3]), *filter(None, [os.environ.get("PYTHONPATH")])]
    return succeed(*command, PYTHONPATH=os.pathsep.join(folders), CUDA_VISIBLE_DEVICES="0,1")


def test_each_rank_takes_its_gpu_and_they_exchange():
    output = job(*LAUNCH, "--gpus", "1,0", RANK, "basics")
    assert "rank 0 has Place(gpu:1)" in output and "rank 1 has Place(gpu:0)" in output


@pytest.mark.slow
def test_every_exchange_between_two_ranks():
    output = job(*LAUNCH, "--nproc_per_node", 2, RANK, "everything")
    assert "rank 0 has Place(gpu:0)" in output and "rank 1 has Place(gpu:1)" in output


@pytest.mark.slow
def test_split_models_end_at_the_weights_of_one_process():
    assert job(*LAUNCH, "--gpus", "0,1", RANK, "split_models").count("agrees") == 2


@pytest.mark.slow
def test_two_ranks_on_one_gpu_get_an_error():
    assert job(*LAUNCH, "--gpus", "0,0", RANK, "sharing_a_gpu").count("has Place(gpu:0)") == 2


@pytest.mark.slow
def test_spawn_gives_each_rank_its_gpu():
    assert job(sys.executable, RANK, "spawning").startswith("[(1, 1), (0, 0)]")


@pytest.mark.slow
def test_training_matches_one_process_on_the_cpu(tmp_path):
    (alone := tmp_path / "alone").mkdir()
    job(*LAUNCH, "--gpus", "0,1", RANK, "training", tmp_path)
    succeed(sys.executable, SCRIPTS / "training.py", alone)
    with np.load(alone / "0.npz") as expected:
        for rank in range(2):
            with np.load(tmp_path / f"{rank}.npz") as states:
                for name in expected:
                    np.testing.assert_allclose(states[name], expected[name], 1e-8, 1e-11, err_msg=name)
