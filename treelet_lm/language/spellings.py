"""Marks and letters that have several spellings. One that a treebank hardly has becomes the one that it has most.

The rule is applied twice: to characters, before a text is cut, and then to whole tokens. The second is for treebanks
that use two spellings, each in its own place, as Chinese has `,` within numbers and `，` between clauses.
"""

import functools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable

from treelet_lm.language.normalise import BRACKETS, normalise

# A spelling gives way to one that is so many times as frequent. Arabic has good use for its rarer yeh.
_ODDS_OF_CHARACTERS, _ODDS_OF_TOKENS = 50, 20

# Unicode's table of confusables is no substitute: it takes `l` for `1`, and lacks the hyphen of Hebrew.
_LOOKALIKES = (
    "'’ʼ`´′ʹʻ׳՚΄᾽᾿\u0313\u0315",  # apostrophes, primes, the geresh, and Greek's marks of elision
    '"″״',
    "-־֊",
    ".。．｡․۔।።။",
    "|।৷",
    ":։",
    "`՝",
    ",،፣，、､",
    ";؛",
    "?؟",
    "%٪",
    "·・･‧•",
    "~〜～",
    *("يیى", "كک", "هہ", "ةۃ"),  # as Arabic, Persian and Urdu keyboards type them
    *("şș", "ŞȘ", "ţț", "ŢȚ", "ĐÐ", "əǝә", "µμ"),
)
_WIDE = [chr(code) + chr(code + 0xFEE0) for code in range(0x21, 0x7F)]
_ZEROS = "0٠۰०০੦૦୦௦౦೦൦๐໐༠၀០０"
_DIGITS = ["".join(chr(ord(zero) + value) for zero in _ZEROS) for value in range(10)]
_QUOTE_TOKENS = (("``", "''"), ("``", "「", "『", "｢"), ("''", "」", "』", "｣"))
_QUOTE_IN_WORD = re.compile(r"(?<=[\u0591-\u05f2])(?:[“”]|''|׳׳)(?=[\u05d0-\u05f2])")  # as gershayim are often typed

_ESCAPED = re.compile("|".join(BRACKETS.values()) + r"|(?<=\S)''|''(?=\S)")
_UNESCAPED = {escape: bracket for bracket, escape in BRACKETS.items()} | {"''": '"'}
# Escapes, markers, the signs within a number or an address, dashes, dots, and quotes stay as they are.
_KEPT_OR_CHARACTER = re.compile(
    r"""( (?i:-[LR][RSC]B-) | </?\w+> | (?<=[\dA-Za-z])[!-/:-@_]++(?=[\dA-Za-z])
        | [-.`']{2,} | (?<!\w)['’`"] | "(?!\w) ) | [^\sA-Za-z]""",
    re.VERBOSE,
)


def _twins_in(groups: Iterable[Iterable[str]]) -> dict[str, list[str]]:
    twins: dict[str, list[str]] = {}
    for group in groups:
        for one in group:
            twins.setdefault(one, []).extend(other for other in group if other != one)
    return twins


def _lowest(character: str) -> str:
    """Among its twins, their twins, and so on."""
    kin = {character}
    while more := {twin for one in kin for twin in _TWINS[one]} - kin:
        kin |= more
    return min(kin)


_TWINS, _QUOTE_TWINS = _twins_in((*_LOOKALIKES, *_WIDE, *_DIGITS)), _twins_in(_QUOTE_TOKENS)
_FOLDING = str.maketrans({one: _lowest(one) for one in _TWINS} | dict.fromkeys("「『｢」』｣", '"'))


class Spellings:
    """Those of one treebank, from how often it has its commonest words, and a way to ask that of any words."""

    def __init__(self, commonest: dict[str, int], frequencies: Callable[[list[str]], list[int]]) -> None:
        self._frequencies, self._counts = frequencies, Counter[str]()
        for word, count in commonest.items():
            for character in () if word in _QUOTE_TWINS else _TWINS.keys() & as_typed(word):
                self._counts[character] += count
        self.usual = {
            character: usual
            for character, twins in _TWINS.items()
            if (usual := _prevailing([character, *twins], self._count_of, _ODDS_OF_CHARACTERS)) != character
        }
        self.of_token = functools.lru_cache(maxsize=1 << 16)(self._of_token)

    def of_text(self, text: str) -> str:
        if self._counts['"'] or self._counts["״"]:
            text = _QUOTE_IN_WORD.sub('"', text)
        if self.usual.keys().isdisjoint(text):
            return text
        composed = unicodedata.normalize("NFC", text)  # so that a breathing is not taken for an elision
        return _KEPT_OR_CHARACTER.sub(lambda found: found[1] or self.usual.get(found[0], found[0]), composed)

    def _of_token(self, token: str) -> str:
        """Of a normalised token. Its letters stay, since another letter may make another word."""
        if token.isascii() and token.isalnum():
            return token
        typed = as_typed(token)
        others = _QUOTE_TWINS.get(token) or [
            normalise(typed.replace(mark, twin))
            for mark in dict.fromkeys(typed)
            if not mark.isalnum() or unicodedata.category(mark) == "Lm"
            for twin in _TWINS.get(mark, ())
            if self._counts[twin]
        ]
        return _prevailing([token, *others], self._frequencies, _ODDS_OF_TOKENS) if others else token

    def _count_of(self, characters: list[str]) -> list[int]:
        return [self._counts[character] or self._counts[character.lower()] for character in characters]


def _prevailing(spellings: list[str], counts_of: Callable[[list[str]], list[int]], odds: int) -> str:
    """The first, unless it must give way."""
    counts = counts_of(spellings)
    return spellings[counts.index(max(counts))] if odds * counts[0] < max(counts) else spellings[0]


def as_typed(token: str) -> str:
    """A normalised token with its brackets, and with a double quote where one stands within it."""
    return _ESCAPED.sub(lambda escape: _UNESCAPED[escape[0]], token)


def folded(text: str) -> str:
    """The same for all the spellings of a text."""
    return text.translate(_FOLDING)
