"""PyTorch's names for layers, which Paddle has beside its own."""

from paddle.nn import layer as _layer

AdaptiveAvgPool1d = _layer.AdaptiveAvgPool1D
AdaptiveAvgPool2d = _layer.AdaptiveAvgPool2D
AdaptiveAvgPool3d = _layer.AdaptiveAvgPool3D
AdaptiveMaxPool1d = _layer.AdaptiveMaxPool1D
AdaptiveMaxPool2d = _layer.AdaptiveMaxPool2D
AdaptiveMaxPool3d = _layer.AdaptiveMaxPool3D
CircularPad1d = _layer.CircularPad1D
CircularPad2d = _layer.CircularPad2D
CircularPad3d = _layer.CircularPad3D
ConstantPad1d = _layer.ConstantPad1D
ConstantPad2d = _layer.ConstantPad2D
ConstantPad3d = _layer.ConstantPad3D
Conv1d = _layer.Conv1D
Conv2d = _layer.Conv2D
Conv3d = _layer.Conv3D
LPPool1d = _layer.LPPool1D
LPPool2d = _layer.LPPool2D
MaxUnpool1d = _layer.MaxUnPool1D
MaxUnpool2d = _layer.MaxUnPool2D
MaxUnpool3d = _layer.MaxUnPool3D
Module = _layer.Layer
ModuleDict = _layer.LayerDict
ModuleList = _layer.LayerList
ReflectionPad1d = _layer.ReflectionPad1D
ReflectionPad2d = _layer.ReflectionPad2D
ReflectionPad3d = _layer.ReflectionPad3D
ReplicationPad1d = _layer.ReplicationPad1D
ReplicationPad2d = _layer.ReplicationPad2D
ReplicationPad3d = _layer.ReplicationPad3D
SiLU = _layer.Silu
UpsamplingBilinear2d = _layer.UpsamplingBilinear2D
UpsamplingNearest2d = _layer.UpsamplingNearest2D
ZeroPad1d = _layer.ZeroPad1D
ZeroPad2d = _layer.ZeroPad2D
ZeroPad3d = _layer.ZeroPad3D
