"""The parts of a DataLoader."""

from paddle.io.dataloader import batch_sampler, collate, dataset, sampler
from paddle.io.dataloader.batch_sampler import *
from paddle.io.dataloader.dataset import *
from paddle.io.dataloader.sampler import *
from paddle.io.dataloader.worker import get_worker_info

__all__ = [*batch_sampler.__all__, *dataset.__all__, *sampler.__all__, "get_worker_info"]
