"""Finding the model that a command line means."""

from __future__ import annotations

from pathlib import Path

from paddlewheel.formats.model import PROGRAM_SUFFIXES, WEIGHTS_SUFFIX, find_model, is_program
from paddlewheel.support.errors import InvalidArgument


def locate(model: str) -> tuple[str, str]:
    """The paths of the program and the weights.

    `model` is either file, their common prefix, or a folder with one model.
    """
    path = Path(model)
    if path.is_file() and path.suffix.lower() != WEIGHTS_SUFFIX:
        for weights in (*_weights_in(path.parent, path.stem), path.with_name("__params__")):
            if weights.is_file():
                return model, str(weights)
        return model, str(path.parent if path.name == "__model__" else path.with_suffix(WEIGHTS_SUFFIX))
    if path.is_file():
        return _program_beside(path), model
    is_prefix = any(Path(model + suffix).is_file() for suffix in PROGRAM_SUFFIXES)
    if path.is_dir() and not is_prefix:
        found = _weights_in(path) or sorted(filter(is_program, path.iterdir()))  # a model may have no weights
        if len(stems := dict.fromkeys(each.stem for each in found)) > 1:
            names = ", ".join(stems)
            raise InvalidArgument(f"{model} holds several models; name one of them: {names}")
        if found or (path / "__model__").is_file():
            return locate(str(found[0] if found else path / "__model__"))
    return find_model(model)


def _weights_in(folder: Path, stem: str | None = None) -> list[Path]:
    return sorted(
        path
        for path in folder.iterdir()
        if path.suffix.lower() == WEIGHTS_SUFFIX and stem in (None, path.stem)
    )


def _program_beside(weights: Path) -> str:
    found = {path.suffix.lower(): path for path in weights.parent.iterdir() if path.stem == weights.stem}
    for suffix in PROGRAM_SUFFIXES:
        if suffix in found:
            return str(found[suffix])
    raise InvalidArgument(f"there is no {' or '.join(PROGRAM_SUFFIXES)} file beside {weights}")
