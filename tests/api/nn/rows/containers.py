"""The base class and the containers, each with a `forward` that uses what it holds."""

import paddle
from paddle import nn

from api.nn.table import row
from engine.ops.sample import noise

VECTORS = [noise(3, 4)]


class Square(nn.Layer):
    def forward(self, x):
        return x * x


class Branches(nn.LayerList):
    def forward(self, x):
        return [layer(x) for layer in self]


class NamedBranches(nn.LayerDict):
    def forward(self, x):
        return [layer(x) for layer in self.values()]


class Scales(nn.ParameterList):
    def forward(self, x):
        return [x * scale for scale in self]


class NamedScales(nn.ParameterDict):
    def forward(self, x):
        return [x * scale for scale in self.values()]


row(Square, on=VECTORS)
row(nn.Sequential, nn.Linear(4, 2), nn.Tanh(), on=VECTORS)
row(Branches, [nn.Linear(4, 2), nn.Tanh()], on=VECTORS)
row(NamedBranches, {"head": nn.Linear(4, 2)}, on=VECTORS)
row(Scales, [paddle.create_parameter([4], "float32")], on=VECTORS)
row(NamedScales, {"gain": paddle.create_parameter([4], "float32")}, on=VECTORS)
