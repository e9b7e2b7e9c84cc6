"""Treebanks that hide what is rare in them: those that are given twice, and those that have `<unk>` for rare words.

Discounts, unknown words and closed classes are all learned from what was seen once.
"""

from collections.abc import Iterator

import numpy as np

from treelet_lm.events.vocabulary import UNKNOWN_WORD
from treelet_lm.support.progress import log
from treelet_lm.support.strings import Lexicon, Strings
from treelet_lm.training.census import Census
from treelet_lm.training.shards import Corpus, in_sample, once_each
from treelet_lm.trees import Trees

_WORDS_JUDGED = 200_000
_LEAST_SENTENCES = 100  # a few trees are repeated on purpose, so that their words are known
_LEAST_UNKNOWN = 20  # fewer tokens of <unk> are strays


def copies_in(corpus: Corpus) -> int:
    """How many times over the treebank was given. Sentences that recur by chance do not stand in like multiples."""
    share = _WORDS_JUDGED / corpus.stored_words
    hashes = [its[in_sample(its, share)] for its in (shard.hashes() for shard in corpus.shards)]
    counts = np.unique(np.concatenate(hashes), return_counts=True)[1]
    copies = int(np.median(counts)) if len(counts) >= _LEAST_SENTENCES else 1
    return copies if np.count_nonzero(counts % copies) <= len(counts) / 4 else 1


def raw_sample(corpus: Corpus, words: int) -> Iterator[Trees]:
    """About so many words of the untransformed trees, from one copy of them."""
    copies = copies_in(corpus)
    sample = corpus.nonempty_sample(copies * words / corpus.stored_words)
    return once_each(sample) if copies > 1 else (trees for trees, _ in sample)


def closed_vocabulary(census: Census, min_count: int) -> Strings | None:
    """The trees' own, if `<unk>` outnumbers the words that were seen once."""
    counts = np.bincount(census.pairs.word, census.pairs.count, census.words.size)
    is_unknown = Lexicon.of(Strings.of([UNKNOWN_WORD])).find(census.words) >= 0
    if counts[is_unknown].sum() <= max(np.count_nonzero(counts == 1), _LEAST_UNKNOWN):
        return None
    log.info("The trees have %s for their rare words, so it will stand for every unknown word.", UNKNOWN_WORD)
    return census.words.take(np.flatnonzero(counts >= min_count))
