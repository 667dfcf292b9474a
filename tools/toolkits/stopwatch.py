"""`stopwatch.py REPORT STEPS SCRIPT ...` runs a training script for that many steps, and reports their times.

A step lasts from one batch to the next, without the wait for the batch. It runs on PaddlePaddle too.
"""

import json
import os
import random
import runpy
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import paddle

report, steps, *sys.argv = sys.argv[1:]
batches_of = paddle.io.DataLoader.__iter__


def timed(loader: Any) -> Iterator[Any]:
    """The batches are made first, so that both frameworks get the same sizes and no loader runs beside."""
    random.seed(0)
    np.random.seed(0)
    source, seconds = batches_of(loader), []
    batches = [next(source) for _ in range(int(steps))]
    del source
    for batch in batches:
        start = time.perf_counter()
        yield batch
        seconds.append(time.perf_counter() - start)
    Path(report).write_text(json.dumps(seconds))
    os._exit(0)


paddle.io.DataLoader.__iter__ = timed  # type: ignore[method-assign, assignment]
sys.path[0] = os.getcwd()
runpy.run_path(sys.argv[0], run_name="__main__")
