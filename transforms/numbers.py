"""Split the tag CD by the shape of the number.

Before: (NP (CD 1987) (CD 1,200) (CD 3.5) (CD 12b) (CD three))
After:  (NP (CD-YR 1987) (CD-NM 1,200) (CD-DC 3.5) (CD-MX 12b) (CD-AL three))

YR is four digits, NM any other whole number, DC a decimal, MX digits mixed with anything else, AL no digits.
"""

import numpy as np

from treelet_lm.labels import with_head
from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import lean
from treelet_lm.support.strings import Strings
from treelet_lm.transforms.nodes import tags
from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import Trees

SHAPES = ("YR", "NM", "DC", "MX", "AL")
YEAR, WHOLE, DECIMAL, MIXED, LETTERS = range(len(SHAPES))
ZERO, NINE, COMMA, POINT = b"09,."


def apply(trees: Trees, lists: WordLists) -> Trees:
    shape = np.full(len(trees.label), -1, np.int32)
    _classify(np.flatnonzero(tags(trees, "CD")), trees.word, trees.words, shape)
    return trees.relabelled(shape, SHAPES, with_head)


@lean
def _classify(numbers: Array, word: Array, words: Strings, shape: Array) -> None:
    """Fill in `shape`, int32 per node, with an index into SHAPES for each of the nodes in `numbers`."""
    for node in numbers:
        spelling = words.data[words.starts[word[node]] : words.starts[word[node] + 1] - 1]
        digits = commas = points = 0
        for character in spelling:
            digits += ZERO <= character <= NINE
            commas += character == COMMA
            points += character == POINT
        if digits == 0:
            shape[node] = LETTERS
        elif digits + commas + points < len(spelling) or points > 1:
            shape[node] = MIXED
        elif points == 1:
            shape[node] = DECIMAL
        else:
            shape[node] = YEAR if digits == len(spelling) == 4 else WHOLE
