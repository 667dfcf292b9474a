"""Time paddlewheel beside eager PyTorch on one device, and print a Markdown table."""

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import torchvision
from workloads import Step, noise

import paddle


def median_ms(step: Step, wait: Callable[[], None]) -> float:
    """Of at least five steps and one second, after three that compile and capture."""
    times: list[float] = []
    while len(times) < 8 or sum(times[3:]) < 1:
        start = time.perf_counter()
        step()
        wait()
        times.append(time.perf_counter() - start)
    return statistics.median(times[3:]) * 1e3


def resnet() -> tuple[Any, Any]:
    return paddle.vision.models.resnet18(), torchvision.models.resnet18()


def encoder() -> tuple[Any, Any]:
    sizes = 512, 8, 2048, 0.0, "gelu"
    theirs = torch.nn.TransformerEncoder(torch.nn.TransformerEncoderLayer(*sizes, batch_first=True), 6)
    return paddle.nn.TransformerEncoder(paddle.nn.TransformerEncoderLayer(*sizes), 6), theirs


def inputs(shape: tuple[int, ...], device: str) -> tuple[Any, Any]:
    return paddle.to_tensor(noise(*shape)), torch.from_numpy(noise(*shape)).to(device)


def infer(build: Callable[[], Any], shape: tuple[int, ...], device: str, staged: Any) -> tuple[Step, Step]:
    (ours, theirs), (x, y) = build(), inputs(shape, device)
    ours, theirs = staged(ours.eval()), theirs.eval().to(device)
    return paddle.no_grad()(lambda: ours(x)), torch.inference_mode()(lambda: theirs(y))


def train(build: Callable[[], Any], shape: tuple[int, ...], device: str, staged: Any) -> tuple[Step, Step]:
    def step(net: Any, x: Any, update: Step, clear: Step) -> None:
        net(x).square().mean().backward()
        update()
        clear()

    (ours, theirs), (x, y) = build(), inputs(shape, device)
    adam = paddle.optimizer.Adam(1e-6, parameters=ours.parameters())
    twin = torch.optim.Adam(theirs.to(device).parameters(), 1e-6)
    return partial(step, staged(ours), x, adam.step, adam.clear_grad), partial(
        step, theirs, y, twin.step, twin.zero_grad
    )


def log_mel(shape: tuple[int, ...], device: str, staged: Any) -> tuple[Step, Step]:
    layer, (x, y) = paddle.audio.features.LogMelSpectrogram(16000, 400, 160, n_mels=80), inputs(shape, device)
    window, filters = torch.hann_window(400, device=device), torch.rand(80, 201, device=device)

    def theirs() -> Any:
        power = torch.stft(y, 400, 160, window=window, return_complex=True).abs().square()
        return 10 * (filters @ power).clamp_min(1e-10).log10()

    return partial(staged(layer), x), theirs


def mish(shape: tuple[int, ...], device: str, staged: Any) -> tuple[Step, Step]:
    total, (x, y) = staged(lambda x: paddle.nn.functional.mish(x).sum()), inputs(shape, device)
    x.stop_gradient, y.requires_grad = False, True
    return lambda: paddle.grad(total(x), x), lambda: torch.autograd.grad(torch.nn.functional.mish(y).sum(), y)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--batch", type=int, default=32)
    args = parser.parse_args()
    images, tokens = (args.batch, 3, 224, 224), (args.batch, 128, 512)
    rows = {
        "ResNet-18": partial(infer, resnet, images),
        "Train ResNet-18": partial(train, resnet, images),
        "Encoder": partial(infer, encoder, tokens),
        "Train encoder": partial(train, encoder, tokens),
        "Log-mel spectrogram": partial(log_mel, (args.batch, 480_000)),
        "Mish and its gradient": partial(mish, (args.batch, 1 << 20)),
    }
    is_gpu = paddle.set_device(args.device).is_gpu_place()
    torch.backends.cudnn.allow_tf32 = False  # so that both compute in float32
    card = paddle.device.get_device_name() if is_gpu else "the CPU"
    wait = torch.cuda.synchronize if is_gpu else paddle.device.synchronize
    print(f"| Milliseconds on {card} | eager | to_static | PyTorch |")
    print("| --- | ---: | ---: | ---: |")
    for name, prepare in rows.items():
        eager, theirs = prepare(args.device, lambda function: function)
        compiled, _ = prepare(args.device, partial(paddle.jit.to_static, full_graph=True))
        times = (median_ms(step, wait) for step in (eager, compiled, theirs))
        print(f"| {name} |", " | ".join(f"{ms:.2f}" for ms in times), "|", flush=True)


if __name__ == "__main__":
    main()
