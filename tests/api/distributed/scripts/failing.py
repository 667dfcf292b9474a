"""Rank 1 fails in the way that the command line names, while rank 0 waits for it or is busy."""

import os
import signal
import sys
import time
from pathlib import Path

import paddle.distributed as dist


def work(way, folder):
    Path(folder, f"{os.getpid()}.pid").touch()
    while way == "early" and dist.get_rank() == 1:
        if len(list(Path(folder).iterdir())) == 2:
            raise ValueError("there is no data")
        time.sleep(0.05)
    dist.init_parallel_env()
    dist.barrier()
    if dist.get_rank() == 0:
        dist.barrier() if way == "return" else time.sleep(600)
    elif way == "raise":
        raise ValueError("the data is damaged")
    elif way == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    elif way == "exit":
        sys.exit(3)


def add(number):
    dist.all_gather_object(ranks := [], dist.get_rank())
    return number + dist.get_rank(), ranks


if __name__ == "__main__":
    if sys.argv[1] == "spawn":
        print([queue.get() for queue in dist.spawn(add, (10,), nprocs=2).return_queues], flush=True)
        dist.spawn(work, ("raise", sys.argv[2]), nprocs=2)
    else:
        print("arguments", dist.get_rank(), sys.argv[3:])
        work(*sys.argv[1:3])
