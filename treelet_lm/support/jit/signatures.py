"""Calls of compiled functions as text, from which they can be compiled without being run.

A call reads as `trees._parents(int32[::1], int64)`, in Numba's notation for types. A named tuple or a record
is given by a name, which is made from its definition.
"""

import importlib
import zlib
from collections.abc import Callable, Iterable
from typing import Any

import numba
import numpy as np

types: Any = numba.types
_RENAMED = {"boolean": types.boolean, "generator": numba.typeof(np.random.default_rng())}


def spelled(function: Callable[..., Any], kinds: Iterable[Any], definitions: dict[str, str]) -> str:
    """A call with arguments of these types. The definitions of the names in it are added to `definitions`."""

    def listed(kinds: Iterable[Any]) -> str:
        return ", ".join(map(spell, kinds))

    def define(name: str, definition: str) -> str:
        definitions[name := f"{name}_{zlib.crc32(definition.encode()):08x}"] = definition
        return name

    def spell(kind: Any) -> str:
        if isinstance(kind, types.Array):
            axes = [":"] * kind.ndim
            if axes and kind.layout != "A":
                axes[-1 if kind.layout == "C" else 0] = "::1"
            array = f"{spell(kind.dtype)}[{', '.join(axes) or '()'}]"
            return array if kind.mutable else f"readonly({array})"
        if isinstance(kind, types.Record):
            return define("record", repr(kind.dtype))
        if isinstance(kind, types.BaseNamedTuple):
            return define(kind.instance_class.__name__, f"named({_name_of(kind.instance_class)!r}, {listed(kind)})")
        if isinstance(kind, types.BaseTuple):
            return f"together({listed(kind)})"
        return next((name for name, other in _RENAMED.items() if kind == other), str(kind))

    return f"{_name_of(function)}({listed(kinds)})"


def read(call: str, definitions: dict[str, str]) -> tuple[Any, tuple[Any, ...]]:
    """The reverse of `spelled`, for text that comes with the package."""

    class Names(dict[str, Any]):
        def __missing__(self, name: str) -> Any:
            return eval(definitions[name], {}, self) if name in definitions else getattr(types, name)

    names = Names(
        _RENAMED,
        readonly=lambda array: array.copy(readonly=True),
        dtype=lambda *fields, **options: numba.from_dtype(np.dtype(*fields, **options)),
        named=lambda name, *kinds: types.BaseTuple.from_types(kinds, _found(name)),
        together=lambda *kinds: types.BaseTuple.from_types(kinds),
    )
    name, _, arguments = call.partition("(")
    return _found(name), tuple(eval(f"together({arguments}", {}, names))


def _name_of(defined: Any) -> str:
    return f"{defined.__module__.removeprefix('treelet_lm.')}.{defined.__name__}"


def _found(name: str) -> Any:
    module, _, name = name.rpartition(".")
    return getattr(importlib.import_module(f"treelet_lm.{module}"), name)
