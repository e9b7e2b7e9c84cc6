"""Recognising CoNLL-U and CoNLL-X, and cutting such a file between its sentences."""

import re
from collections.abc import Iterator
from itertools import islice

from treelet_lm.corpus.conll_repairs import COLUMNS_COMMENT, repaired
from treelet_lm.corpus.sources import MAX_LINE_BYTES, count_newlines
from treelet_lm.errors import InputError

_FIELD = rb"[^\t\r\n]++"
# With tabs, or with the spaces that some editors put in their place. The group is the word's head.
_WORD_LINE = re.compile(
    rb"\d++(?:(?:\t%s){5}\t(\d++|_)(?:\t%s){1,3}|(?: ++\S++){5} ++(\d++|_)(?: ++\S++){3})\s*" % (_FIELD, _FIELD)
)
_CONTENT_LINE = re.compile(rb"(?m)^(?!\d++[-.]\d)[^#\s].*")
_SENTENCE_END = re.compile(rb"\n[ \t\r]*+\n")
_LINES_JUDGED = 20


def recognises(head: bytes) -> bool:
    """Whether it names its columns, or most of its first lines have a number, five more fields and a head."""
    lines = _first_lines(head)
    return bool(COLUMNS_COMMENT.search(head)) or 2 * sum(line is not None for line in lines) > len(lines)


def is_unparsed(head: bytes) -> bool:
    """Whether the file is CoNLL-U as a tokeniser or a tagger writes it, with no heads."""
    [(usual, _)] = repaired([(head, 1)])
    return recognises(head) and all(b"_" in line.groups() for line in _first_lines(usual) if line)


def _first_lines(head: bytes) -> list[re.Match[bytes] | None]:
    return [_WORD_LINE.fullmatch(line[0]) for line in islice(_CONTENT_LINE.finditer(head), _LINES_JUDGED)]


def passages(name: str, blocks: Iterator[bytes], size: int) -> Iterator[tuple[bytes, int]]:
    """Pieces that end at the first blank line after `size` bytes, each with the number of its first line."""
    return repaired(_cut(name, blocks, size))


def _cut(name: str, blocks: Iterator[bytes], size: int) -> Iterator[tuple[bytes, int]]:
    text, line = b"", 1
    for block in blocks:
        text, begin = text + block, 0
        while blank := _SENTENCE_END.search(text, begin + size):
            yield text[begin : blank.end()], line
            begin, line = blank.end(), line + count_newlines(text[begin : blank.end()])
        text = text[begin:]
        if len(text) > size + MAX_LINE_BYTES:
            raise InputError(
                f"{name}, line {line}: no sentence ends within the next {MAX_LINE_BYTES >> 20} MB; "
                "put a blank line after each sentence"
            )
    if text:
        yield text, line
