"""Layers that map arrays to arrays."""

import numpy as np

from paddle import nn

from api.nn.table import row
from engine.ops.sample import integers, noise

VECTORS, IMAGES = [noise(3, 4)], [noise(2, 4, 4, 4)]

WITHOUT_SETTINGS = """
CELU ELU GELU GLU Hardshrink Hardsigmoid Hardswish Hardtanh LeakyReLU LogSigmoid LogSoftmax Mish PReLU RReLU
ReLU ReLU6 SELU Sigmoid Silu Softmax Softplus Softshrink Softsign Swish Tanh Tanhshrink ThresholdedReLU
AlphaDropout Dropout Identity
"""
for name in WITHOUT_SETTINGS.split():
    row(getattr(nn, name), on=VECTORS)

for rank in (1, 2, 3):
    data = [noise(2, 2, *(4,) * rank)]
    for name, *args in [
        ("AdaptiveAvgPool{}D", 3),
        ("AdaptiveMaxPool{}D", 3, True),
        ("AvgPool{}D", 2),
        ("MaxPool{}D", 2),
        ("BatchNorm{}D", 2),
        ("InstanceNorm{}D", 2),
        ("Conv{}D", 2, 3, 2),
        ("Conv{}DTranspose", 2, 3, 2),
        ("ConstantPad{}D", 1, 0.5),
        *[(kind + "Pad{}D", 1) for kind in ("", "Circular", "Reflection", "Replication", "Zero")],
    ]:
        row(getattr(nn, name.format(rank)), *args, on=data)
    places = np.broadcast_to(2 * np.arange(4**rank, dtype="int32").reshape(data[0].shape[2:]), data[0].shape)
    row(getattr(nn, f"MaxUnPool{rank}D"), 2, on=[*data, places.copy()])

for layer in (nn.Dropout2D, nn.FeatureAlphaDropout, nn.Flatten, nn.Softmax2D):
    row(layer, on=IMAGES)
for layer in (
    nn.ChannelShuffle,
    nn.FractionalMaxPool2D,
    nn.LocalResponseNorm,
    nn.Maxout,
    nn.PixelShuffle,
    nn.PixelUnshuffle,
    nn.Unfold,
):
    row(layer, 2, on=IMAGES)
for layer in (nn.BatchNorm, nn.LayerNorm, nn.SyncBatchNorm):
    row(layer, 4, on=IMAGES)
for layer in (nn.Upsample, nn.UpsamplingBilinear2D, nn.UpsamplingNearest2D):
    row(layer, scale_factor=2, on=IMAGES)
for layer in (nn.CosineSimilarity, nn.PairwiseDistance):
    row(layer, on=[*VECTORS, noise(3, 4, seed=1)])

row(nn.Bilinear, 4, 2, 3, on=[*VECTORS, noise(3, 2)])
row(nn.Dropout3D, on=[noise(2, 4, 2, 2, 2)])
row(nn.Embedding, 5, 3, on=[integers(0, 5, 2, 3)])
row(nn.Fold, 3, 2, on=[noise(2, 4, 4)])
row(nn.FractionalMaxPool3D, 3, 2, return_mask=True, on=[noise(2, 2, 4, 5, 6)])
row(nn.GroupNorm, 2, 4, on=IMAGES)
row(nn.LPPool1D, 2, 2, on=[noise(2, 2, 4)])
row(nn.LPPool2D, 4, 2, on=IMAGES)
row(nn.Linear, 4, 2, on=VECTORS)
row(nn.SpectralNorm, [3, 4], on=VECTORS)
row(nn.Unflatten, 1, [2, -1], on=VECTORS)
