"""Control flow, and builders that create a layer's parameters as they apply it."""

from paddle._lazy import lazy_attributes
from paddle.static.nn.control_flow import case, cond, switch_case, while_loop

_LAZY_NAMES = {
    name: f"paddle.static.{module}"
    for module, names in {
        "callbacks": "py_func static_pylayer",
        "nn.common": "batch_norm bilinear_tensor_product embedding fc group_norm instance_norm layer_norm "
        "prelu row_conv spectral_norm",
        "nn.convolution": "conv2d conv2d_transpose conv3d conv3d_transpose deform_conv2d",
    }.items()
    for name in names.split()
}
__all__ = ["case", "cond", "switch_case", "while_loop"]
__all__ += list(_LAZY_NAMES)
__getattr__ = lazy_attributes(__name__, _LAZY_NAMES)
