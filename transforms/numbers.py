"""Split the tag CD by the shape of the number.

Before: (NP (CD 1987) (CD 1,200) (CD 3.5) (CD 12b) (CD three))
After:  (NP (CD-YR 1987) (CD-NM 1,200) (CD-DC 3.5) (CD-MX 12b) (CD-AL three))

YR is four digits, NM any other whole number, DC a decimal, MX digits mixed with anything else, AL no digits.
"""

import re

import numpy as np

from treelet_lm.labels import with_head
from treelet_lm.transforms.nodes import tags
from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import Trees

_SHAPES = {"AL": "[^0-9]+", "YR": "[0-9]{4}", "NM": "[0-9,]+", "DC": "[0-9,]*[.][0-9,]*", "MX": ".+"}  # in this order


def apply(trees: Trees, lists: WordLists) -> Trees:
    numbers, shape = np.flatnonzero(tags(trees, "CD")), np.full(len(trees.label), -1, np.int32)
    words, word = np.unique(trees.word[numbers], return_inverse=True)
    shape[numbers] = np.array(list(map(_shape_of, trees.words.take(words).tolist())), np.int32)[word]
    return trees.relabelled(shape, list(_SHAPES), with_head)


def _shape_of(number: str) -> int:
    return next(at for at, pattern in enumerate(_SHAPES.values()) if re.fullmatch(pattern, number))
