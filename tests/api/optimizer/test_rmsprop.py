import numpy as np
import pytest

import paddle


@pytest.mark.parametrize("centered", [False, True])
def test_steps_follow_the_formula(centered):
    w = np.array([1.0, -2.0])
    x = paddle.to_tensor(w, stop_gradient=False)
    optimizer = paddle.optimizer.RMSProp(0.1, 0.8, 1e-3, 0.5, centered, [x], weight_decay=0.25)
    square = mean = velocity = 0
    for _ in range(3):
        optimizer.clear_grad()
        (x**3).sum().backward()
        optimizer.step()
        g = 3 * w**2 + 0.25 * w
        square, mean = 0.8 * square + 0.2 * g**2, 0.8 * mean + 0.2 * g
        velocity = 0.5 * velocity + 0.1 * g / np.sqrt(square - centered * mean**2 + 1e-3)
        w = w - velocity
    np.testing.assert_allclose(x, w, 1e-12)
    np.testing.assert_allclose(optimizer.state_dict()[f"{x.name}_mean_square_0"], square)
