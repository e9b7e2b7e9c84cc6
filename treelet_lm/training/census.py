"""Counts words, symbols and their pairs, and from those fixes the model's ids.

Ids go by frequency and then by first appearance or spelling, so they do not depend on where shards were cut.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from treelet_lm.events.alphabet import UNKNOWN_TAG, Alphabet, Symbol
from treelet_lm.events.forest import forest_of_trees
from treelet_lm.events.rules import rules_in
from treelet_lm.events.vocabulary import Vocabulary
from treelet_lm.language.language import Language
from treelet_lm.support.arrays import Array
from treelet_lm.support.progress import tracked
from treelet_lm.support.strings import Lexicon, Strings
from treelet_lm.training.budget import Budget
from treelet_lm.training.shards import Corpus, Shard
from treelet_lm.trees import PHRASE, Trees

_TAG_BITS = 24
_WORDS_A_TASK = 2_000_000
_MERGED_AT_ONCE = 200_000  # or half as many as have been merged, if that is more
_BYTES_AN_ENTRY = 250  # a pair of word and tag, or a rule, at its peak


class Pairs(NamedTuple):
    """Distinct pairs of word and tag, in order."""

    word: Array
    tag: Array
    count: Array  # type: ignore[assignment]

    @staticmethod
    def counted(word: Array, tag: Array, counts: Array | None = None) -> "Pairs":
        keys = word.astype(np.int64) << _TAG_BITS | tag
        if counts is None:
            keys, totals = np.unique(keys, return_counts=True)
        else:
            keys, index = np.unique(keys, return_inverse=True)
            totals = np.bincount(index, counts).astype(np.int64)
        return Pairs((keys >> _TAG_BITS).astype(np.int32), (keys & (1 << _TAG_BITS) - 1).astype(np.int32), totals)


class Census(NamedTuple):
    words: Strings  # distinct, by first appearance
    tags: list[str]
    pairs: Pairs  # indices into `words` and `tags`
    symbols: Counter[Symbol]
    sentences: int

    @property
    def size(self) -> int:
        return len(self.pairs.word)


Found = TypeVar("Found", Census, Strings)  # of some trees: their census, or their rules
Merge = Callable[[list[Any]], Any]


def take_census(corpus: Corpus, budget: Budget) -> Census:
    return _over_shards(_census_of, _merged_census, corpus, budget, "words")


def rule_table(corpus: Corpus, alphabet: Alphabet, budget: Budget) -> Lexicon:
    """For whole yields: every rule, by first appearance."""
    return Lexicon.of(_over_shards(partial(_rules_of, alphabet), _merged_rules, corpus, budget, "rules"))


def ids_from(
    census: Census, min_count: int, fixed: Strings | None, lowercase: bool, language: Language
) -> tuple[Alphabet, Vocabulary, Pairs]:
    """The model's symbols and words, and the pairs in their ids."""
    alphabet = Alphabet(sorted(census.symbols, key=lambda symbol: (-census.symbols[symbol], symbol)))
    word, tag, count = census.pairs
    counts = np.bincount(word, count, census.words.size).astype(np.int64)
    vocabulary = Vocabulary.learn(census.words, counts, census.sentences, min_count, fixed, lowercase, language)
    tag_ids = np.array([alphabet.ids.get((label, True), UNKNOWN_TAG) for label in census.tags])
    return alphabet, vocabulary, Pairs.counted(vocabulary.ids(census.words)[word], tag_ids[tag], count)


def _over_shards(find: Callable[[Trees], Found], merge: Merge, corpus: Corpus, budget: Budget, what: str) -> Found:
    """What `find` gives for each shard's trees, all merged. A worker merges a group of shards first."""
    workers = budget.spread()[0]
    groups = corpus.groups(workers.count, _WORDS_A_TASK)
    found = zip(groups, workers.map(partial(_of_group, find, merge), groups), strict=True)
    shown = tracked(found, f"Counting {what}", "words", corpus.stored_words, lambda done: Corpus(done[0]).stored_words)

    def check(entries: int) -> None:
        budget.require(budget.tables + entries * _BYTES_AN_ENTRY, f"over {entries:,} distinct {what}")

    return _merged((part for _, part in shown), merge, check)


def _of_group(find: Callable[[Trees], Found], merge: Merge, shards: list[Shard]) -> Found:
    return _merged((find(shard.load()[0]) for shard in shards), merge, lambda _: None)


def _merged(parts: Iterable[Found], merge: Merge, check: Callable[[int], None]) -> Found:
    """Merges as it goes, so that memory follows the vocabulary and not the corpus. `check` is told the size so far."""
    waiting: list[Found] = []
    for part in parts:
        waiting.append(part)
        check(waiting[0].size)
        if sum(later.size for later in waiting[1:]) > max(waiting[0].size // 2, _MERGED_AT_ONCE):
            waiting = [merge(waiting)]
    return waiting[0] if len(waiting) == 1 else merge(waiting)


def _census_of(trees: Trees) -> Census:
    leaves = np.flatnonzero(trees.word != PHRASE)
    tag = trees.label.take(leaves)
    as_tag = np.bincount(tag, minlength=len(trees.labels))
    as_phrase = np.bincount(trees.label, minlength=len(trees.labels)) - as_tag
    symbols = {
        (label, is_tag): count
        for is_tag, counts in ((True, as_tag), (False, as_phrase))
        for label, count in zip(trees.labels, counts.tolist(), strict=True)
        if count
    }
    return Census(trees.words, trees.labels, Pairs.counted(trees.word.take(leaves), tag), Counter(symbols), len(trees))


def _merged_census(parts: list[Census]) -> Census:
    words, word_ids = Strings.united([part.words for part in parts])
    tags, tag_ids = Strings.united([Strings.of(part.tags) for part in parts])
    columns = (
        (new_word.take(part.pairs.word), new_tag.take(part.pairs.tag), part.pairs.count)
        for part, new_word, new_tag in zip(parts, word_ids, tag_ids, strict=True)
    )
    pairs = Pairs.counted(*map(np.concatenate, zip(*columns, strict=True)))
    symbols: Counter[Symbol] = sum((part.symbols for part in parts), Counter())
    return Census(words, tags.tolist(), pairs, symbols, sum(part.sentences for part in parts))


def _rules_of(alphabet: Alphabet, trees: Trees) -> Strings:
    return rules_in(forest_of_trees(alphabet.of_nodes(trees), trees.word, trees.end))[0]


def _merged_rules(parts: list[Strings]) -> Strings:
    return Strings.united(parts)[0]
