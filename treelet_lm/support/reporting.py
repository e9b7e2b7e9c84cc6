"""Messages and progress. Both go through the `treelet_lm` logger's level, so `--quiet` is one setting."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

log = logging.getLogger("treelet_lm")

_SECONDS_BETWEEN_LOOKS = 0.05
_SECONDS_BEFORE_BAR = 1.0
_SECONDS_BETWEEN_LINES = 15.0


@contextmanager
def progress(what: str, unit: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yields a function that adds to the work done. Long work gets a bar, or lines in a log file."""
    done = 0
    shown = looked = time.monotonic()
    bar: Any = None

    def advance(amount: int) -> None:
        nonlocal done, shown, looked, bar
        done += amount
        if time.monotonic() - looked < _SECONDS_BETWEEN_LOOKS or not log.isEnabledFor(logging.INFO):
            return
        looked = time.monotonic()
        text = f"{what}: {done:,}{f' of {total:,}' if total else ''} {unit}"
        waited = time.monotonic() - shown
        if bar is None and sys.stderr.isatty() and waited > _SECONDS_BEFORE_BAR:
            bar = stack.enter_context(_new_bar())
            bar.add_task(text, total=total)
        if bar is not None:
            bar.update(bar.task_ids[0], description=text, completed=done)
        elif waited > _SECONDS_BETWEEN_LINES and done > amount:  # the first step may have waited for the compiler
            shown = time.monotonic()
            log.info(text)

    with ExitStack() as stack:
        yield advance


def _new_bar() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeRemainingColumn

    columns = ("{task.description}", BarColumn(), TimeRemainingColumn())
    # Results may pass through the bar's console only when they are bound for the same terminal.
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty())
