import numpy as np

from engine.ops.sample import noise, sample

SOURCES, TARGETS = np.array([0, 1, 3, 0, 2]), np.array([1, 1, 0, 2, 2], "int32")


def edge_by_edge(operands, places, sources, targets, count, combine, terms, operation="add", gate="add"):
    inboxes = [[] for _ in range(count)]
    for edge, (source, target) in enumerate(zip(sources, targets)):
        rows = [x[{"s": source, "t": target, "e": edge}[place]] for x, place in zip(operands, places)]
        rows = np.broadcast_arrays(*rows)
        message = getattr(np, operation).reduce(rows[:terms])
        if rows[terms:]:
            message = message * (getattr(np, gate).reduce(rows[terms:-1]) == rows[-1])
        inboxes[target].append(message)
    return np.stack([getattr(np, combine).reduce(inbox) for inbox in inboxes])


for combine, operation in (("add", "multiply"), ("maximum", "add"), ("minimum", "multiply")):
    operands = [noise(4, 2, 5), noise(5, 2, 1), noise(3, 1, 5)]
    sample("propagate", edge_by_edge, operands, "set", SOURCES, TARGETS, 3, combine, 3, operation)
whole = [np.arange(8).reshape(4, 2), np.arange(10).reshape(5, 2) % 3, np.ones((3, 2), "int64")]
sample("propagate", edge_by_edge, whole, "set", SOURCES, TARGETS, 3, "add", 1)
