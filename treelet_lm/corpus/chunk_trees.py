"""From a chunk of a treebank to trees. This is the heavy part of reading; threads can share it out."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treelet_lm.corpus import bracket_scan, brackets, conll_scan, dependencies
from treelet_lm.corpus.chunks import CONLL, Chunk
from treelet_lm.corpus.kbest_lists import sentence_starts
from treelet_lm.corpus.skip_causes import CAUSES, NO_PARSE, NO_WORDS, SOUND, STRAY
from treelet_lm.corpus.unspoken import without_punctuation
from treelet_lm.errors import InputError
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.strings import NEWLINE
from treelet_lm.trees import Trees


class Skipped(NamedTuple):
    """A tree that was left out."""

    source: str
    line: int
    cause: str

    @property
    def is_broken(self) -> bool:
        """False of a parser's failure and of a tree without words, which sound treebanks hold."""
        return self.cause not in (CAUSES[NO_PARSE], CAUSES[NO_WORDS])

    def __str__(self) -> str:
        return f"{self.source}, line {self.line}: {self.cause}"


@dataclass(frozen=True)
class ParsedChunk:
    trees: Trees
    skipped: list[Skipped]
    lost: list[tuple[int, Skipped]]  # each sentence that has no tree, with the number of trees before it
    found: dict[str, int]  # the number of sound trees in each source, further parses included
    further_parses: int  # trees left out for not being the first of their k-best list
    rows: conll_scan.Rows | None  # of CoNLL, which say more than the trees do


def parse_chunk(
    chunk: Chunk,
    strict: bool = False,
    kbest: bool = False,
    words_only: bool = False,
    no_punctuation: bool = False,
    verbatim: bool = False,
) -> ParsedChunk:
    """The chunk's trees, ready for the transforms. Of a k-best list only the first is kept, unless `kbest`.

    A broken tree is skipped, or is an error if `strict`. With `words_only`, words without heads will do.
    With `verbatim`, the words of bracketed trees are spelled as the file has them, and not as a model would.
    """
    data, starts = np.frombuffer(chunk.data, np.uint8), starts_of(chunk.sizes) + 1
    newlines = np.flatnonzero(data == NEWLINE)
    first_lines = np.array(chunk.lines, np.int64) - np.searchsorted(newlines, starts[:-1])

    def located(offsets: Array) -> tuple[Array, Array]:
        passage = np.searchsorted(starts, offsets, "right") - 1
        return passage, first_lines[passage] + np.searchsorted(newlines, offsets)

    if chunk.format == CONLL:
        rows = conll_scan.scan(data, starts, len(newlines))
        (passage, line), cause = located(rows.offset), rows.cause
        trees, firsts = dependencies.trees_of(rows, line, words_only), np.arange(len(cause))
    else:
        rows = None
        nodes, records = bracket_scan.scan(data, starts, len(newlines))
        (passage, line), cause = located(records.offset), records.cause
        trees = brackets.trees_of(chunk, nodes, records, line, verbatim)
        firsts = np.flatnonzero(sentence_starts(trees, records, cause == SOUND, passage))
    if no_punctuation:
        trees, has_words = without_punctuation(trees)
        cause[np.flatnonzero(cause == SOUND)[~has_words]] = NO_WORDS
    sound = cause == SOUND
    skipped = {
        record: Skipped(chunk.sources[passage[record]], int(line[record]), CAUSES[cause[record]])
        for record in np.flatnonzero(~sound).tolist()
    }
    if strict and (broken := next((skip for skip in skipped.values() if skip.is_broken), None)):
        raise InputError(f"{broken}; mend the tree. Without --strict, a file's broken trees are skipped")

    sizes = np.diff(starts_of(sound)[np.append(firsts, len(sound))])  # the trees of each sentence
    trees = trees.in_lists(sizes)
    kept = trees if kbest else trees.select(trees.rank == 0)
    kept_before = starts_of(sizes if kbest else sizes > 0)
    lost = np.flatnonzero((sizes == 0) & (cause[firsts] != STRAY))
    return ParsedChunk(
        trees=kept,
        skipped=list(skipped.values()),
        lost=[(int(kept_before[sentence]), skipped[firsts[sentence]]) for sentence in lost],
        found=dict.fromkeys(chunk.sources, 0) | Counter(chunk.sources[at] for at in passage[sound].tolist()),
        further_parses=len(trees) - len(kept),
        rows=rows,
    )
