"""Train a small CNN on scikit-learn's handwritten digits, then compile it and compare the two modes."""

import timeit

import numpy as np
from sklearn.datasets import load_digits
from tqdm import trange

import paddle
from paddle import nn

EPOCHS, BATCH, TRAINING = 10, 50, 1400

paddle.seed(0)
rng = np.random.default_rng(0)
digits = load_digits()
order = rng.permutation(len(digits.target))
images = paddle.to_tensor(digits.images[order, None] / 16, dtype="float32")
labels = paddle.to_tensor(digits.target[order], dtype="int64")

net = nn.Sequential(
    nn.Conv2D(1, 16, 3, padding=1),
    nn.BatchNorm2D(16),
    nn.ReLU(),
    nn.Conv2D(16, 32, 3, padding=1),
    nn.BatchNorm2D(32),
    nn.ReLU(),
    nn.MaxPool2D(2),
    nn.Flatten(),
    nn.Dropout(0.2),
    nn.Linear(32 * 4 * 4, 10),
)
optimizer = paddle.optimizer.Adam(2e-3, parameters=net.parameters())

progress = trange(EPOCHS, desc="training", unit="epoch")
for _ in progress:
    for batch in rng.permutation(TRAINING).reshape(-1, BATCH):
        loss = nn.functional.cross_entropy(net(images[batch]), labels[batch])
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
    progress.set_postfix(loss=f"{loss.item():.4f}")

net.eval()
test_images, test_labels = images[TRAINING:], labels[TRAINING:]
with paddle.no_grad():
    for mode, model in {"eager": net, "compiled": paddle.jit.to_static(net.forward)}.items():
        accuracy = (model(test_images).argmax(1) == test_labels).astype("float32").mean().item()
        seconds = min(timeit.repeat(lambda model=model: model(test_images), number=1, repeat=200))
        print(f"{mode:>8}: accuracy {accuracy:.1%}, {seconds * 1e3:.2f} ms for {len(test_labels)} images")
