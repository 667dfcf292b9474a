import numpy as np

from engine.ops.sample import noise, sample
from engine.ops.samples.normalization.standardization import standardize


def per_channel(x, scale, bias):
    return (x.T * scale[:, None] + bias[:, None]).T


def group_norm(x, scale, bias, epsilon, groups, layout):
    planes = np.moveaxis(x, layout.index("C") if layout == "NCHW" else -1, 1)
    parts = planes.reshape(len(x), groups, -1)
    mean, variance = parts.mean(2), parts.var(2)
    out = ((parts - mean[..., None]) / np.sqrt(variance[..., None] + epsilon)).reshape(planes.shape)
    out = out if scale is None else per_channel(out, scale, bias)
    return out if layout == "NCHW" else np.moveaxis(out, 1, -1), mean, variance


def instance_norm(x, scale, bias, epsilon):
    out, mean, variance = group_norm(x, scale, bias, epsilon, x.shape[1], "NCHW")
    return out, mean.ravel(), (variance.ravel() + epsilon) ** -0.5


AFFINE = noise(4), noise(4, seed=1)
sample("group_norm", group_norm, noise(2, 4, 2, 2), *AFFINE, 1e-3, 2, "NCHW")
sample("group_norm", group_norm, noise(2, 3, 4), *AFFINE, 1e-3, 2, "NHWC")
sample("group_norm", group_norm, noise(2, 6), None, None, 1e-3, 2, "NCHW")
sample("instance_norm", instance_norm, noise(2, 4, 2, 2), *AFFINE, 1e-3)
sample("instance_norm", instance_norm, noise(1, 2, 5), None, None, 1e-3)


def layer_norm(x, scale, bias, epsilon, first):
    out, mean, variance = standardize(x.reshape(*x.shape[:first], -1), -1, epsilon)
    return (out if scale is None else out * scale + bias).reshape(x.shape), mean[..., 0], variance[..., 0]


sample("layer_norm", layer_norm, noise(2, 3, 4), noise(12), noise(12, seed=1), 1e-5, 1)
sample("layer_norm", layer_norm, noise(3, 5), None, None, 1e-5, 1)
