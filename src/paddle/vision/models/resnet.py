"""ResNet (He et al., 2015), with its grouped (ResNeXt) and wide forms."""

from __future__ import annotations

from paddle import nn
from paddle.vision.models._blocks import Classifier, LayerMaker
from paddle.vision.models._published import variant
from paddlewheel.ops.rules import require_choice
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.tensor.tensor import Tensor

__all__ = [
    "ResNet",
    "resnet18",
    "resnet34",
    "resnet50",
    "resnet101",
    "resnet152",
    "resnext50_32x4d",
    "resnext50_64x4d",
    "resnext101_32x4d",
    "resnext101_64x4d",
    "resnext152_32x4d",
    "resnext152_64x4d",
    "wide_resnet50_2",
    "wide_resnet101_2",
]

_BLOCKS = {18: (2, 2, 2, 2), 34: (3, 4, 6, 3), 50: (3, 4, 6, 3), 101: (3, 4, 23, 3), 152: (3, 8, 36, 3)}


class BasicBlock(nn.Layer):
    """Two 3x3 convolutions beside a shortcut."""

    expansion = 1

    def __init__(
        self,
        inplanes: int,
        planes: int,
        stride: int = 1,
        downsample: nn.Layer | None = None,
        groups: int = 1,
        base_width: int = 64,
        dilation: int = 1,
        norm_layer: LayerMaker | None = None,
    ) -> None:
        super().__init__()
        if (groups, base_width, dilation) != (1, 64, 1):
            raise InvalidArgument("groups, another width or a dilation need BottleneckBlock", "BasicBlock")
        norm = norm_layer or nn.BatchNorm2D
        self.conv1, self.bn1 = nn.Conv2D(inplanes, planes, 3, stride, 1, bias=False), norm(planes)
        self.relu = nn.ReLU()
        self.conv2, self.bn2 = nn.Conv2D(planes, planes, 3, 1, 1, bias=False), norm(planes)
        self.downsample, self.stride = downsample, stride

    def forward(self, x: Tensor) -> Tensor:
        y = self.bn2(self.conv2(self.relu(self.bn1(self.conv1(x)))))
        return self.relu(y + (x if self.downsample is None else self.downsample(x)))


class BottleneckBlock(nn.Layer):
    """A 3x3 convolution between two 1x1 ones, beside a shortcut."""

    expansion = 4

    def __init__(
        self,
        inplanes: int,
        planes: int,
        stride: int = 1,
        downsample: nn.Layer | None = None,
        groups: int = 1,
        base_width: int = 64,
        dilation: int = 1,
        norm_layer: LayerMaker | None = None,
    ) -> None:
        super().__init__()
        norm, width = norm_layer or nn.BatchNorm2D, planes * base_width // 64 * groups
        outputs = planes * self.expansion
        self.conv1, self.bn1 = nn.Conv2D(inplanes, width, 1, bias=False), norm(width)
        self.conv2 = nn.Conv2D(width, width, 3, stride, dilation, dilation, groups, bias=False)
        self.bn2 = norm(width)
        self.conv3, self.bn3 = nn.Conv2D(width, outputs, 1, bias=False), norm(outputs)
        self.relu, self.downsample, self.stride = nn.ReLU(), downsample, stride

    def forward(self, x: Tensor) -> Tensor:
        y = self.relu(self.bn1(self.conv1(x)))
        y = self.bn3(self.conv3(self.relu(self.bn2(self.conv2(y)))))
        return self.relu(y + (x if self.downsample is None else self.downsample(x)))


class ResNet(Classifier):
    """Four stages of `block`. Each block has `groups` groups, whose `width` is 64 in the plain network."""

    def __init__(
        self,
        block: type[BasicBlock | BottleneckBlock],
        depth: int = 50,
        width: int = 64,
        num_classes: int = 1000,
        with_pool: bool = True,
        groups: int = 1,
    ) -> None:
        super().__init__(num_classes, with_pool)
        require_choice(depth, _BLOCKS, "depth")
        self.groups, self.base_width, self.inplanes = groups, width, 64
        self.dilation, self._norm_layer = 1, nn.BatchNorm2D
        self.conv1, self.bn1 = nn.Conv2D(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2D(64)
        self.relu, self.maxpool = nn.ReLU(), nn.MaxPool2D(3, 2, 1)
        for index, count in enumerate(_BLOCKS[depth]):
            stage = self._make_layer(block, 64 << index, count, 2 if index else 1)
            self.add_sublayer(f"layer{index + 1}", stage)
        self._add_ending("avgpool", fc=lambda: nn.Linear(self.inplanes, num_classes))

    def _make_layer(
        self,
        block: type[BasicBlock | BottleneckBlock],
        planes: int,
        blocks: int,
        stride: int = 1,
        dilate: bool = False,
    ) -> nn.Sequential:
        """One stage of `blocks` blocks.

        With `dilate`, its stride becomes a dilation, which as in Paddle applies only to the first block of
        each later stage.
        """
        inputs, outputs, shortcut = self.inplanes, planes * block.expansion, None
        dilation, norm = self.dilation, self._norm_layer
        if dilate:
            self.dilation, stride = dilation * stride, 1
        if stride != 1 or inputs != outputs:
            shortcut = nn.Sequential(nn.Conv2D(inputs, outputs, 1, stride, bias=False), norm(outputs))
        self.inplanes, shape = outputs, (self.groups, self.base_width)
        first = block(inputs, planes, stride, shortcut, *shape, dilation, norm)
        return nn.Sequential(
            first, *(block(outputs, planes, 1, None, *shape, 1, norm) for _ in range(blocks - 1))
        )


resnet18 = variant("resnet18", ResNet, block=BasicBlock, depth=18)
resnet34 = variant("resnet34", ResNet, block=BasicBlock, depth=34)
resnet50 = variant("resnet50", ResNet, block=BottleneckBlock, depth=50)
resnet101 = variant("resnet101", ResNet, block=BottleneckBlock, depth=101)
resnet152 = variant("resnet152", ResNet, block=BottleneckBlock, depth=152)
resnext50_32x4d = variant("resnext50_32x4d", ResNet, block=BottleneckBlock, depth=50, groups=32, width=4)
resnext50_64x4d = variant("resnext50_64x4d", ResNet, block=BottleneckBlock, depth=50, groups=64, width=4)
resnext101_32x4d = variant("resnext101_32x4d", ResNet, block=BottleneckBlock, depth=101, groups=32, width=4)
resnext101_64x4d = variant("resnext101_64x4d", ResNet, block=BottleneckBlock, depth=101, groups=64, width=4)
resnext152_32x4d = variant("resnext152_32x4d", ResNet, block=BottleneckBlock, depth=152, groups=32, width=4)
resnext152_64x4d = variant("resnext152_64x4d", ResNet, block=BottleneckBlock, depth=152, groups=64, width=4)
wide_resnet50_2 = variant("wide_resnet50_2", ResNet, block=BottleneckBlock, depth=50, width=128)
wide_resnet101_2 = variant("wide_resnet101_2", ResNet, block=BottleneckBlock, depth=101, width=128)
