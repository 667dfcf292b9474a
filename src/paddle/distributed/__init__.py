"""Training in several processes, on one machine or many."""

from paddle import _lazy
from paddle.distributed.communication import *
from paddle.distributed.parallel import *
from paddle.distributed.spawning import spawn
from paddlewheel.ranks.job import end_job_on_early_errors as _end_job_on_early_errors

_end_job_on_early_errors()

__getattr__ = _lazy.lazy_attributes(__name__, {"DataParallel": "paddle.distributed.data_parallel"})
