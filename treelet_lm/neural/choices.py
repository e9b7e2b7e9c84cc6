"""What the network chooses among, and what it knows of each outcome. Both are fixed before it is trained."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np

from treelet_lm.events.contexts import Contexts
from treelet_lm.support.arrays import Array, starts_of

_STEM, _SUFFIX = 5, 3  # letters


class Choices(NamedTuple):
    """A group is a tag, whose words are chosen, or a category of phrase, whose children are.

    The network shares its probability among the outcomes that it saw in a group, and leaves the rest to the counts.
    That is far cheaper than a softmax over all words. A pair is a group and one of its outcomes.
    """

    pairs: Array  # int64, rising: group << 32 | outcome
    first_pair: Array  # int64 per group, and lastly the number of pairs
    features: Array  # int64 (outcomes, features): an outcome's vector is the sum of these rows of a table

    @staticmethod
    def seen_in(groups: Array, outcomes: Array, size: int, least: int, features: Array) -> tuple["Choices", Array]:
        """With the pairs' counts. There are `size` groups, and a pair must be seen `least` times."""
        pairs, counts = np.unique(groups.astype(np.int64) << 32 | outcomes, return_counts=True)
        pairs, counts = pairs[counts >= least], counts[counts >= least]
        return Choices(pairs, starts_of(np.bincount(pairs >> 32, minlength=size)), features), counts

    @property
    def outcomes(self) -> Array:
        """Per pair."""
        return self.pairs & 0xFFFFFFFF

    def find(self, groups: Array, outcomes: Array) -> Array:
        """The index of each pair, or -1."""
        wanted = groups.astype(np.int64) << 32 | outcomes
        found = np.searchsorted(self.pairs, wanted)
        return np.where(np.append(self.pairs, -1)[found] == wanted, found, -1)


def word_features(contexts: Contexts, seen: Array) -> Array:
    """The word, its first letters, its last letters and case, and its usual tag. So rare words learn from others."""
    vocabulary = contexts.vocabulary
    words = vocabulary.lexicon.strings.tolist()
    lowered = vocabulary.lexicon.strings.rewritten(vocabulary.language.lowered).tolist()
    stems = (word[:_STEM] for word in lowered)
    endings = ((word[-_SUFFIX:], word != typed) for word, typed in zip(lowered, words, strict=True))
    return _numbered(seen, range(len(words)), stems, endings, contexts.view_array("tag").tolist())


def symbol_features(contexts: Contexts) -> Array:
    alphabet = contexts.alphabet
    symbols = np.arange(len(alphabet))
    return _numbered(symbols, symbols.tolist(), alphabet.category.tolist(), alphabet.mark.tolist())


def _numbered(seen: Array, *features: Iterable[Hashable]) -> Array:
    """A row for each value that a `seen` outcome has. The other values of a feature share one."""
    columns, rows = [], 0
    for values in map(list, features):
        known = {value: row for row, value in enumerate(dict.fromkeys(values[at] for at in seen.tolist()), rows + 1)}
        columns.append([known.get(value, rows) for value in values])
        rows += len(known) + 1
    return np.array(columns, np.int64).T.copy()
