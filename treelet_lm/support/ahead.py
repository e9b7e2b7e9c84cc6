"""What happens when a function is not in the cache."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from treelet_lm.support.reporting import log


@functools.cache
def _announce() -> None:
    log.info("Compiling for this machine. Later runs reuse the result.")


def missed(function: Callable[..., Any], signature: Any, entry: Path) -> None:
    _announce()
