"""Messages and progress. Both go through the `treelet_lm` logger's level, so `--quiet` is one setting."""

import logging
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Item = TypeVar("Item")
log = logging.getLogger("treelet_lm")

_SECONDS_BETWEEN_LOOKS = 0.05
_SECONDS_BEFORE_BAR = 1.0
_SECONDS_BETWEEN_LINES = 15.0

# Of the innermost `progress`: the functions that `expect` has been given.
_estimates: ContextVar[list[Callable[[int], int]]] = ContextVar("estimates")


def expect(estimate: Callable[[int], int]) -> None:
    """For a reader: give the `progress` that it runs under a total, estimated from the work done, or 0 if unknown."""
    _estimates.get([]).append(estimate)


@contextmanager
def progress(what: str, unit: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yields a function that adds to the work done. Long work gets a bar, or lines in a log file."""
    done = 0
    shown = looked = time.monotonic()
    bar: Any = None
    estimates: list[Callable[[int], int]] = []

    def advance(amount: int) -> None:
        nonlocal done, shown, looked, bar
        done += amount
        if time.monotonic() - looked < _SECONDS_BETWEEN_LOOKS or not log.isEnabledFor(logging.INFO):
            return
        looked = time.monotonic()
        whole = total or (estimates[-1](done) if estimates else 0)
        out_of = f" of {'' if total else 'about '}{whole:,}" if whole else ""
        text = f"{what}: {done:,}{out_of} {unit}"
        waited = time.monotonic() - shown
        if bar is None and sys.stderr.isatty() and waited > _SECONDS_BEFORE_BAR:
            bar = stack.enter_context(_new_bar())
            bar.add_task(text, total=None)
        if bar is not None:
            bar.update(bar.task_ids[0], description=text, completed=done, total=whole or None)
        elif waited > _SECONDS_BETWEEN_LINES and done > amount:  # the first step may have waited for the compiler
            shown = time.monotonic()
            log.info(text)

    with ExitStack() as stack:
        stack.callback(_estimates.set, _estimates.get([]))
        _estimates.set(estimates)
        yield advance


def tracked(
    items: Iterable[Item], what: str, unit: str, total: int | None = None, work: Callable[[Item], int] = lambda _: 1
) -> Iterator[Item]:
    """The same items under a `progress`, to which each adds its `work`."""
    with progress(what, unit, total) as advance:
        for item in items:
            yield item
            advance(work(item))


def _new_bar() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeRemainingColumn

    columns = ("{task.description}", BarColumn(), TimeRemainingColumn())
    # Results may pass through the bar's console only when they are bound for the same terminal.
    return Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty())
