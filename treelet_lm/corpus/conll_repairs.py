"""Rewriting CoNLL-U that the scanner could not take as it is. Every line keeps its number."""

import re
from collections.abc import Iterable, Iterator

COLUMNS_COMMENT = re.compile(rb"#[^\w\n]*global\.columns[^\w\n]*=(.*)")

_COLUMNS = b"ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC".split()
_ID, _FORM, _HEAD, _MISC = 0, 1, 6, 9
_SPACES = rb"(?: |\xc2\xa0|\xe2\x80[\x80-\x8a\xaf]|\xe3\x80\x80)+"
_SPACE_WORD = re.compile(rb"\n\d+\t%s\t" % _SPACES)
_BLANK_LINE = re.compile(rb"(\n[ \t\r]*\n)")


def repaired(passages: Iterable[tuple[bytes, int]]) -> Iterator[tuple[bytes, int]]:
    """One file's passages in the usual ten columns, and without words that are only white space."""
    columns = _COLUMNS
    for text, line in passages:
        for place, part in enumerate(parts := COLUMNS_COMMENT.split(text)):
            if place % 2:
                columns, parts[place] = re.findall(rb"[\w:.-]+", part.upper()), b"#"
            elif columns != _COLUMNS:
                parts[place] = b"\n".join(_in_usual_columns(part.split(b"\n"), columns))
        text = b"".join(parts)
        if _SPACE_WORD.search(b"\n" + text):
            text = b"".join(map(_without_space_words, _BLANK_LINE.split(text)))
        yield text, line


def _in_usual_columns(lines: list[bytes], columns: list[bytes]) -> Iterator[bytes]:
    """From CoNLL-U Plus, which may add, leave out and reorder any. A line that lacks some is left too short to read."""
    number = 0
    for line in lines:
        fields = line.rstrip().split(b"\t" if b"\t" in line.rstrip() else None)
        if not fields or (line.startswith(b"#") and (columns[0] == b"ID" or line.count(b"\t") + 1 < len(columns))):
            number = 0
            yield line
        elif len(fields) != len(columns):
            yield b"0"
        else:
            number += 1
            named = {b"ID": b"%d" % number} | dict(zip(columns, fields, strict=True))
            yield b"\t".join(named.get(column, b"_") for column in _COLUMNS)


def _without_space_words(sentence: bytes) -> bytes:
    """spaCy makes a word of a second space. Its dependents go to its head, and the words after it move up."""
    rows = [line.split(b"\t") for line in sentence.split(b"\n")]
    words = [row for row in rows if len(row) > _HEAD and not row[_ID].startswith(b"#")]
    heads = {row[_ID]: row[_HEAD] for row in words if row[_ID].isdigit() and re.fullmatch(_SPACES, row[_FORM])}

    def renumbered(number: re.Match[bytes]) -> bytes:
        return b"%d" % (int(number[0]) - sum(int(space) < int(number[0]) for space in heads))

    for before, row in zip([[], *words], words, strict=False):
        if row[_ID] in heads:
            row[:], before[_MISC:] = [b"#"], [b"_"] * (len(before) > _MISC)  # so a space follows the word before
            continue
        for _ in heads:
            row[_HEAD] = heads.get(row[_HEAD], row[_HEAD])
        row[_ID], row[_HEAD] = (re.sub(rb"(?<![.\d])\d{1,9}", renumbered, row[column]) for column in (_ID, _HEAD))
    return b"\n".join(map(b"\t".join, rows))
