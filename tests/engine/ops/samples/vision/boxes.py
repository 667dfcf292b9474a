import numpy as np

from engine.ops.sample import between, noise, sample

PRIORS = np.array([[0.0, 1, 4, 3], [2, 2, 3, 7]])
SPREAD = between(0.5, 1, 2, 4)

sample("box_owners", lambda *_: np.array([0, 0, 2]), np.array([2, 0, 1], "int32"), 3)


def priors(sides, steps, clip):
    boxes = np.array(
        [
            [[np.array([x - w / 2, y - h / 2, x + w / 2, y + h / 2]) / [12, 8, 12, 8] for w, h in sides]
             for x in (np.arange(3) + 0.5) * steps[0]]
            for y in (np.arange(2) + 0.5) * steps[1]
        ]
    )  # fmt: skip
    return lambda *_: (boxes.clip(0, 1) if clip else boxes, np.broadcast_to([1.0, 1, 2, 2], boxes.shape))


SSD = noise(1, 1, 2, 3), noise(1, 1, 8, 12), (4.0,), (9.0,), (4.0, 1.0), (1.0, 1.0, 2.0, 2.0)
sample("prior_box", priors([(4, 4), (8, 2), (2, 8), (6, 6)], (4, 4), True), *SSD, order=0)
sample(
    "prior_box",
    priors([(4, 4), (6, 6), (8, 2)], (3, 2), False),
    *SSD,
    False,
    False,
    3.0,
    2.0,
    0.5,
    True,
    order=0,
)


def coded(priors, spread, targets, code_type, normalized, axis, variance):
    pixel, spread = not normalized, np.broadcast_to((variance or 1) if spread is None else spread, (2, 4))
    out = np.empty((len(targets), 2, 4) if targets.ndim == 2 else targets.shape)
    for place in np.ndindex(out.shape[:2]):
        prior, scale = priors[place[1 - axis]], spread[place[1 - axis]]
        sides = prior[2:] - prior[:2] + pixel
        centre = prior[:2] + sides / 2
        if code_type == "encode_center_size":
            low, high = targets[place[0]].reshape(2, 2)
            out[place] = (
                np.r_[((low + high) / 2 - centre) / sides, np.log((high - low + pixel) / sides)] / scale
            )
        else:
            shift, log_scale = (targets[place] * scale).reshape(2, 2)
            centre, sides = centre + shift * sides, sides * np.exp(log_scale)
            out[place] = np.r_[centre - sides / 2, centre + sides / 2 - pixel]
    return out


sample("box_coder", coded, PRIORS, SPREAD, PRIORS[::-1] * 1.5, "encode_center_size", False, 0, ())
sample("box_coder", coded, PRIORS, None, noise(3, 2, 4), "decode_center_size", True, 0, (0.1, 0.1, 0.2, 0.2))
sample("box_coder", coded, PRIORS, SPREAD, noise(2, 3, 4), "decode_center_size", False, 1, ())


def anchors_of(input, *_):
    """The anchors of size 128 that Faster R-CNN was published with, moved over a grid of 16 pixels."""
    first = np.array([[-84.0, -40, 99, 55], [-56, -56, 71, 71], [-36, -80, 51, 95]])
    rows, columns = 16 * np.indices(input.shape[2:])
    anchors = first + np.stack([columns, rows, columns, rows], -1)[:, :, None]
    return anchors, np.broadcast_to([0.5, 0.5, 1, 1], anchors.shape)


sample(
    "anchor_generator",
    anchors_of,
    np.zeros((1, 1, 2, 3)),
    (128.0,),
    (0.5, 1.0, 2.0),
    (0.5, 0.5, 1.0, 1.0),
    order=0,
)
