"""A layer as a tree of named members: registering them, and finding them again."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

from paddle._keywords import also_named
from paddle.base.parameter import EagerParamBase
from paddle.nn.layer.members import Members
from paddlewheel.tensor.tensor import Tensor, is_symbolic

_TABLES = ("_parameters", "_sub_layers", "_buffers")


class LayerTree:
    """The part of `Layer` that keeps track of parameters, buffers and sublayers."""

    _parameters: Members[Any]
    _sub_layers: Members[Any]
    _buffers: Members[Any]

    def __init__(self) -> None:
        vars(self).update({table: Members(self, {}) for table in _TABLES})
        self._non_persistable_buffer_names_set: set[str] = set()

    def __getattr__(self, name: str) -> Any:
        """Compute a derived weight, as of `weight_norm`, when it is read, so that it is never out of date."""
        derive = vars(self).get("_derived", {}).get(name)
        return object.__getattribute__(self, name) if derive is None else derive(self)

    def __setattr__(self, name: str, value: Any) -> None:
        """Register an assigned parameter, layer or tensor. A tensor becomes a buffer that is not saved."""
        holder = self._table_with(name)
        if hasattr(getattr(type(self), name, None), "__set__"):
            object.__setattr__(self, name, value)
        elif name in vars(self).get("_derived", ()):
            return  # in Paddle too, the next call computes this weight anew
        elif isinstance(value, EagerParamBase):
            self._register("_parameters", name, value)
        elif isinstance(value, LayerTree):
            self._register("_sub_layers", name, value)
        elif holder is not None:
            if value is not None and not (holder is self._buffers and isinstance(value, Tensor)):
                kind = {id(self._parameters): "Parameter", id(self._buffers): "Tensor"}.get(
                    id(holder), "Layer"
                )
                raise TypeError(f"`{name}` must stay a {kind} or None, but got {type(value).__name__}")
            holder[name] = value
        elif isinstance(value, Tensor) and "_buffers" in vars(self):
            self._register("_buffers", name, value)
            self._non_persistable_buffer_names_set.add(name)
        elif name in _TABLES:
            table, entries = vars(self)[name], dict(value)
            table.clear()
            table.update(entries)
        else:
            object.__setattr__(self, name, value)

    def __delattr__(self, name: str) -> None:
        holder = self._table_with(name)
        if holder is None:
            object.__delattr__(self, name)
        else:
            del holder[name]
            self._non_persistable_buffer_names_set.discard(name)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        vars(self).update({table: Members(self, state[table]) for table in _TABLES})

    def _table_with(self, name: str) -> Members[Any] | None:
        """The table that holds the attribute `name`, or None.

        A member whose key is the name of an ordinary attribute, such as "training", does not count.
        """
        attributes = vars(self)
        if "_parameters" in attributes:
            for table in _TABLES:
                members = attributes[table].data
                if name in members and attributes.get(name, members[name]) is members[name]:
                    return attributes[table]
        return None

    def _register(self, table: str, name: str, member: Any) -> None:
        if table not in vars(self):
            raise ValueError(f"{type(self).__name__} must call super().__init__() before it sets `{name}`")
        if name not in vars(self)[table] and (name in vars(self) or self._table_with(name)):
            delattr(self, name)
        vars(self)[table][name] = member

    def _check_new(self, table: Members[Any], name: str, member: Any, kind: type) -> None:
        if not isinstance(name, str):
            raise TypeError(f"a name must be a string, but got {type(name).__name__}")
        if not name or "." in name:
            raise KeyError(f"the name {name!r} must not be empty or have a dot")
        if hasattr(self, name) and name not in table:
            raise KeyError(f"the attribute {name!r} already exists")
        if not isinstance(member, kind | None):
            raise TypeError(f"`{name}` must be a {kind.__name__} or None, but got {type(member).__name__}")

    def add_parameter(self, name: str, parameter: Any) -> Any:
        """Register `parameter` as the attribute `name`, and return it."""
        self._check_new(self._parameters, name, parameter, EagerParamBase)
        self._parameters[name] = parameter
        return parameter

    def register_parameter(self, name: str, param: Any) -> None:
        """Register `param` as the attribute `name`."""
        self.add_parameter(name, param)

    def add_sublayer(self, name: str, sublayer: Any) -> Any:
        """Register `sublayer` under `name`, and return it."""
        if not isinstance(sublayer, LayerTree | None):
            raise TypeError(
                f"the sublayer {name!r} must be a Layer or None, but got {type(sublayer).__name__}"
            )
        self._sub_layers[str(name)] = sublayer
        return sublayer

    def add_module(self, name: str, module: Any) -> None:
        """Register `module` as the attribute `name`."""
        self._check_new(self._sub_layers, name, module, LayerTree)
        self.add_sublayer(name, module)

    register_module = add_module

    @also_named(persistent="persistable")
    def register_buffer(self, name: str, tensor: Tensor | None, persistable: bool = True) -> None:
        """Register a tensor that is not trained. If it is `persistable`, it is part of the state dict."""
        self._check_new(self._buffers, name, tensor, Tensor)
        self._buffers[name] = tensor
        if persistable:
            self._non_persistable_buffer_names_set.discard(name)
            if tensor is not None and not is_symbolic(tensor):
                tensor.persistable = True
        else:
            self._non_persistable_buffer_names_set.add(name)

    def named_children(self) -> Iterator[tuple[str, Any]]:
        """The immediate sublayers with their names, each once."""
        return _present(self._sub_layers.items(), remove_duplicate=True)

    def children(self) -> Iterator[Any]:
        """The immediate sublayers, each once."""
        return (layer for _, layer in self.named_children())

    def named_sublayers(
        self,
        prefix: str = "",
        include_self: bool = False,
        layers_set: set[Any] | None = None,
        remove_duplicate: bool = True,
    ) -> Iterator[tuple[str, Any]]:
        """All layers below this one with their dotted paths, parents first, bar those in `layers_set`."""
        seen = set() if layers_set is None else layers_set
        if self in seen:
            return
        if remove_duplicate:
            seen.add(self)
        if include_self:
            yield prefix, self
        for name, layer in self._sub_layers.items():
            if layer is not None:
                yield from layer.named_sublayers(_joined(prefix, name), True, seen, remove_duplicate)

    def sublayers(self, include_self: bool = False) -> list[Any]:
        """All layers below this one, parents first."""
        return [layer for _, layer in self.named_sublayers(include_self=include_self)]

    def named_modules(
        self, memo: set[Any] | None = None, prefix: str = "", remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Any]]:
        """This layer and all below it, with their dotted paths."""
        return self.named_sublayers(prefix, True, memo, remove_duplicate)

    def modules(self) -> Iterator[Any]:
        """This layer and all below it."""
        return iter(self.sublayers(include_self=True))

    def named_parameters(
        self, prefix: str = "", include_sublayers: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Any]]:
        """The parameters with their dotted paths."""
        return self._named("_parameters", prefix, include_sublayers, remove_duplicate)

    def parameters(self, include_sublayers: bool = True) -> list[Any]:
        """The parameters, each once."""
        return [parameter for _, parameter in self.named_parameters(include_sublayers=include_sublayers)]

    def named_buffers(
        self, prefix: str = "", include_sublayers: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        """The buffers with their dotted paths."""
        return self._named("_buffers", prefix, include_sublayers, remove_duplicate)

    def buffers(self, include_sublayers: bool = True) -> list[Tensor]:
        """The buffers, each once."""
        return [buffer for _, buffer in self.named_buffers(include_sublayers=include_sublayers)]

    def _named(self, table: str, prefix: str, recurse: bool, remove_duplicate: bool) -> Iterator[Any]:
        layers = self.named_sublayers(prefix, True, None, remove_duplicate) if recurse else [(prefix, self)]
        entries = (
            (_joined(path, name), member)
            for path, layer in layers
            for name, member in vars(layer)[table].data.items()
        )
        return _present(entries, remove_duplicate)

    def apply(self, fn: Callable[[Any], object]) -> Self:
        """Call `fn` on every layer, children first, and return this one."""
        for layer in self.children():
            layer.apply(fn)
        fn(self)
        return self

    def get_sublayer(self, target: str) -> Any:
        """The layer at a dotted path; this one for an empty path."""
        return self._member_at(target, "_sub_layers", "sublayer") if target else self

    get_submodule = get_sublayer

    def get_parameter(self, target: str) -> Any:
        """The parameter at a dotted path."""
        return self._member_at(target, "_parameters", "parameter")

    def get_buffer(self, target: str) -> Tensor:
        """The buffer at a dotted path."""
        return self._member_at(target, "_buffers", "buffer")

    def set_sublayer(self, target: str, layer: Any, strict: bool = False) -> None:
        """Put `layer` at a dotted path. With `strict`, it must replace one."""
        if not target or not isinstance(layer, LayerTree):
            raise ValueError(f"needs a path and a Layer, but got {target!r} and {type(layer).__name__}")
        path, _, name = target.rpartition(".")
        parent = self.get_sublayer(path)
        if strict or hasattr(parent, name):
            parent.get_sublayer(name)
        parent.add_sublayer(name, layer)

    set_submodule = set_sublayer

    def _member_at(self, target: str, table: str, kind: str) -> Any:
        path, _, name = target.rpartition(".")
        parent = self.get_sublayer(path)
        member = vars(parent)[table].get(name)
        if member is None:
            raise AttributeError(f"{type(parent).__name__} has no {kind} `{name}`")
        return member


def _joined(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def _present(entries: Iterable[tuple[str, Any]], remove_duplicate: bool) -> Iterator[tuple[str, Any]]:
    seen: set[int] = set()
    for name, member in entries:
        if member is not None and not (remove_duplicate and id(member) in seen):
            seen.add(id(member))
            yield name, member
