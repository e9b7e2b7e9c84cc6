"""Compiling on all cores, before the functions are called.

Numba compiles one function at a time in a process, and only a call shows it the types to compile for. So
`calls.toml` lists the calls that each kind of job makes, and other processes compile those into the cache.
scripts/list_calls.py writes that file. A call that it lacks is compiled when it is made.
"""

import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent import futures
from contextlib import contextmanager, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import platformdirs

from treelet_lm.support.parallel import available_memory, usable_cores
from treelet_lm.support.progress import log, progress

CACHE_FOLDER = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("treelet-lm"))
CALLS = Path(__file__).with_name("calls.toml")

_MOST_PROCESSES = 8  # with more, the largest function alone sets the time
_MEMORY_A_PROCESS = 1 << 30  # about twice what one takes
_expected: list["Compilers"] = []


@functools.cache
def listed() -> dict[str, Any]:
    """Under `jobs`, the calls of each. Under `definitions`, the names that they use."""
    import tomllib

    return tomllib.loads(CALLS.read_text("utf-8"))


class Compilers:
    """Processes that compile the calls of some jobs, in the jobs' order. They start at the first `wait_for`."""

    def __init__(self, jobs: Sequence[str], processes: int | None) -> None:
        self.jobs, self._most = jobs, processes
        self._processes: list[subprocess.Popen[str]] = []
        self._idle: SimpleQueue[subprocess.Popen[str]] = SimpleQueue()
        self._pool: futures.ThreadPoolExecutor | None = None
        self._results: dict[str, futures.Future[str]] = {}

    def wait_for(self, calls: Sequence[str]) -> list[str]:
        """Returns what went wrong, for each of the calls that is not in the cache afterwards."""
        if not self._pool:
            self._start()
        results = [self._results[call] for call in calls]
        with progress("Compiling", "functions", len(self._results)) as advance:
            shown = 0
            while futures.wait(results, timeout=0.2).not_done:
                advance((done := sum(result.done() for result in self._results.values())) - shown)
                shown = done
        return [f"{call.partition('(')[0]}: {trouble}" for call in calls if (trouble := self._results[call].result())]

    def stop(self) -> None:
        for process in self._processes:
            process.kill()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        for process in self._processes:
            process.communicate()

    def _start(self) -> None:
        CACHE_FOLDER.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=CACHE_FOLDER).close()
        room = max(1, available_memory() // _MEMORY_A_PROCESS)
        command = [sys.executable, "-P", "-m", "treelet_lm.support.jit.warm_up_worker"]
        settings = {
            "NUMBA_DISABLE_ERROR_MESSAGE_HIGHLIGHTING": "1",  # Numba raises and catches errors by the thousand
            "PYTHONPATH": os.pathsep.join(sys.path),
        }
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        for _ in range(min(self._most or usable_cores(), room, _MOST_PROCESSES)):
            self._processes.append(subprocess.Popen(command, env=os.environ | settings, text=True, **pipes))
            self._idle.put(self._processes[-1])
        self._pool = futures.ThreadPoolExecutor(len(self._processes))
        for call in dict.fromkeys(call for job in self.jobs for call in listed()["jobs"][job]):
            self._results[call] = self._pool.submit(self._compile, call)

    def _compile(self, call: str) -> str:
        process: Any = self._idle.get()
        try:
            with suppress(OSError):  # it has ended, so there will be no answer
                os.write(process.stdin.fileno(), f"{call}\n".encode())
            return (process.stdout.readline() or "the compiler's process ended").strip()
        finally:
            self._idle.put(process)


@contextmanager
def expecting(jobs: Sequence[str], processes: int | None) -> Iterator[Compilers]:
    """Within this, the first call of these jobs that misses the cache has all their calls compiled."""
    _expected.append(compilers := Compilers(jobs, processes))
    try:
        yield compilers
    finally:
        _expected.remove(compilers)
        compilers.stop()


@functools.cache
def _announce() -> None:
    log.info("Compiling for this machine. Later runs reuse the result.")


def missed(function: Callable[..., Any], signature: Any) -> None:
    """For a call that is not in the cache. If it belongs to an expected job, wait until that job is compiled."""
    from treelet_lm.support.jit.signatures import spelled

    _announce()
    for compilers in _expected[-1:]:
        call = spelled(function, signature, {})
        for job in compilers.jobs:
            if call in (calls := listed()["jobs"][job]):
                with suppress(OSError):  # as with a read-only cache: the caller then compiles it
                    compilers.wait_for(calls)
                return
