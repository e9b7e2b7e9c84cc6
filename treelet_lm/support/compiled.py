"""How the project's functions are compiled and cached.

`kernel` is for functions that allocate arrays. `lean` is for those that do not: it turns off reference
counting, which otherwise dominates loops that pass arrays around. `inline` is `lean` for small helpers.
A `lean` or `inline` function may take views, but cannot create or return an array.
"""

import functools
import importlib.util
import logging
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import platformdirs
from numba.core import event

_OUR_IMPORTS = re.compile(rb"^from (treelet_lm[\w.]*) import", re.MULTILINE)
_CACHE = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("treelet-lm"))  # type: ignore[attr-defined]

Compiler = Callable[[Callable[..., Any]], Any]


@functools.cache
def _fingerprint(module: str) -> int:
    """A checksum of a module's source and of all of ours that it imports."""
    spec = importlib.util.find_spec(module)
    source = Path(spec.origin).read_bytes() if spec and spec.origin else b""
    imported = sorted({name.decode() for name in _OUR_IMPORTS.findall(source)} - {module})
    return zlib.crc32(source + repr([_fingerprint(name) for name in imported]).encode())


def _compiler(**options: Any) -> Compiler:
    def compile_lazily(function: Callable[..., Any]) -> Any:
        module = function.__module__
        if module.partition(".")[0] != "treelet_lm":
            return numba.njit(nogil=True, **options)(function)
        # Numba's own cache misses changes to a callee in another file, and may lie in a read-only install.
        config: Any = numba.config
        theirs, config.CACHE_DIR = config.CACHE_DIR, str(_CACHE / f"{module}-{_fingerprint(module):08x}")
        try:
            return numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
        finally:
            config.CACHE_DIR = theirs

    return compile_lazily


kernel = _compiler(_nrt=True)
lean = _compiler(_nrt=False)
inline = _compiler(_nrt=False, forceinline=True)
# Lets sums be reordered and fused, so that they vectorise. Infinities keep their meaning.
vectorised = _compiler(_nrt=False, forceinline=True, fastmath={"reassoc", "contract"})


class _Announcer(event.Listener):
    """Says once why the first run is slow."""

    announced = False

    def on_start(self, started: event.Event) -> None:
        if not self.announced and started.data["dispatcher"].py_func.__module__.startswith("treelet_lm"):
            self.announced = True
            logging.getLogger("treelet_lm").info("Compiling for this machine. Later runs reuse the result.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
