"""One pass over CoNLL-U or CoNLL-X that finds each sentence's words and tokens, or the reason why it is broken.

A word is a line with a whole number, and has a tag and a head. A token is what was typed: one word, or the line
of a range such as `4-5` with the words that it covers. Empty nodes, such as `7.1`, are passed over.
"""

from typing import NamedTuple

import numpy as np

from treelet_lm.corpus.bracket_tokens import BLANK, NEWLINE, key_of, kind_at, line_end, skip_kind
from treelet_lm.corpus.skip_causes import BAD_COLUMNS, BAD_HEAD, BAD_NUMBERS, NO_FORMS, SOUND
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, internal, lean

NO_HEAD = -1  # `_` in the column of heads

_ID, _FORM, _UPOS, _FEATS, _HEAD, _RELATION, _MISC = 0, 1, 3, 5, 6, 7, 9
_MOST_COLUMNS = 10
_TAB, _SPACE = ord("\t"), ord(" ")
_BYTE_ORDER_MARK = int.from_bytes(b"\xef\xbb\xbf")
_TEXT_COMMENT = np.frombuffer(b"# text =", np.uint8)
_NO_SPACE = np.frombuffer(b"SpaceAfter=No", np.uint8)
_WORDS, _TOKENS, _SENTENCES = range(3)


class Rows(NamedTuple):
    """A span is where some text begins and ends. Broken sentences have words and tokens too."""

    data: Array  # uint8: the text
    word_form: Array  # int32 (words, 2): a span
    tag: Array  # int32 (words, 2): the span of the three columns of tags and features
    relation: Array  # int32 (words, 2): a span
    head: Array  # int32 per word: the number of its head in the sentence, 0 for a root, or NO_HEAD
    token: Array  # int32 per word: the index of its token
    form: Array  # int32 (tokens, 2): a span
    glued: Array  # bool per token: no space follows it
    header: Array  # int64 per sentence: where its comments start in the text
    offset: Array  # int64 per sentence: where its first word does
    first_word: Array  # int64 per sentence, and lastly the number of words
    cause: Array  # uint8 per sentence: SOUND, or why it is broken


def scan(data: Array, starts: Array, lines: int) -> Rows:
    """Scan the passages `data[starts[i] : starts[i + 1]]`, which hold `lines` newlines in all."""
    word_form, tag, relation, form = np.empty((4, lines, 2), np.int32)
    (head, token), (header, offset, first_word) = np.empty((2, lines), np.int32), np.empty((3, lines + 1), np.int64)
    glued, cause, counts = np.empty(lines, bool), np.empty(lines, np.uint8), np.zeros(3, np.int64)
    rows = Rows(data, word_form, tag, relation, head, token, form, glued, header, offset, first_word, cause)
    _scan_passages(data, starts, rows, np.empty((_MOST_COLUMNS + 1, 2), np.int64), counts)
    words, tokens, sentences = counts
    first_word[sentences] = words
    sizes = (len(data), *[words] * 5, tokens, tokens, sentences, sentences, sentences + 1, sentences)
    return Rows(*(field[:size] for field, size in zip(rows, sizes, strict=True)))


@internal
def _split(data: Array, at: int, end: int, columns: Array) -> int:
    """Put the spans of a line's columns in `columns`, and count them. Spaces part them only if no tab does."""
    while kind_at(data, end - 1) == BLANK:
        end -= 1
    separator = _SPACE
    for place in range(at, end):
        if data[np.uint64(place)] == _TAB:
            separator = _TAB
            break
    count = 0
    while at < end and count <= _MOST_COLUMNS:
        columns[count, 0] = at
        while at < end and data[np.uint64(at)] != separator:
            at += 1
        columns[count, 1], count = at, count + 1
        at = at + 1 if separator == _TAB else skip_kind(data, at, BLANK)
    return count


@inline
def _number(data: Array, at: int) -> tuple[int, int]:
    """The number of up to nine digits at `at`, or -1 if there is none, and where it ends."""
    number, end = 0, at
    while ord("0") <= data[np.uint64(end)] <= ord("9") and end - at < 9:
        number, end = 10 * number + data[np.uint64(end)] - ord("0"), end + 1
    return number if end > at else -1, end


@inline
def _has_at(data: Array, at: int, end: int, wanted: Array) -> bool:
    """Whether `data[at:end]` starts with the bytes `wanted`."""
    size = 0
    while size < len(wanted) and at + size < end and data[np.uint64(at + size)] == wanted[size]:
        size += 1
    return size == len(wanted)


@inline
def _add_token(data: Array, rows: Rows, columns: Array, count: int, counts: Array) -> None:
    """Note the form of a line that `_split` found `count` columns in, and whether it has `SpaceAfter=No`."""
    token, glued = counts[_TOKENS], False
    if count > _MISC:
        for at in range(columns[_MISC, 0], columns[_MISC, 1] - len(_NO_SPACE) + 1):
            is_attribute = at == columns[_MISC, 0] or data[at - 1] == ord("|")
            glued |= is_attribute and _has_at(data, at, columns[_MISC, 1], _NO_SPACE)
    rows.form[token, 0], rows.form[token, 1], rows.glued[token] = columns[_FORM, 0], columns[_FORM, 1], glued
    counts[_TOKENS] += 1


@inline
def _add_word(data: Array, rows: Rows, columns: Array, counts: Array) -> bool:
    """Returns whether its head is a number or `_`."""
    word = counts[_WORDS]
    rows.word_form[word, 0], rows.word_form[word, 1] = columns[_FORM, 0], columns[_FORM, 1]
    rows.tag[word, 0], rows.tag[word, 1] = columns[_UPOS, 0], columns[_FEATS, 1]
    rows.relation[word, 0], rows.relation[word, 1] = columns[_RELATION, 0], columns[_RELATION, 1]
    head, end = _number(data, columns[_HEAD, 0])
    rows.head[word], rows.token[word] = head, counts[_TOKENS] - 1
    counts[_WORDS] += 1
    return end + (head == NO_HEAD and data[end] == ord("_")) == columns[_HEAD, 1] > columns[_HEAD, 0]


@internal
def _glue_by_text(data: Array, rows: Rows, text: int, first: int, last: int) -> None:
    """Mark the tokens from `first` to `last` that another follows at once in the `# text` line at `text`."""
    end = line_end(data, text)
    for token in range(first, last - 1):
        text = skip_kind(data, text, BLANK)
        if not _has_at(data, text, end, data[rows.form[token, 0] : rows.form[token, 1]]):
            return
        text += rows.form[token, 1] - rows.form[token, 0]
        rows.glued[token] |= _has_at(data, text, end, data[rows.form[token + 1, 0] : rows.form[token + 1, 1]])


@internal
def _scan_sentence(data: Array, at: int, stop: int, rows: Rows, columns: Array, counts: Array) -> int:
    """Read lines up to a blank one, or one that is numbered 1 again. Returns where the next sentence may start."""
    sentence, first_token = counts[_SENTENCES], counts[_TOKENS]
    rows.first_word[sentence], rows.header[sentence], has_forms = counts[_WORDS], at, False
    cause, words, covered, text, start, comments = SOUND, 0, 0, -1, -1, -1  # covered: the last word of a range
    while at < stop:
        at = skip_kind(data, at + 3 * (key_of(data, at, at + 3) == _BYTE_ORDER_MARK), BLANK)
        end = line_end(data, at)
        if kind_at(data, at) == NEWLINE:
            at += 1
            break
        if data[at] == ord("#"):
            comments = at if comments < 0 else comments
            text = at + len(_TEXT_COMMENT) if start < 0 and _has_at(data, at, end, _TEXT_COMMENT) else text
            at = end + 1
            continue
        count = _split(data, at, end, columns)
        number, after = _number(data, at)
        if number == 1 and data[after] != ord(".") and words > 1:
            at = at if comments < 0 else comments
            break
        start, comments = at if start < 0 else start, -1
        if not _RELATION < count <= _MOST_COLUMNS or skip_kind(data, columns[_FORM, 0], BLANK) >= columns[_FORM, 1]:
            cause = cause or BAD_COLUMNS
        elif data[after] == ord("-"):
            last, after = _number(data, after + 1)
            if number != words + 1 or covered > words or last < number or after != columns[_ID, 1]:
                cause = cause or BAD_NUMBERS
            covered = last
            _add_token(data, rows, columns, count, counts)
        elif number < 0 or data[after] != ord("."):
            words += 1
            has_forms |= data[columns[_FORM, 0]] != ord("_") or columns[_FORM, 1] > columns[_FORM, 0] + 1
            if number != words or after != columns[_ID, 1]:
                cause = cause or BAD_NUMBERS
            if words > covered:
                _add_token(data, rows, columns, count, counts)
            if not _add_word(data, rows, columns, counts):
                cause = cause or BAD_HEAD
        at = end + 1
    if start >= 0:
        rows.offset[sentence] = start
        cause = cause or BAD_NUMBERS * (covered > words or words == 0)
        rows.cause[sentence] = cause or NO_FORMS * (words > 1 and not has_forms)
        counts[_SENTENCES] += 1
        if text >= 0:
            _glue_by_text(data, rows, text, first_token, counts[_TOKENS])
    return at


@lean
def _scan_passages(data: Array, starts: Array, rows: Rows, columns: Array, counts: Array) -> None:
    """Fill `rows`, and put the numbers of words, tokens and sentences in `counts`. `columns` is scratch."""
    for passage in range(len(starts) - 1):
        at = starts[passage]
        while at < starts[passage + 1]:
            at = _scan_sentence(data, at, starts[passage + 1], rows, columns, counts)
