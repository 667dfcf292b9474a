"""Each workload prepares, and returns the step to time."""

import itertools
import math
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

Step = Callable[[], Any]
Shape = tuple[int | range, ...]
"""An axis that is a range has another of its sizes in each step."""
THREADS = int(os.environ.get("OMP_NUM_THREADS", 1))


def noise(*shape: int, dtype: str = "float32") -> np.ndarray:
    return np.random.default_rng(0).standard_normal(shape).astype(dtype)


def spread(sizes: range, stride: float) -> Iterator[int]:
    """All the sizes in turn, and any first few evenly spread, so that the median of the steps is fair."""
    step = next(n for n in itertools.count(round(len(sizes) * stride)) if math.gcd(n, len(sizes)) == 1)
    return (sizes[(len(sizes) // 2 + turn * step) % len(sizes)] for turn in itertools.count())


def inputs(shape: Shape, dtype: str = "float32") -> Iterator[np.ndarray]:
    """An array for each step. They share their memory, so making one takes no time."""
    strides = iter((0.618, 0.414))  # unrelated, so that two axes do not change together
    axes = [itertools.repeat(n) if isinstance(n, int) else spread(n, next(strides)) for n in shape]
    flat = noise(math.prod(n if isinstance(n, int) else n[-1] for n in shape), dtype=dtype)
    return (flat[: math.prod(sizes)].reshape(sizes) for sizes in zip(*axes))


def tensors(shape: Shape, dtype: str = "float32") -> Iterator[Any]:
    """As `inputs`. Only a shape that changes is copied in each step."""
    import paddle

    made = map(paddle.to_tensor, inputs(shape, dtype))
    return made if range in map(type, shape) else itertools.repeat(next(made))


def network(name: str) -> Any:
    import networks

    import paddle

    return getattr(networks if hasattr(networks, name) else paddle.vision.models, name)()


def export(name: str, shape: Shape, stem: Path) -> None:
    """The same weights in Paddle's format and in ONNX, so that the engines' results can be compared."""
    import paddle

    net, spec = network(name), [paddle.static.InputSpec([n if isinstance(n, int) else None for n in shape])]
    x = next(tensors((2, *shape[1:])))
    for _ in range(10):  # so that batch norms keep the activations in a usual range
        net(x)
    net.eval()
    paddle.jit.save(net, str(stem), spec)
    paddle.onnx.export(net, str(stem), spec)


def predict(name: str, shape: Shape, engine: str, folder: Path) -> Step:
    stem, arrays = folder / f"{name}_{shape[0]}", inputs(shape)
    if engine == "export":
        return partial(export, name, shape, stem)
    if engine == "onnxruntime":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = THREADS
        session = onnxruntime.InferenceSession(f"{stem}.onnx", options)
        return lambda: session.run(None, {session.get_inputs()[0].name: next(arrays)})[0]
    if engine == "openvino":
        import openvino

        settings = {"INFERENCE_NUM_THREADS": THREADS, "INFERENCE_PRECISION_HINT": "f32"}
        model = openvino.Core().compile_model(f"{stem}.onnx", "CPU", settings)
        return lambda: model(next(arrays))[0]
    import paddle

    config = paddle.inference.Config(f"{stem}.json", f"{stem}.pdiparams")
    config.set_cpu_math_library_num_threads(THREADS)
    config.enable_mkldnn()
    config.disable_glog_info()
    predictor, feed = paddle.inference.create_predictor(config), tensors(shape)
    return lambda: predictor.run([next(feed)])[0].numpy()


def train(name: str, shape: Shape, dtype: str = "float32", is_mixed: bool = False) -> Step:
    import paddle

    paddle.set_default_dtype(dtype)
    net, feed = network(name), tensors(shape, dtype)
    optimizer = paddle.optimizer.AdamW(1e-6, parameters=net.parameters())

    def step() -> None:
        with paddle.amp.auto_cast(dtype="bfloat16") if is_mixed else nullcontext():
            y = net(next(feed))
        y.astype(dtype).square().mean().backward()
        optimizer.step()
        optimizer.clear_grad()

    return step


def generate() -> Step:
    """One token a step, after a prompt of 64. The keys and values of all earlier tokens are cached."""
    import paddle

    net = network("Decoder")
    net.eval()
    tokens, caches = paddle.arange(64)[None], net.empty_caches()

    def step() -> None:
        nonlocal tokens, caches
        with paddle.no_grad():
            scores, caches = net(tokens, caches)
        tokens = scores.argmax(-1, keepdim=True)

    return step


def citation_graph(nodes: int = 50_000, edges: int = 500_000) -> tuple[np.ndarray, ...]:
    """Edges in no order, of which a few nodes have many; the nodes' features and labels; and two weights."""
    random = np.random.default_rng(0)
    sources, targets = (
        random.permutation(nodes)[(nodes * random.random(edges) ** 2).astype(int)] for _ in "st"
    )
    norms = (np.bincount(targets, minlength=nodes).clip(1)[:, None] ** -0.5).astype("float32")
    weights = noise(128, 64) / 11, noise(64, 40) / 8
    return sources, targets, norms, noise(nodes, 128), random.integers(40, size=nodes), *weights


def train_gcn() -> Step:
    """Two graph convolutions, normalised as PGL's are."""
    import paddle

    sources, targets, norms, features, labels, *weights = map(paddle.to_tensor, citation_graph())
    for weight in weights:
        weight.stop_gradient = False
    optimizer = paddle.optimizer.Adam(0.01, parameters=weights)

    def convolve(x: Any, weight: Any) -> Any:
        return paddle.geometric.send_u_recv(x @ weight * norms, sources, targets) * norms

    def step() -> float:
        hidden = paddle.nn.functional.relu(convolve(features, weights[0]))
        loss = paddle.nn.functional.cross_entropy(convolve(hidden, weights[1]), labels)
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        return loss.item()

    return step


def train_gcn_in_torch() -> Step:
    """The same step at its fastest there: products with a CSR matrix and its transpose, both made ahead."""
    import torch

    torch.set_num_threads(THREADS)
    sources, targets, norms, features, labels, *weights = map(torch.from_numpy, citation_graph())
    values, shape = (norms[sources] * norms[targets]).ravel(), (len(norms),) * 2
    adjacency, transposed = (
        torch.sparse_coo_tensor(torch.stack(ends), values, shape).to_sparse_csr()
        for ends in ((targets, sources), (sources, targets))
    )
    optimizer = torch.optim.Adam([weight.requires_grad_() for weight in weights], 0.01)

    class Aggregate(torch.autograd.Function):
        forward = staticmethod(lambda _, x: adjacency @ x)
        backward = staticmethod(lambda _, gradient: transposed @ gradient)

    def step() -> float:
        hidden = Aggregate.apply(features @ weights[0]).relu()
        loss = torch.nn.functional.cross_entropy(Aggregate.apply(hidden @ weights[1]), labels)
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        return loss.item()

    return step


def start() -> Step:
    return partial(subprocess.check_call, [sys.executable, "-c", "import paddle; paddle.rand([3]).sum()"])


def small_ops() -> Step:
    import paddle

    x = paddle.to_tensor(noise(8))
    return lambda: [(x * x + x).exp() - x for _ in range(250)][-1].numpy()


def spectra() -> Step:
    import paddle

    x = paddle.to_tensor(noise(2048, 1024))
    return lambda: paddle.fft.rfft(x)[0].real().numpy()


def log_mel() -> Step:
    import paddle

    layer = paddle.audio.features.LogMelSpectrogram(16000, 512, 160, n_mels=80)
    x = paddle.to_tensor(noise(16, 160_000))
    return lambda: layer(x)[0].numpy()


def sparse_product(width: int, engine: str) -> Step:
    """Features times a graph in CSR, which has about 10 edges a node. Eight graphs take turns."""
    from scipy import sparse

    nodes, generator = 100_000, np.random.default_rng(0)
    edges = generator.integers(0, nodes, (2, 11 * nodes), "int32")
    counts = itertools.islice(spread(range(9 * nodes, 11 * nodes), 0.618), 8)
    graphs = [sparse.csr_array((noise(count), edges[:, :count]), (nodes, nodes)) for count in counts]
    x = noise(nodes, width)
    if engine == "scipy":
        turns = itertools.cycle(graphs)
        return lambda: (next(turns) @ x)[:99]
    import paddle

    made = [paddle.sparse.sparse_csr_tensor(m.indptr, m.indices, m.data, m.shape) for m in graphs]
    turns, features = itertools.cycle(made), paddle.to_tensor(x)
    return lambda: paddle.sparse.matmul(next(turns), features)[:99].numpy()


IMAGE = (3, 224, 224)
INFERENCE: dict[str, tuple[str, Shape]] = {
    "ResNet-18": ("resnet18", (1, *IMAGE)),
    "ResNet-50": ("resnet50", (1, *IMAGE)),
    "ResNet-50, batch 32": ("resnet50", (32, *IMAGE)),
    "MobileNetV3": ("mobilenet_v3_large", (1, *IMAGE)),
    "MobileNetV3, batch 32": ("mobilenet_v3_large", (32, *IMAGE)),
    "U-Net": ("UNet", (1, 3, 256, 256)),
    "ViT-Tiny": ("VisionTransformer", (1, *IMAGE)),
    "LSTM": ("Tagger", (1, 80, 128)),
    "LSTM, batch 32": ("Tagger", (32, 80, 128)),
    "ResNet-18, new image sizes": ("resnet18", (1, 3, range(160, 289), range(161, 288))),
    "Recogniser, new widths": ("Recogniser", (1, 3, 32, range(200, 1000))),
}
EAGER: dict[str, Callable[[], Step]] = {
    "Train ResNet-18": partial(train, "resnet18", (16, 3, 96, 96)),
    "Train ResNet-18, float64": partial(train, "resnet18", (16, 3, 96, 96), "float64"),
    "Train MobileNetV3": partial(train, "mobilenet_v3_large", (16, 3, 96, 96)),
    "Train U-Net": partial(train, "UNet", (2, 3, 96, 96)),
    "Train ViT-Tiny": partial(train, "VisionTransformer", (4, *IMAGE)),
    "Train ViT-Tiny, bfloat16": partial(train, "VisionTransformer", (4, *IMAGE), is_mixed=True),
    "Train LSTM": partial(train, "Tagger", (32, 80, 128)),
    "Train encoder, new lengths": partial(train, "SentenceEncoder", (16, range(24, 105), 128)),
    "Train GCN": train_gcn,
    "Sparse matmul": partial(sparse_product, 64, "paddle"),
    "Next token, growing cache": generate,
    "Real FFT": spectra,
    "Log-mel spectrogram": log_mel,
    "1,000 small ops": small_ops,
    "Start Python and import": start,
}
TRANSLATIONS: dict[str, dict[str, Callable[[], Step]]] = {
    "Train GCN": {"torch": train_gcn_in_torch},
    "Sparse matmul": {"scipy": partial(sparse_product, 64, "scipy")},
}
"""Rows of `EAGER`, written again for peers that have another API."""
