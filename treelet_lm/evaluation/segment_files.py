"""Reading references and MT output: one segment a line, the same number in every file."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from treelet_lm.corpus.sources import STANDARD_INPUT, Inputs, Source, find_sources, read_lines
from treelet_lm.errors import InputError

_TEST_SET_MARKUP = re.compile(r"\s*<(?:\?xml|(?:ref|tst|src)set|dataset|doc |seg )", re.IGNORECASE)
_NBEST_LINE = re.compile(r"\s*\d+\s*(?:\|\|\|[^|]*){3}")


class Text(NamedTuple):
    name: str  # for messages and results
    lines: Sequence[Any]  # strings; where a treebank may stand in, lists of tokens too


def read_segments(inputs: Inputs, encoding: str = "utf-8") -> list[Text]:
    """A text for each file."""
    return list(map(segments_of, find_sources(inputs, (), encoding)))


def segments_of(source: Source) -> Text:
    name, lines = source.name, list(read_lines(source))
    if not lines:
        piped = "; name the files, or pipe one in" if name == STANDARD_INPUT else ""
        raise InputError(f"{name}: is empty{piped}")
    if _TEST_SET_MARKUP.match(lines[0]):
        raise InputError(f"{name}, line 1: this is SGML or XML; take out the segments, one a line")
    if _NBEST_LINE.match(lines[0]):
        raise InputError(f"{name}, line 1: this is an n-best list; `rerank --best` prints its best lines")
    return Text(name, lines)


def aligned(reference: Text, others: Sequence[Text]) -> list[Text]:
    """All the texts at one length. Blank lines at the end of a file are the only surplus allowed."""
    texts = [reference, *others]
    for other in others:
        shorter, longer = sorted((reference.lines, other.lines), key=len)
        if any(map(str.strip, longer[len(shorter) :])):
            raise InputError(
                f"{other.name}: has {len(other.lines):,} lines, but {reference.name} has "
                f"{len(reference.lines):,}; give one line for each segment, blank where there is no output"
            )
    size = min(len(text.lines) for text in texts)
    return [Text(name, lines[:size]) for name, lines in texts]
