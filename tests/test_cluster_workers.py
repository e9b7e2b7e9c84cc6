"""What a Dask worker may use: memory for a mapped model, and its cores for benepar."""

import mmap
import time

import pytest
from benepar_fixture import tiny_benepar  # noqa: F401

from treelet_lm import InputError
from treelet_lm.support import cluster
from treelet_lm.support.cluster import workers

distributed = pytest.importorskip("distributed")
LIMIT = 400 << 20


def local_cluster(**settings):
    return distributed.LocalCluster(n_workers=1, dashboard_address=None, **settings)


@pytest.fixture
def map_a_large_file(tmp_path):
    with open(tmp_path / "model", "wb") as file:
        file.truncate(LIMIT + (50 << 20))

    def work(_):
        with open(tmp_path / "model", "rb") as file:
            distributed.get_worker().held = data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        assert not any(data[::4096])
        time.sleep(1)
        return distributed.get_worker().status.name

    return work


def results_under(work, items, *switched_off):
    import dask

    settings = {f"distributed.worker.memory.{name}": False for name in switched_off}
    with (
        dask.config.set(settings | {"distributed.scheduler.allowed-failures": 0}),
        local_cluster(memory_limit=LIMIT, threads_per_worker=1) as local,
        workers(1, local.scheduler_address) as pool,
    ):
        assert pool.memory_limits == [LIMIT]
        return list(pool.map(work, items))


def test_under_the_manual_s_settings_a_worker_goes_on_with_a_mapped_file_over_its_limit(map_a_large_file):
    assert results_under(map_a_large_file, [0, 1], "pause", "terminate") == ["running"] * 2


def test_those_settings_are_named_when_workers_are_killed_or_paused(map_a_large_file, monkeypatch):
    with pytest.raises(InputError, match="MEMORY__TERMINATE=False"):
        results_under(map_a_large_file, [0, 1])

    def stop_waiting(message, advice):
        raise InputError(message % advice)

    monkeypatch.setattr(cluster, "_SECONDS_BETWEEN_LOOKS", 0.2)
    monkeypatch.setattr(cluster.log, "warning", stop_waiting)
    with pytest.raises(InputError, match="paused every worker.*MEMORY__PAUSE=False"):
        results_under(map_a_large_file, [0, 1], "terminate")


def test_a_job_that_has_lost_every_worker_says_so_and_goes_on_with_a_new_one(monkeypatch):
    monkeypatch.setattr(cluster, "_SECONDS_BETWEEN_LOOKS", 0.2)
    with local_cluster(processes=False) as local, workers(1, local.scheduler_address) as pool:
        monkeypatch.setattr(cluster.log, "warning", lambda message: "worker is lost" in message and local.scale(1))
        local.sync(local.scale_down, list(local.workers))
        assert not pool.client.nthreads() and list(pool.map(abs, [-1, -2])) == [1, 2]


@pytest.mark.filterwarnings("ignore:.*TreeCRF.*arg_constraints")
def test_benepar_takes_all_of_a_worker_s_threads(tiny_benepar):  # noqa: F811
    import torch

    from treelet_lm import BeneparParser

    def threads_used(folder):
        torch.set_num_threads(1)  # as Dask starts a worker process
        BeneparParser(folder).parse([["owls"]])
        return torch.get_num_threads()

    before = torch.get_num_threads()
    with local_cluster(processes=False, threads_per_worker=3) as local, workers(1, local.scheduler_address) as pool:
        assert list(pool.map(threads_used, [str(tiny_benepar)])) == [3]
    torch.set_num_threads(before)
