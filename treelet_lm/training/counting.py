"""Turns groups of shards into sorted runs of rows, for each chain."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from treelet_lm.estimation.rows import RowCounter, RowLayout
from treelet_lm.events.config import CHILDREN, WORDS, YIELDS
from treelet_lm.events.contexts import Contexts
from treelet_lm.events.forest import Forest
from treelet_lm.events.rules import FIRST_RULE, rules_in
from treelet_lm.support.arrays import Array
from treelet_lm.support.cluster import Threads
from treelet_lm.support.progress import progress
from treelet_lm.support.storage import ArrayFile
from treelet_lm.support.strings import Lexicon
from treelet_lm.training.budget import MEGABYTE
from treelet_lm.training.job import Job
from treelet_lm.training.runs import Run, bucket_starts
from treelet_lm.training.shards import Corpus, Shard
from treelet_lm.training.workspace import finished, key_of, working_file

_RULES_AT_ONCE, _RULES_A_TASK = 10_000, 2_000_000
_LONGEST_RUN = 4_000_000  # rows
_WORKING_MEMORY = 55 * MEGABYTE  # a shard, and the events of some of its trees
_MOST_HELD = 2048 * MEGABYTE  # runs in memory are lost to a crash, and this many take under a minute to count
_ROWS_A_WORD = 2  # of one chain: about the most, when equal ones have been added up
_LEAST_COUNT_BITS = 5  # a row that fits in a word less is worth repeating for each 31 of its count
_LEAST_MODEL_A_ROW_BYTE = 0.2


class CountedChain(NamedTuple):
    kind: str
    name: str
    columns: Array
    layout: RowLayout
    outcomes: int  # a bound on the outcome's id


def counted_chains(contexts: Contexts, rules: Lexicon | None) -> list[CountedChain]:
    outcomes = {
        WORDS: len(contexts.vocabulary),
        CHILDREN: len(contexts.alphabet),
        YIELDS: FIRST_RULE + (rules.strings.size if rules else 0),
    }
    return [
        CountedChain(
            kind,
            name,
            contexts.columns(kind, fields),
            RowLayout.for_sizes([*map(contexts.size, fields), outcomes[kind]], _LEAST_COUNT_BITS),
            outcomes[kind],
        )
        for kind, chains in contexts.config.chains.items()
        for name, fields in chains.items()
    ]


def events_by_kind(contexts: Contexts, rules: Lexicon | None, forest: Forest) -> dict[str, Array]:
    """The events of a forest of trees, tree by tree."""
    if rules:
        found, of_edge = rules_in(forest)
        expansion = contexts.expand(forest, (rules.find(found) + FIRST_RULE).take(of_edge))
    else:
        expansion = contexts.expand(forest)
    return {WORDS: expansion.words.written, YIELDS if rules else CHILDREN: expansion.phrases.written}


Task = list[Shard] | range  # a range of rules, whose children are counted once a rule


def count_chains(job: Job, corpus: Corpus, contexts: Contexts, rules: Lexicon | None) -> list[list[Run]]:
    """Each chain's runs. Those of a small job stay in memory."""
    chains, words = counted_chains(contexts, rules), corpus.stored_words
    workers, share = job.budget.spread()
    row_bytes = [8 * chain.layout.words for chain in chains]
    # Sorting takes a copy of one chain's rows.
    per_row = sum(row_bytes) + max(row_bytes)
    capacity = min(_LONGEST_RUN, (share - _WORKING_MEMORY) // per_row)
    room = min(job.budget.spare - workers.count * (_WORKING_MEMORY + capacity * per_row), _MOST_HELD)
    is_small = isinstance(workers, Threads) and _ROWS_A_WORD * words * sum(row_bytes) < room

    tasks: list[Task] = [*corpus.groups(workers.count, 2 * capacity)]
    rule_count = rules.strings.size if rules else 0
    step = min(_RULES_A_TASK, -(-rule_count // workers.count) or 1)
    tasks += [range(first, min(first + step, rule_count)) for first in range(0, rule_count, step)]
    names = _names(tasks, contexts, rules)
    counter = _Counter(contexts, rules, chains, capacity, None if is_small else job.work.folder("counts", names))

    runs: list[list[Run]] = [[] for _ in chains]
    done = size = 0
    with progress("Counting contexts", "words", words) as advance:
        for task, found in zip(tasks, workers.map(counter, zip(tasks, names, strict=True)), strict=True):
            for chain, run in found:
                runs[chain].append(run)
                size += int(run.starts[-1]) * row_bytes[chain]
            if isinstance(task, list):
                done += Corpus(task).stored_words
                advance(Corpus(task).stored_words)
                expected = size * words / done
                model = 0 if job.recipe.prune else expected * _LEAST_MODEL_A_ROW_BYTE
                job.work.check_disk(0 if is_small else (expected - size) / (1 + job.recipe.dedup), model)
    job.budget.tables += size * is_small + sum(run.starts.nbytes for its in runs for run in its)
    return runs


def _names(tasks: list[Task], contexts: Contexts, rules: Lexicon | None) -> list[str]:
    ids = contexts.alphabet.symbols, contexts.vocabulary.lexicon.strings.data, rules and rules.strings.data
    model = key_of(_LEAST_COUNT_BITS, contexts.config.settings, contexts.views, *ids)
    return [
        key_of(model, task if isinstance(task, range) else [(shard.path.name, shard.kept) for shard in task])
        for task in tasks
    ]


@dataclass(frozen=True)
class _Counter:
    contexts: Contexts
    rules: Lexicon | None
    chains: list[CountedChain]
    capacity: int  # rows of one run
    folder: Path | None  # None keeps the runs in memory

    def __call__(self, named: tuple[Task, str]) -> list[tuple[int, Run]]:
        """Each run, with the index of its chain."""
        task, name = named
        if not self.folder:
            return [(chain, Run(rows.copy(), self._starts(chain, rows))) for chain, rows in self._count(task)]
        file = finished(self.folder / name) or self._written(task, self.folder / name)
        return [
            (chain, Run((file.path, file.index[f"{number}/rows"]["at"]), file.arrays[f"{number}/starts"].copy()))
            for number, chain in enumerate(file.metadata["chains"])
        ]

    def _starts(self, chain: int, rows: Array) -> Array:
        return bucket_starts(rows, self.chains[chain].layout)

    def _written(self, task: Task, path: Path) -> ArrayFile:
        chains: list[int] = []
        with working_file(path) as writer:
            for chain, rows in self._count(task):
                writer.add_all(f"{len(chains)}/", {"rows": rows, "starts": self._starts(chain, rows)})
                chains.append(chain)
            writer.finish({"chains": chains})
        return ArrayFile(path)

    def _count(self, task: Task) -> Iterator[tuple[int, Array]]:
        """The index of a chain and a run of its rows."""
        counters: dict[int, RowCounter] = {}
        for events in self._events(task):
            for index, chain in enumerate(self.chains):
                if chain.kind in events:
                    if index not in counters:
                        counters[index] = RowCounter(chain.layout, self.capacity)
                    for rows in counters[index].add(events[chain.kind], chain.columns):
                        yield index, rows
        while counters:
            index, counter = counters.popitem()
            yield index, counter.finish()

    def _events(self, task: Task) -> Iterator[dict[str, Array]]:
        if isinstance(task, list):
            for trees, _ in Corpus(task).sample(1):
                for forest in self.contexts.forests(trees, self.contexts.vocabulary.ids(trees.words)):
                    yield events_by_kind(self.contexts, self.rules, forest)
        elif self.rules:
            for first in task[::_RULES_AT_ONCE]:
                some = self.rules.strings.take(np.arange(first, min(first + _RULES_AT_ONCE, task.stop)))
                yield {CHILDREN: self.contexts.expand_rules(some).phrases.written}
