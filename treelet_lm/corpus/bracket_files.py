"""Cutting a file of bracketed trees between its trees, without parsing it."""

import re
from collections.abc import Iterator

import numpy as np

from treelet_lm.corpus.bracket_tokens import ROOT_LABELS
from treelet_lm.corpus.sources import MAX_LINE_BYTES, count_newlines
from treelet_lm.errors import InputError

TRANSFORMS_HEADER = "# treelet-lm transforms="

_HEADER = re.compile(re.escape(TRANSFORMS_HEADER.encode()) + rb"(\S+)")
_ROOT = re.compile(rb"\(\s*+(?:%s)\s*+\(" % "|".join(ROOT_LABELS).encode())
_FLUSH_BRACKET = re.compile(rb"(?<=\n)\(")
_BLANK_LINE = re.compile(rb"\)[^\n()]*+\n[ \t\r]*+\n")
_PARTING = re.compile(rb"\n(?<=[)\r ]\n)[ \t\r]*+\n")  # starts with a rare byte, so it is quick to seek
_NUMBER = re.compile(rb"-?[\d.]+\s")
_REST_OF_LINE = re.compile(rb"[^\n(]*+\n(?>(?:[ \t\r]*+\n)*)")
_WORD = re.compile(rb"\s[^\s()]++(?=\s*+\))")
_SAMPLE_BYTES = 16 << 10


def transforms_of(head: bytes) -> str | None:
    """The hash in a header that stands before the first tree."""
    header = _HEADER.search(head)
    is_first = header and not re.search(rb"(?m)^[^#\n]*\(", head[: header.start()])
    return header[1].decode(errors="replace") if header and is_first else None


def passages(name: str, blocks: Iterator[bytes], size: int) -> Iterator[tuple[bytes, int]]:
    """Pieces of a little over `size` bytes, each with the number of its first line."""
    held = [next(blocks)]
    transforms = transforms_of(held[0])
    first_look = min(size, MAX_LINE_BYTES) // 4 + 1  # how far beyond `size` to seek a place to cut
    line, look, cut_at_blank = 1, first_look, False
    while True:
        length = sum(map(len, held))
        while length <= size + look and (block := next(blocks, b"")):
            held.append(block)
            length += len(block)
        text = b"".join(held)
        cut = length if length <= size + look else _cut(text, size, size + look)
        if cut is None and look < MAX_LINE_BYTES:
            held, look = [text], min(4 * look, MAX_LINE_BYTES)
            continue
        cut = cut or _last_balanced(text[: size + look])
        if not cut:
            raise InputError(
                f"{name}, line {line}: no tree ends within the next {MAX_LINE_BYTES >> 20} MB; "
                "check the brackets, and that this file is a treebank"
            )
        passage, held, look = text[:cut], [text[cut:]], first_look
        _check_headers(name, passage, line, transforms)
        if cut == length:
            # Where blank lines end the lists, the last of them may lack its own.
            is_parted = cut_at_blank or _PARTING.search(passage)
            yield passage + b"\n\n" * bool(is_parted), line
            return
        yield passage, line
        line += count_newlines(passage)
        cut_at_blank = bool(_BLANK_LINE.match(passage, passage.rfind(b")")))


def _cut(text: bytes, begin: int, end: int) -> int | None:
    """A place in `text[begin:end]` that is surely between two trees, and not inside a k-best list."""
    opening = _ROOT if _ROOT.search(text, 0, min(end, _SAMPLE_BYTES)) else _FLUSH_BRACKET
    parting = _PARTING.search(text, begin, end)
    if parting and (opening.match(text, parting.end(), end) or _NUMBER.match(text, parting.end(), end)):
        return parting.end()
    starts = (match.start() for match in opening.finditer(text, begin, end))
    previous, this = next(starts, 0), next(starts, 0)
    for following in starts:
        close = text.rfind(b")", previous, this)
        is_new_sentence = _WORD.findall(text, previous, this) != _WORD.findall(text, this, following)
        if close >= 0 and (is_new_sentence or _BLANK_LINE.match(text, close)):
            rest = _REST_OF_LINE.match(text, close + 1)
            return rest.end() if rest else close + 1
        previous, this = this, following
    return None


def _last_balanced(text: bytes) -> int:
    """The last place where a tree closes, for text whose layout shows none. Zero if there is none."""
    data = np.frombuffer(text, np.int8)
    closes = data == ord(")")
    depth = np.cumsum((data == ord("(")).view(np.int8) - closes.view(np.int8), dtype=np.int32)
    ends = np.flatnonzero(closes & (depth <= 0))
    return int(ends[-1]) + 1 if len(ends) else 0


def _check_headers(name: str, passage: bytes, line: int, transforms: str | None) -> None:
    """Files that were joined must agree, since a header holds for the whole file."""
    for header in _HEADER.finditer(passage):
        if header[1].decode() != transforms:
            raise InputError(
                f"{name}, line {line + count_newlines(passage[: header.start()])}: trees under other "
                "transforms start here; keep them in a file of their own"
            )
