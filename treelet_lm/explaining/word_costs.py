"""Each word's cost beyond its unigram's, which shows where a sentence goes wrong, and not just where it is rare."""

import math
from collections.abc import Sequence
from html import escape
from typing import NamedTuple

BITS_PER_COST = math.log2(10)
COLOURS = "A word is red if it costs more here than its frequency alone predicts, and blue if it costs less."

_FULL_RED, _FULL_BLUE = 2.5, 8.0  # most words cost less than their unigram, so blue is kept pale


class WordCost(NamedTuple):
    word: str  # as it was typed
    extra: float  # its cost less its unigram's. A cost is minus a log10 probability


def coloured(words: Sequence[WordCost]) -> str:
    """As HTML. Pointing at a word shows its number."""
    spans = []
    for word, extra in words:
        colour, strength = ("224 69 47", extra / _FULL_RED) if extra > 0 else ("43 131 198", -extra / _FULL_BLUE)
        style = f"background: rgb({colour} / {0.7 * min(strength, 1):.2f}); border-radius: .2em"
        spans.append(f'<span style="{style}" title="{extra:+.2f}">{escape(word)}</span>')
    return " ".join(spans)
