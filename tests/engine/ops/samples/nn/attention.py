import numpy as np

from engine.ops.sample import noise, sample

SEEN = np.array([[True, False, True], [False, False, False]])


def attend(query, key, value, bias, scale):
    """Of `[batch, heads, time, features]`: the output and the weights."""
    weights = np.exp(query @ key.mT * scale + bias)
    weights = np.nan_to_num(weights / weights.sum(-1, keepdims=True))
    return weights @ value, weights


def joined(query, key, value, bias):
    out, weights = attend(query, key, value, bias, query.shape[-1] ** -0.5)
    return np.concatenate(list(out.swapaxes(0, 1)), -1), weights


def by_time(query, key, value, bias, scale):
    key, value = (x.repeat(query.shape[-2] // x.shape[-2], -2) for x in (key, value))
    return attend(*(x.swapaxes(-2, -3) for x in (query, key, value)), bias, scale)[0].swapaxes(-2, -3)


HEADS = noise(1, 2, 2, 2), noise(1, 2, 3, 2), noise(1, 2, 3, 2, seed=1)
sample("multi_head_attention", lambda *args: joined(*args[:4]), *HEADS, noise(2, 3), 0.0, unknown_dims=False)
sample(
    "multi_head_attention",
    lambda q, k, v, mask, _: joined(q, k, v, np.where(mask, 0, -np.inf)),
    *(*HEADS, SEEN[0], 0.0),
    unknown_dims=False,
)
sample(
    "scaled_dot_product_attention",
    lambda q, k, v, mask, *_: by_time(q, k, v, np.where(mask, 0, -np.inf), 0.3),
    *(noise(1, 2, 4, 2), noise(1, 3, 2, 2), noise(1, 3, 2, 1), SEEN, 0.0, False, 0.3),
)
sample(
    "scaled_dot_product_attention",
    lambda q, k, v, *_: by_time(q, k, v, np.where(np.tri(2, 3), 0, -np.inf), 2**-0.5),
    *(noise(2, 1, 2), noise(3, 1, 2), noise(3, 1, 2, seed=1), None, 0.0, True, None),
    unknown_dims=False,
)


def in_detail(query, key, value, visible, seed, p, scale, cap):
    query, key, value = (x.swapaxes(1, 2) for x in (query, key, value))
    powers = np.exp(cap * np.tanh(query @ key.mT * scale / cap)) * visible
    weights = powers / powers.sum(-1, keepdims=True)
    return (weights @ value).swapaxes(1, 2), weights, np.log(powers.sum(-1))


sample(
    "attention_in_detail",
    in_detail,
    *(noise(1, 2, 2, 2), noise(1, 3, 2, 2), noise(1, 3, 2, 1), SEEN[0], None, 0.0, 0.7, 2.0),
)
