"""Turns groups of shards into sorted runs of rows, for each chain."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from treelet_lm.estimation.rows import RowCounter, RowLayout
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
_SHORT_RUN, _LONG_RUN, _FEW_RUNS = 1_500_000, 4_000_000, 100  # short runs take less memory, and long ones are fewer
_WORKING_MEMORY = 55 * MEGABYTE  # a shard, and the events of some of its trees
_MOST_HELD = 2048 * MEGABYTE  # runs in memory are lost to a crash, and this many take under a minute to count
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


def expanded(contexts: Contexts, rules: Lexicon | None, forest: Forest) -> Expansion:
    """The events of a forest of trees, tree by tree."""
    if rules is None:
        return contexts.expand(forest)
    found, of_edge = rules_in(forest)
    return contexts.expand(forest, (rules.find(found) + FIRST_RULE).take(of_edge))


def events_by_kind(contexts: Contexts, rules: Lexicon | None, forest: Forest) -> dict[str, Array]:
    expansion = expanded(contexts, rules, forest)
    return {WORDS: expansion.words.written, YIELDS if rules else CHILDREN: expansion.phrases.written}


Task = list[Shard] | range  # a range of rules, whose children are counted once a rule


def count_chains(job: Job, corpus: Corpus, contexts: Contexts, rules: Lexicon | None) -> list[list[Run]]:
    """Each chain's runs. A task's stay in memory if they fit in its share of what is spare."""
    chains, words = counted_chains(contexts, rules), corpus.stored_words
    workers, share = job.budget.spread()
    row_bytes = [8 * chain.layout.words for chain in chains]
    # Sorting takes a copy of one chain's rows.
    per_row = sum(row_bytes) + max(row_bytes)
    capacity = min(max(words // _FEW_RUNS, _SHORT_RUN), _LONG_RUN, (share - _WORKING_MEMORY) // per_row)
    working = workers.count * (_WORKING_MEMORY + capacity * per_row)
    room = min(3 * job.budget.spare // 4 - working, _MOST_HELD) if isinstance(workers, Threads) else 0

    tasks: list[Task] = [*corpus.groups(workers.count, 2 * capacity)]
    rule_count = rules.strings.size if rules else 0
    step = min(_RULES_A_TASK, -(-rule_count // workers.count) or 1)
    tasks += [range(first, min(first + step, rule_count)) for first in range(0, rule_count, step)]
    names = _names(tasks, contexts, rules)
    counter = _Counter(contexts, rules, chains, capacity, job.work.folder("counts", names), room / words)

    runs: list[list[Run]] = [[] for _ in chains]
    done = size = held = 0
    with progress("Counting contexts", "words", words) as advance:
        for task, found in zip(tasks, workers.map(counter, zip(tasks, names, strict=True)), strict=True):
            for chain, run in found:
                runs[chain].append(run)
                size += run.rows.size * row_bytes[chain]
                held += run.starts.nbytes + getattr(run.rows.store, "nbytes", 0)
            if isinstance(task, list):
                done += Corpus(task).stored_words
                advance(Corpus(task).stored_words)
                expected = size * words / done
                model = 0 if job.recipe.prune else expected * _LEAST_MODEL_A_ROW_BYTE
                job.work.check_disk(0 if expected < room else (expected - size) / (1 + job.recipe.dedup), model)
    job.budget.tables += held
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
    folder: Path
    room: float  # bytes of runs that may stay in memory, for each word

    def __call__(self, named: tuple[Task, str]) -> list[tuple[int, Run]]:
        """Each run, with the index of its chain."""
        task, name = named
        if not (file := finished(self.folder / name)):
            made, held = self._count(task), []
            room = self.room * Corpus(task).stored_words if isinstance(task, list) else 0
            for chain, rows in made:
                held.append((chain, rows))
                if (room := room - rows.nbytes) < 0:
                    break
            else:
                return [(chain, Run(Rows(rows, 0, len(rows)), self._starts(chain, rows))) for chain, rows in held]
            file = self._written(itertools.chain((held.pop(0) for _ in range(len(held))), made), self.folder / name)
        runs = []
        for number, chain in enumerate(file.metadata["chains"]):
            starts = file.arrays[f"{number}/starts"].copy()
            runs.append((chain, Run(Rows(file.path, file.index[f"{number}/rows"]["at"], int(starts[-1])), starts)))
        return runs

    def _starts(self, chain: int, rows: Array) -> Array:
        return bucket_starts(rows, self.chains[chain].layout)

    def _written(self, runs: Iterable[tuple[int, Array]], path: Path) -> ArrayFile:
        chains: list[int] = []
        with working_file(path) as writer:
            for chain, rows in runs:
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
