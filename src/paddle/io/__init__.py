"""Datasets, the order in which their samples are drawn, and loading them in batches."""

from paddle.io import dataloader
from paddle.io.dataloader import *
from paddle.io.reader import DataLoader

__all__ = [*dataloader.__all__, "DataLoader"]
