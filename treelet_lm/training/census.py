"""Counts words, symbols and their pairs, and from those fixes the model's ids.

Ids go by frequency and then by first appearance or spelling, so they do not depend on where shards were cut.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from treelet_lm.events.alphabet import NOTHING, UNKNOWN_TAG, Alphabet, Symbol
from treelet_lm.events.forest import forest_of_trees
from treelet_lm.events.rules import rules_in
from treelet_lm.events.vocabulary import UNKNOWN, Vocabulary
from treelet_lm.language.language import Language
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.reporting import progress
from treelet_lm.support.strings import Lexicon, Strings
from treelet_lm.training.budget import Budget
from treelet_lm.training.hash_set import HashSet
from treelet_lm.training.shards import Corpus, Shard, by_first_appearance
from treelet_lm.trees import PHRASE, Trees

_TAG_BITS = 24
_WORDS_A_TASK = 2_000_000
_MERGED_AT_ONCE = 200_000  # or half as many as have been merged, if that is more
_BYTES_A_PAIR, _BYTES_A_RULE = 250, 110  # at their peak

Part = TypeVar("Part")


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
            order = np.argsort(keys)
            keys = keys[order]
            firsts = np.flatnonzero(np.diff(keys, prepend=-1))
            keys, totals = keys[firsts], np.add.reduceat(counts[order], firsts)
        return Pairs((keys >> _TAG_BITS).astype(np.int32), (keys & (1 << _TAG_BITS) - 1).astype(np.int32), totals)


class Census(NamedTuple):
    words: Strings  # distinct, by first appearance
    tags: list[str]
    pairs: Pairs  # indices into `words` and `tags`
    symbols: Counter[Symbol]
    sentences: int


def take_census(corpus: Corpus, budget: Budget) -> Census:
    return merged(_over_groups(_census_of_group, corpus, budget, "Counting words"), budget)


def census_of(trees: Trees) -> Census:
    leaves = np.flatnonzero(trees.word != PHRASE)
    word, used = by_first_appearance(trees.word.take(leaves), trees.words.size)
    tag = trees.label.take(leaves)
    as_tag = np.bincount(tag, minlength=len(trees.labels))
    as_phrase = np.bincount(trees.label, minlength=len(trees.labels)) - as_tag
    symbols = {
        (label, is_tag): count
        for is_tag, counts in ((True, as_tag), (False, as_phrase))
        for label, count in zip(trees.labels, counts.tolist(), strict=True)
        if count
    }
    return Census(trees.words.take(used), trees.labels, Pairs.counted(word, tag), Counter(symbols), len(trees))


def merged(censuses: Iterable[Census], budget: Budget | None = None) -> Census:
    """Merges as it goes, so that memory follows the vocabulary and not the corpus."""
    waiting: list[Census] = []
    for census in censuses:
        waiting.append(census)
        pairs = [len(part.pairs.word) for part in waiting]
        if budget:
            budget.require(pairs[0] * _BYTES_A_PAIR, f"over {waiting[0].words.size:,} distinct words")
        if sum(pairs[1:]) > max(pairs[0] // 2, _MERGED_AT_ONCE):
            waiting = [_merged(waiting)]
    return _merged(waiting)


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


def rule_table(corpus: Corpus, alphabet: Alphabet, budget: Budget) -> Lexicon:
    """For whole yields: every rule, by first appearance."""

    found = _over_groups(partial(_rules_of_group, alphabet), corpus, budget, "Listing rules")
    rules = _distinct_rules(found, budget)
    return Lexicon.of(rules)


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
    words = vocabulary.words().rewritten(vocabulary.language.lowered)
    lower[vocabulary.first_word :] = vocabulary.first_word + words.distinct()[1]
    return lower


def _over_groups(work: Callable[[list[Shard]], Part], corpus: Corpus, budget: Budget, what: str) -> Iterable[Part]:
    workers = budget.spread()[0]
    groups = corpus.groups(workers.count, _WORDS_A_TASK)
    with progress(what, "words", corpus.stored_words) as advance:
        for group, part in zip(groups, workers.map(work, groups), strict=True):
            advance(Corpus(group).stored_words)
            yield part


def _census_of_group(shards: list[Shard]) -> Census:
    return merged(census_of(shard.load()[0]) for shard in shards)


def _merged(parts: list[Census]) -> Census:
    if len(parts) == 1:
        return parts[0]
    words, ids = Strings.joined(part.words for part in parts).distinct()
    starts = starts_of([part.words.size for part in parts])
    tags: dict[str, int] = {}
    symbols: Counter[Symbol] = Counter()
    columns = []
    for part, start in zip(parts, starts, strict=False):
        tag_ids = np.array([tags.setdefault(tag, len(tags)) for tag in part.tags], np.int32)
        columns.append((ids[start:].take(part.pairs.word), tag_ids.take(part.pairs.tag), part.pairs.count))
        symbols.update(part.symbols)
    pairs = Pairs.counted(*map(np.concatenate, zip(*columns, strict=True)))
    return Census(words, list(tags), pairs, symbols, sum(part.sentences for part in parts))


def _rules_of_group(alphabet: Alphabet, shards: list[Shard]) -> Strings:
    batches = (shard.load()[0] for shard in shards)
    forests = (forest_of_trees(alphabet.of_nodes(trees), trees.word, trees.end) for trees in batches)
    return _distinct_rules(rules_in(forest)[0] for forest in forests)


def _distinct_rules(parts: Iterable[Strings], budget: Budget | None = None) -> Strings:
    seen, lines, count = HashSet(), bytearray(), 0
    for part in parts:
        new = part.take(np.flatnonzero(seen.add(part.hashes())))
        lines += new.data.data
        count += new.size
        if budget:
            budget.require(budget.tables + count * _BYTES_A_RULE, f"over {count:,} distinct rules")
    del seen
    return Strings.from_lines(lines)  # type: ignore[arg-type]
