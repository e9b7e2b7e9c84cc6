"""The views of words that contexts may use in their place. Each gives every word id a value."""

from collections.abc import Iterator

import numpy as np

from treelet_lm.events.alphabet import Alphabet
from treelet_lm.events.config import Config
from treelet_lm.events.vocabulary import SENTENCE_START, Vocabulary
from treelet_lm.support.arrays import Array
from treelet_lm.training.census import Pairs, lower_cased, usual_categories
from treelet_lm.training.clusters import CLASSES, SAMPLE_WORDS, word_clusters
from treelet_lm.training.shards import Corpus


def word_views(
    config: Config, alphabet: Alphabet, vocabulary: Vocabulary, pairs: Pairs, corpus: Corpus
) -> dict[str, Array]:
    views = {"tag": usual_categories(pairs, alphabet, vocabulary)}
    if config.uses_view("lower"):
        views["lower"] = lower_cased(vocabulary)
    for name, classes in CLASSES.items():
        if config.uses_view(name):
            texts = _texts(corpus, SAMPLE_WORDS / pairs.count.sum(), vocabulary)
            views[name] = word_clusters(texts, views["tag"], classes)
    return views


def _texts(corpus: Corpus, share: float, vocabulary: Vocabulary) -> Iterator[Array]:
    for trees, _ in corpus.nonempty_sample(share):
        leaves, starts = trees.leaves()
        yield np.insert(vocabulary.ids(trees.words).take(leaves), starts[:-1], SENTENCE_START)
