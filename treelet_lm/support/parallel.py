"""Running work on all cores. Compiled code releases the interpreter's lock, so threads suffice."""

import functools
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def container_limits(name: str, root: Path = Path("/")) -> list[list[int]]:
    """The numbers in each file of this name that sets a limit, in our control group or one above it."""
    controller, _, file = name.rpartition("/")
    limits = []
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            for folder in [Path(group), *Path(group).parents] if controller in controllers.split(",") else ():
                with suppress(OSError, ValueError):
                    path = root / "sys/fs/cgroup" / controller / folder.relative_to("/") / file
                    limits.append([int(number) for number in path.read_text().split()])
    return limits


def available_memory(root: Path = Path("/")) -> int:
    """The machine's memory, or its container's if that is less."""
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else 8 << 30
    limits = container_limits("memory.max", root) + container_limits("memory/memory.limit_in_bytes", root)
    return min([physical, *(limit[0] for limit in limits)])


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_cpu_quotas()])


@functools.cache
def _cpu_quotas() -> list[int]:
    return [-(-quota // period) for quota, period in container_limits("cpu.max")]


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    stream = iter(items)
    while batch := list(islice(stream, size)):
        yield batch


def weighed(items: Iterable[Item], least: int, weight: Callable[[Item], int]) -> Iterator[list[Item]]:
    """As `batched`, but a batch ends with the item that brings its weight up to `least`."""
    batch, total = [], 0
    for item in items:
        batch.append(item)
        if (total := total + weight(item)) >= least:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def ordered_map(work: Callable[[Item], Result], items: Iterable[Item], jobs: int | None) -> Iterator[Result]:
    """Like `map`, on `jobs` threads (None: all cores), reading only a little ahead of the results."""
    jobs = jobs or usable_cores()
    if jobs == 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(jobs)
    try:
        for future in in_turn((pool.submit(work, item) for item in items), 2 * jobs):
            yield future.result()
        pool.shutdown()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # an error or Ctrl-C does not wait for long work


def in_turn(futures: Iterable[Any], ahead: int) -> Iterator[Any]:
    """The same futures. Each is held back until it is done, or until `ahead` later ones have been made."""
    pending: deque[Any] = deque()
    for future in futures:
        pending.append(future)
        while pending and (len(pending) > ahead or pending[0].done()):
            yield pending.popleft()
    while pending:
        yield pending.popleft()


def up_to_failure(stage: Callable[[Iterator[Item]], Iterable[Result]], items: Iterable[Item]) -> Iterator[Result]:
    """For a stage that reads ahead: if `items` raises an error, the results of the earlier items come first."""
    failures = []

    def until_failure() -> Iterator[Item]:
        try:
            yield from items
        except Exception as error:
            failures.append(error)

    yield from stage(until_failure())
    if failures:
        raise failures[0]


def started(work: Callable[[], Result], now: bool = True) -> Callable[[], Result]:
    """A function that gives the result of `work`, which runs on a thread from now on, or else when asked."""
    if not now:
        return work
    pool = ThreadPoolExecutor(1)
    result = pool.submit(work).result
    pool.shutdown(wait=False)
    return result
