"""What a Dask worker may use: memory for a mapped model, and its cores for benepar."""

import time

import pytest
from benepar_fixture import tiny_benepar  # noqa: F401

from treelet_lm.support.cluster import workers

distributed = pytest.importorskip("distributed")
LIMIT = 400 << 20


def local_cluster(**settings):
    return distributed.LocalCluster(n_workers=1, dashboard_address=None, **settings)


def test_a_worker_goes_on_with_a_mapped_file_over_its_limit_but_not_with_as_much_of_its_own(tmp_path):
    path = tmp_path / "model"
    with open(path, "wb") as file:
        file.truncate(LIMIT + (50 << 20))

    def holding(how):
        import mmap

        import psutil

        with open(path, "rb") as file:
            data = file.read() if how == "read" else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        assert not any(data[::4096]) and psutil.Process().memory_info().rss > LIMIT
        time.sleep(60 if how == "read" else 1)
        return distributed.get_worker().status.name

    with local_cluster(memory_limit=LIMIT, threads_per_worker=1, scheduler_kwargs={"allowed_failures": 0}) as cluster:
        with workers(1, cluster.scheduler_address) as pool:
            assert list(pool.map(holding, ["mapped"])) == ["running"]
        with pytest.raises(ValueError, match="more memory"), workers(1, cluster.scheduler_address) as pool:
            list(pool.map(holding, ["read"]))


@pytest.mark.filterwarnings("ignore:.*TreeCRF.*arg_constraints")
def test_benepar_takes_all_of_a_worker_s_threads(tiny_benepar):  # noqa: F811
    import torch

    from treelet_lm import BeneparParser

    def threads_used(folder):
        torch.set_num_threads(1)  # as Dask starts a worker process
        BeneparParser(folder).parse([["owls"]])
        return torch.get_num_threads()

    before = torch.get_num_threads()
    with local_cluster(processes=False, threads_per_worker=3) as cluster, workers(1, cluster.scheduler_address) as pool:
        assert list(pool.map(threads_used, [str(tiny_benepar)])) == [3]
    torch.set_num_threads(before)
