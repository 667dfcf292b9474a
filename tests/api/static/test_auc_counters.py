import numpy as np

import paddle
from paddle import static


def test_the_counters_are_reset_by_their_names_in_paddle(main):
    with paddle.utils.unique_name.guard():
        area, _, _ = static.auc(static.data("scores", [2, 1]), static.data("labels", [2, 1], "int64"))
    (executor := static.Executor()).run(static.default_startup_program())

    def run(labels):
        feed = {"scores": np.array([[0.2], [0.8]], "float32"), "labels": np.array(labels)[:, None]}
        return executor.run(feed=feed, fetch_list=[area])[0]

    assert run([1, 0]) == 0
    for number in range(4):
        counts = static.global_scope().find_var(f"_generated_var_{number}").get_tensor()
        counts.set(np.zeros(counts._get_dims(), "int64"), paddle.CPUPlace())
    assert run([0, 1]) == 1
