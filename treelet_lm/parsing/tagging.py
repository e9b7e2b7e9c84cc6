"""Which tags the first pass tries for a word, and with what weights."""

from typing import NamedTuple

import numpy as np

from treelet_lm.events.alphabet import UNKNOWN_TAG
from treelet_lm.events.vocabulary import FIRST_CLASS, Vocabulary
from treelet_lm.language.word_classes import class_names
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.jit.compiled import kernel

MOST_TAGS = 12  # for one word

_RARE = 4  # words seen this often or less show how a class is tagged
_CLASS_WEIGHT = 0.7  # in tokens
_LEAST_SHARE = 2e-4


class Tagger(NamedTuple):
    """Every array is read-only."""

    first_tag: Array  # int64 per word id, and lastly the length of `tags`
    tags: Array  # int32: symbols
    counts: Array  # float32, beside `tags`
    word_class: Array  # uint8 per word id
    class_tags: Array  # int32 (classes, MOST_TAGS)
    class_shares: Array  # float32 (classes, MOST_TAGS)
    tokens: Array  # float64 per symbol that the grammar knows: its share of all tokens
    kind_tokens: Array  # float64 per such symbol: the share of its whole kind


class Candidates(NamedTuple):
    """The tags of one sentence, in rows of MOST_TAGS."""

    size: Array  # int64 per word
    symbol: Array  # int32
    fine: Array  # float64: p(word | tag), up to a factor for each word
    coarse: Array  # float32: the same, times p(tag | its kind)


def learn_tagger(word: Array, tag: Array, counts: Array, vocabulary: Vocabulary, kind: Array) -> Tagger:
    """From distinct pairs of word id and tag, sorted by word, and their counts."""
    known = tag < len(kind)
    word, tag, counts = word[known], tag[known], counts[known]
    word_class = vocabulary.classes(vocabulary.lexicon.strings)
    class_count = len(class_names(vocabulary.language.words))
    classes = np.arange(vocabulary.first_word - FIRST_CLASS)
    word_class[FIRST_CLASS + classes] = classes
    rare = (vocabulary.counts[word] <= _RARE) | (word < vocabulary.first_word)
    weights = np.where(rare, counts, 1e-3)
    by_class: Array = np.bincount(word_class[word] * len(kind) + tag, weights, class_count * len(kind))
    by_class = by_class.reshape(class_count, len(kind))
    by_class[:, UNKNOWN_TAG] += 1e-12
    by_class += 2 * by_class.sum(axis=0) / by_class.sum()
    by_class = np.pad(by_class / by_class.sum(axis=1, keepdims=True), ((0, 0), (0, MOST_TAGS)))
    class_tags = np.argsort(-by_class, axis=1, kind="stable")[:, :MOST_TAGS]
    tokens = (np.bincount(tag, counts, len(kind)) + 0.1) / (counts.sum() + 1)
    tagger = Tagger(
        starts_of(np.bincount(word, minlength=len(vocabulary))),
        tag.astype(np.int32),
        counts.astype(np.float32),
        word_class.astype(np.uint8),
        class_tags.astype(np.int32),
        np.take_along_axis(by_class, class_tags, axis=1).astype(np.float32),
        tokens,
        np.bincount(kind, tokens)[kind],
    )
    for array in tagger:
        array.flags.writeable = False
    return tagger


@kernel
def candidates_for(tagger: Tagger, words: Array) -> Candidates:
    """The likeliest tags of each word: those seen with it, smoothed by those seen with rare words like it."""
    shape = (len(words), MOST_TAGS)
    found = Candidates(
        np.zeros(len(words), np.int64), np.zeros(shape, np.int32), np.zeros(shape), np.zeros(shape, np.float32)
    )
    weight = np.zeros(len(tagger.tokens))
    for position, word in enumerate(words):
        seen = tagger.tags[tagger.first_tag[word] : tagger.first_tag[word + 1]]
        usual, total = tagger.class_tags[tagger.word_class[word]], _CLASS_WEIGHT
        for index, tag in enumerate(seen):
            weight[tag] = tagger.counts[tagger.first_tag[word] + index]
            total += weight[tag]
        for index, tag in enumerate(usual):
            if tag < len(weight):
                weight[tag] += _CLASS_WEIGHT * tagger.class_shares[tagger.word_class[word], index]
        for slot in range(MOST_TAGS):
            best = usual[0]
            for tags in (seen, usual):
                for tag in tags:
                    best = tag if tag < len(weight) and weight[tag] > weight[best] else best
            share, weight[best] = weight[best] / total, 0
            if share < _LEAST_SHARE and slot:
                break
            found.size[position], found.symbol[position, slot] = slot + 1, best
            found.fine[position, slot] = share / tagger.tokens[best]
            found.coarse[position, slot] = share / tagger.kind_tokens[best]
        for tags in (seen, usual):
            for tag in tags:
                weight[min(tag, len(weight) - 1)] = 0
    return found
