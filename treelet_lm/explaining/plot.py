"""Sentences' surprisals as lines in one SVG plot, with the words that they share in one column."""

import difflib
import math
from collections.abc import Sequence
from html import escape
from itertools import accumulate, zip_longest
from typing import Any

from rich.cells import cell_len

COLOURS = ("#1f77b4", "#d95f02", "#1b9e77", "#9467bd", "#d6409f", "#8c7a2b")

_MARGIN, _HEIGHT, _GAP, _WORD_HEIGHT = 44, 150, 44, 19  # pixels
_LONGEST_LABEL = 24

Point = Any  # a `Surprisal` that has its values
Column = dict[int, Point]  # by sentence


def plot(sentences: Sequence[Sequence[Point]]) -> str:
    """Of at most as many sentences as there are COLOURS."""
    columns = columns_of(sentences)
    widths = [
        max(40, 14 + 8 * min(max(cell_len(one.token) for one in column.values()), _LONGEST_LABEL)) for column in columns
    ]
    edges = list(accumulate(widths, initial=_MARGIN))
    centres = [edge + width // 2 for edge, width in zip(edges, widths, strict=False)]
    parts = [
        _panel(title, columns, centres, edges[-1], at * (_HEIGHT + _GAP) + _GAP - 16, is_extra=bool(at))
        for at, title in enumerate(("surprisal, in bits", "surprisal beyond the word's unigram"))
    ]
    top = 2 * (_HEIGHT + _GAP) + 8
    for x, column in zip(centres, columns, strict=True):
        for sentence, point in column.items():
            label = point.token if len(point.token) <= _LONGEST_LABEL else point.token[: _LONGEST_LABEL - 1] + "…"
            y = top + sentence * _WORD_HEIGHT
            parts.append(f'<text class="word" x="{x}" y="{y}" fill="{COLOURS[sentence]}">{escape(label)}</text>')
    size = f'width="{edges[-1]}" height="{top + len(sentences) * _WORD_HEIGHT}"'
    return f'<div class="plot"><svg {size} role="img" aria-label="Surprisal by word">{"".join(parts)}</svg></div>\n'


def columns_of(sentences: Sequence[Sequence[Point]]) -> list[Column]:
    """Each sentence is lined up with the columns of those before it."""
    columns: list[Column] = []
    for sentence, points in enumerate(sentences):
        keys = [_key(next(iter(column.values()))) for column in columns], list(map(_key, points))
        blocks = difflib.SequenceMatcher(None, *keys, autojunk=False).get_opcodes()
        columns = [
            (column or {}) | ({sentence: point} if point else {})
            for _, begin, end, own_begin, own_end in blocks
            for column, point in zip_longest(columns[begin:end], points[own_begin:own_end])
        ]
    return columns


def _key(point: Point) -> str:
    return "".join(filter(str.isalnum, point.token.lower())) or point.token


def _panel(title: str, columns: list[Column], centres: list[int], right: int, top: int, is_extra: bool) -> str:
    curves: dict[tuple[int, bool], list[tuple[int, float, Point]]] = {}  # by sentence, and whether it is KenLM's
    for x, column in zip(centres, columns, strict=True):
        for sentence, point in column.items():
            for is_kenlm, bits in (True, point.kenlm_surprisal), (False, point.surprisal):
                if bits is not None:
                    curves.setdefault((sentence, is_kenlm), []).append((x, bits - is_extra * point.unigram, point))
    values = [0.0, *(bits for curve in curves.values() for _, bits, _ in curve)]
    step = 5 * max(1, math.ceil((max(values) - min(values)) / 30))
    low, high = step * math.floor(min(values) / step), step * max(1, math.ceil(max(values) / step))

    def y(bits: float) -> str:
        return f"{top + _HEIGHT * (high - bits) / (high - low):.1f}"

    parts = [f'<text class="title" x="{_MARGIN}" y="{top - 10}">{title}</text>']
    for tick in range(low, high + 1, step):
        parts.append(
            f'<line class="{"rule" if tick else "zero"}" x1="{_MARGIN}" x2="{right}" y1="{y(tick)}" y2="{y(tick)}"/>'
            f'<text class="tick" x="{_MARGIN - 8}" y="{y(tick)}">{tick}</text>'
        )
    for (sentence, is_kenlm), curve in curves.items():
        line = " ".join(f"{x},{y(bits)}" for x, bits, _ in curve)
        dots = "".join(
            f'<circle cx="{x}" cy="{y(bits)}" r="3.5"><title>{escape(_described(point))}</title></circle>'
            for x, bits, point in ([] if is_kenlm else curve)
        )
        kind = "kenlm" if is_kenlm else "ours"
        parts.append(f'<g class="{kind}" color="{COLOURS[sentence]}"><polyline points="{line}"/>{dots}</g>')
    return "".join(parts)


def _described(point: Point) -> str:
    kenlm = "" if point.kenlm_surprisal is None else f"; KenLM {point.kenlm_surprisal:.1f}"
    bits = f"{point.surprisal:.1f} bits, {point.syntactic:.1f} syntactic; unigram {point.unigram:.1f}"
    return f"{point.token}: {bits}{kenlm}"
