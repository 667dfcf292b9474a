from numpy.lib.stride_tricks import sliding_window_view

from engine.ops.sample import integers, noise, sample

sample("strided", lambda x, *_: x[:, [[2, 1, 0], [3, 2, 1]]], noise(2, 5), (2, 3), (1, -1), 2)
sample("strided", lambda x, *_: x[:0, None], noise(3), (0, 1), (9, 9), 7)
sample("as_strided", lambda x, *_: x.ravel()[[[1, 3], [2, 4]]], integers(0, 9, 2, 3), (2, 2), (1, 2), 8)
sample("tensor_unfold", lambda x, *_: sliding_window_view(x, 3, 0)[::2], noise(6, 2), 0, 3, 2)
