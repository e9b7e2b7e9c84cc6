"""Turns groups of shards into sorted runs of rows, for each chain."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from treelet_lm.estimation.rows import RowCounter, RowLayout, pack
from treelet_lm.events.config import CHILDREN, WORDS, YIELDS
from treelet_lm.events.contexts import Contexts
from treelet_lm.events.expansion import Expansion
from treelet_lm.events.forest import Forest
from treelet_lm.events.rules import FIRST_RULE, rules_in
from treelet_lm.support.arrays import Array
from treelet_lm.support.cluster import Threads
from treelet_lm.support.reporting import progress
from treelet_lm.support.storage import ArrayFile
from treelet_lm.support.strings import Lexicon
from treelet_lm.training.budget import MEGABYTE
from treelet_lm.training.job import Job
from treelet_lm.training.runs import Rows, Run, bucket_starts
from treelet_lm.training.shards import Corpus, Shard
from treelet_lm.training.workspace import finished, key_of, working_file

_RULES_AT_ONCE, _RULES_A_TASK = 10_000, 2_000_000
_SHORT_RUN, _LONG_RUN, _FEW_RUNS = 500_000, 4_000_000, 100  # short runs sort faster, and long ones are fewer
_WORKING_MEMORY = 55 * MEGABYTE  # a shard, and the events of some of its trees
_LEAST_MODEL_A_ROW_BYTE = 0.25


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
            RowLayout.for_sizes([*map(contexts.size, fields), outcomes[kind]]),
            outcomes[kind],
        )
        for kind, chains in contexts.config.chains.items()
        for name, fields in chains.items()
    ]


def expanded(contexts: Contexts, rules: Lexicon | None, forest: Forest) -> Expansion:
    """The events of a forest of trees, tree by tree."""
    if rules is None:
        return contexts.expand(forest)
    found, of_edge = rules_in(forest)
    return contexts.expand(forest, (rules.find(found) + FIRST_RULE).take(of_edge))


def events_by_kind(contexts: Contexts, rules: Lexicon | None, forest: Forest) -> dict[str, Array]:
    expansion = expanded(contexts, rules, forest)
    return {
        WORDS: np.ascontiguousarray(expansion.words.written),
        YIELDS if rules else CHILDREN: np.ascontiguousarray(expansion.phrases.written),
    }


Task = list[Shard] | range  # a range of rules, whose children are counted once a rule


def count_chains(job: Job, corpus: Corpus, contexts: Contexts, rules: Lexicon | None) -> list[list[Run]]:
    """Each chain's runs. They stay in memory if the whole corpus's surely fit."""
    chains, words = counted_chains(contexts, rules), corpus.stored_words
    workers, share = job.budget.spread()
    row_bytes = [8 * chain.layout.words for chain in chains]
    # Sorting takes a copy of one chain's rows, and their keys.
    per_row = sum(row_bytes) + max(row_bytes) + 8
    capacity = min(max(words // _FEW_RUNS, _SHORT_RUN), _LONG_RUN, (share - _WORKING_MEMORY) // per_row)
    working = workers.count * (_WORKING_MEMORY + capacity * per_row)
    fits = isinstance(workers, Threads) and 2 * (working + 3 * words * sum(row_bytes)) < job.budget.spare

    tasks: list[Task] = [*corpus.groups(workers.count, 2 * capacity)]
    rule_count = rules.strings.size if rules else 0
    step = min(_RULES_A_TASK, -(-rule_count // workers.count) or 1)
    tasks += [range(first, min(first + step, rule_count)) for first in range(0, rule_count, step)]
    names = _names(tasks, contexts, rules)
    counter = _Counter(contexts, rules, chains, capacity, None if fits else job.work.folder("counts", names))

    runs: list[list[Run]] = [[] for _ in chains]
    done = size = 0
    with progress("Counting contexts", "words", words) as advance:
        for task, found in zip(tasks, workers.map(counter, zip(tasks, names, strict=True)), strict=True):
            for chain, run in found:
                runs[chain].append(run)
                size += run.rows.size * row_bytes[chain]
            if isinstance(task, list):
                done += Corpus(task).stored_words
                advance(Corpus(task).stored_words)
                expected = size * words / done
                model = 0 if job.recipe.prune else expected * _LEAST_MODEL_A_ROW_BYTE
                job.work.check_disk(0 if fits else (expected - size) / (1 + job.recipe.dedup), model)
    job.budget.tables += size if fits else sum(run.starts.nbytes for its in runs for run in its)
    return runs


def _names(tasks: list[Task], contexts: Contexts, rules: Lexicon | None) -> list[str]:
    ids = contexts.alphabet.symbols, contexts.vocabulary.lexicon.strings.data, rules and rules.strings.data
    model = key_of(contexts.config.settings, contexts.views, *ids)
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
        if self.folder is None:
            held: list[tuple[int, Array]] = []
            self._count(task, lambda chain, rows: held.append((chain, rows.copy())))
            return [
                (chain, Run(Rows(rows, 0, len(rows)), bucket_starts(rows, self.chains[chain].layout)))
                for chain, rows in held
            ]
        file = finished(self.folder / name) or self._written(task, self.folder / name)
        runs = []
        for number, chain in enumerate(file.metadata["chains"]):
            starts = file.arrays[f"{number}/starts"].copy()
            runs.append((chain, Run(Rows(file.path, file.index[f"{number}/rows"]["at"], int(starts[-1])), starts)))
        return runs

    def _written(self, task: Task, path: Path) -> ArrayFile:
        chains: list[int] = []

        def write(chain: int, rows: Array) -> None:
            starts = bucket_starts(rows, self.chains[chain].layout)
            writer.add_all(f"{len(chains)}/", {"rows": rows, "starts": starts})
            chains.append(chain)

        with working_file(path) as writer:
            self._count(task, write)
            writer.finish({"chains": chains})
        return ArrayFile(path)

    def _count(self, task: Task, emit: Callable[[int, Array], None]) -> None:
        counters: dict[int, RowCounter] = {}
        for events in self._events(task):
            for index, chain in enumerate(self.chains):
                if chain.kind in events:
                    if index not in counters:
                        counters[index] = RowCounter(chain.layout, self.capacity)
                    for rows in counters[index].add(pack(events[chain.kind], chain.columns, chain.layout)):
                        emit(index, rows)
        while counters:
            index, counter = counters.popitem()
            emit(index, counter.finish())

    def _events(self, task: Task) -> Iterator[dict[str, Array]]:
        if isinstance(task, list):
            for trees, _ in Corpus(task).sample(1):
                for forest in self.contexts.forests(trees, self.contexts.vocabulary.ids(trees.words)):
                    yield events_by_kind(self.contexts, self.rules, forest)
        elif self.rules:
            for first in task[::_RULES_AT_ONCE]:
                some = self.rules.strings.take(np.arange(first, min(first + _RULES_AT_ONCE, task.stop)))
                yield {CHILDREN: np.ascontiguousarray(self.contexts.expand_rules(some).phrases.written)}
