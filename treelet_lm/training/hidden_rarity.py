"""Treebanks that hide what is rare in them: those that are given twice, and those that have `<unk>` for rare words.

Discounts, unknown words and closed classes are all learned from what was seen once.
"""

from collections.abc import Iterator

import numpy as np

from treelet_lm.events.vocabulary import UNKNOWN_WORD
from treelet_lm.support.reporting import log
from treelet_lm.support.strings import Lexicon, Strings
from treelet_lm.training.census import Census
from treelet_lm.training.shards import RAW, READY, Corpus, in_sample
from treelet_lm.trees import Trees

_WORDS_JUDGED = 200_000
_LEAST_SENTENCES = 100  # a few trees are repeated on purpose, so that their words are known
_LEAST_UNKNOWN = 20  # fewer tokens of <unk> are strays


def copies_in(corpus: Corpus, form: str = READY) -> float:
    """How often a sentence stands on average, if most stand several times, as in no real text. Else 1."""
    share = _WORDS_JUDGED / corpus.stored_words
    hashes = [its[in_sample(its, share)] for its in (shard.hashes(form) for shard in corpus.shards)]
    counts = np.unique(np.concatenate(hashes), return_counts=True)[1]
    return float(counts.mean()) if len(counts) >= _LEAST_SENTENCES and np.median(counts) > 1 else 1


def raw_sample(corpus: Corpus, words: int) -> Iterator[Trees]:
    """About so many words of the untransformed trees, from one copy of them."""
    copies, seen = copies_in(corpus, RAW), np.empty(0, np.uint64)
    for trees, hashes in corpus.nonempty_sample(copies * words / corpus.stored_words, RAW):
        is_new = np.zeros(len(trees), np.bool_)
        is_new[np.unique(hashes, return_index=True)[1]] = True
        is_new &= ~np.isin(hashes, seen)
        seen = np.union1d(seen, hashes)
        if copies == 1 or is_new.any():
            yield trees if copies == 1 else trees.select(is_new)


def closed_vocabulary(census: Census, min_count: int) -> Strings | None:
    """The trees' own, if `<unk>` outnumbers the words that were seen once."""
    counts = np.bincount(census.pairs.word, census.pairs.count, census.words.size)
    is_unknown = Lexicon.of(Strings.of([UNKNOWN_WORD])).find(census.words) >= 0
    if counts[is_unknown].sum() <= max(np.count_nonzero(counts == 1), _LEAST_UNKNOWN):
        return None
    log.info("The trees have %s for their rare words, so it will stand for every unknown word.", UNKNOWN_WORD)
    return census.words.take(np.flatnonzero(counts >= min_count))
