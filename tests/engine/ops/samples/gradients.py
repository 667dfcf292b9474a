import numpy as np

from paddlewheel.ir.op import OPS

from engine.ops.sample import noise, sample


def by_product(op, operands, gradients):
    (x, y, *_), (g,) = operands, gradients
    return g @ y.T, x.T @ g


sample(
    "deferred_gradient", by_product, OPS["matmul"], (noise(3, 4), noise(4, 2), False, False), (noise(3, 2),)
)
sample(
    "deferred_gradient",
    lambda op, operands, gradients: (np.zeros_like(operands[0]),),
    OPS["full_like"],
    (noise(3), 2.0, None, None),
    (noise(3, seed=1),),
    order=0,
)
