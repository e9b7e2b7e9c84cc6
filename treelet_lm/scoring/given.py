"""Scores trees that came from elsewhere: one for a sentence, or a k-best list."""

from typing import NamedTuple

import numpy as np

from treelet_lm.events.vocabulary import SENTENCE_END, Encoded, Vocabulary
from treelet_lm.scoring.scorer import TreeScorer
from treelet_lm.support.arrays import Array, mix
from treelet_lm.support.jit.compiled import kernel
from treelet_lm.trees import Trees


class WordTotals(NamedTuple):
    """What a sentence's words alone decide. Each array has a number for each sentence; logs are natural."""

    words: Array
    oovs: Array
    spelling: Array
    unigram: Array  # with the spelling and the sentence's end


class GivenScores(NamedTuple):
    totals: WordTotals
    sentence_logs: Array  # per sentence: the sum over its distinct trees, with the spelling
    tree_logs: Array  # per tree, with the spelling
    is_distinct: Array  # per tree: no earlier tree of its list is the same in the model's symbols
    encoded: Encoded  # of the trees' `words`


def word_totals(vocabulary: Vocabulary, encoded: Encoded, tokens: Array, starts: Array) -> WordTotals:
    """`tokens` index `encoded`, and `starts` are where sentences, none of them empty, start and lastly end."""
    unigram = vocabulary.log_unigram(np.append(encoded.ids, SENTENCE_END))
    per_word = np.array([encoded.ids < vocabulary.first_word, encoded.spelling, unigram[:-1] + encoded.spelling])
    oovs, spelling, logs = np.add.reduceat(per_word.take(tokens, axis=1), starts[:-1], axis=1)
    return WordTotals(np.diff(starts), oovs.astype(np.int64), spelling, logs + unigram[-1])


def score_given(scorer: TreeScorer, trees: Trees) -> GivenScores:
    """For transformed trees. A sentence is a tree of rank 0 and those that follow it."""
    vocabulary = scorer.contexts.vocabulary
    encoded = vocabulary.encode(trees.words)
    totals, has_lists = word_totals(vocabulary, encoded, *trees.leaves()), bool(trees.rank.any())
    forests = scorer.contexts.forests(trees, encoded.ids)
    logs = np.concatenate([scorer.sums(forest, shared=has_lists) for forest in forests]) + totals.spelling
    is_distinct = np.ones(len(trees), np.bool_)
    if not has_lists:
        return GivenScores(totals, logs, logs, is_distinct, encoded)
    is_first = trees.rank == 0
    is_first[0] = True
    is_distinct[:] = False
    shapes = _shapes(scorer.contexts.alphabet.of_nodes(trees), trees.end, trees.roots, np.cumsum(is_first))
    is_distinct[np.unique(shapes, return_index=True)[1]] = True
    sums = np.logaddexp.reduceat(np.where(is_distinct, logs, -np.inf), np.flatnonzero(is_first))
    return GivenScores(WordTotals(*(column[is_first] for column in totals)), sums, logs, is_distinct, encoded)


@kernel
def _shapes(symbol: Array, end: Array, roots: Array, sentence: Array) -> Array:
    """A hash of each tree's sentence number, and its nodes' symbols and sizes."""
    hashes = np.empty(len(sentence), np.uint64)
    for tree in range(len(hashes)):
        hashed = mix(0, sentence[tree])
        for node in range(roots[tree], roots[tree + 1]):
            hashed = mix(mix(hashed, symbol[node]), end[node] - node)
        hashes[tree] = hashed
    return hashes
