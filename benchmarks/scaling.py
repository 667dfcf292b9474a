"""Measure how well ResNet-18 training scales from one rank to several, with one thread each."""

import argparse
import os
import statistics
import time

import paddle
import paddle.distributed as dist


def step_seconds(batch: int, side: int, steps: int) -> float:
    """The median time of a training step on this rank, after two to warm up."""
    model = paddle.DataParallel(paddle.vision.models.resnet18())
    optimizer = paddle.optimizer.Momentum(0.001, parameters=model.parameters())
    images, labels = paddle.randn([batch, 3, side, side]), paddle.randint(0, 1000, [batch])
    times = []
    for _ in range(2 + steps):
        start = time.perf_counter()
        paddle.nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()
        optimizer.clear_grad()
        times.append(time.perf_counter() - start)
    return statistics.median(times[2:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--batch", type=int, default=16, help="images for each rank")
    parser.add_argument("--side", type=int, default=224, help="of an image, in pixels")
    parser.add_argument("--steps", type=int, default=10)
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    seconds = []
    for ranks in (1, options.ranks):
        job = dist.spawn(step_seconds, (options.batch, options.side, options.steps), ranks)
        seconds.append(max(queue.get() for queue in job.return_queues))
        print(f"{ranks} x {options.batch} images: {seconds[-1] * 1000:.0f} ms a step", flush=True)
    print(f"efficiency: {seconds[0] / seconds[1]:.0%}")


if __name__ == "__main__":
    main()
