"""Finding the paragraphs among lines of running text, which may be wrapped at a fixed width."""

import html
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise

from treelet_lm.corpus.sources import MAX_LINE_BYTES, Source
from treelet_lm.errors import InputError
from treelet_lm.language.hyphens import rejoined
from treelet_lm.support.parallel import batched
from treelet_lm.support.progress import log

# Lines, in lists of those that arrived together; or sentences, not in a list.
Bursts = Iterator[Iterable[str | Sequence[str]]]

GIGAWORD_START = re.compile(r"\s*<DOC(?:\s[^<>]*)?>\s*$")

_WINDOW = 1000  # lines that are judged together
_WIDTHS = range(20, 161)  # at which text is ever wrapped
_FINISHED = re.compile(r"""[.?!…。！？।؟۔](?: ?(?:["'”’»“«」』)\]]|-RRB-|&quot;))*$""")
_TAG = re.compile(r"<(/?[A-Z][A-Z_0-9]*)(?:\s[^<>]*)?>")
_TYPE = re.compile(r"""\btype\s*=\s*["']?(\w+)""")
_ENTITY = re.compile(r"&#?\w{1,8};")
_WIRE_DASH = re.compile(r"(?<!\S)_(?!\S)")
# In brackets and capitals, and no part of a sentence: a whole paragraph, or several words between two sentences.
_EDITORS_MARK = re.compile(
    r"""^\([A-Z][^()a-z]*\)$ | (?:^|(?<=[.?!"')])\ )\([A-Z]++[^()a-z\s]*+\ [^()a-z]{1,200}+\)(?=$|\ [A-Z`"(])""",
    re.VERBOSE,
)


def plain_paragraphs(lines: Iterable[str]) -> Iterator[str]:
    """Each line is a paragraph, unless the text is wrapped at a fixed width."""
    held: list[str] = []
    width = None
    for window in batched((line.strip() for line in lines), _WINDOW):
        if width is None or len(window) == _WINDOW:  # a few last lines are too little to judge by
            width = _wrapping_width(window)
        for line in window:
            if held and not _continues(held, line, width):
                yield _unwrapped(held)
                held = []
            if line:
                held.append(line)
    if held:
        yield _unwrapped(held)


def document_paragraphs(text: str) -> list[str]:
    """Each line of a record is a paragraph, unless they run on. A record may be too short to show a width."""
    lines = [line.strip() for line in text.split("\n")]
    run_on = [below[0].islower() and not _is_finished(line) for line, below in pairwise(lines) if line and below]
    is_wrapped = any(run_on) and (2 * sum(run_on) >= len(run_on) or _is_wrapped(lines))
    if not (is_wrapped and any(map(_is_finished, lines))):
        return list(filter(None, lines))
    return [_unwrapped(list(paragraph)) for is_filled, paragraph in groupby(lines, bool) if is_filled]


def with_wrapping_undone(bursts: Bursts, source: Source) -> Bursts:
    """Paragraphs in place of lines, if the first lines show wrapping. Whole sentences do not wait for that."""
    for burst in bursts:
        if not isinstance(burst, list) or all(line.rstrip().endswith((".", "?", "!")) or not line for line in burst):
            yield burst
            continue
        lines: Iterator[str] = chain(burst, chain.from_iterable(bursts))  # type: ignore[arg-type]
        head = list(islice(lines, _WINDOW))
        if _is_wrapped(head):
            source.say(logging.INFO, "joining lines that are wrapped at a fixed width; --split lines keeps them apart.")
            yield plain_paragraphs(chain(head, lines))
        else:
            yield chain(head, lines)


def with_wrapping_reported(bursts: Bursts, source: Source) -> Bursts:
    """The same lines, none of them held back."""
    head: list[str] = []
    for burst in bursts:
        head += burst[:_WINDOW] if isinstance(burst, list) else []
        if seems_wrapped := _is_wrapped(head):
            source.say(
                logging.WARNING,
                "the text seems wrapped at a fixed width, so that its lines are not whole sentences. "
                "Pass it through `treelet-lm tokenize`, which joins them, or give --split lines if they are whole.",
            )
        yield burst
        if seems_wrapped or len(head) >= _WINDOW:
            break
    yield from bursts


def _is_wrapped(lines: list[str]) -> bool:
    """Whether the first lines of a text show that it is wrapped at a fixed width."""
    return _wrapping_width([line.strip() for line in lines[:_WINDOW]]) > 0


def gigaword_paragraphs(lines: Iterable[str], name: str) -> Iterator[str]:
    """The paragraphs of the stories in raw Gigaword SGML."""
    held: list[str] = []
    opened = size = others = marks = 0
    is_story = in_text = False
    for number, line in enumerate(lines, 1):
        line = line.strip()
        tag = _TAG.fullmatch(line)
        if held and (tag or not line or size > MAX_LINE_BYTES):
            paragraph, dropped = _EDITORS_MARK.subn("", _unwrapped(held))
            marks += dropped
            yield _ENTITY.sub(lambda entity: html.unescape(entity[0]), _WIRE_DASH.sub("--", paragraph))
            held, size = [], 0
        if tag and tag[1] == "DOC":
            if opened:
                break
            kind = _TYPE.search(line)
            opened, is_story, in_text = number, not kind or kind[1].lower() == "story", False
            others += not is_story
        elif tag and tag[1] == "/DOC":
            opened = 0
        elif tag and tag[1] in ("TEXT", "/TEXT"):
            in_text = tag[1] == "TEXT"
        elif line and not tag and not opened:
            raise InputError(f"{name}, line {number}: text outside any <DOC>; move it to a file of its own")
        elif line and not tag and is_story and in_text:
            held.append(_TAG.sub("", line))
            size += len(line)
    if opened:
        raise InputError(f"{name}, line {opened}: this <DOC> never ends; the file is truncated or damaged")
    if others:
        log.info("%s: left out %d of its documents, whose type is not story.", name, others)
    if marks:
        log.info("%s: left out %d editors' marks, which stand in brackets and capitals.", name, marks)


def _wrapping_width(lines: list[str]) -> int:
    """The width at which lines are wrapped, or 0. Wrapped lines are nearly full, and stop in mid-sentence."""
    pairs = [(line, following) for line, following in zip(lines, lines[1:], strict=False) if line and following]
    unfinished = [(line, following) for line, following in pairs if not _is_finished(line)]
    if not unfinished or not any(map(_is_finished, lines)):
        return 0
    width = sorted(len(line) for line, _ in pairs)[(len(pairs) - 1) * 3 // 4]
    broken = [following for line, following in unfinished if len(line) < 2 * width and _is_full(line, following, width)]
    runs_on = width >= 60 or any(line[0].islower() for line in broken)
    is_usual = len(broken) >= max(0.5 * len(pairs), 0.7 * len(unfinished))
    return width if width in _WIDTHS and runs_on and is_usual else 0


def _is_finished(line: str) -> bool:
    return _FINISHED.search(line[-24:]) is not None


def _is_full(line: str, following: str, width: int) -> bool:
    return len(line) + len(following.partition(" ")[0]) >= 0.85 * width


def _continues(held: list[str], line: str, width: int) -> bool:
    if not width or not line or len(held) >= _WINDOW * (1 if _is_finished(held[-1]) else 10):
        return False
    return line[0].islower() or _is_full(held[-1], line, width)


def _unwrapped(lines: list[str]) -> str:
    return lines[0] if len(lines) == 1 else rejoined(lines)
