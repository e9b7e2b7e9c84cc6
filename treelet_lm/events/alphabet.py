"""The closed alphabet of tags and phrase labels."""

from collections.abc import Iterable

import numpy as np

from treelet_lm.labels import ROOT, category, head_mark
from treelet_lm.support.arrays import Array, looked_up
from treelet_lm.trees import PHRASE, Trees

# Id 0 is the trie's ABSENT. NOTHING pads contexts, and every id after it is an outcome.
NOTHING, STOP, UNKNOWN_TAG, UNKNOWN_PHRASE, ROOT_SYMBOL = 1, 2, 3, 4, 5
NO_MARK = 1

Symbol = tuple[str, bool]  # a label, and whether it is a tag

_UNKNOWN = {False: UNKNOWN_PHRASE, True: UNKNOWN_TAG}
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
        ids = [self.ids.get((label, is_tag), unknown) for label in trees.labels for is_tag, unknown in _UNKNOWN.items()]
        return looked_up(np.array(ids, np.int32), 2 * trees.label + (trees.word != PHRASE))
