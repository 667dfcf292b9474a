import numpy as np
from scipy.special import expit

from engine.ops.sample import noise, sample


def predicted(head, anchors, ratio, scale):
    """Each prediction's place and its box as (x, y, w, h)."""
    size = np.array(head.shape[:2:-1])
    for n, a, row, column in np.ndindex(*head.shape[:2], *head.shape[3:]):
        fields = head[n, a, :, row, column]
        centre = ([column, row] + expit(fields[:2]) * scale - (scale - 1) / 2) / size
        yield (n, a, row, column), np.r_[centre, np.exp(fields[2:4]) * anchors[a] / size / ratio], fields


def decoded(x, sizes, anchors, classes, threshold, ratio, clip, scale, aware, factor):
    anchors, boxes, scores = np.reshape(anchors, (-1, 2)), [], []
    head = x[:, len(anchors) * aware :].reshape(len(x), len(anchors), -1, *x.shape[2:])
    for place, box, fields in predicted(head, anchors, ratio, scale):
        sure = expit(fields[4]) ** (1 - factor) * expit(x[place]) ** factor if aware else expit(fields[4])
        image = sizes[place[0], ::-1]
        low, high = (box[:2] - box[2:] / 2) * image, (box[:2] + box[2:] / 2) * image
        corners = np.r_[low.clip(0), high.clip(None, image - 1)] if clip else np.r_[low, high]
        boxes.append(corners * (sure >= threshold))
        scores.append(expit(fields[5:]) * sure * (sure >= threshold))
    return np.reshape(boxes, (len(x), -1, 4)), np.reshape(scores, (len(x), -1, classes))


SIZES = np.array([[30, 40], [17, 9]], "int32")
sample("yolo_box", decoded, noise(2, 14, 1, 2), SIZES, (3, 4, 9, 6), 2, 0.4, 8, True, 1.0, False, 0.5)
sample("yolo_box", decoded, noise(2, 7, 2, 1), SIZES, (3, 4), 1, 0.1, 8, False, 1.2, True, 0.3, order=1)


def overlap(a, b):
    sides = np.minimum(a[:2] + a[2:] / 2, b[:2] + b[2:] / 2) - np.maximum(
        a[:2] - a[2:] / 2, b[:2] - b[2:] / 2
    )
    return sides.clip(0).prod() / (a[2:].prod() + b[2:].prod() - sides.clip(0).prod())


def cross_entropy(logits, targets):
    return np.sum(np.logaddexp(0, logits) - logits * targets)


def loss(x, truth, labels, weights, anchors, mask, classes, threshold, ratio):
    anchors, size = np.reshape(anchors, (-1, 2)), x.shape[2]
    head = x.reshape(len(x), len(mask), -1, size, size)
    total, objects, slots = np.zeros(len(x)), np.zeros_like(head[:, :, 0]), np.full(labels.shape, -1, "int32")
    for place, box, _ in predicted(head, anchors[list(mask)], ratio, 1):
        objects[place] = -1 if any(overlap(box, true) > threshold for true in truth[place[0]]) else 0
    for n, b in zip(*truth[..., 2].nonzero()):
        centre, sides = truth[n, b].reshape(2, 2) * size
        best = np.argmax([overlap(np.r_[0, 0, sides * ratio], np.r_[0, 0, anchor]) for anchor in anchors])
        if best in mask:
            slots[n, b], (column, row) = mask.index(best), centre.astype(int)
            fields, objects[n, slots[n, b], row, column] = head[n, slots[n, b], :, row, column], weights[n, b]
            error = (
                cross_entropy(fields[:2], centre % 1)
                + abs(fields[2:4] - np.log(sides * ratio / anchors[best])).sum()
            )
            targets = np.where(np.arange(classes) == labels[n, b], 39 / 40, 1 / 40)
            total[n] += weights[n, b] * (
                error * (2 - truth[n, b, 2:].prod()) + cross_entropy(fields[5:], targets)
            )
    for (n, *place), weight in np.ndenumerate(objects):
        total[n] += cross_entropy(head[n, :, 4][tuple(place)], weight > 0) * (
            weight if weight > 0 else weight + 1
        )
    return total, objects, slots


TRUTH = np.array([[[0.3, 0.7, 0.5, 0.4], [0.8, 0.2, 0.1, 0.2], [0, 0, 0, 0], [0.2, 0.6, 0.6, 0.45]]])
TARGETS = TRUTH, np.array([[1, 0, 0, 0]], "int32"), np.array([[0.5, 1, 1, 0.75]])
sample("yolo_loss", loss, noise(1, 14, 2, 2), *TARGETS, (2, 3, 9, 6, 15, 15), (2, 1), 2, 0.2, 8, order=0)
