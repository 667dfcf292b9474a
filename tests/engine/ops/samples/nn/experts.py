import numpy as np

from engine.ops.sample import between, noise, sample

ROUTES = np.array([[2, 0], [-1, -1], [0, -1], [0, 2]], "int32")
ROWMAP = np.array([[0, -1, 4], [-1, -1, -1], [1, -1, -1], [2, -1, 5]], "int32")


def permuted(tokens, scale, routes, shares, experts, _counts, alignment, _gathers, with_experts, _size):
    rowmap, rows = np.full((len(tokens), experts), -1, "int32"), []
    for expert in range(experts):
        for token, route in np.argwhere(routes == expert):
            rowmap[token, expert] = len(rows)
            rows.append((tokens[token], [shares[token, route]], scale[token], expert))
        rows += [(0 * tokens[0], [0.0], 0 * scale[0], -1)] * (-len(rows) % alignment)
    buffer, row_shares, scales, owners = map(np.array, zip(*rows))
    return (buffer, rowmap, row_shares, scales, owners.astype("int32"))[: 4 + with_experts]


def unpermuted(buffer, rowmap, routes, row_shares, _experts, is_weighted):
    tokens, shares = np.zeros((len(routes), buffer.shape[1])), np.zeros(routes.shape)
    for token, route in np.argwhere(routes >= 0):
        row = rowmap[token, routes[token, route]]
        shares[token, route] = row_shares[row, 0]
        tokens[token] += buffer[row] * (row_shares[row, 0] if is_weighted else 1)
    return tokens, shares


OPERANDS = noise(4, 3), noise(4, 1), ROUTES, between(0.1, 1, 4, 2)
sample("moe_permute", permuted, *OPERANDS, 3, (3, 0, 2), 2, True, True, None)
sample("moe_permute", permuted, *OPERANDS, 3, (), 2, True, False, 6)
for is_weighted in (False, True):
    sample("moe_unpermute", unpermuted, noise(6, 3), ROWMAP, ROUTES, between(0.1, 1, 6, 1), 3, is_weighted)
