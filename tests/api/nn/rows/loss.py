"""Loss layers."""

import numpy as np

from paddle import nn

from api.nn.table import row
from engine.ops.sample import between, integers, noise

for layer in (nn.BCELoss, nn.BCEWithLogitsLoss, nn.KLDivLoss, nn.L1Loss, nn.MSELoss, nn.SmoothL1Loss):
    row(layer, on=[between(0.1, 0.9, 3, 4), between(0.1, 0.9, 3, 4, seed=1)])
for layer in (nn.CrossEntropyLoss, nn.NLLLoss):
    row(layer, on=[noise(3, 4), integers(0, 4, 3)])

X, Y, Z = (noise(3, 4, seed=seed) for seed in range(3))
SIGNS, CLASSES = np.sign(Z), integers(0, 4, 3)
for layer in (nn.HingeEmbeddingLoss, nn.SoftMarginLoss):
    row(layer, on=[X, SIGNS])
for layer in (nn.TripletMarginLoss, nn.TripletMarginWithDistanceLoss):
    row(layer, swap=True, on=[X, Y, Z])
row(nn.CosineEmbeddingLoss, -0.5, on=[X, Y, np.array([1, -1, -1])])
row(nn.MarginRankingLoss, 0.5, on=[X, Y, SIGNS])
row(nn.MultiMarginLoss, 2, on=[X, CLASSES])
row(nn.MultiLabelMarginLoss, on=[X, integers(-1, 4, 3, 4)])
row(nn.MultiLabelSoftMarginLoss, on=[X, (SIGNS + 1) / 2])
row(nn.GaussianNLLLoss, True, on=[X, Y, between(0.5, 2, 3)])
row(nn.PoissonNLLLoss, full=True, on=[X, between(0, 5, 3, 4)])
row(nn.HSigmoidLoss, 4, 5, on=[X, CLASSES])
row(nn.AdaptiveLogSoftmaxWithLoss, 4, 7, [2, 4], div_value=1.5, on=[X, np.array([6, 0, 5])])
LABELS, LENGTHS = integers(1, 4, 2, 2), [np.array([5, 4]), np.array([2, 1])]
row(nn.CTCLoss, on=[noise(5, 2, 4), LABELS, *LENGTHS])
row(nn.RNNTLoss, on=[noise(2, 5, 3, 4), LABELS, *LENGTHS])
