"""A rank of a job on GPUs. It runs the function that its first argument names."""

import runpy
import sys

import paddle
import paddle.distributed as dist
from paddlewheel.ir.dtypes import DType

from api.distributed.jobs import SCRIPTS
from engine.backend.cuda import conftest  # installs the emulator, if that is asked for
from engine.backend.cuda.scripts import collectives


def everything():
    collectives.check_dtypes(DType)
    collectives.check_shapes()
    collectives.exchanges.check_compiled()
    collectives.check_gradients("bfloat16")
    collectives.check_between_ranks()
    if conftest.KIND == "emulated":
        collectives.check_nothing_goes_to_the_cpu(conftest.emulator.arrays.traffic)


def basics():
    collectives.exchanges.check_collectives("float32", (2, 3), sync=True)
    collectives.check_gradients("float32")


def sharing_a_gpu():
    collectives.fails("ranks 0 and 1 use the same GPU", dist.all_reduce, paddle.ones([2]))
    dist.all_reduce(x := paddle.ones([2]).cpu())
    assert x.tolist() == [2, 2]


def training():
    del sys.argv[1]
    runpy.run_path(str(SCRIPTS / "training.py"), run_name="__main__")


def split_models():
    runpy.run_path(str(SCRIPTS / "hybrid.py"), run_name="__main__")


def own_gpu():
    return dist.ParallelEnv().device_id, paddle.ones([2]).cuda().place.get_device_id()


def spawning():
    print([queue.get() for queue in dist.spawn(own_gpu, gpus="1,0").return_queues])


if __name__ == "__main__":
    place = paddle.set_device("gpu")
    assert place.get_device_id() == dist.ParallelEnv().device_id
    globals()[sys.argv[1]]()
    print(f"rank {dist.get_rank()} has {place}\n", end="")
