"""The views of words that contexts may use in their place. Each gives every word id a value."""

from collections.abc import Iterator

import numpy as np

from treelet_lm.events.alphabet import NOTHING, UNKNOWN_TAG, Alphabet
from treelet_lm.events.config import Config
from treelet_lm.events.vocabulary import SENTENCE_START, UNKNOWN, Vocabulary
from treelet_lm.support.arrays import Array
from treelet_lm.training.census import Pairs
from treelet_lm.training.shards import Corpus
from treelet_lm.training.word_clusters import CLASSES, SAMPLE_WORDS, word_clusters


def word_views(
    config: Config, alphabet: Alphabet, vocabulary: Vocabulary, pairs: Pairs, corpus: Corpus
) -> dict[str, Array]:
    views = {"tag": _usual_categories(pairs, alphabet, vocabulary)}
    if config.uses_view("lower"):
        views["lower"] = _lower_cased(vocabulary)
    for name, classes in CLASSES.items():
        if config.uses_view(name):
            texts = _texts(corpus, SAMPLE_WORDS / pairs.count.sum(), vocabulary)
            views[name] = word_clusters(texts, views["tag"], classes)
    return views


def _texts(corpus: Corpus, share: float, vocabulary: Vocabulary) -> Iterator[Array]:
    for trees, _ in corpus.nonempty_sample(share):
        leaves, starts = trees.leaves()
        yield np.insert(vocabulary.ids(trees.words).take(leaves), starts[:-1], SENTENCE_START)


def _usual_categories(pairs: Pairs, alphabet: Alphabet, vocabulary: Vocabulary) -> Array:
    """The `tag` view: the category that each word most often has."""
    word, category, count = Pairs.counted(pairs.word, alphabet.category[pairs.tag], pairs.count)
    usual = np.full(len(vocabulary), alphabet.category[UNKNOWN_TAG])
    usual[:UNKNOWN] = np.maximum(np.arange(UNKNOWN), NOTHING)
    by_count = np.argsort(count, kind="stable")
    usual[word[by_count]] = category[by_count]
    return usual


def _lower_cased(vocabulary: Vocabulary) -> Array:
    """The `lower` view: words that differ only in case share a value."""
    lower = np.arange(len(vocabulary))
    words = vocabulary.words().rewritten(vocabulary.language.lowered)
    lower[vocabulary.first_word :] = vocabulary.first_word + words.distinct()[1]
    return lower
