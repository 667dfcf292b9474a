"""Two ranks average the gradients of tables that they use in different ways."""

import numpy as np

import paddle
import paddle.distributed as dist

dist.init_parallel_env()
rank = dist.get_rank()
tables = shared, lopsided, tied, unused = [paddle.nn.Embedding(6, 2, sparse=True) for _ in range(4)]
linear = paddle.nn.Linear(2, 1)
model = paddle.DataParallel(paddle.nn.LayerList([*tables, linear]))
ids = paddle.to_tensor([[1, 1, 4], [4]][rank])


def run():
    loss = shared(ids).sum() + tied(ids).sum() + linear(paddle.full([2], rank)).sum()
    (loss + (tied.weight.sum() if rank else lopsided(ids).sum())).backward()


with model.no_sync():
    run()
run()
run()
np.testing.assert_array_equal(shared.weight.grad.to_dense()[:, 0], [0, 3, 0, 0, 3, 0])
np.testing.assert_array_equal(lopsided.weight.grad.to_dense()[:, 0], [0, 3, 0, 0, 1.5, 0])
np.testing.assert_array_equal(tied.weight.grad[:, 0], [1.5, 4.5, 1.5, 1.5, 4.5, 1.5])
np.testing.assert_array_equal(linear.weight.grad, [[1.5], [1.5]])
assert unused.weight.grad is None and shared.weight.grad.is_selected_rows()
print(f"rank {rank} agrees")
