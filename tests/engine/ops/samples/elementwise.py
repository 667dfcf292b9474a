import numpy as np

from paddlewheel.ops.math.arithmetic import divide, subtract

from engine.ops.sample import integers, noise, sample

NARROW = ["float16", "bfloat16"]


sample("where", np.where, noise(2, 3, seed=2) > 0, noise(3), noise(2, 1, seed=1))
sample("where", np.where, noise(5) > 0, integers(-9, 9, 5), 7)


def with_number(op, x, number, number_first):
    return op.array_kernel(number, x) if number_first else op.array_kernel(x, number)


for op, number_first in ((divide, False), (subtract, True)):
    sample(
        "with_number",
        with_number,
        op,
        noise(5),
        np.array(3, np.float32),
        number_first,
        precisions=NARROW,
        order=0,
    )
