"""Check that memory stays flat in long jobs: `python tools/leaks.py [JOB]`. It reads Linux's /proc."""

from __future__ import annotations

import mmap
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

import paddle
from paddle import inference, nn

MOST_GROWTH = 8 << 20
"""What the allocator's own fragmentation may add."""

Step = Callable[[int], object]


def recogniser() -> nn.Layer:
    """A small text recogniser: an image of any size gives the scores of characters, column by column."""
    return nn.Sequential(
        nn.Conv2D(3, 8, 3, stride=2, padding=1),
        nn.BatchNorm2D(8),
        nn.Hardswish(),
        nn.Conv2D(8, 8, 3, padding=1, groups=8),
        nn.MaxPool2D(2),
        nn.Conv2D(8, 16, 1),
        nn.Softmax(axis=1),
    )


def classifier() -> nn.Layer:
    return nn.Sequential(nn.Linear(64, 128), nn.ReLU(), nn.Dropout(0.1), nn.Linear(128, 10))


def trainer(model: nn.Layer) -> Step:
    optimizer = paddle.optimizer.Adam(parameters=model.parameters())

    def step(_: int) -> None:
        nn.functional.cross_entropy(model(paddle.randn([32, 64])), paddle.randint(0, 10, [32])).backward()
        optimizer.step()
        optimizer.clear_grad()

    return step


def image(number: int, stride: int = 1) -> paddle.Tensor:
    """Another size for each number below 2,003, in an order that mixes large and small ones."""
    height, width = divmod(number * 797 % 2003, 100)
    return paddle.to_tensor(np.ones((1, 3, 32 + stride * height, 64 + stride * width), "float32"))


def training() -> Step:
    return trainer(classifier())


def predictor_sizes() -> Step:
    with tempfile.TemporaryDirectory() as folder:
        paddle.jit.save(recogniser(), f"{folder}/m", [paddle.static.InputSpec([None, 3, None, None])])
        predictor = inference.create_predictor(inference.Config(folder, "m"))
    return lambda number: predictor.run([image(number)])


def eager_sizes() -> Step:
    model = recogniser()
    model.eval()
    return lambda number: model(image(number, 4))  # new sizes for every layer fill the cache early


def models() -> Step:
    return lambda number: trainer(paddle.jit.to_static(classifier()))(number)


JOBS: dict[str, tuple[Callable[[], Step], int]] = {
    "training": (training, 10_000),
    "predictor_sizes": (predictor_sizes, 2_000),
    "eager_sizes": (eager_sizes, 2_000),
    "models": (models, 1_000),
}


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


def is_flat(name: str) -> bool:
    """Run a job, and compare memory over its second half. Caches fill in the first."""
    make, count = JOBS[name]
    step = make()
    resident = []
    for number in range(count):
        step(number)
        resident.append(resident_bytes())
    start, end = max(resident[: count // 2]), max(resident)
    print(f"{name}: {start / 2**20:.1f} MiB after {count // 2} steps, {end / 2**20:.1f} MiB after {count}")
    return end - start <= MOST_GROWTH


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.exit(0 if is_flat(sys.argv[1]) else f"{sys.argv[1]}: memory grows")
    sys.exit(max(subprocess.run([sys.executable, __file__, name]).returncode != 0 for name in JOBS))
