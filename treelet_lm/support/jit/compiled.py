"""How the project's functions are compiled and cached. No other file uses a private name of Numba's.

    kernel     may allocate arrays
    lean       may not, which turns off the reference counting that otherwise dominates loops that pass arrays around
    internal   is lean, and only compiled code calls it, so that no wrapper need be compiled for Python
    inline     is internal, and small

A function that is not a kernel may take views, but cannot create or return an array. Called from Python, the last two
kinds run as plain Python.
"""

import functools
import hashlib
import importlib.util
import pickle
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import caching, compiler, serialize
from numba.extending import register_jitable

from treelet_lm.errors import InputError
from treelet_lm.support.files import replacing
from treelet_lm.support.jit.warm_up import CACHE_FOLDER, missed

_CONFIG: Any = numba.config
_DIGEST_SIZE = 16
_OUR_IMPORTS = re.compile(rb"^from (treelet_lm[\w.]*) import", re.MULTILINE)
# No compiled function uses anything from these, so a change to one of them leaves the cache as it is.
_PLUMBING = re.compile(r".*\.(errors|version|warm_up|support\.(cluster|files|parallel|progress|storage))")


def _digest(value: Any) -> str:
    return hashlib.sha256(value if isinstance(value, bytes) else repr(value).encode()).hexdigest()[:_DIGEST_SIZE]


@functools.cache
def _fingerprint(module: str) -> str:
    """Stands for a module's source and for all of ours that it imports."""
    spec = importlib.util.find_spec(module)
    source = Path(spec.origin).read_bytes() if spec and spec.origin else b""
    imported = sorted({name.decode() for name in _OUR_IMPORTS.findall(source)} - {module})
    return _digest([_digest(source), *(_fingerprint(name) for name in imported if not _PLUMBING.fullmatch(name))])


def _intact(entry: Path) -> bytes:
    """What an entry holds after its digest. Damaged machine code would crash us, so it counts as missing."""
    try:
        content = entry.read_bytes()
    except OSError:
        return b""
    stored = content[_DIGEST_SIZE:]
    return stored if content[:_DIGEST_SIZE] == _digest(stored).encode() else b""


class _Cache(caching.NullCache):
    """Keeps a function's machine code for each signature in a file that is named by all that went into it.

    Numba's own cache misses a change to a callee in another file, or to the checking of bounds. It cannot be
    read from a read-only folder, and processes that write to it at once can take each other's entries.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._folder = f"{function.__module__}-{_fingerprint(function.__module__)}"

    def entry(self, signature: Any, codegen: Any) -> Path:
        versions = sys.implementation.cache_tag, numba.__version__, np.__version__
        machine = _digest([codegen.magic_tuple(), versions, bool(_CONFIG.BOUNDSCHECK), int(_CONFIG.OPT)])
        enclosed = [serialize.dumps(cell.cell_contents) for cell in self._function.__closure__ or ()]
        variant = _digest([self._function.__code__.co_firstlineno, signature, enclosed])
        return CACHE_FOLDER / machine / self._folder / f"{self._function.__name__}-{variant}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        path = self.entry(signature, context.codegen())
        if not (stored := _intact(path)):
            missed(self._function, signature)  # another process may compile it meanwhile
            stored = _intact(path)
        return compiler.CompileResult._rebuild(context, *pickle.loads(stored)) if stored else None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses that hold only in this process
            return
        path = self.entry(signature, result.codegen)
        with suppress(OSError, InputError):  # a full or read-only folder costs only time
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path, durable=False) as file:
                stored = serialize.dumps(result._reduce())
                file.write(_digest(stored).encode() + stored)


def _cached(function: Callable[..., Any], may_allocate: bool) -> Any:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": may_allocate}
    dispatcher: Any = numba.njit(**options)(function)
    dispatcher._cache = _Cache(function)
    return dispatcher


def kernel(function: Callable[..., Any]) -> Any:
    return _cached(function, may_allocate=True)


def lean(function: Callable[..., Any]) -> Any:
    return _cached(function, may_allocate=False)


def internal(function: Callable[..., Any]) -> Any:
    return register_jitable(error_model="numpy", _nrt=False)(function)


def inline(function: Callable[..., Any]) -> Any:
    return register_jitable(error_model="numpy", _nrt=False, forceinline=True)(function)


def compile_into_cache(function: Any, signature: Any) -> None:
    """For a kernel or a lean function."""
    function.compile(signature)
    entry = function._cache.entry(signature, function.targetctx.codegen())
    if not _intact(entry):
        raise OSError(f"cannot write to {entry.parent}; is the disk full?")
