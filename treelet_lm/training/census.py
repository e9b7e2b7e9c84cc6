"""Counts words, symbols and their pairs, and from those fixes the model's ids.

Ids go by frequency and then by first appearance or spelling, so they do not depend on where shards were cut.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from treelet_lm.arrays import Array, starts_of
from treelet_lm.estimation.alphabet import NOTHING, UNKNOWN_TAG, Alphabet, Symbol
from treelet_lm.estimation.vocabulary import UNKNOWN, Vocabulary
from treelet_lm.strings import Strings
from treelet_lm.trees import PHRASE, Trees

_TAG_BITS = 24


class Pairs(NamedTuple):
    """Distinct pairs of word and tag, in order."""

    word: Array
    tag: Array
    count: Array

    @staticmethod
    def counted(word: Array, tag: Array, counts: Array | None = None) -> "Pairs":
        keys = word.astype(np.int64) << _TAG_BITS | tag
        if counts is None:
            keys, totals = np.unique(keys, return_counts=True)
        else:
            keys, index = np.unique(keys, return_inverse=True)
            totals = np.bincount(index, counts).astype(np.int64)
        return Pairs(keys >> _TAG_BITS, keys & ((1 << _TAG_BITS) - 1), totals)


class Census(NamedTuple):
    words: Strings  # distinct, by first appearance
    tags: list[str]
    pairs: Pairs  # indices into `words` and `tags`
    symbols: Counter[Symbol]
    sentences: int


def census_of(trees: Trees, lowercase: bool) -> Census:
    trees = trees.respelled(str.lower) if lowercase else trees
    leaves = np.flatnonzero(trees.word != PHRASE)
    word, tag = trees.word.take(leaves), trees.label.take(leaves)
    first_seen = np.full(trees.words.size, len(word))
    first_seen[word[::-1]] = np.arange(len(word))[::-1]
    order = np.argsort(first_seen)
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    as_tag = np.bincount(tag, minlength=len(trees.labels))
    as_phrase = np.bincount(trees.label, minlength=len(trees.labels)) - as_tag
    symbols = {
        (label, is_tag): count
        for is_tag, counts in ((True, as_tag), (False, as_phrase))
        for label, count in zip(trees.labels, counts.tolist(), strict=True)
        if count
    }
    used = trees.words.take(order[: np.count_nonzero(first_seen < len(word))])
    return Census(used, trees.labels, Pairs.counted(rank.take(word), tag), Counter(symbols), len(trees))


def merged(censuses: Iterable[Census]) -> Census:
    """Merges as it goes, so that memory follows the vocabulary and not the corpus."""
    waiting: list[Census] = []
    for census in censuses:
        waiting.append(census)
        if sum(len(part.pairs.word) for part in waiting[1:]) > max(len(waiting[0].pairs.word), 300_000):
            waiting = [_merged(waiting)]
    return _merged(waiting)


def _merged(parts: list[Census]) -> Census:
    words, ids = Strings.joined(part.words for part in parts).distinct()
    starts = starts_of([part.words.size for part in parts])
    tags: dict[str, int] = {}
    symbols: Counter[Symbol] = Counter()
    columns = []
    for part, start in zip(parts, starts, strict=False):
        tag_ids = np.array([tags.setdefault(tag, len(tags)) for tag in part.tags], np.int64)
        columns.append((ids[start + part.pairs.word], tag_ids[part.pairs.tag], part.pairs.count))
        symbols.update(part.symbols)
    pairs = Pairs.counted(*map(np.concatenate, zip(*columns, strict=True)))
    return Census(words, list(tags), pairs, symbols, sum(part.sentences for part in parts))


def ids_from(
    census: Census, min_count: int, fixed: Strings | None, lowercase: bool
) -> tuple[Alphabet, Vocabulary, Pairs]:
    """The model's symbols and words, and the pairs in their ids."""
    alphabet = Alphabet(sorted(census.symbols, key=lambda symbol: (-census.symbols[symbol], symbol)))
    word, tag, count = census.pairs
    counts = np.bincount(word, count, census.words.size).astype(np.int64)
    vocabulary = Vocabulary.learn(census.words, counts, census.sentences, min_count, fixed, lowercase)
    tag_ids = np.array([alphabet.ids.get((label, True), UNKNOWN_TAG) for label in census.tags])
    return alphabet, vocabulary, Pairs.counted(vocabulary.ids(census.words)[word], tag_ids[tag], count)


def usual_categories(pairs: Pairs, alphabet: Alphabet, vocabulary: Vocabulary) -> Array:
    """The `tag` view: the category that each word most often has."""
    word, category, count = Pairs.counted(pairs.word, alphabet.category[pairs.tag], pairs.count)
    usual = np.full(len(vocabulary), alphabet.category[UNKNOWN_TAG])
    usual[:UNKNOWN] = np.maximum(np.arange(UNKNOWN), NOTHING)
    by_count = np.argsort(count, kind="stable")
    usual[word[by_count]] = category[by_count]
    return usual


def lower_cased(vocabulary: Vocabulary) -> Array:
    """The `lower` view: words that differ only in case share a value."""
    lower = np.arange(len(vocabulary))
    lower[vocabulary.first_word :] = (
        vocabulary.first_word + vocabulary.words().rewritten(str.lower).distinct()[1]
    )
    return lower
