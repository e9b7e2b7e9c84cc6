"""Rewriting text with one pass's phrases."""

from collections.abc import Iterable, Iterator

import numpy as np

from treelet_lm.corpus.sources import MAX_LINE_BYTES
from treelet_lm.phrases.blocks import SPACE, Words
from treelet_lm.phrases.table import Pass
from treelet_lm.support.arrays import Array
from treelet_lm.support.compiled import inline, lean
from treelet_lm.support.strings import Lexicon, find_bytes

_JOINER = ord("_")
_NO_PHRASE = -np.inf


def joined(blocks: Iterable[bytes], phrases: Pass, strongest_first: bool) -> Iterator[bytes]:
    """The same text, with an underscore for the white space within each phrase."""
    lexicon = Lexicon.of(phrases.pairs)
    held = b""
    for block in blocks:
        block = held + block
        words = Words.of(block)
        room = np.empty(len(block), np.uint8)
        strength = np.full(len(words.begins), _NO_PHRASE)
        _score_gaps(words, lexicon, phrases.scores, room, strength)
        settled = _settled_words(words, strength)
        cut = words.begins[settled] if settled < len(strength) else len(block)
        joins = np.zeros(settled, np.bool_)
        _choose(strength, strongest_first, joins)
        size = _rewrite(words, np.flatnonzero(joins), cut, room)
        held = block[cut:]
        if size:
            yield room[:size].tobytes()


def _settled_words(words: Words, strength: Array) -> int:
    """How many words no later block can affect: not those of a chain of phrases at the end of a cut line."""
    if not len(strength) or words.is_last[-1]:
        return len(strength)
    breaks = np.flatnonzero(strength[:-1] == _NO_PHRASE)
    chain = int(breaks[-1]) + 1 if len(breaks) else 0
    return chain if len(words.data) - words.begins[chain] < MAX_LINE_BYTES else len(strength)


@inline
def _copy(source: Array, begin: int, end: int, target: Array, at: int) -> int:
    """Copy `source[begin:end]` to `target[at]`, and return where it ends."""
    for offset in range(end - begin):
        target[np.uint64(at + offset)] = source[np.uint64(begin + offset)]
    return at + end - begin


@lean
def _score_gaps(words: Words, lexicon: Lexicon, scores: Array, room: Array, strength: Array) -> None:
    """Set `strength[i]`, float64 (words,), to the phrase's score where words i and i + 1 are one in the lexicon.

    `room` is working space, as long as the text.
    """
    data, begins, ends, is_last = words
    for word in range(len(begins) - 1):
        if is_last[word]:
            continue
        if ends[word] + 1 == begins[word + 1] and data[ends[word]] == SPACE:
            phrase = find_bytes(lexicon, data, begins[word], ends[word + 1])
        else:
            size = _copy(data, begins[word], ends[word], room, 0)
            room[size] = SPACE
            phrase = find_bytes(lexicon, room, 0, _copy(data, begins[word + 1], ends[word + 1], room, size + 1))
        if phrase >= 0:
            strength[word] = scores[phrase]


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


@lean
def _rewrite(words: Words, gaps: Array, end: int, output: Array) -> int:
    """Copy the text up to byte `end` into `output`, with a joiner after each word in `gaps`, and return its length."""
    size = done = 0
    for gap in gaps:
        size = _copy(words.data, done, words.ends[gap], output, size)
        output[size] = _JOINER
        size, done = size + 1, words.begins[gap + 1]
    return _copy(words.data, done, end, output, size)
