"""Where work runs: on this machine's threads, or on the workers of a Dask cluster."""

import functools
import os
import pickle
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from treelet_lm.errors import InputError
from treelet_lm.support.dask_memory import count_only_own_memory
from treelet_lm.support.files import PathLike
from treelet_lm.support.parallel import Item, Result, ordered_map, usable_cores
from treelet_lm.support.reporting import log
from treelet_lm.version import VERSION

_SECONDS_TO_CONNECT = 15


@dataclass(frozen=True)
class Threads:
    count: int

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return ordered_map(function, items, self.count)


@dataclass(frozen=True)
class Cluster:
    """The scheduler keeps each task until its result is taken, so a lost worker costs only what it held."""

    client: Any
    local_threads: int  # for work that stays with the client
    memory_limits: list[int]  # per worker process, in bytes; 0 where it has none

    @property
    def count(self) -> int:
        return max(1, sum(self.client.nthreads().values()))

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        import cloudpickle

        # A task, since scattered data would be lost with the worker that held it.
        shared = self._submit(bytes, cloudpickle.dumps(function))
        pending: deque[Any] = deque()
        ahead = 2 * self.count
        try:
            for item in items:
                pending.append(self._submit(_call, shared, _pickled(item)))
                while pending and (len(pending) > ahead or pending[0].done()):
                    yield _result_of(pending.popleft())
            while pending:
                yield _result_of(pending.popleft())
        finally:
            for future in (shared, *pending):
                future.release()

    def workers_without(self, folder: PathLike) -> list[str]:
        """The addresses of the workers that cannot write to this folder."""
        answers = self.client.run(os.access, os.fspath(folder), os.W_OK, on_error="ignore")
        return [worker for worker, can_write in answers.items() if not can_write]

    def _submit(self, *call: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(*call, pure=False)


# `count` is how many items can be worked on at once. `map` gives results in order, reading only a little ahead of them.
Workers = Threads | Cluster


@contextmanager
def workers(jobs: int | None, cluster_address: str | None = None) -> Iterator[Workers]:
    """`jobs` threads (None: all cores), or the cluster whose scheduler is at this address."""
    if cluster_address is None:
        yield Threads(jobs or usable_cores())
        return
    with _connected(cluster_address) as client:
        if not client.nthreads():
            log.warning("Waiting for a worker; start one with: dask worker %s", cluster_address)
            client.wait_for_workers(1)
        _check_versions(client)
        count_only_own_memory(client)
        limits = client.run(lambda dask_worker: dask_worker.memory_manager.memory_limit or 0)
        yield Cluster(client, jobs or usable_cores(), list(limits.values()))


def worker_threads() -> int | None:
    """The threads of the Dask worker that this is a task of, or None outside one."""
    try:
        return sys.modules["distributed"].get_worker().state.nthreads
    except (KeyError, ValueError):
        return None


def _connected(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--cluster needs Dask; in your clone of treelet-lm, run: pip install ".[cluster]"') from None
    try:
        return Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"--cluster {address}: no Dask scheduler answers there ({error}); "
            "give the address that `dask scheduler` printed, such as tcp://host:8786"
        ) from None


def _check_versions(client: Any) -> None:
    def installed() -> str:  # a local function is sent whole, so it runs where we are not installed
        try:
            from treelet_lm.version import VERSION as theirs
        except ImportError:
            return "no treelet-lm"
        return theirs

    for worker, version in client.run(installed).items():
        if version != VERSION:
            raise InputError(f"the worker {worker} has {version}; install treelet-lm {VERSION} there too")


def _pickled(value: Any) -> bytes:
    # Protocol 5 keeps arrays read-only or writable, and with that the types that kernels were compiled for.
    return pickle.dumps(value, protocol=5)


_function_in = functools.lru_cache(maxsize=1)(pickle.loads)


def _call(function: bytes, item: bytes) -> bytes:
    return _pickled(_function_in(function)(pickle.loads(item)))


def _result_of(future: Any) -> Any:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    try:
        return pickle.loads(future.result())
    except KilledWorker:
        raise InputError(
            "one piece of work has killed several workers; give each more memory, or fewer threads"
        ) from None
    except CancelledError:
        raise InputError("the cluster's scheduler was lost; start it, and run this command again") from None
