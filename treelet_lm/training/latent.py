"""Trains a latent grammar on a sample of fixed size. Its trees wait on disk, so memory holds only the grammar."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from treelet_lm.events.config import Latent
from treelet_lm.events.contexts import Contexts
from treelet_lm.latent.binarising import Binarised, binarised_trees
from treelet_lm.latent.chart import Chart
from treelet_lm.latent.learning import Result, iterations_after_merge, learned, rounds_for
from treelet_lm.latent.levels import Levels
from treelet_lm.latent.rules import Rules, key_of, keys_of, learn_rules
from treelet_lm.model.contents import Part
from treelet_lm.parsing.hypergraph import NONE
from treelet_lm.parsing.tagging import Tagger
from treelet_lm.support.arrays import Array, looked_up
from treelet_lm.support.reporting import log, progress
from treelet_lm.training.budget import MEGABYTE, Budget
from treelet_lm.training.census import Pairs
from treelet_lm.training.job import Job
from treelet_lm.training.shards import Corpus

_LEAST_NODES, _MOST_NODES = 1 << 13, 1 << 17  # in one chart
_ROOM_FOR_CHART = 12 * MEGABYTE
_COPIES_HELD, _COPIES_A_THREAD = 6, 2  # of the grammar's cells


@dataclass(frozen=True)
class _Charts:
    """A `Treebank` with a file for each chart."""

    budget: Budget
    paths: list[Path] = field(default_factory=list)

    def map(self, work: Callable[[Chart], Result], size: int) -> Iterator[Result]:
        return self._over_paths(lambda path: work(_load(path)), size)

    def update(self, allow: Callable[[Chart], Array], size: int) -> None:
        def rewrite(path: Path) -> None:
            chart = _load(path)
            _save(path, chart._replace(allowed=allow(chart)))

        list(self._over_paths(rewrite, size))

    def _over_paths(self, work: Callable[[Path], Result], size: int) -> Iterator[Result]:
        held, each = _COPIES_HELD * size, _COPIES_A_THREAD * size + _ROOM_FOR_CHART
        self.budget.require(self.budget.tables + held + each, "the rules of the latent grammar")
        return replace(self.budget, excess=held).threads(each).map(work, self.paths)


def learn_latent(job: Job, settings: Latent, corpus: Corpus, contexts: Contexts, pairs: Pairs, tagger: Tagger) -> Part:
    """The plain grammar's words come from all of the corpus, and all else from the sample."""
    if job.recipe.prune:
        log.warning("--prune is not used, since a latent grammar has no chains of counts.")
    words = int(pairs.count.sum())
    share, size = settings.words / words, min(max(words // 8, _LEAST_NODES), _MOST_NODES)
    rules = _plain_rules(_shapes(corpus, share, contexts, size), contexts, pairs, tagger)
    charts, folder, sampled = _Charts(job.budget), job.work.folder("latent", ()), 0
    for number, shape in enumerate(_shapes(corpus, share, contexts, size)):
        charts.paths.append(folder / str(number))
        _save(charts.paths[-1], rules.chart(shape))
        sampled += int((shape.right == NONE).sum())

    settings, history = settings._replace(rounds=rounds_for(sampled, settings.rounds)), []
    iterations = settings.rounds * (settings.iterations + iterations_after_merge(settings))
    with progress("Learning hidden states", "iterations", iterations) as advance:
        for last in learned(charts, rules, settings, advance):
            states = int(last.counts.layout.states[np.unique(last.counts.rules[0])].sum())
            split, merged = ([round(one / math.log(10), 2) for one in logs] for logs in last[2:])
            history.append({"states": states, "after_split": split, "after_merge": merged})
            log.info("Round %s of %s: %s states.", len(history), settings.rounds, f"{states:,}")
    return Part({"words": sampled, "rounds": history}, Levels.of(rules, last.counts, last.ancestors).arrays())


def _plain_rules(shapes: Iterator[Binarised], contexts: Contexts, pairs: Pairs, tagger: Tagger) -> Rules:
    found = [np.unique(keys_of(shape)[shape.right != NONE], return_counts=True) for shape in shapes]
    keys, counts = map(np.concatenate, zip(*found, (key_of(pairs.tag, pairs.word), pairs.count), strict=True))
    keys, index = np.unique(keys, return_inverse=True)
    return learn_rules(keys, np.bincount(index, counts), contexts.alphabet, tagger)


def _shapes(corpus: Corpus, share: float, contexts: Contexts, size: int) -> Iterator[Binarised]:
    """The sample, cut at the first tree's end after every `size` nodes, wherever its shards were cut."""

    def binarised(nodes: Array) -> Binarised:
        symbol, word, length = np.ascontiguousarray(nodes)
        end = length + np.arange(len(length), dtype=np.int32)
        return binarised_trees(symbol, word, end, len(contexts.alphabet))[0]

    waiting = np.empty((3, 0), np.int32)
    for trees, _ in corpus.nonempty_sample(share):
        word, ends = looked_up(contexts.vocabulary.ids(trees.words), trees.word), trees.roots + waiting.shape[1]
        length = trees.end - np.arange(len(word), dtype=np.int32)
        waiting = np.hstack((waiting, [contexts.alphabet.of_nodes(trees), word, length]))
        while waiting.shape[1] >= size:
            cut = ends[np.searchsorted(ends, size)]
            yield binarised(waiting[:, :cut])
            waiting, ends = waiting[:, cut:], ends - cut
    if waiting.size:
        yield binarised(waiting)


def _save(path: Path, chart: Chart) -> None:
    with open(path, "wb") as file:
        for array in chart:
            np.save(file, array)


def _load(path: Path) -> Chart:
    with open(path, "rb") as file:
        return Chart(*(np.load(file) for _ in Chart._fields))
