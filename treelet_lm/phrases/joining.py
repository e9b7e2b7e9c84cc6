"""Rewriting text with one pass's phrases."""

from collections.abc import Iterable, Iterator

import numpy as np

from treelet_lm.corpus.sources import MAX_LINE_BYTES
from treelet_lm.phrases.blocks import Words
from treelet_lm.phrases.table import Pass
from treelet_lm.support.arrays import Array, ranges
from treelet_lm.support.jit.compiled import lean
from treelet_lm.support.strings import Lexicon, Strings, intern

_JOINER = ord("_")
_NO_PHRASE = -np.inf


def joined(blocks: Iterable[bytes], phrases: Pass, strongest_first: bool) -> Iterator[bytes]:
    """The same text, with an underscore for the white space within each phrase."""
    strengths, held = _Strengths(phrases), b""
    for block in blocks:
        words = Words.of(block := held + block)
        strength = strengths.after(words)
        settled = _settled_words(words, strength)
        cut = words.begins[settled] if settled < len(strength) else len(block)
        joins = np.zeros(settled, np.bool_)
        _choose(strength, strongest_first, joins)
        held = block[cut:]
        if cut:
            yield _closed(words, np.flatnonzero(joins), cut)


class _Strengths:
    def __init__(self, phrases: Pass) -> None:
        words, ids = Strings.from_lines(phrases.pairs.data.tobytes().replace(b" ", b"\n")).distinct()
        keys = ids[::2].astype(np.int64) << 32 | ids[1::2]
        self._words, self._keys, self._scores = Lexicon.of(words), np.sort(keys), phrases.scores[np.argsort(keys)]

    def after(self, words: Words) -> Array:
        """float64 per word: the score of the phrase that it makes with the next, or _NO_PHRASE."""
        distinct, local = intern(words.data, words.begins, words.ends)
        ids, strength = self._words.find(distinct).take(local).astype(np.int64), np.full(len(local), _NO_PHRASE)
        keys = ids[:-1] << 32 | ids[1:]
        gaps = np.flatnonzero((keys >= 0) & ~words.is_last[:-1])
        places = self._keys.searchsorted(keys[gaps]).clip(max=len(self._keys) - 1)
        strength[gaps] = np.where(self._keys[places] == keys[gaps], self._scores[places], _NO_PHRASE)
        return strength


def _settled_words(words: Words, strength: Array) -> int:
    """How many words no later block can affect: not those of a chain of phrases at the end of a cut line."""
    if not len(strength) or words.is_last[-1]:
        return len(strength)
    breaks = np.flatnonzero(strength[:-1] == _NO_PHRASE)
    chain = int(breaks[-1]) + 1 if len(breaks) else 0
    return chain if len(words.data) - words.begins[chain] < MAX_LINE_BYTES else len(strength)


@lean
def _choose(strength: Array, strongest_first: bool, joins: Array) -> None:
    """Mark gaps to close, no two adjacent.

    Taking the strongest first needs no sorting: the top of a rising run wins, then every other gap below it.
    """
    gap = 0
    while gap < len(joins):
        if strength[gap] == _NO_PHRASE:
            gap += 1
            continue
        top = gap
        while strongest_first and strength[top + 1] > strength[top]:
            top += 1
        for chosen in range(top, gap - 1, -2):
            joins[chosen] = True
        gap = top + 2


def _closed(words: Words, gaps: Array, end: int) -> bytes:
    """The text up to byte `end`, with a joiner for the white space after each word in `gaps`."""
    text, begins, ends = words.data[:end].copy(), words.ends[gaps], words.begins[gaps + 1]
    text[begins] = _JOINER
    return np.delete(text, ranges(begins + 1, ends - begins - 1)).tobytes()
