"""Writing an n-gram model as an ARPA file, which KenLM, SRILM and speech decoders read.

An n-gram's probability is the interpolated one, and its back-off is the mass that it leaves as a context.
"""

from functools import partial

import numpy as np

from treelet_lm.corpus.compression import compressed_for
from treelet_lm.estimation.rows import RowLayout, counted, pack, unpack
from treelet_lm.estimation.trie import ABSENT
from treelet_lm.events.vocabulary import SENTENCE_START, UNKNOWN
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike, replacing
from treelet_lm.support.jit.compiled import inline, lean
from treelet_lm.support.parallel import ordered_map
from treelet_lm.support.progress import progress
from treelet_lm.support.strings import NEWLINE, Strings, copy_bytes
from treelet_lm.training.ngram import END_WORD, START_WORD, NgramModel

_NEVER = -99.0  # the customary log10 probability of <s>
_DECIMALS = 6
_TAB = ord("\t")
_NUMBER_BYTES = _DECIMALS + 5  # with a sign, two digits, a point and a separator
_LINES_AT_ONCE = 1 << 16


def write_arpa(model: NgramModel, path: PathLike, jobs: int | None = None) -> list[int]:
    """Returns the number of n-grams of each order. The name's extension may ask for gz, bz2 or xz."""
    words = model.vocabulary.lexicon.strings
    words = Strings.joined([Strings.of(["", START_WORD, END_WORD]), words.take(np.arange(UNKNOWN, words.size))])
    orders = list(ordered_map(partial(_distinct, model), range(1, model.order + 1), jobs))
    sizes = [len(rows) for rows, _ in orders]
    pack_text = partial(compressed_for, path)
    with replacing(path) as file, progress("Writing", "n-grams", sum(sizes)) as advance:
        file.write(pack_text(b"\\data\\\n" + b"".join(b"ngram %d=%d\n" % size for size in enumerate(sizes, 1))))
        for length, (rows, layout) in enumerate(orders, 1):
            file.write(pack_text(b"\n\\%d-grams:\n" % length))
            blocks = [rows[first : first + _LINES_AT_ONCE] for first in range(0, len(rows), _LINES_AT_ONCE)]
            texts = ordered_map(partial(_lines, model, words, layout, path), blocks, jobs)
            for block, text in zip(blocks, texts, strict=True):
                file.write(text)
                advance(len(block))
        file.write(pack_text(b"\n\\end\\\n"))
    return sizes


def _distinct(model: NgramModel, length: int) -> tuple[Array, RowLayout]:
    """The n-grams of one length as sorted rows, with their words in reading order."""
    layout = RowLayout.for_sizes([len(model.vocabulary)] * length)
    if length == 1:
        ids = np.arange(SENTENCE_START, len(model.vocabulary), dtype=np.uint32)
        return pack(ids[None], np.arange(1), layout), layout
    rows = pack(model.events, np.array([*range(length - 2, -1, -1), model.order - 1]), layout)
    rows[:, -1] &= ~np.uint64(layout.count_mask)  # or an n-gram too frequent for its bits would take two rows
    return counted(rows[model.events[length - 2] != ABSENT], layout), layout


def _lines(model: NgramModel, words: Strings, layout: RowLayout, path: PathLike, rows: Array) -> bytes:
    grams = unpack(rows, layout)[0]
    length, columns = len(grams), np.arange(model.order)
    events = np.full((model.order, len(rows)), ABSENT, np.uint32)
    events[: length - 1], events[-1] = grams[-2::-1], grams[-1]
    logs = np.where(grams[-1] == SENTENCE_START, _NEVER, np.log10(model.probabilities(events), dtype=np.float64))
    backoffs = np.empty(0)
    if length < model.order:
        events[:length] = grams[::-1]
        backoffs = np.log10(model.table.interpolated(events, columns, length)[1], dtype=np.float64)
    text = np.empty(int(np.diff(words.starts).take(grams).sum()) + 2 * _NUMBER_BYTES * len(rows), np.uint8)
    return compressed_for(path, text[: _write(words, grams, logs, backoffs, text)].tobytes())


@inline
def _put_logarithm(text: Array, at: int, logarithm: float, after: int) -> int:
    """Write a logarithm between -99 and 0 at `text[at]`, with _DECIMALS decimals, and `after`. Returns their end."""
    digits = np.uint64(min(max(-logarithm, 0.0), 99.0) * 10**_DECIMALS + 0.5)
    if not digits:
        text[at], text[at + 1] = ord("0"), after
        return at + 2
    end = at + _DECIMALS + 3 + (digits >= 10 ** (_DECIMALS + 1))
    text[at], text[end] = ord("-"), after
    for place in range(end - 1, at, -1):
        if place == end - 1 - _DECIMALS:
            text[np.uint64(place)] = ord(".")
        else:
            text[np.uint64(place)] = np.uint64(ord("0")) + digits % np.uint64(10)
            digits //= np.uint64(10)
    return end + 1


@lean
def _write(words: Strings, grams: Array, logs: Array, backoffs: Array, text: Array) -> int:
    """Write a line for each n-gram into the bytes `text`, and return their length.

    `grams` is uint32 (order, lines), in reading order. `logs` and `backoffs` are float64 (lines,), and the highest
    order has no `backoffs`.
    """
    at = 0
    for line in range(len(logs)):
        at = _put_logarithm(text, at, logs[line], _TAB)
        for place in range(len(grams)):
            after = ord(" ") if place + 1 < len(grams) else _TAB if len(backoffs) else NEWLINE
            word = grams[place, line]
            at = copy_bytes(text, at, words.data, words.starts[word], words.starts[word + 1] - 1, after)
        if len(backoffs):
            at = _put_logarithm(text, at, backoffs[line], NEWLINE)
    return at
