import numpy as np

from engine.ops.sample import noise, sample


def rotated(x, sin, cos, position_ids, interleaved, time_major, base):
    """With a rotation matrix for each position."""
    x = x.swapaxes(0, 1) if time_major else x
    out, width = np.zeros(x.shape), x.shape[3]
    for batch, step in np.ndindex(x.shape[:2]):
        position, matrix = (
            step if position_ids is None else position_ids[batch, step],
            np.zeros((width, width)),
        )
        for pair in range(width // 2):
            a, b = (2 * pair, 2 * pair + 1) if interleaved else (pair, pair + width // 2)
            angle = np.full(width, position / base ** (2 * pair / width))
            s = np.sin(angle) if sin is None else sin.reshape(-1, width)[position]
            c = np.cos(angle) if cos is None else cos.reshape(-1, width)[position]
            matrix[a, a], matrix[a, b], matrix[b, a], matrix[b, b] = c[a], -s[a], s[b], c[b]
        out[batch, step] = x[batch, step] @ matrix.T
    return out.swapaxes(0, 1) if time_major else out


X, POSITIONS = noise(2, 3, 1, 4), np.array([[3, 0, 1], [2, 2, 0]])
sample("rotary_embedding", rotated, X, None, None, None, True, True, 100.0, unknown_dims=False)
sample("rotary_embedding", rotated, X, None, None, POSITIONS, False, False, 100.0, unknown_dims=False)
sample("rotary_embedding", rotated, X, noise(4, 4), np.cos(noise(4, 4)), None, False, False, 100.0)
sample(
    "rotary_embedding",
    rotated,
    X,
    noise(1, 4, 1, 4),
    np.cos(noise(1, 4, 1, 4)),
    POSITIONS,
    True,
    False,
    100.0,
)
