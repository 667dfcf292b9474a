import numpy as np

from engine.ops.sample import between, noise, sample

ADDRESS_BITS = {
    (8, 80): "k3 k0 k1 k2 k4 k5 n0 k6 n1 n2 n3",
    (4, 80): "k3 k4 k0 k1 k2 k5 n0 n1 k6 n2 n3",
    (8, 70): "n1 n0 n2 n3 k0 k1 k2 k3 k4 k5 k6",
    (4, 70): "n1 n2 n0 n3 k0 k1 k2 k3 k4 k5 k6",
}
"""Which bit of the row k or the column n each bit of a level's address is, in Paddle's results."""


def levels(highest):
    drawn = np.rint(between(-highest, highest, 128, 16))
    drawn[[0, 64]] = highest
    return drawn


def packed(levels, bits, arch):
    index = dict(zip("kn", np.indices(levels.shape)))
    address = sum(
        (index[x[0]] >> int(x[1]) & 1) << bit for bit, x in enumerate(ADDRESS_BITS[bits, arch].split())
    )
    codes = np.empty(levels.size, np.uint8)
    codes[address] = levels + 2 ** (bits - 1)
    return (codes if bits == 8 else codes[::2] | codes[1::2] << 4).view(np.int8).reshape(-1, 128)


def add_samples(bits, arch, group_size):
    w, algo = levels(2 ** (bits - 1) - 1), f"weight_only_int{bits}"
    scale = 2.0 ** -np.rint(between(7, 9, *((16,) if group_size == -1 else (2, 16))))
    steps, q = scale if group_size == -1 else np.repeat(scale, 64, 0), packed(w, bits, arch)
    sample("weight_quantize", lambda *_: (q, scale), w * steps, algo, arch, group_size, order=0)
    if arch == 80:
        sample("weight_dequantize", lambda *_: w * steps, q, scale, algo, group_size, order=0)
    sample(
        "weight_only_linear",
        lambda x, q, b, *_: x @ (w * steps) + b,
        *(noise(2, 128), q, noise(16), scale, f"int{bits}", arch, group_size),
        order=0,
    )


for settings in ((8, 80, -1), (4, 80, 64), (8, 70, 64), (4, 70, -1)):
    add_samples(*settings)

W = levels(127)[:4]
sample("weight_quantize", lambda *_: (W.T.astype(np.int8), None), W, "llm.int8", 80, -1, order=0)
sample(
    "llm_int8_linear",
    lambda x, q, b, s, _: np.array([[1, 32 / 127, 9, 0], [-2, 64 / 127, 0.125, 0]]) @ (W * s) + b,
    *(
        np.array([[1, 0.25, 9, 0], [-2, 0.5, 0.125, 0]]),
        W.T.astype(np.int8),
        noise(16),
        np.full(16, 2.0**-7),
        6.0,
    ),
    order=0,
)
sample("apply_per_channel_scale", np.multiply, noise(2, 3), noise(3))
