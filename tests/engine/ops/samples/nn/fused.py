import numpy as np
from scipy.special import expit, ndtr, softmax

from engine.ops.sample import noise, sample

X, BIAS, RESIDUAL = noise(2, 3, 4), noise(4), np.sin(3 * noise(2, 3, 4))
SCALE, SHIFT = np.cos(BIAS), BIAS[::-1].copy()


def gated(x, bias, activation):
    gate, value = np.split(x + bias, 2, -1)
    return gate * {"geglu": ndtr, "swiglu": expit}[activation](gate) * value


def layer_normed(x, bias, residual, alpha, scale, shift, epsilon, _axis):
    total = x + bias + alpha * residual
    mean, factor = total.mean(-1, keepdims=True), (total.var(-1, keepdims=True) + epsilon) ** -0.5
    return (total - mean) * factor * scale + shift, total, mean.ravel(), factor.ravel()


def rms_normed(x, bias, residual, scale, shift, epsilon, _axis):
    total = x + bias + residual
    return total / np.sqrt((total**2).mean(-1, keepdims=True) + epsilon) * scale + shift, total


sample("bias_activation", gated, X, BIAS, "geglu")
sample("bias_activation", gated, X, BIAS, "swiglu")
sample(
    "linear_activation",
    lambda x, y, bias, *_: (x.T @ y.T + bias) * ndtr(x.T @ y.T + bias),
    *(noise(3, 2), noise(4, 3), BIAS, True, True, "gelu"),
)
sample(
    "dropout_add",
    lambda x, b, r, p, *_: (x + b) * (1 - p) + r,
    X,
    BIAS,
    RESIDUAL,
    0.25,
    True,
    "downgrade_in_infer",
)
sample("residual_sum", lambda x, b, r, alpha: x + b + alpha * r, X, BIAS, RESIDUAL, 0.5)
sample("residual_layer_norm", layer_normed, X, BIAS, RESIDUAL, 0.5, SCALE, SHIFT, 1e-3, 2, order=0)
sample("residual_rms_norm", rms_normed, X, BIAS, RESIDUAL, SCALE, SHIFT, 1e-3, 2)
sample("masked_softmax", lambda x, mask: softmax(x + mask, -1), noise(1, 2, 2, 3), noise(1, 1, 2, 3))
sample("causal_softmax", lambda x: softmax(np.where(np.tri(3), x, -np.inf), -1), noise(1, 2, 3, 3))
