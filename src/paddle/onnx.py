"""Export to ONNX."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from paddle.jit.export import export_model
from paddlewheel.support.errors import InvalidArgument
from paddlewheel.support.tracebacks import api_boundary

__all__ = ["export"]

_UNCHOSEN = 9


@api_boundary
def export(
    layer: Any,
    path: str | os.PathLike[str],
    input_spec: Sequence[Any] | None = None,
    opset_version: int = _UNCHOSEN,
    **configs: Any,
) -> None:
    """Write what a layer computes in evaluation mode to `path` + ".onnx".

    `opset_version` is from 11 to 21; Paddle's default, 9, stands for 18. The one option among `configs`,
    `output_spec`, lists the outputs to keep by position.
    """
    from paddlewheel.formats.onnx import DEFAULT_OPSET, save_onnx  # an extra, which may be missing

    if unknown := sorted(configs.keys() - {"output_spec"}):
        raise InvalidArgument(
            f"the only option is `output_spec`, but got {', '.join(unknown)}", "onnx.export"
        )
    if not os.path.basename(path):
        raise InvalidArgument(f"`path` is {os.fspath(path)!r}, but must end in a file prefix", "onnx.export")
    model = export_model(layer, input_spec, configs.get("output_spec"))
    save_onnx(
        model, f"{os.fspath(path)}.onnx", DEFAULT_OPSET if opset_version == _UNCHOSEN else opset_version
    )
