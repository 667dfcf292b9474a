"""Train, save and predict, to show that an installation is whole."""

import sys

import numpy as np

import paddle
from paddle import inference, nn

assert paddle.__file__.startswith(sys.prefix), f"{paddle.__file__} is not the installed package"

paddle.seed(0)
images = paddle.randn([64, 3, 8, 8])
labels = (images.mean([1, 2, 3]) > 0).astype("int64")
model = nn.Sequential(nn.Conv2D(3, 8, 3), nn.ReLU(), nn.Flatten(), nn.Linear(288, 2))
optimizer = paddle.optimizer.Adam(0.01, parameters=model.parameters())
compiled = paddle.jit.to_static(model, full_graph=True)
for _ in range(40):
    nn.functional.cross_entropy(compiled(images), labels).backward()
    optimizer.step()
    optimizer.clear_grad()

paddle.jit.save(model, "job/model", [paddle.static.InputSpec([None, 3, 8, 8])])
outputs = inference.create_predictor(inference.Config("job", "model")).run([images])
assert outputs
np.testing.assert_array_equal(outputs[0].numpy().argmax(1), labels.numpy())
print("trained, saved and predicted")
