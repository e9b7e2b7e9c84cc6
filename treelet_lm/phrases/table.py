"""The phrases that were found, and their TSV file."""

import csv
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from treelet_lm.corpus.sources import find_sources, read_lines
from treelet_lm.corpus.tables import guarded, unguarded
from treelet_lm.errors import InputError
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike, replacing
from treelet_lm.support.strings import Strings

_COLUMNS = ["pass", "left", "right", "count", "score"]
_WORD = re.compile(r"\S+", re.ASCII)


class Phrase(NamedTuple):
    in_pass: int  # from 1
    left: str
    right: str
    occurrences: int
    score: float


class Pass(NamedTuple):
    pairs: Strings  # distinct; two words with a space between
    counts: Array  # int64
    scores: Array  # float64


@dataclass(frozen=True)
class PhraseTable:
    passes: list[Pass]

    def __len__(self) -> int:
        return sum(found.pairs.size for found in self.passes)

    def __iter__(self) -> Iterator[Phrase]:
        for number, (pairs, counts, scores) in enumerate(self.passes, 1):
            for pair, count, score in zip(pairs.tolist(), counts.tolist(), scores.tolist(), strict=True):
                left, right = pair.split(" ")
                yield Phrase(number, left, right, count, score)

    def save(self, path: PathLike) -> None:
        with replacing(path) as file:
            text = io.TextIOWrapper(file, "utf-8", newline="")
            writer = csv.writer(text, csv.excel_tab, lineterminator="\n")
            writer.writerow(_COLUMNS)
            writer.writerows(
                (number, guarded(left), guarded(right), count, score) for number, left, right, count, score in self
            )
            text.detach()

    @staticmethod
    def load(path: PathLike) -> "PhraseTable":
        found: dict[int, dict[str, tuple[int, float]]] = {}
        for number, left, right, count, score in _read_phrases(path):
            found.setdefault(number, {})[f"{left} {right}"] = count, score
        passes = []
        for _, phrases in sorted(found.items()):
            counts, scores = zip(*phrases.values(), strict=True)
            passes.append(Pass(Strings.of(phrases), np.array(counts, np.int64), np.array(scores)))
        return PhraseTable(passes)


def _read_phrases(path: PathLike) -> Iterator[Phrase]:
    reader = csv.reader((line for source in find_sources(path) for line in read_lines(source)), csv.excel_tab)
    rows = (cells for row in reader if any(cells := [cell.strip(" ") for cell in row]))
    try:
        header = [cell.lower() for cell in next(rows, [])]
        columns = [header.index(name) for name in _COLUMNS]
        for row in rows:
            if [cell.lower() for cell in row] == header:
                continue
            number, left, right, count, score = (row[column] for column in columns)
            phrase = Phrase(int(number), unguarded(left), unguarded(right), int(count), float(score))
            in_range = math.isfinite(phrase.score) and 0 <= phrase.occurrences < 2**63
            if not (in_range and _WORD.fullmatch(left) and _WORD.fullmatch(right)):
                raise ValueError(row)
            yield phrase
    except InputError:
        raise
    except (ValueError, IndexError, csv.Error):
        raise InputError(
            f"{path}, line {max(reader.line_num, 1)}: expected tab-separated {', '.join(_COLUMNS)} "
            "columns under a header, with plain numbers and one word a cell; --save writes such a file"
        ) from None
