"""`paddlewheel onnx`: a saved model as an ONNX file."""

from __future__ import annotations

import os

from paddlewheel.command.locating import locate
from paddlewheel.command.text import print_rows
from paddlewheel.formats.model import load_model, parameter_path
from paddlewheel.runtime import startup
from paddlewheel.support.errors import InvalidArgument


def onnx(model: str, output: str, opset: int | None) -> None:
    from paddlewheel.formats.onnx import DEFAULT_OPSET, save_onnx  # an extra, which may be missing

    if not output.lower().endswith(".onnx") or os.path.isdir(output):
        raise InvalidArgument(f"the output is {output}, but must be a file whose name ends in .onnx")
    startup.install()  # readers compute small constants eagerly
    program, weights = locate(model)
    saved = load_model(program, weights, with_lengths=True)
    separate = [parameter_path(weights, name) for name in saved.parameters] if os.path.isdir(weights) else []
    for source in (program, weights, *map(str, separate)):
        if os.path.exists(output) and os.path.exists(source) and os.path.samefile(output, source):
            raise InvalidArgument(f"the output, {output}, would overwrite {source}, a file of the model")
    opset = DEFAULT_OPSET if opset is None else opset
    save_onnx(saved, output, opset)
    print_rows(
        [
            ("written", f"{output}, opset {opset}"),
            ("inputs", ", ".join(saved.inputs)),
            ("outputs", ", ".join(saved.outputs)),
        ]
    )
