"""Plain text: without what web pages, word processors and other models' scripts do to a line."""

import html
import re
import unicodedata
from collections.abc import Callable
from html.entities import html5

from treelet_lm.language.normalise import without_ligatures

NO_BREAK_SPACE = "\u00a0"

_INVISIBLE = re.compile(  # with a terminal's colour codes
    "\x1b\\[[0-9;]{0,20}m|[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]"
)
_TOKEN = re.compile(r"\S+", re.ASCII)
_ENTITY = re.compile(r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});")
_MARKUP = re.compile(f"{_ENTITY.pattern}|{_INVISIBLE.pattern}")
_MARKERS = re.compile(r"^\s*<s>|</s>\s*$")
_JOINED = re.compile(r"(?<!\S)\S++(?>(?:[\u00a0\u2007\u2009\u202f]\S++)+)")
_EDGES = re.compile(r"^\W+|(?:'s)?\W{0,8}$")
_MOST_JOINED = 5  # words in one token


def plain(line: str) -> str:
    """With entities decoded, invisible characters dropped, and one kind of apostrophe and of hyphen."""
    if "&" in line:
        line = _ENTITY.sub(_visible, line)
    if not line.isprintable():
        line = _INVISIBLE.sub("", line)
    if not line.isascii():
        line = without_ligatures(unicodedata.normalize("NFC", line)).replace("’", "'").replace("ʼ", "'")
        line = line.replace("\u2010", "-").replace("\u2011", "-")
    if "@" in line:  # as Moses's tokeniser marks what it cut
        line = line.replace(" @-@ ", "-").replace(" @/@ ", "/")
    return without_markers(line)


def split_tokens(line: str) -> list[str]:
    """Split on ASCII white space only: a no-break space is part of its word."""
    return line.split() if line.isprintable() else _TOKEN.findall(line)


def has_capitals(text: str) -> bool:
    return text != text.lower()


def without_markers(line: str) -> str:
    """Without the `<s>` and `</s>` that other language models want around a sentence."""
    return _MARKERS.sub("", line) if "s>" in line else line


def decoded(text: str) -> tuple[str, list[tuple[int, int]]]:
    """The text without entities and invisible characters, and pairs of equal places in it and in `text`."""
    places = [(0, 0)]

    def replacement(markup: re.Match[str]) -> str:
        here, there = places[-1]
        visible = _visible(markup)
        places.append((here + markup.start() - there + len(visible), markup.end()))
        return visible

    return (_MARKUP.sub(replacement, text) if "&" in text or not text.isprintable() else text), places


def with_plain_spaces(line: str, is_known: Callable[[str], bool]) -> str:
    """With every kind of white space made a plain space, but for a no-break space within a known word."""
    if line.isprintable():
        return line
    pieces, done = [], 0
    for run in _JOINED.finditer(line):
        pieces += [*line[done : run.start()].split(), *_parted(run[0].split(), is_known)]
        done = run.end()
    return " ".join(pieces + line[done:].split())


def _parted(words: list[str], is_known: Callable[[str], bool]) -> list[str]:
    """From the left, the longest runs of these words that are known, with or without punctuation around them."""
    parts, at = [], 0
    while at < len(words):
        runs = (NO_BREAK_SPACE.join(words[at:end]) for end in range(min(at + _MOST_JOINED, len(words)), at + 1, -1))
        parts.append(next((run for run in runs if is_known(run) or _is_known_within(run, is_known)), words[at]))
        at += 1 + parts[-1].count(NO_BREAK_SPACE)
    return parts


def _is_known_within(run: str, is_known: Callable[[str], bool]) -> bool:
    core = _EDGES.sub("", run)
    return core.count(NO_BREAK_SPACE) == run.count(NO_BREAK_SPACE) and is_known(core)


def _visible(markup: re.Match[str]) -> str:
    """What an entity or an invisible character shows. A name that HTML lacks, as in `R&D;`, stays as it is."""
    text = markup[0]
    return _INVISIBLE.sub("", html.unescape(text) if text.startswith("&#") else html5.get(text[1:], text))
