"""A syntactic language model toolkit. Start with `train` and `Model`.

The public names are listed once, in `__init__.pyi`, where type checkers and editors see them too. Each is imported
when it is first used, so that `treelet-lm --help` does not wait for Numba.
"""

import importlib
import re
from pathlib import Path
from typing import Any

from treelet_lm.version import VERSION as __version__

_STUB = Path(__file__).with_suffix(".pyi").read_text("utf-8")
_HOMES = {name: module for module, name in re.findall(r"^from (\S+) import \(?\s*(\w+) as ", _STUB, re.MULTILINE)}

__all__ = [*sorted(_HOMES), "__version__"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
