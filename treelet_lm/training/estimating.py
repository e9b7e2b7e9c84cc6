"""Merges each chain's runs and streams them through the trie builder, into the model file.

A chain is split into sections by ranges of its first field. Workers build the sections, which are laid end to end.
"""

import secrets
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from treelet_lm.estimation.trie_builder import Root, Section, build_section, builder_memory
from treelet_lm.modelfile.contents import ModelWriter
from treelet_lm.support.arrays import Array
from treelet_lm.support.parallel import weighed
from treelet_lm.support.progress import progress
from treelet_lm.training.budget import MEGABYTE
from treelet_lm.training.counting import CountedChain
from treelet_lm.training.job import Job
from treelet_lm.training.runs import Run, merged_blocks

_LEAST_ROWS_A_SECTION = 1 << 17
_SECTIONS_A_WORKER = 4  # of each chain
_MERGING_MEMORY = 16 * MEGABYTE  # at the least
_MOST_HELD, _BYTES_A_FIELD = 512 * MEGABYTE, 4  # a trie seldom takes more for each field of a row
_WORDS_COPIED_AT_ONCE = 1 << 20

Built = tuple[Section, list[Array] | Path]  # with its words, or the file that holds them


def write_chains(job: Job, chains: list[CountedChain], runs: list[list[Run]], writer: ModelWriter) -> None:
    building = max(builder_memory(len(chain.columns), chain.outcomes) for chain in chains)
    outcomes = max(chain.outcomes for chain in chains)
    job.budget.tables += outcomes * Root.BYTES_AN_OUTCOME
    job.budget.require(job.budget.tables + building, f"{outcomes:,} distinct words or rules")
    workers, share = job.budget.spread(building + 3 * _MERGING_MEMORY)
    free = max(share - building, 2 * _MERGING_MEMORY)
    build = partial(_build, job.work.folder("sections", ()), job.recipe.prune, free // 2)
    ranges = [_ranges(its, workers.count) for its in runs]
    tasks = (
        (chain, [run.buckets(first, end) for run in its_runs])
        for chain, its_runs, its_ranges in zip(chains, runs, ranges, strict=True)
        for first, end in its_ranges
    )
    built = workers.map(build, tasks)
    with progress("Estimating", "sections", sum(map(len, ranges))) as advance:
        for chain, its_ranges in zip(chains, ranges, strict=True):
            _write_chain(writer, chain, islice(built, len(its_ranges)), advance)
    list(built)


def _ranges(runs: list[Run], workers: int) -> list[tuple[int, int]]:
    """Ranges of buckets of like size. None need be much smaller than the largest bucket."""
    sizes = np.diff(sum(run.starts.astype(np.int64) for run in runs))
    least = max(_LEAST_ROWS_A_SECTION, sizes.max() // 2, sizes.sum() // (_SECTIONS_A_WORKER * max(workers, 8)))
    return [(buckets[0], buckets[-1] + 1) for buckets in weighed(range(len(sizes)), least, sizes.item)]


def _build(folder: Path, prune: int, memory: int, task: tuple[CountedChain, list[Run]]) -> Built:
    """Merging may take `memory`, and so may the finished sections that wait for their turn, which are up to three."""
    (chain, runs), path, pieces = task, folder / secrets.token_hex(8), list[Array]()
    build = partial(build_section, merged_blocks(runs, chain.layout, memory), chain.layout, chain.outcomes, prune)
    rows = sum(int(run.starts[-1] - run.starts[0]) for run in runs)
    if 3 * rows * _BYTES_A_FIELD * len(chain.columns) < min(memory, _MOST_HELD):
        return build(lambda words: pieces.append(words.copy())), pieces
    with open(path, "wb") as file:
        return build(lambda words: file.write(words.data)), path


def _write_chain(
    writer: ModelWriter, chain: CountedChain, sections: Iterator[Built], advance: Callable[[int], None]
) -> None:
    root = Root(len(chain.columns), chain.outcomes)

    def pieces() -> Iterator[Array]:
        for section, words in sections:
            yield from _emptied(words) if isinstance(words, Path) else words
            root.add(section)
            advance(1)
        yield root.finish()

    prefix = f"chain/{chain.kind}/{chain.name}/"
    writer.add_by_block(prefix + "trie", pieces())
    writer.add_all(prefix, {"root": np.array([root.position]), "tallies": root.tallies})


def _emptied(path: Path) -> Iterator[Array]:
    """A file's words, after which it is removed."""
    with open(path, "rb") as file:
        while len(words := np.fromfile(file, np.uint32, _WORDS_COPIED_AT_ONCE)):
            yield words
    path.unlink()
