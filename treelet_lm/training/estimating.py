"""Merges each chain's runs and streams them through the trie builder, into the model file.

A chain is split into parts by ranges of its first field. Workers build the parts, which are laid end to end.
"""

import secrets
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from treelet_lm.estimation.trie_builder import Part, Root, build_part, builder_memory
from treelet_lm.model.contents import ModelWriter
from treelet_lm.support.arrays import Array
from treelet_lm.support.reporting import progress
from treelet_lm.training.budget import MEGABYTE
from treelet_lm.training.counting import CountedChain
from treelet_lm.training.job import Job
from treelet_lm.training.runs import Rows, Run, merged_blocks

_LEAST_ROWS_A_PART = 1 << 17
_PARTS_A_WORKER = 4  # of each chain
_MERGING_MEMORY = 16 * MEGABYTE  # at the least
_LARGEST_PART_IN_MEMORY = 128 * MEGABYTE
_WORDS_COPIED_AT_ONCE = 1 << 20


class _Task(NamedTuple):
    chain: CountedChain
    runs: list[Rows]


class _Built(NamedTuple):
    part: Part
    path: Path | None  # holds the first of its words, if they were too many for memory
    rest: list[Array]


def write_chains(job: Job, chains: list[CountedChain], runs: list[list[Run]], writer: ModelWriter) -> None:
    building = max(builder_memory(len(chain.columns), chain.outcomes) for chain in chains)
    outcomes = max(chain.outcomes for chain in chains)
    job.budget.tables += outcomes * Root.BYTES_AN_OUTCOME
    job.budget.require(job.budget.tables + building, f"{outcomes:,} distinct words or rules")
    workers, share = job.budget.spread(building + 3 * _MERGING_MEMORY)
    free = max(share - building, 2 * _MERGING_MEMORY)
    # Up to three finished parts a worker wait for their turn.
    held = min(free // 8, _LARGEST_PART_IN_MEMORY)
    build = partial(_build, job.work.folder("parts", ()), job.recipe.prune, free // 2, held)
    ranges = [_ranges(its, workers.count) for its in runs]
    tasks = (
        _Task(chain, [run.buckets(first, end, chain.layout) for run in its_runs])
        for chain, its_runs, its_ranges in zip(chains, runs, ranges, strict=True)
        for first, end in its_ranges
    )
    built = workers.map(build, tasks)
    with progress("Estimating", "parts", sum(map(len, ranges))) as advance:
        for chain, its_ranges in zip(chains, ranges, strict=True):
            _write_chain(writer, chain, islice(built, len(its_ranges)), advance)
            writer.start_syncing()
    list(built)


def _ranges(runs: list[Run], workers: int) -> list[tuple[int, int]]:
    """Ranges of buckets of like size. None need be much smaller than the largest bucket."""
    sizes = np.diff(sum(run.starts.astype(np.int64) for run in runs))
    most = max(_LEAST_ROWS_A_PART, sizes.max() // 2, sizes.sum() // (_PARTS_A_WORKER * max(workers, 8)))
    cuts, size = [0], 0
    for bucket, rows in enumerate(sizes.tolist()):
        if size and rows and size + rows > most:
            cuts.append(bucket)
            size = 0
        size += rows
    return list(zip(cuts, [*cuts[1:], len(sizes)], strict=True))


def _build(folder: Path, prune: int, merging: int, most_held: int, task: _Task) -> _Built:
    chain, path = task.chain, folder / secrets.token_hex(8)
    held: list[Array] = []
    size = 0

    def write(words: Array) -> None:
        nonlocal size
        size += words.nbytes
        if size <= most_held:
            held.append(words.copy())
            return
        with open(path, "ab") as file:
            file.writelines(piece.data for piece in (*held, words))
        held.clear()

    part = build_part(merged_blocks(task.runs, chain.layout, merging), chain.layout, chain.outcomes, prune, write)
    return _Built(part, path if size > most_held else None, held)


def _write_chain(
    writer: ModelWriter, chain: CountedChain, parts: Iterator[_Built], advance: Callable[[int], None]
) -> None:
    root = Root(len(chain.columns), chain.outcomes)

    def pieces() -> Iterator[Array]:
        for built in parts:
            yield from _words_of(built)
            root.add(built.part)
            advance(1)
        yield root.finish()

    prefix = f"chain/{chain.kind}/{chain.name}/"
    writer.add_by_block(prefix + "trie", pieces())
    writer.add_all(prefix, {"root": np.array([root.position]), "tallies": root.tallies})


def _words_of(built: _Built) -> Iterator[Array]:
    if built.path:
        buffer = np.empty(_WORDS_COPIED_AT_ONCE, np.uint32)
        with open(built.path, "rb") as file:
            while size := file.readinto(buffer.data):
                yield buffer[: size // buffer.itemsize]
        built.path.unlink()
    while built.rest:
        yield built.rest.pop(0)
