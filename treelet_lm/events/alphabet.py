"""The closed alphabet of tags and phrase labels."""

from collections.abc import Iterable
from functools import cached_property
from itertools import repeat

import numpy as np

from treelet_lm.labels import ROOT, category, head_mark
from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import kernel
from treelet_lm.trees import PHRASE, Trees

# Id 0 is the trie's ABSENT. NOTHING pads contexts, and every id after it is an outcome.
NOTHING, STOP, UNKNOWN_TAG, UNKNOWN_PHRASE, ROOT_SYMBOL = 1, 2, 3, 4, 5
NO_MARK = 1

Symbol = tuple[str, bool]  # a label, and whether it is a tag

_RESERVED = [("", False), ("<none>", False), ("<stop>", False), ("<tag>", True), ("<phrase>", False), (ROOT, False)]


class Alphabet:
    """Symbols by id, with the id of each one's bare category and head mark."""

    def __init__(self, symbols: Iterable[Symbol]) -> None:
        self.symbols: list[Symbol] = list(dict.fromkeys([*_RESERVED, *((label, tag) for label, tag in symbols)]))
        self.ids = {symbol: index for index, symbol in enumerate(self.symbols) if index > STOP}
        self.labels = [label for label, _ in self.symbols]
        self.is_tag = np.array([is_tag for _, is_tag in self.symbols])
        categories: dict[Symbol, int] = {}
        marks = {"": NO_MARK}
        self.category = np.array(
            [categories.setdefault((category(label), tag), len(categories)) for label, tag in self.symbols], np.int32
        )
        self.mark = np.array(
            [marks.setdefault(head_mark(*symbol), len(marks) + 1) for symbol in self.symbols], np.int32
        )
        self.categories = [name for name, _ in categories]

    def __len__(self) -> int:
        return len(self.symbols)

    @property
    def outcomes(self) -> int:
        """How many things a child can be, the stop included."""
        return len(self) - STOP

    def of_nodes(self, trees: Trees) -> Array:
        """int32 per node: its symbol."""
        ids = [list(map(known.get, trees.labels, repeat(unknown))) for known, unknown in self._by_kind]
        return _symbols(np.array(ids, np.int32), trees.label, trees.word)

    @cached_property
    def _by_kind(self) -> list[tuple[dict[str, int], int]]:
        """For phrases and then for tags: the id of each label, and of any other."""
        return [
            ({label: index for (label, tag), index in self.ids.items() if tag == is_tag}, unknown)
            for is_tag, unknown in ((False, UNKNOWN_PHRASE), (True, UNKNOWN_TAG))
        ]


@kernel
def _symbols(ids: Array, label: Array, word: Array) -> Array:
    symbol = np.empty(len(label), np.int32)
    for node in range(len(label)):
        symbol[node] = ids[np.uint32(word[node] != PHRASE), np.uint32(label[node])]
    return symbol
