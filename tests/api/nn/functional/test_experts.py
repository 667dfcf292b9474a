import numpy as np
import pytest

import paddle.nn.functional as F

from engine.ops.sample import between, noise
from modes import assert_gives, eagerly

TOKENS, SHARES = noise(4, 3), between(0.1, 1, 4, 2)
ROUTES = np.array([[2, 0], [-1, -1], [0, -1], [0, 2]], "int32")
SOURCES = np.array([0, 2, 3, -1, 0, 3])


def permute(tokens, routes, shares, counts=(3, 0, 2), **options):
    return F.moe_permute(
        tokens, tokens * 2, routes, shares, 3, counts, 2, return_expert_indices=True, **options
    )


@pytest.mark.parametrize("options", [{}, {"counts": (), "override_buffer_size": 6}])
def test_each_expert_gets_a_padded_run_of_rows(options):
    buffer = TOKENS[SOURCES] * (SOURCES >= 0)[:, None]
    rowmap = [[0, -1, 4], [-1, -1, -1], [1, -1, -1], [2, -1, 5]]
    shares = np.array([SHARES[0, 1], SHARES[2, 0], SHARES[3, 0], 0, SHARES[0, 0], SHARES[3, 1]])[:, None]
    for n, expected in enumerate([buffer, rowmap, shares, buffer * 2, [0, 0, 0, -1, 2, 2]]):
        assert_gives(expected, lambda *x, n=n: permute(*x, **options)[n], TOKENS, ROUTES, SHARES)


def test_unpermuting_sums_a_tokens_rows():
    def there_and_back(tokens, routes, shares):
        buffer, rowmap, row_shares, *_ = permute(tokens, routes, shares)
        return F.moe_unpermute(buffer, rowmap, routes, row_shares, 4, 3, using_weighted_combine=True)

    used = SHARES * (ROUTES >= 0)
    for n, expected in enumerate([TOKENS * used.sum(1, keepdims=True), used]):
        assert_gives(expected, lambda *x, n=n: there_and_back(*x)[n], TOKENS, ROUTES, SHARES)


def test_a_run_that_is_too_short_is_refused():
    with pytest.raises(IndexError, match="out of range"):
        eagerly(lambda *x: permute(*x, counts=(2, 2, 2))[0], TOKENS, ROUTES, SHARES)
