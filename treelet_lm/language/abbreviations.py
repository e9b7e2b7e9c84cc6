"""Which full stops belong to their word. Tokenising and sentence splitting both ask."""

import re
from collections.abc import Iterable

from treelet_lm.language.language import Text

_INITIALISM = re.compile(r"(?>(?:[^\W\d_]{1,2}\.)+)[^\W\d_]|[A-Z][a-z]?\.[A-Z][a-z]{1,3}")
_VOWEL = re.compile("[aeiouy]")
_STOP_BEFORE_CAPITAL = re.compile(r"[.?!][A-Z]")
_RUN_ON = re.compile(
    r"""(?<![^\s("“]) (?P<word>[A-Z]?[a-z]{1,30}+) [.?!]++
    (?=(?!Com|Net|Org)(?:[A-Z][a-z]++|[AI])(?:[\s,'’]|[.?!](?!\S)))""",
    re.VERBOSE,
)


def run_ons(text: str) -> list[re.Match[str]]:
    """Each word and stop that lack their space, as in `left.Then`. An address or `Ph.D` is none."""
    found = _RUN_ON.finditer(text) if _STOP_BEFORE_CAPITAL.search(text) else ()
    return [match for match in found if len(match["word"]) > 1]


def any_of(words: Iterable[str]) -> str:
    """A pattern for these words, the longest first. It matches nothing if there are none."""
    return "|".join(map(re.escape, sorted(words, key=lambda word: (-len(word), word)))) or "(?!)"


def may_be_abbreviation(stem: str) -> bool:
    """Whether a word is short, and either has no vowel or is not in lower case, as most unlisted abbreviations."""
    return len(stem) <= 4 and not (stem.islower() and stem.isalpha() and _VOWEL.search(stem))


def is_initialism(stem: str) -> bool:
    """Whether a word, less its last stop, is like `U.S`, `p.m`, `Ph.D` or `non-U.S`."""
    return _INITIALISM.fullmatch(stem.rpartition("-")[2]) is not None


def is_abbreviation(stem: str, following: str, rules: Text) -> bool:
    """Whether a stop between these two words shortens the first."""
    last = stem.rpartition("-")[2]
    lowered = "0" if last.isdigit() and len(last) < 3 else last.lower()
    return (
        lowered in rules.abbreviations
        or lowered in rules.titles
        or (len(stem) == 1 and stem.isalpha())
        or (lowered in rules.abbreviations_when_capitalised and last != lowered)
        or (lowered in rules.abbreviations_before_numbers and following[:1].isdigit())
        or is_initialism(last)
    )
