"""However a job is cut up, spread or interrupted, it gives the same file."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import SAMPLE

import treelet_lm
from treelet_lm import InputError
from treelet_lm.corpus.chunks import read_chunks
from treelet_lm.estimation.rows import RowCounter, RowLayout, unpack
from treelet_lm.events import contexts
from treelet_lm.events.config import load_config
from treelet_lm.parsers.opening import ModelParser
from treelet_lm.support.arrays import starts_of
from treelet_lm.support.cluster import Threads, workers
from treelet_lm.support.parallel import available_memory, container_limits
from treelet_lm.training import budget, census, counting, dedup, estimating, gates, held_out, reading, runs, stages
from treelet_lm.training.workspace import workspace

LINES = [line for line in SAMPLE.read_text().splitlines(keepends=True) if line.startswith("(")]
STAGES = [(reading, "parse_chunk"), (counting, "events_by_kind"), (estimating, "build_section")]
# Trains in small shards, and is killed as estimation starts.
KILLED = """
import functools, os, signal, sys, treelet_lm
from treelet_lm.training import budget, reading, stages
reading.read_chunks = functools.partial(reading.read_chunks, chunk_bytes=50_000)
stages.write_chains = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
budget.Budget.spare = 0
treelet_lm.train(sys.argv[1], output=sys.argv[2], jobs=1)
"""


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr(reading, "read_chunks", partial(read_chunks, chunk_bytes=50_000))


@pytest.fixture
def cramped(monkeypatch, small_shards):
    """Makes the sample take every path that a corpus far larger than memory would."""
    for module, name, value in [
        (budget.Budget, "spare", 0),
        (budget.Budget, "threads", lambda self, _: Threads(3)),
        (census, "_WORDS_A_TASK", 5000),
        (census, "_MERGED_AT_ONCE", 500),
        (dedup, "_BYTES_A_SENTENCE", 100_000),
        (counting, "_LONGEST_RUN", 3000),
        (contexts, "_NODES_AT_ONCE", 3000),
        (counting, "_RULES_AT_ONCE", 300),
        (runs, "_ROWS_MERGED_AT_ONCE", 1000),
        (runs, "_GOOD_WINDOW", 1),
        (estimating, "_LEAST_ROWS_A_SECTION", 3000),
        (estimating, "_MOST_HELD", 100_000),
        (estimating, "_WORDS_COPIED_AT_ONCE", 3000),
        (held_out, "_TRIE_MAPPED_AT_ONCE", 20_000),
    ]:
        monkeypatch.setattr(module, name, value)


def trained_bytes(inputs, output, preset="default", **settings):
    return Path(treelet_lm.train(inputs, preset, output=output, **settings).path).read_bytes()


def calls_of(monkeypatch, owner, name):
    calls, function = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *given: calls.append(given) or function(*given))
    return calls


def raising(error):
    def fail(*_):
        raise error

    return fail


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("settings", [{}, {"dedup": True, "prune": 1, "lowercase": True}], ids=["plain", "lean"])
def test_spilled_in_parts_on_threads_is_the_same_file(tmp_path, request, preset, settings):
    expected = trained_bytes([SAMPLE, SAMPLE], tmp_path / "one.tlm", preset, jobs=1, **settings)
    request.getfixturevalue("cramped")
    assert trained_bytes([SAMPLE, SAMPLE], tmp_path / "many.tlm", preset, jobs=3, **settings) == expected
    assert sorted(path.name for path in tmp_path.iterdir()) == ["many.tlm", "one.tlm"]


@pytest.mark.parametrize("prune", [0, 1])
def test_weights_fitted_in_portions_do_not_depend_on_memory_or_threads(tmp_path, monkeypatch, request, prune):
    monkeypatch.setattr(gates, "LEAST_WORDS", 1000)
    config = load_config("default").grown(10**9)
    expected = trained_bytes(SAMPLE, tmp_path / "one.tlm", config, jobs=1, prune=prune)
    request.getfixturevalue("cramped")
    assert trained_bytes(SAMPLE, tmp_path / "many.tlm", config, jobs=3, prune=prune) == expected


def test_large_files_read_by_workers_give_the_same_file(tmp_path, monkeypatch):
    paths = [tmp_path / f"{number}.mrg" for number in range(3)]
    for number, path in enumerate(paths):
        path.write_text("".join(LINES[number:900:3]))
    monkeypatch.setattr(reading, "_LARGE_FILE", 1000)
    expected = trained_bytes(paths, tmp_path / "model.tlm", jobs=1)
    whole = calls_of(monkeypatch, reading._Reader, "_file")
    assert trained_bytes(paths, tmp_path / "model.tlm", jobs=2) == expected and len(whole) == 3


@pytest.mark.parametrize("sizes", [[5, 9], [40, 2**20, 2**26], [3, 2**31, 2**31, 2**31, 2**31]])
def test_runs_merge_to_the_true_counts(tmp_path, monkeypatch, sizes):
    monkeypatch.setattr(runs, "_GOOD_WINDOW", 1)
    rng, layout = np.random.default_rng(0), RowLayout.for_sizes(sizes)
    events = np.array([(rng.zipf(2.5, 60_000) * 7919) % size for size in sizes], np.uint32)
    made = []
    for some in np.array_split(events, [1, 30_000, *range(40_000, 60_000, 500)], axis=1):
        counter = RowCounter(layout, 20)
        made += map(np.copy, counter.add(some, np.arange(len(sizes))))
        made.append(counter.finish())
    np.concatenate(made).tofile(path := tmp_path / "runs")
    found, order, places = Counter(), [], starts_of([rows.nbytes for rows in made]).tolist()
    stored = [runs.Run((path, places[at]), runs.bucket_starts(rows, layout)) for at, rows in enumerate(made)]
    for block in runs.merged_blocks(stored, layout, 0):
        values, counts = unpack(block, layout)
        for row, count in zip(map(tuple, values.T.tolist()), counts.tolist(), strict=True):
            found[row] += count
            order.append(row)
    assert order == sorted(order) and found == Counter(map(tuple, events.T.tolist()))


def test_ten_billion_tokens_and_ten_million_word_ids_add_up():
    word, tag = np.array([9_999_999, 5, 9_999_999], np.int32), np.array([70_000, 1, 70_000], np.int32)
    pairs = census.Pairs.counted(word, tag, np.array([10**10, 1, 10**10 + 1]))
    assert [column.tolist() for column in pairs] == [[5, 9_999_999], [1, 70_000], [1, 2 * 10**10 + 1]]


def test_a_killed_job_resumes_and_notices_changes(tmp_path, monkeypatch, small_shards):
    trees, output = tmp_path / "trees.mrg", tmp_path / "out" / "model.tlm"
    output.parent.mkdir()
    trees.write_text("".join(LINES))
    output.write_text("the old model")
    assert subprocess.run([sys.executable, "-c", KILLED, trees, output]).returncode == -signal.SIGKILL
    assert output.read_text() == "the old model"
    work = output.with_name(".model.tlm.work")
    shutil.copytree(work, tmp_path / "left")
    monkeypatch.setattr(budget.Budget, "spare", 0)
    parsed, counted = (calls_of(monkeypatch, reading, "parse_chunk"), calls_of(monkeypatch, counting, "events_by_kind"))

    def redone(**settings):
        """How many shards are read and counted again."""
        expected = trained_bytes(trees, tmp_path / "fresh.tlm", **settings)
        shards = len(parsed)
        parsed.clear(), counted.clear()
        shutil.copytree(tmp_path / "left", work, dirs_exist_ok=True)
        assert trained_bytes(trees, output, jobs=1, **settings) == expected
        assert list(output.parent.iterdir()) == [output] and shards > 5
        result = len(parsed), len(counted) > 0
        parsed.clear()
        return result

    assert redone() == (0, False)
    assert redone(min_count=3) == (0, True)
    damaged = min((tmp_path / "left" / "shards").iterdir(), key=os.path.getmtime)  # one of trees as they were read
    whole = damaged.read_bytes()
    damaged.write_bytes(whole[:100] + bytes(1000) + whole[1100:])
    assert redone() == (1, False)
    damaged.write_bytes(whole)
    trees.write_text("".join(LINES).replace("(DT the)", "(DT teh)", 1))
    assert redone() == (1, True)


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
@pytest.mark.parametrize("place", STAGES)
def test_ctrl_c_or_a_full_disk_leaves_the_old_model_alone(tmp_path, monkeypatch, cramped, error, place):
    (tmp_path / "model.tlm").write_text("the old model")
    monkeypatch.setattr(*place, raising(error))
    with pytest.raises(type(error)):
        treelet_lm.train(SAMPLE, output=tmp_path / "model.tlm")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"model.tlm": "the old model"}


def test_a_disk_that_is_clearly_too_small_is_refused_while_reading(tmp_path, monkeypatch, command):
    usage = shutil.disk_usage(tmp_path)._replace(free=100_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    monkeypatch.setattr(stages, "take_census", raising(AssertionError()))
    ran = command("train", SAMPLE, "-o", tmp_path / "model.tlm")
    assert ran.status == 1 and "--temp-dir" in ran.err and not list(tmp_path.iterdir())


def test_a_vocabulary_too_large_for_the_budget_is_refused(monkeypatch):
    monkeypatch.setattr(census, "_BYTES_AN_ENTRY", 10**6)
    with pytest.raises(InputError, match="distinct words need more than --memory 400M"):
        treelet_lm.train(SAMPLE, memory="400M")


def test_weights_too_large_for_the_budget_are_refused_before_counting(monkeypatch):
    monkeypatch.setattr(gates, "_BYTES_A_LEVEL", 1000)
    monkeypatch.setattr(stages, "take_census", raising(AssertionError()))
    with pytest.raises(InputError, match="weights fitted to 30,893 words need more"):
        treelet_lm.train(SAMPLE, memory="400M")


def test_two_jobs_cannot_share_an_output(tmp_path):
    with workspace(tmp_path / "model.tlm", None) as work:
        with pytest.raises(InputError, match="another job"):
            treelet_lm.train(SAMPLE, output=tmp_path / "model.tlm")
        assert work.root.is_dir()


def test_no_sentence_is_parsed_twice(tmp_path, monkeypatch, sample_model):
    text, output = tmp_path / "text.txt", tmp_path / "model.tlm"
    text.write_text("".join(f"The owls hunt {number} mice.\n" for number in range(20)))
    monkeypatch.setattr(ModelParser, "batch_size", 1)
    expected = trained_bytes(text, output, parser=sample_model)
    with monkeypatch.context() as interrupted, pytest.raises(KeyboardInterrupt):
        interrupted.setattr(stages, "write_chains", raising(KeyboardInterrupt()))
        treelet_lm.train(text, output=output, parser=sample_model)
    monkeypatch.setattr(ModelParser, "parse", raising(AssertionError()))
    assert trained_bytes(text, output, parser=sample_model.path) == expected
    assert sorted(tmp_path.iterdir()) == [output, text]


@pytest.mark.parametrize(
    ("given", "size"), [("400M", 400 << 20), ("1.5g", 3 << 29), ("2 GiB", 2 << 30), (1 << 30, 1 << 30)]
)
def test_memory_sizes(given, size):
    assert budget.parse_memory(given) == size


def test_container_limits_are_found_in_both_layouts(tmp_path):
    files = {
        "proc/self/cgroup": "4:memory:/old\n0::/jobs/ours\n",
        "sys/fs/cgroup/jobs/ours/memory.max": "max\n",
        "sys/fs/cgroup/jobs/memory.max": "700000000\n",
        "sys/fs/cgroup/jobs/cpu.max": "150000 100000\n",
        "sys/fs/cgroup/memory/memory.limit_in_bytes": "800000000\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert container_limits("cpu.max", tmp_path) == [[150_000, 100_000]]
    assert available_memory(tmp_path) == 700_000_000
    (tmp_path / "sys/fs/cgroup/jobs/memory.max").unlink()
    assert available_memory(tmp_path) == 800_000_000


def test_a_missing_dask_gives_the_command_to_run(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r'pip install "\.\[cluster\]"'), workers(1, "unused"):
        pass


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The address of a real scheduler with two worker processes, all on the loopback interface."""
    distributed = pytest.importorskip("distributed")
    folder = tmp_path_factory.mktemp("cluster")
    found = folder / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    shared += ["--scheduler-file", found]
    worker = ["worker", *shared, "--nthreads", "1", "--no-nanny", "--local-directory", folder]
    processes = [
        subprocess.Popen([sys.executable, "-m", "dask", *role], cwd=folder, stderr=subprocess.DEVNULL)
        for role in (["scheduler", *shared, "--port", "0"], worker, worker)
    ]
    try:
        for _ in range(1200):
            if found.exists() and found.read_text().endswith("}"):
                break
            time.sleep(0.1)
        address = json.loads(found.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_cluster_gives_the_same_file(tmp_path, monkeypatch, small_shards, cluster, trained, preset):
    text = tmp_path / "text.txt"
    text.write_text("The owls hunt mice. We waited.\n")
    settings = {"dedup": True, "parser": trained(preset).path}
    expected = trained_bytes([SAMPLE, text], tmp_path / "local.tlm", preset, **settings)
    monkeypatch.setattr(estimating, "_LEAST_ROWS_A_SECTION", 10_000)
    for module, name in STAGES:
        monkeypatch.setattr(module, name, raising(AssertionError("this is the workers' job")))
    assert trained_bytes([SAMPLE, text], tmp_path / "far.tlm", preset, cluster=cluster, **settings) == expected
    with pytest.raises(InputError, match="line 2"):
        treelet_lm.train(Path(__file__).parent / "cases/odd/unclosed.mrg", strict=True, cluster=cluster)


def test_a_lost_worker_costs_only_its_work(tmp_path, monkeypatch, small_shards, cluster, sample_model):
    call, marker = reading._Reader.__call__, os.fspath(tmp_path / "died")

    class Fatal(reading._Reader):
        def __call__(self, chunk):
            if 1000 < chunk.lines[0] < 1400 and not os.path.exists(marker):
                os.mkdir(marker)
                os._exit(1)
            return call(self, chunk)

    monkeypatch.setattr(reading, "_Reader", Fatal)
    survived = trained_bytes(SAMPLE, tmp_path / "model.tlm", cluster=cluster)
    assert os.path.exists(marker) and survived == Path(sample_model.path).read_bytes()


@pytest.mark.parametrize("words", [10**6, 10**7, 10**9])
def test_the_default_weights_can_be_fitted_in_the_least_memory(words):
    config = load_config("default")
    least = budget.Budget(budget.LEAST_MEMORY, Threads(1))
    job = SimpleNamespace(recipe=SimpleNamespace(config=config), budget=least)
    corpus = SimpleNamespace(stored_words=words)
    assert gates.check_fitting_memory(job, corpus, None) is None
    job.recipe.config = load_config("accurate")
    with pytest.raises(InputError, match="need more than --memory 400M"):
        gates.check_fitting_memory(job, corpus, None)
