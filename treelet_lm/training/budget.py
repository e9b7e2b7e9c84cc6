"""One memory budget for a whole job, and each worker's share of it."""

import ctypes
import mmap
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path

from treelet_lm.errors import InputError, SettingError
from treelet_lm.support.arrays import Array
from treelet_lm.support.cluster import Cluster, Threads, Workers
from treelet_lm.support.parallel import available_memory
from treelet_lm.support.progress import log

MEGABYTE = 1 << 20
LEAST_MEMORY = 400 * MEGABYTE

_IMPORTS, _PROGRAM = 110 * MEGABYTE, 185 * MEGABYTE  # the libraries; and those with our compiled code
_LEAST_SHARE = 70 * MEGABYTE  # what one worker needs for one shard
_AMPLE_SHARE = 500 * MEGABYTE
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h
_SIZE = re.compile(r"(\d+\.?\d*|\.\d+) *(?:([KMGT])I?)?B?")


@dataclass
class Budget:
    total: int
    workers: Workers
    tables: int = 0  # bytes of vocabulary and rules, which every process holds from the census on
    excess: int = 0  # bytes that this process holds beyond those and the program, as after compiling
    at_start: int = field(default_factory=lambda: _resident())

    @staticmethod
    def of(total: int | None, workers: Workers) -> "Budget":
        """None stands for half of the memory that there is."""
        theirs = sum(workers.memory_limits) if isinstance(workers, Cluster) else 0
        budget = Budget(total or max(LEAST_MEMORY, (theirs or available_memory()) // 2), workers)
        least = budget.total - budget.spare + workers.count * _LEAST_SHARE
        if isinstance(workers, Cluster) and total and total < least:
            log.warning("--memory covers all workers, and these will take about %s.", format_size(least))
        if budget.spare < _AMPLE_SHARE * workers.count:
            _set_malloc(keep=8 * MEGABYTE, largest_reused=4 * MEGABYTE)
        return budget

    @property
    def spare(self) -> int:
        processes = 1 + (len(self.workers.memory_limits) if isinstance(self.workers, Cluster) else 0)
        return self.total - processes * (_PROGRAM + self.tables) - self.excess

    def hold(self, *arrays: Array) -> None:
        self.tables += sum(array.nbytes for array in arrays)

    def spread(self, least: int = _LEAST_SHARE) -> tuple[Workers, int]:
        """As many workers as can have `least` bytes each, and the bytes that each may take."""
        self.measure()
        workers = self.threads(least) if isinstance(self.workers, Threads) else self.workers
        return workers, max(self.spare // workers.count, _LEAST_SHARE)

    def measure(self) -> None:
        """Call this before `spare` is shared out."""
        self.excess = max(0, _IMPORTS + _resident() - self.at_start - _PROGRAM - self.tables)

    def threads(self, least: int) -> Threads:
        """For work that stays in this process."""
        most = self.workers.local_threads if isinstance(self.workers, Cluster) else self.workers.count
        return Threads(max(1, min(most, self.spare // least)))

    def require(self, needed: int, what: str) -> None:
        """Refuse what this process would have to hold whole, and cannot."""
        if _PROGRAM + needed > self.total:
            raise InputError(
                f"{what} need more than --memory {format_size(self.total)}; "
                f"give at least {format_size(2 * (_PROGRAM + needed))}"
            )


def parse_memory(memory: str | int | None) -> int | None:
    """Bytes, from a number of them or from a size such as `400M`, `1.5G` or `50%`."""
    if memory is None:
        return None
    text = str(memory).strip().upper()
    match = _SIZE.fullmatch(text.removesuffix("%"))
    if not match or (match[2] and text.endswith("%")):
        raise SettingError(f"--memory {memory}: give a size such as 400M or 8G")
    unit = available_memory() / 100 if text.endswith("%") else 1024 ** " KMGT".index(match[2] or " ")
    size = int(float(match[1]) * unit)
    if size < LEAST_MEMORY:
        raise SettingError(f"--memory {memory} is too little; give at least {format_size(LEAST_MEMORY)}")
    return size


def format_size(size: float) -> str:
    unit = min(max(int(size).bit_length() - 1, 10) // 10, 4)
    return f"{size / 1024**unit:.1f}".removesuffix(".0") + " KMGT"[unit]


def reuse_freed_memory() -> None:
    """Fresh pages cost as much as sorting what they hold. This setting is the whole process's, and lasts."""
    _set_malloc(keep=256 * MEGABYTE, largest_reused=32 * MEGABYTE)


def _set_malloc(keep: int, largest_reused: int) -> None:
    """Have glibc keep up to `keep` freed bytes for reuse, and give back at once any block over `largest_reused`."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        for option, value in ((_M_TRIM_THRESHOLD, keep), (_M_MMAP_THRESHOLD, largest_reused), (_M_ARENA_MAX, 1)):
            mallopt(option, value)


def _resident() -> int:
    statistics = Path("/proc/self/statm")
    return int(statistics.read_text().split()[1]) * mmap.PAGESIZE if statistics.exists() else 0
