"""A small problem, and a Model for it."""

import numpy as np

import paddle
from paddle import nn

X = np.random.default_rng(0).normal(size=(22, 4)).astype("float32")
Y = (X[:, :1] > X[:, 1:2]).astype("int64")


class Points(paddle.io.Dataset):
    def __len__(self):
        return len(X)

    def __getitem__(self, index):
        return X[index], Y[index]


def build(rate=0.1, optimizer=paddle.optimizer.Adam, seed=0, **options):
    paddle.seed(seed)
    net = nn.Sequential(nn.Linear(4, 8), nn.Tanh(), nn.Linear(8, 2))
    model = paddle.Model(net)
    model.prepare(
        optimizer(rate, parameters=net.parameters()),
        nn.CrossEntropyLoss(),
        paddle.metric.Accuracy(),
        **options,
    )
    return model


def weights(model):
    return np.concatenate([x.numpy().ravel() for x in model.parameters()])
