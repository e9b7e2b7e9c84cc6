"""Which tokens are punctuation, for models of speech. Signs that are read aloud, such as `%` and `$`, are not."""

import functools
import unicodedata

from treelet_lm.language.normalise import BRACKETS
from treelet_lm.language.quotes import APOSTROPHE

_SPOKEN = frozenset("%‰&#@§/*")


@functools.lru_cache(maxsize=1 << 16)
def is_punctuation(token: str) -> bool:
    """Of a token that is spelled as the leaves of trees are."""
    marks = (sign == "`" or (unicodedata.category(sign)[0] == "P" and sign not in _SPOKEN) for sign in token)
    return all(marks) or token.upper() in BRACKETS.values()


def spoken(tokens: list[str], has_possessives: bool) -> list[str]:
    """Without punctuation. With `has_possessives`, an apostrophe that closes no quote stays."""
    kept: list[str] = []
    is_quoted = False
    for token in tokens:
        if not is_punctuation(token) or (token == APOSTROPHE and has_possessives and kept and not is_quoted):
            kept.append(token)
        is_quoted = token == "`" or (is_quoted and token != APOSTROPHE)
    return kept
