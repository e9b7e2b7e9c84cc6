"""The one place that says what to do when PyTorch is missing."""

import importlib.util

from treelet_lm.errors import InputError


def require_torch(what: str) -> None:
    if importlib.util.find_spec("torch") is None:
        raise InputError(f'{what} has a network, which needs PyTorch; in your clone, run: pip install ".[neural]"')
