"""Write the stubs that show editors and type checkers what `paddle` puts together as it runs.

python tools/generate_stubs.py SOURCE_FOLDER
"""

from __future__ import annotations

import ast
import builtins
import inspect
import pkgutil
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from inspect import Parameter
from pathlib import Path
from types import ModuleType
from typing import Any

import paddle
from paddle._lazy import LazyMethod

HEADER = "# Written by `make stubs`. Do not edit.\n"

KEEP_THE_SIGNATURE = {"on_operands_device", "also_named", "in_place_form"}
ANY_CALL = "*args: Any, **kwargs: Any"
OTHER_CALLS = {
    "spread_shape": "*sizes: SizeLike, **kwargs: Any",
    "spread_sizes": "x: Tensor, /, *sizes: SizeLike, **kwargs: Any",
}
"""By decorator, what its functions take besides. Those of any other decorator may take anything."""


@cache
def imports_of(module: ModuleType) -> dict[str, str]:
    """The statement by which a module gets each name, also those that it only imports for type checkers."""
    found: dict[str, str] = {}
    for node in ast.walk(ast.parse(inspect.getsource(module))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"from {node.module} " if isinstance(node, ast.ImportFrom) else ""
            found |= {name.asname or name.name: f"{start}import {ast.unparse(name)}" for name in node.names}
    return found


def layers_of(function: Any) -> Iterator[tuple[str, Mapping[str, Any]]]:
    """The name of each decorator around a function, and the variables that its wrapper holds."""
    while hasattr(function, "__wrapped__"):
        yield function.__code__.co_qualname.split(".")[0], inspect.getclosurevars(function).nonlocals
        function = function.__wrapped__


class Stub:
    def __init__(self, defined: set[str], indent: str = "") -> None:
        self._defined, self._indent = defined, indent
        self._imports = {
            "builtins": "import builtins",
            "Any": "from typing import Any",
            "overload": "from typing import overload",
            "SizeLike": "from paddle._arguments import SizeLike",
            "Tensor": "from paddlewheel.tensor.tensor import Tensor as Tensor",
        }
        self._lines: list[str] = []

    def add(self, line: str) -> None:
        self._lines.append(self._indent + line)

    def text(self, opening: str = "") -> str:
        imports = "\n".join(sorted(self._imports.values()))
        return f"{HEADER}\n{imports}\n\n{opening}" + "\n".join(self._lines) + "\n"

    def annotation(self, text: str, function: Any) -> str:
        """An annotation of `function`, with its names imported. The stub's own hide `int` and the like."""
        module = sys.modules[inspect.unwrap(function).__globals__["__name__"]]

        def resolve(match: re.Match[str]) -> str:
            name = match[0]
            if hasattr(builtins, name):
                return f"builtins.{name}" if name in self._defined else name
            self._imports.setdefault(
                name, imports_of(module).get(name, f"from {module.__name__} import {name}")
            )
            return name

        return re.sub(r"(?<![.\w'])[A-Za-z_]\w*", resolve, text)

    def parameters(self, function: Any, is_method: bool) -> str:
        """Each alias is one more keyword. It makes the parameter that it stands for optional."""
        own = dict(inspect.signature(function).parameters)
        first = next(iter(own.values()), None)
        if is_method and first and first.kind is not Parameter.VAR_POSITIONAL:
            del own[first.name]
        aliases = {
            alias: own[name].replace(name=alias, kind=Parameter.KEYWORD_ONLY, default=...)
            for _, variables in layers_of(function)
            for alias, name in variables.get("aliases", {}).items()
            if name in own and alias not in own and alias != "from"
        }
        aliased = {
            name for _, variables in layers_of(function) for name in variables.get("aliases", {}).values()
        }
        parts, is_optional, keywords_only = ["self"] * is_method, False, False
        for parameter in sorted([*own.values(), *aliases.values()], key=lambda x: x.kind):
            stars = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}.get(parameter.kind.name, "")
            if parameter.kind is Parameter.KEYWORD_ONLY and not keywords_only:
                parts.append("*")
            keywords_only = parameter.kind >= Parameter.VAR_POSITIONAL
            is_optional = (is_optional and not keywords_only) or parameter.name in aliased
            is_optional |= parameter.default is not Parameter.empty
            is_plain = type(parameter.default) in (bool, int, float, str, type(None))
            default = (
                f" = {repr(parameter.default) if is_plain else '...'}" if is_optional and not stars else ""
            )
            parts.append(
                f"{stars}{parameter.name}: {self.annotation(parameter.annotation, function)}{default}"
            )
        return ", ".join(parts)

    def function(self, name: str, function: Any, is_method: bool = False) -> None:
        result = self.annotation(inspect.signature(function).return_annotation, function)
        summary = (inspect.getdoc(function) or "").split("\n")[0]
        decorators = {decorator for decorator, _ in layers_of(function)} - KEEP_THE_SIGNATURE
        others = {OTHER_CALLS.get(decorator, ANY_CALL) for decorator in decorators}
        others = {ANY_CALL} if len(others) > 1 else others
        for parameters in (self.parameters(function, is_method), *others):
            if is_method and parameters in others:
                parameters = "self, " + parameters.removeprefix("x: Tensor, /, ")
            if others:
                self.add("@overload")
            self.add(f"def {name}({parameters}) -> {result}: {repr(summary) if summary else '...'}")


def tensor_methods() -> str:
    """All that `paddle` attaches to the engine's bare Tensor."""
    members = {
        name: getattr(paddle.Tensor, name)
        for name, member in sorted(vars(paddle.Tensor).items())
        if isinstance(member, LazyMethod) or _home(getattr(member, "fget", member)).startswith("paddle.")
    }
    stub = Stub(set(members), indent="    ")
    for name, member in members.items():
        if not isinstance(member, property):
            stub.function(name, member, is_method=True)
            continue
        stub.add("@property")
        stub.function(name, member.fget, is_method=True)
        if member.fset:
            stub.add(f"@{name}.setter")
            stub.function(name, member.fset, is_method=True)
    return stub.text("class TensorMethods:\n")


def _home(member: object) -> str:
    return member.__module__ if inspect.isfunction(member) else ""


def _is_plain(function: Callable[..., Any]) -> bool:
    """A `def` that means what it says, so that importing it is enough."""
    return not hasattr(function, "__wrapped__") and "<locals>" not in function.__code__.co_qualname


def top_level() -> str:
    """The names of `paddle`, with those that are loaded on first use."""
    namespaces = {x.name for x in pkgutil.iter_modules(paddle.__path__) if x.name[0] != "_"} | {"_C_ops"}
    names = {name for name in (*vars(paddle), *vars(paddle)["_LAZY_NAMES"]) if name[0] != "_"} - {
        "paddlewheel"
    }
    stub = Stub(names)
    stub.add("__version__: str")
    for name in sorted(names | namespaces):
        if name in namespaces:
            stub.add(f"from paddle import {name} as {name}")
        elif isinstance(value := getattr(paddle, name), ModuleType):
            stub.add(f"from {value.__name__.rpartition('.')[0]} import {name} as {name}")
        elif inspect.isfunction(value) and not _is_plain(value):
            stub.function(name, value)
        elif callable(value):
            stub.add(f"from {value.__module__} import {value.__name__} as {value.__name__}")
            if value.__name__ != name:
                stub.add(f"{name} = {value.__name__}")
        else:
            kind = {float: "builtins.float", type(None): "None", paddle.dtype: "DType"}[type(value)]
            stub.add(f"{name}: {kind}")
    return stub.text()


STUBS = {"paddle/__init__.pyi": top_level, "paddlewheel/tensor/methods.pyi": tensor_methods}

if __name__ == "__main__":
    for path, write in STUBS.items():
        target = Path(sys.argv[1], path)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(write(), encoding="utf-8")
