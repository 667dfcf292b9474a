"""Writing a model as ONNX.

`lowering` brings a block down to the ops that have a translation, in `primitives`, `layers` and `sampling`;
on the way, `rewrites`, `windows` and `detection` restate the others. `graph` collects the nodes.
"""

try:
    import onnx  # noqa: F401
except ImportError as error:
    raise ImportError("exporting to ONNX needs the onnx package: pip install 'paddlewheel[onnx]'") from error

from paddlewheel.formats.onnx.writer import DEFAULT_OPSET, OPSETS, save_onnx, to_onnx

__all__ = ["DEFAULT_OPSET", "OPSETS", "save_onnx", "to_onnx"]
