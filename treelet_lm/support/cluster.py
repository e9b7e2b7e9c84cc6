"""Where work runs: on this machine's threads, or on the workers of a Dask cluster."""

import functools
import os
import pickle
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from treelet_lm.errors import InputError
from treelet_lm.support.files import PathLike
from treelet_lm.support.parallel import Item, Result, in_turn, ordered_map, usable_cores
from treelet_lm.support.progress import log
from treelet_lm.version import VERSION

_SECONDS_TO_CONNECT, _SECONDS_BETWEEN_LOOKS = 15, 60
# Dask counts the pages of a mapped model as a worker's own memory, though the system shares them and takes them back.
_MORE_MEMORY = (
    "give each worker more memory or fewer threads, or for a large --parser model start them with "
    "DASK_DISTRIBUTED__WORKER__MEMORY__PAUSE=False and DASK_DISTRIBUTED__WORKER__MEMORY__TERMINATE=False"
)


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
        futures = (self._submit(_call, shared, _pickled(item)) for item in items)
        yield from map(self._result_of, in_turn(futures, 2 * self.count))

    def workers_without(self, folder: PathLike) -> list[str]:
        """The addresses of the workers that cannot write to this folder."""
        answers = self.client.run(os.access, os.fspath(folder), os.W_OK, on_error="ignore")
        return [worker for worker, can_write in answers.items() if not can_write]

    def _submit(self, *call: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self.client.submit(*call, pure=False)

    def _result_of(self, future: Any) -> Any:
        from distributed import KilledWorker

        while True:
            try:
                return pickle.loads(future.result(_SECONDS_BETWEEN_LOOKS))
            except KilledWorker:
                raise InputError(f"one piece of work has killed several workers; {_MORE_MEMORY}") from None
            except CancelledError:
                raise InputError("the cluster's scheduler was lost; start it, and run this command again") from None
            except TimeoutError:
                if future.status == "error":  # the work itself timed out
                    raise
                if not (statuses := {worker["status"] for worker in _workers_of(self.client)}):
                    log.warning("Every worker is lost; start one, and the job goes on.")
                elif statuses == {"paused"}:
                    log.warning("Dask has paused every worker; %s.", _MORE_MEMORY)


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
        yield Cluster(client, jobs or usable_cores(), [worker["memory_limit"] or 0 for worker in _workers_of(client)])


def worker_threads() -> int | None:
    """The threads of the Dask worker that this is a task of, or None outside one."""
    try:
        return sys.modules["distributed"].get_worker().state.nthreads
    except (KeyError, ValueError):
        return None


def _workers_of(client: Any) -> Iterable[dict[str, Any]]:
    return client.scheduler_info(n_workers=-1)["workers"].values()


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
