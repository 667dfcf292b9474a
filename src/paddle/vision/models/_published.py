"""The named variants of each network, and their published ImageNet weights."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from paddle import nn
from paddle.framework.io import load
from paddle.utils import download
from paddlewheel.support.errors import InvalidArgument

Network = TypeVar("Network", bound=nn.Layer)

_HAPI = "https://paddle-hapi.bj.bcebos.com/models"
_CLAS = "https://paddle-imagenet-models-name.bj.bcebos.com/dygraph"
WEIGHTS = {
    "alexnet": (f"{_CLAS}/AlexNet_pretrained", "7f0f9f737132e02732d75a1459d98a43"),
    "densenet121": (f"{_CLAS}/DenseNet121_pretrained", "db1b239ed80a905290fd8b01d3af08e4"),
    "densenet161": (f"{_CLAS}/DenseNet161_pretrained", "62158869cb315098bd25ddbfd308a853"),
    "densenet169": (f"{_CLAS}/DenseNet169_pretrained", "82cc7c635c3f19098c748850efb2d796"),
    "densenet201": (f"{_CLAS}/DenseNet201_pretrained", "16ca29565a7712329cf9e36e02caaf58"),
    "densenet264": (f"{_CLAS}/DenseNet264_pretrained", "3270ce516b85370bba88cfdd9f60bff4"),
    "googlenet": (f"{_CLAS}/GoogLeNet_pretrained", "80c06f038e905c53ab32c40eca6e26ae"),
    "inception_v3": (f"{_HAPI}/inception_v3", "649a4547c3243e8b59c656f41fe330b8"),
    "mobilenet_v1": (f"{_HAPI}/mobilenetv1_1.0", "3033ab1975b1670bef51545feb65fc45"),
    "mobilenet_v2": (f"{_HAPI}/mobilenet_v2_x1.0", "0340af0a901346c8d46f4529882fb63d"),
    "mobilenet_v3_small": (f"{_HAPI}/mobilenet_v3_small_x1.0", "34fe0e7c1f8b00b2b056ad6788d0590c"),
    "mobilenet_v3_large": (f"{_HAPI}/mobilenet_v3_large_x1.0", "118db5792b4e183b925d8e8e334db3df"),
    "resnet18": (f"{_HAPI}/resnet18", "cf548f46534aa3560945be4b95cd11c4"),
    "resnet34": (f"{_HAPI}/resnet34", "8d2275cf8706028345f78ac0e1d31969"),
    "resnet50": (f"{_HAPI}/resnet50", "ca6f485ee1ab0492d38f323885b0ad80"),
    "resnet101": (f"{_HAPI}/resnet101", "02f35f034ca3858e1e54d4036443c92d"),
    "resnet152": (f"{_HAPI}/resnet152", "7ad16a2f1e7333859ff986138630fd7a"),
    "resnext50_32x4d": (f"{_HAPI}/resnext50_32x4d", "dc47483169be7d6f018fcbb7baf8775d"),
    "resnext50_64x4d": (f"{_HAPI}/resnext50_64x4d", "063d4b483e12b06388529450ad7576db"),
    "resnext101_32x4d": (f"{_HAPI}/resnext101_32x4d", "967b090039f9de2c8d06fe994fb9095f"),
    "resnext101_64x4d": (f"{_HAPI}/resnext101_64x4d", "98e04e7ca616a066699230d769d03008"),
    "resnext152_32x4d": (f"{_HAPI}/resnext152_32x4d", "18ff0beee21f2efc99c4b31786107121"),
    "resnext152_64x4d": (f"{_HAPI}/resnext152_64x4d", "77c4af00ca42c405fa7f841841959379"),
    "wide_resnet50_2": (f"{_HAPI}/wide_resnet50_2", "0282f804d73debdab289bd9fea3fa6dc"),
    "wide_resnet101_2": (f"{_HAPI}/wide_resnet101_2", "d4360a2d23657f059216f5d5a1a9ac93"),
    "shufflenet_v2_x0_25": (f"{_HAPI}/shufflenet_v2_x0_25", "1e509b4c140eeb096bb16e214796d03b"),
    "shufflenet_v2_x0_33": (f"{_HAPI}/shufflenet_v2_x0_33", "3d7b3ab0eaa5c0927ff1026d31b729bd"),
    "shufflenet_v2_x0_5": (f"{_HAPI}/shufflenet_v2_x0_5", "5e5cee182a7793c4e4c73949b1a71bd4"),
    "shufflenet_v2_x1_0": (f"{_HAPI}/shufflenet_v2_x1_0", "122d42478b9e81eb49f8a9ede327b1a4"),
    "shufflenet_v2_x1_5": (f"{_HAPI}/shufflenet_v2_x1_5", "faced5827380d73531d0ee027c67826d"),
    "shufflenet_v2_x2_0": (f"{_HAPI}/shufflenet_v2_x2_0", "cd3dddcd8305e7bcd8ad14d1c69a5784"),
    "shufflenet_v2_swish": (f"{_HAPI}/shufflenet_v2_swish", "adde0aa3b023e5b0c94a68be1c394b84"),
    "squeezenet1_0": (f"{_CLAS}/SqueezeNet1_0_pretrained", "30b95af60a2178f03cf9b66cd77e1db1"),
    "squeezenet1_1": (f"{_CLAS}/SqueezeNet1_1_pretrained", "a11250d3a1f91d7131fd095ebbf09eee"),
    "vgg16": (f"{_HAPI}/vgg16", "89bbffc0f87d260be9b8cdc169c991c4"),
    "vgg19": (f"{_HAPI}/vgg19", "23b18bb13d8894f60f54e642be79a0dd"),
}
"""For each variant: the URL of its weights, without ".pdparams", and their MD5 sum."""


def with_weights(network: Network, pretrained: bool, name: str) -> Network:
    """`network`, with the published weights of that name if `pretrained`."""
    if pretrained:
        if name not in WEIGHTS:
            raise InvalidArgument(f"no weights are published for {name}, so `pretrained` must be False")
        address, md5sum = WEIGHTS[name]
        network.set_state_dict(load(download.get_weights_path_from_url(f"{address}.pdparams", md5sum)))
    return network


def at_scale(name: str, scale: float) -> str:
    return name if scale == 1 else f"{name} at scale {scale}"


def variant(name: str, network: Callable[..., Network], **settings: Any) -> Callable[..., Network]:
    """The public function that builds `network` with these settings."""

    def build(pretrained: bool = False, **kwargs: Any) -> Network:
        return with_weights(network(**{**settings, **kwargs}), pretrained, name)

    build.__name__, build.__qualname__, build.__module__ = name, name, network.__module__
    build.__doc__ = f"Build {name}, a `{network.__name__}`. `pretrained` downloads its ImageNet weights."
    return build
