from engine.ops.sample import noise, sample
from engine.ops.samples.normalization.per_sample import AFFINE, per_channel

sample("affine_channel", per_channel, noise(2, 4, 3), *AFFINE)
sample("affine_channel", lambda x, scale, bias, _: x * scale + bias, noise(2, 4), *AFFINE, "NHWC")
