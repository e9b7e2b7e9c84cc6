"""Keeps Dask from counting a mapped model as a worker's own memory.

Dask pauses a worker, and then restarts it, by all its resident memory. That includes the pages of mapped files, which
the system shares between processes and takes back when it needs them.
"""

from typing import Any


def count_only_own_memory(client: Any) -> None:
    """For the workers that there are, and those that join later. It lasts, and doing it again changes nothing.

    The plugins are local, so that they are sent whole and also work where treelet-lm is not installed.
    """
    from distributed import NannyPlugin, WorkerPlugin

    def own_memory(pid: int | None = None) -> int:
        import psutil

        try:
            memory = psutil.Process(pid).memory_info()
        except psutil.Error:  # the worker has just ended
            return 0
        return memory.rss - getattr(memory, "shared", 0)

    class Pausing(WorkerPlugin):
        idempotent = True

        def setup(self, worker: Any) -> None:
            worker.monitor.get_process_memory = own_memory

    class Restarting(NannyPlugin):
        idempotent = True

        def setup(self, nanny: Any) -> None:
            manager = nanny.memory_manager

            def watch() -> None:
                if nanny.pid and own_memory(nanny.pid) > manager.memory_terminate_fraction * manager.memory_limit:
                    manager.memory_monitor(nanny)

            if "memory_monitor" in nanny.periodic_callbacks:
                nanny.periodic_callbacks["memory_monitor"].callback = watch

    client.register_plugin(Pausing(), name="treelet-lm-own-memory")
    client.register_plugin(Restarting(), name="treelet-lm-own-memory")
