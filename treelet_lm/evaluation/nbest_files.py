"""Moses n-best lists: `id ||| tokens ||| features ||| total`, and maybe more fields.

Marian writes the same, but may put an alignment and each word's score before the features.
"""

import math
import re
from collections.abc import Iterator
from itertools import count, groupby
from typing import NamedTuple

from treelet_lm.corpus.sources import Source, read_lines
from treelet_lm.errors import InputError
from treelet_lm.lines.decoder_output import whole_words

_BARS = "|||"
_LARGEST_TOTAL = 1e100  # far beyond any decoder's, and far below where tuning overflows
_ID = re.compile(r"\s*[0-9]{1,7}\s*")


class Hypothesis(NamedTuple):
    id: int
    text: str  # in whole words, without the decoder's marks
    total: float
    fields: tuple[str, ...]  # as they came, spaces and all

    @property
    def line(self) -> str:
        return _BARS.join(self.fields)

    def with_feature(self, name: str, value: float) -> "Hypothesis":
        """With one more feature, labelled as the others are: `Name0= 1`, `Name0=1`, `name: 1` or just `1`."""
        at = _total_at(self.fields) - 1
        features = self.fields[at]
        if re.search(r":(?!\S)", features):
            label = _unused(f"{name.lower()}{{}}:", features) + " "
        elif "=" in features or not features.strip():
            label = _unused(f"{name}{{}}=", features, first="0")
            label += " " if re.search(r"=(?!\S)|^\s*$", features) else ""
        else:
            label = ""
        kept = features.rstrip()
        return self._with_field(at, f"{kept} {label}{value:.6f}{features[len(kept) :]}")

    def with_total(self, total: float) -> "Hypothesis":
        at = _total_at(self.fields)
        field = self.fields[at].replace(self.fields[at].strip(), f"{total:.6f}")
        return self._with_field(at, field)._replace(total=total)

    def _with_field(self, index: int, field: str) -> "Hypothesis":
        return self._replace(fields=(*self.fields[:index], field, *self.fields[index + 1 :]))


def _total_at(fields: tuple[str, ...]) -> int:
    """The total follows the last field of named features, which is the third unless Marian added some."""
    at = 3
    while "=" in fields[at] and at + 1 < len(fields):
        at += 1
    return at


def _unused(pattern: str, features: str, first: str = "") -> str:
    """A list that was scored before, by another model, already has the first label."""
    labels = (pattern.format(number or first) for number in count())
    return next(label for label in labels if f" {label}" not in f" {features}")


def read_nbest(source: Source) -> Iterator[list[Hypothesis]]:
    """Each segment's hypotheses, as they are read."""
    return (list(group) for _, group in groupby(_hypotheses(source), lambda hypothesis: hypothesis.id))


def _hypotheses(source: Source) -> Iterator[Hypothesis]:
    last = -1
    for number, line in enumerate(read_lines(source), 1):
        if not line.strip():
            continue
        place, fields = f"{source.name}, line {number}", tuple(line.split(_BARS))
        if len(fields) < 4 or not _ID.fullmatch(fields[0]):
            raise InputError(
                f"{place}: expected a Moses n-best line, `id ||| tokens ||| features ||| total`, "
                "whose id is the segment's number"
            )
        segment = int(fields[0])
        if segment < last:
            raise InputError(
                f"{place}: id {segment} comes after id {last}; sort the list with `sort -s -n`, "
                "or renumber it if it joins several"
            )
        last = segment
        text = re.sub(r"[ \t]+", " ", whole_words(fields[1])).strip()
        yield Hypothesis(segment, text, _total(fields[_total_at(fields)].strip(), place), fields)
    if last < 0:
        raise InputError(f"{source.name}: holds no hypotheses")


def _total(field: str, place: str) -> float:
    try:
        total = float(field)
    except ValueError:
        total = math.nan
    if not abs(total) < _LARGEST_TOTAL:
        raise InputError(
            f"{place}: the features must be followed by the total, a number such as -14.6, not {field[:40]!r}"
        )
    return total
