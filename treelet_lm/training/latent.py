"""Trains a latent grammar on a sample of fixed size."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from treelet_lm.events.config import Latent
from treelet_lm.events.contexts import Contexts
from treelet_lm.latent.binarising import Binarised, binarised_trees
from treelet_lm.latent.chart import Chart
from treelet_lm.latent.coarse_to_fine import Levels
from treelet_lm.latent.learning import iterations_after_merge, learned, rounds_for
from treelet_lm.latent.rules import Rules, key_of, keys_of, learn_rules
from treelet_lm.modelfile.contents import Part
from treelet_lm.parsing.hypergraph import NONE
from treelet_lm.parsing.tagging import Tagger
from treelet_lm.support.arrays import Array, looked_up
from treelet_lm.support.progress import log, progress
from treelet_lm.training.budget import MEGABYTE
from treelet_lm.training.census import Pairs
from treelet_lm.training.job import Job
from treelet_lm.training.shards import Corpus

_LEAST_NODES, _MOST_NODES = 1 << 13, 1 << 17  # in one chart
_ROOM_FOR_CHART = 12 * MEGABYTE
_BYTES_A_WORD = 90  # in the charts
_COPIES_HELD, _COPIES_A_THREAD = 6, 2  # of the grammar's cells


def learn_latent(job: Job, settings: Latent, corpus: Corpus, contexts: Contexts, pairs: Pairs, tagger: Tagger) -> Part:
    """The plain grammar's words come from all of the corpus, and all else from the sample."""
    if job.recipe.prune:
        log.warning("--prune is not used, since a latent grammar has no chains of counts.")
    words = int(pairs.count.sum())
    share, size = settings.words / words, min(max(words // 8, _LEAST_NODES), _MOST_NODES)
    budget = replace(job.budget, tables=job.budget.tables + _BYTES_A_WORD * min(words, settings.words))
    budget.require(budget.tables, "the trees of the latent grammar")
    shapes = list(_shapes(corpus, share, contexts, size))
    rules = _plain_rules(shapes, contexts, pairs, tagger)
    charts = list(map(rules.chart, shapes))
    sampled = sum(int((chart.graph.right == NONE).sum()) for chart in charts)

    def over_charts(work: Callable[[Chart], Any], grammar: int) -> Iterator[Any]:
        held, each = _COPIES_HELD * grammar, _COPIES_A_THREAD * grammar + _ROOM_FOR_CHART
        budget.require(budget.tables + held + each, "the rules of the latent grammar")
        return replace(budget, excess=held).threads(each).map(work, charts)

    settings, history = settings._replace(rounds=rounds_for(sampled, settings.rounds)), []
    iterations = settings.rounds * (settings.iterations + iterations_after_merge(settings))
    with progress("Learning hidden states", "iterations", iterations) as advance:
        for last in learned(over_charts, rules, settings, advance):
            states = int(last.counts.layout.states[np.unique(last.counts.rules[0])].sum())
            split, merged = ([round(one / math.log(10), 2) for one in logs] for logs in last[2:])
            history.append({"states": states, "after_split": split, "after_merge": merged})
            log.info("Round %s of %s: %s states.", len(history), settings.rounds, f"{states:,}")
    return Part({"words": sampled, "rounds": history}, Levels.of(rules, last.counts, last.ancestors).arrays())


def _plain_rules(shapes: list[Binarised], contexts: Contexts, pairs: Pairs, tagger: Tagger) -> Rules:
    found = [np.unique(keys_of(shape)[shape.graph.right != NONE], return_counts=True) for shape in shapes]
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
