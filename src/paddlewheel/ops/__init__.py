"""The ops, in a folder for each family. Those that Paddle has keep the signatures of its `pd_op` dialect.

Beside the families stands what they build on: `rules` has the checks of type rules, `casting` the dtype
conversions, and `elementwise` the way to define an elementwise op, with `where`. A family loads with the API
that uses it.

In gradient rules, `g` is the gradient of the result `out`, and `by_x` is that of `x`. In scalar forms, `m` is
a back end's kernel builder. In formulas, `A^H` is the conjugate transpose.
"""
