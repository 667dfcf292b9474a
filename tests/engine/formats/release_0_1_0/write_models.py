"""Run under release 0.1.0, this writes the models beside it, and their results at two input sizes."""

from pathlib import Path

import numpy as np

import paddle
import paddle.nn.functional as F
from paddle import _C_ops, nn

HERE = Path(__file__).parent


class Loop(nn.Layer):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2D(2, 2, 3, padding="SAME", dilation=2)

    def forward(self, x):
        for _ in range(paddle.shape(x)[2] // 3):
            x = paddle.tanh(self.conv(x)) if x.mean() < 9 else x
        return [x]


class SamePadding(nn.Layer):
    def __init__(self):
        super().__init__()
        same = {"padding": "SAME", "dilation": 2, "stride": 2, "bias_attr": False}
        self.flat = nn.LayerList([nn.Conv2D(2, 2, (2, 3), **same), nn.Conv2DTranspose(2, 1, 3, **same)])
        self.last = nn.Conv2D(2, 2, 3, groups=2, data_format="NHWC", **same)
        self.deep = nn.LayerList(
            [nn.Conv3D(2, 1, (1, 2, 2), **same), nn.Conv3DTranspose(2, 1, (1, 2, 2), **same)]
        )

    def forward(self, x):
        return [
            *(layer(x) for layer in self.flat),
            self.last(x.transpose([0, 2, 3, 1])),
            *(layer(x.unsqueeze(2)) for layer in self.deep),
        ]


class Windows(nn.Layer):
    def forward(self, x):
        pixels = (x * 40 + 128).astype("uint8")
        by_tensor = paddle.full([2], 0.7), "NCHW", 0, 0, 0, [], "bilinear", False, 0
        return [
            F.avg_pool2d(x, 3, 2, [0, 2, 1, 0], ceil_mode=True, exclusive=False),
            F.avg_pool2d(x, 2, 1, "SAME", exclusive=False),
            F.hardshrink(x),
            F.interpolate(x, scale_factor=0.7, mode="bicubic"),
            F.interpolate(x, scale_factor=1.05, mode="bilinear"),
            F.interpolate(x, scale_factor=2, mode="bilinear"),
            F.interpolate(x, [1, 3], mode="bilinear"),
            F.interpolate(x, [1, 82], mode="nearest"),
            F.interpolate(x, paddle.shape(x)[2:] // 4, mode="bilinear"),
            F.interpolate(pixels, [4, 5], mode="bilinear", align_corners=True).astype("int32"),
            _C_ops.bilinear_interp(x, None, None, *by_tensor),
        ]


class Arithmetic(nn.Layer):
    def forward(self, x):
        whole = (x * 4).astype("int64")
        holes = paddle.where(x == 1, float("nan"), x)
        return [
            holes.argmax(-1),
            holes.argmin(2, keepdim=True, dtype="int32"),
            holes.argmax(),
            paddle.arange(0.0, 0.3, 0.1),
            paddle.arange(0.0, paddle.shape(x)[2].astype("float32") * 0.1, 0.1, "float32"),
            paddle.arange(0.0, 0.6, 0.2),
            whole.abs() ** 0.5,
            paddle.scale(whole, 1.5, 0.75),
            paddle.increment(whole.min(), 0.5),
            paddle.histogram(x, 10, -0.3, 0.7),
            paddle.histogram(whole, 3, -1.5, 2.5),
            paddle.histogram(whole, 3, 2, 2),
            paddle.histogram(x * 0, 2, density=True),
        ]


paddle.seed(0)
random = np.random.default_rng(0)
inputs = [random.integers(-6, 7, shape).astype("float32") / 4 for shape in ((1, 2, 7, 10), (2, 2, 6, 4))]
layers = {"loop": Loop(), "same_padding": SamePadding(), "windows": Windows(), "arithmetic": Arithmetic()}
for name, layer in layers.items():
    paddle.jit.save(layer, HERE / name, [paddle.static.InputSpec([None, 2, None, None], "float32", "x")])
    arrays = {}
    for run, x in enumerate(inputs):
        results = paddle.jit.load(HERE / name)(paddle.to_tensor(x))
        results = results if isinstance(results, list) else [results]
        arrays |= {f"x{run}": x} | {f"y{run}_{place}": y.numpy() for place, y in enumerate(results)}
    np.savez_compressed(HERE / f"{name}.npz", **arrays)
