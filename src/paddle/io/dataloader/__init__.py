"""The parts of a DataLoader."""

from paddle.io.dataloader.batch_sampler import *
from paddle.io.dataloader.dataset import *
from paddle.io.dataloader.sampler import *
from paddle.io.dataloader.worker import get_worker_info
