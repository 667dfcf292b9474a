import numpy as np

from paddlewheel.ops.optim.loss_scaling import Schedule

from engine.ops.sample import noise, sample


def unscaled(gradients, scale):
    return *(g / scale[0] for g in gradients), np.array([not all(np.isfinite(g).all() for g in gradients)])


for last in (noise(), np.array([1.0, np.inf]), np.array(np.nan)):
    sample("check_finite_and_unscale", unscaled, (noise(2, 3), noise(0), last), np.array([4.0]), order=0)

for overflowed, before, after in (
    (False, (8, 0, 1), (8, 1, 0)),
    (False, (8, 2, 0), (16, 0, 0)),
    (True, (8, 2, 0), (8, 0, 1)),
    (True, (8, 0, 1), (2, 0, 0)),
    (False, (2.0**127, 2, 0), (2.0**127, 0, 0)),
    (True, (2.0**-126, 0, 1), (2.0**-126, 0, 0)),
):
    before, after = ([np.array([n], dtype) for n, dtype in zip(state, "fii")] for state in (before, after))
    schedule = Schedule(2.0, 0.25, 3, 2)
    sample(
        "next_loss_scaling", lambda *_, after=after: after, np.array([overflowed]), *before, schedule, order=0
    )
