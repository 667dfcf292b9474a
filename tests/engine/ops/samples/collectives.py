"""In one process; tests/api/distributed runs them on several."""

from engine.ops.sample import noise, sample

sample("all_reduce", lambda x, *_: x, noise(2, 3), 0, 0)
