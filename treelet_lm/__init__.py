"""A syntactic language model toolkit. See `train` and `Model`."""

import importlib
from typing import TYPE_CHECKING, Any

from treelet_lm.errors import InputError
from treelet_lm.version import VERSION as __version__

if TYPE_CHECKING:
    from treelet_lm.model.model import Model
    from treelet_lm.training.driver import train

__all__ = ["InputError", "Model", "__version__", "train"]

_HOMES = {"Model": "treelet_lm.model.model", "train": "treelet_lm.training.driver"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `treelet-lm --help` does not wait for Numba.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
