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

Wait = Callable[[], None]
STEPS = 10  # between two waits for the GPU


def median_ms(steps: list[Step], wait: Wait, rounds: int) -> list[float]:
    """The steps take turns, after a round in which they compile and capture."""

    def timed(step: Step) -> float:
        start = time.perf_counter()
        for _ in range(STEPS):
            step()
        wait()
        return (time.perf_counter() - start) / STEPS * 1e3

    times = [[*map(timed, steps)] for _ in range(1 + rounds)]
    return [statistics.median(column) for column in zip(*times[1:])]


def resnet() -> tuple[Any, Any]:
    return paddle.vision.models.resnet18(), torchvision.models.resnet18()


def encoder() -> tuple[Any, Any]:
    sizes = 512, 8, 2048, 0.0, "gelu"
    theirs = torch.nn.TransformerEncoder(torch.nn.TransformerEncoderLayer(*sizes, batch_first=True), 6)
    return paddle.nn.TransformerEncoder(paddle.nn.TransformerEncoderLayer(*sizes), 6), theirs


def inputs(shape: tuple[int, ...], device: str) -> tuple[Any, Any]:
    return paddle.to_tensor(noise(*shape)), torch.from_numpy(noise(*shape)).to(device)


def networks(
    build: Callable[[], Any],
    shape: tuple[int, ...],
    is_narrow: bool,
    is_training: bool,
    device: str,
    staged: Any,
) -> tuple[Step, Step]:
    """With `is_narrow`, both run under their automatic mixed precision."""
    (ours, theirs), (x, y) = build(), inputs(shape, device)
    ours, theirs = staged(ours if is_training else ours.eval()), theirs.train(is_training).to(device)
    our_pass = paddle.amp.auto_cast(is_narrow, dtype="bfloat16")(lambda: ours(x))
    their_pass = torch.autocast(device, torch.bfloat16, is_narrow)(lambda: theirs(y))
    if not is_training:
        return paddle.no_grad()(our_pass), torch.inference_mode()(their_pass)

    def step(forward: Step, update: Step, clear: Step) -> None:
        forward().float().square().mean().backward()
        update()
        clear()

    adam = paddle.optimizer.Adam(1e-6, parameters=ours.parameters())
    twin = torch.optim.Adam(theirs.parameters(), 1e-6)
    return partial(step, our_pass, adam.step, adam.clear_grad), partial(
        step, their_pass, twin.step, twin.zero_grad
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


def rows(batch: int) -> dict[str, Callable[[str, Any], tuple[Step, Step]]]:
    models = {"ResNet-18": (resnet, (batch, 3, 224, 224)), "Encoder": (encoder, (batch, 128, 512))}
    found: dict[str, Any] = {
        f"{name}, {job}, {dtype}": partial(networks, *model, dtype == "bfloat16", job == "training")
        for name, model in models.items()
        for job in ("inference", "training")
        for dtype in ("float32", "bfloat16")
    }
    found["Log-mel spectrogram"] = partial(log_mel, (batch, 480_000))
    found["Mish and its gradient"] = partial(mish, (batch, 1 << 20))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="run only the rows whose names have one of these")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--batch", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=9)
    args = parser.parse_args()
    is_gpu = paddle.set_device(args.device).is_gpu_place()
    card = paddle.device.get_device_name() if is_gpu else "the CPU"
    wait = torch.cuda.synchronize if is_gpu else paddle.device.synchronize
    print(f"| Milliseconds on {card} | PyTorch {torch.__version__} | eager | `to_static` |")
    print("| --- | ---: | ---: | ---: |")
    for name, prepare in rows(args.batch).items():
        if not args.words or any(word in name for word in args.words):
            eager, theirs = prepare(args.device, lambda function: function)
            compiled, _ = prepare(args.device, partial(paddle.jit.to_static, full_graph=True))
            peer, *ours = median_ms([theirs, eager, compiled], wait, args.rounds)
            cells = " | ".join(f"{ms:.2f} ({peer / ms:.2f}\N{MULTIPLICATION SIGN})" for ms in ours)
            print(f"| {name} | {peer:.2f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
