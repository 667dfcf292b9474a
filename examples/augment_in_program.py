"""Record an augmentation pipeline in a static Program. Each run of the Program draws new parameters."""

import numpy as np
from sklearn.datasets import load_sample_image

import paddle
from paddle.vision import transforms as T

augment = T.Compose(
    [
        T.RandomResizedCrop(96),
        T.RandomHorizontalFlip(),
        T.BrightnessTransform(0.3),
        T.Normalize(mean=0.5, std=0.25),
        T.RandomErasing(value="random"),
    ]
)
photo = T.to_tensor(load_sample_image("flower.jpg")).numpy()

paddle.seed(0)
paddle.enable_static()
program = paddle.static.Program()
with paddle.static.program_guard(program):
    augmented = augment(paddle.static.data("image", [3, None, None], "float32"))

executor = paddle.static.Executor()
views = [executor.run(program, feed={"image": photo}, fetch_list=[augmented])[0] for _ in range(8)]
for view in views:
    print(view.shape, "mean of each channel:", np.round(view.mean(axis=(1, 2)), 2))
