"""The plain grammar: the binary rules and the tags' words that were seen, without hidden states.

It is what the grammar with states backs off to, so it weighs a rule by the square root of its count, and leaves some
probability to every rule and word that was not seen.
"""

from typing import NamedTuple

import numpy as np

from treelet_lm.events.alphabet import UNKNOWN_TAG, Alphabet
from treelet_lm.events.vocabulary import UNKNOWN
from treelet_lm.latent.binarising import ITEM_BITS, Binarised
from treelet_lm.latent.chart import Chart
from treelet_lm.latent.grammar import NO_CHILD, UNSEEN, frozen
from treelet_lm.parsing.hypergraph import NONE
from treelet_lm.parsing.tagging import Tagger
from treelet_lm.support.arrays import Array

_FIELD = (1 << ITEM_BITS) - 1
_NEW_TAGS = 0.3  # the weight that a word spreads over the tags of its class; a pair seen once has 1
_LEAST_SHARE = 1e-4  # of a class, for any tag


class Rules(NamedTuple):
    """A rule's probability is its `seen`, if it has one, plus its parent's `spare` times a guess."""

    keys: Array  # int64 per rule, rising: the parent, and under it the two children or a word id
    seen: Array  # float64 per rule
    spare: Array  # float64 per symbol
    is_tag: Array  # bool per symbol
    as_child: Array  # float64 per symbol: the guess for a child
    word_class: Array  # uint8 per word id
    as_word: Array  # float64 (symbols of the alphabet, classes): the guess for each word of a class

    def symbols(self) -> Array:
        """int32 (3, rules): the parent, the left child and the right one."""
        parent, left, right = parts_of(self.keys)
        return np.array(
            [parent, *(np.where(self.is_tag[parent], NO_CHILD, child) for child in (left, right))], np.int32
        )

    def find(self, keys: Array) -> tuple[Array, Array]:
        """Each key's rule or UNSEEN, and its probability."""
        rule = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1).astype(np.int32)
        is_seen, (parent, left, right) = self.keys[rule] == keys, parts_of(keys)
        guess, of_tags = np.empty(len(keys)), self.is_tag[parent]
        guess[of_tags] = self.as_word[parent[of_tags], self.word_class[word_of(keys[of_tags])]]
        guess[~of_tags] = self.as_left_child(parent[~of_tags], left[~of_tags]) * self.as_child[right[~of_tags]]
        return np.where(is_seen, rule, UNSEEN), is_seen * self.seen[rule] + self.spare[parent] * guess

    def as_left_child(self, parent: Array, left: Array) -> Array:
        """A finished phrase may have no left child. It and an unfinished one may have a symbol, or their own @."""
        size = len(self.as_word)
        is_own, is_finished = left == parent % size + size, parent < size
        return (self.as_child[left] + is_own + ((left == NO_CHILD) & is_finished)) / (2 + is_finished)

    def chart(self, shape: Binarised) -> Chart:
        """Each item is allowed its first state only."""
        rule, plain = self.find(keys_of(shape))
        allowed = np.ones(len(shape.symbol), np.int64)
        return Chart(shape.goals, shape.graph, shape.symbol, allowed, rule, plain.astype(np.float32))


def key_of(parent: Array, below: Array) -> Array:
    return parent.astype(np.int64) << 2 * ITEM_BITS | below


def parts_of(keys: Array) -> tuple[Array, Array, Array]:
    return keys >> 2 * ITEM_BITS, keys >> ITEM_BITS & _FIELD, keys & _FIELD


def word_of(keys: Array) -> Array:
    return keys & (1 << 2 * ITEM_BITS) - 1


def keys_of(shape: Binarised) -> Array:
    """int64 per arc."""
    (first_arc, left, right), symbol = shape.graph, np.append(shape.symbol, NO_CHILD).astype(np.int64)
    arcs, children = np.diff(first_arc), symbol[left] << ITEM_BITS | symbol[right]  # NONE finds NO_CHILD
    return key_of(shape.symbol.repeat(arcs), np.where(right == NONE, shape.word.repeat(arcs), children))


def learn_rules(keys: Array, counts: Array, alphabet: Alphabet, tagger: Tagger) -> Rules:
    """From distinct keys in rising order, and their counts."""
    size, (parent, _, right) = len(alphabet), parts_of(keys)
    is_tag = np.append(alphabet.is_tag, np.zeros(size, np.bool_))
    as_child = np.bincount(right[~is_tag[parent]], minlength=2 * size) + 0.0
    as_child[UNKNOWN_TAG:size] += 0.1

    as_word = np.zeros((max(size, tagger.class_tags.max() + 1), len(tagger.class_tags)))
    as_word[tagger.class_tags, np.arange(len(tagger.class_tags))[:, None]] = tagger.class_shares
    as_word = _NEW_TAGS * (as_word[:size] + _LEAST_SHARE)
    for_words = as_word @ np.bincount(tagger.word_class[UNKNOWN:], minlength=as_word.shape[1])
    spare = np.where(is_tag, np.tile(for_words, 2), np.bincount(parent, counts == 1, 2 * size) + 1)
    whole = np.bincount(parent, np.sqrt(counts), 2 * size) + spare
    seen, guesses = np.sqrt(counts) / whole[parent], as_word / for_words[:, None]
    arrays = keys, seen, spare / whole, is_tag, as_child / as_child.sum(), tagger.word_class.copy(), guesses
    return Rules(*map(frozen, arrays))
