"""Which word, as it was typed between white space, each of a line's tokens came from.

The tokeniser respells marks, drops a few and may supply a stop, but it keeps letters and digits in their order.
So it is enough to walk along both, whatever the language.
"""

import functools
from bisect import bisect_left
from itertools import accumulate

from treelet_lm.language.normalise import normalise
from treelet_lm.language.plain import decoded
from treelet_lm.model.sentences import Tokens

SUPPLIED = -1  # for a token that was not typed

_MARKERS = ("<s>", "</s>")
_MOST_DROPPED = 12  # characters in a row


def origins(words: list[str], tokens: Tokens) -> list[int]:
    """For each token, the index of the word that holds its last character, or SUPPLIED."""
    keys = ["" if word in _MARKERS and word not in tokens else _key(word) for word in words]
    typed, ends, done, found = "".join(keys), list(accumulate(map(len, keys))), 0, []
    for token in tokens:
        before, done = done, _matched(typed, done, _key(token))
        found.append(bisect_left(ends, done) if done > before else SUPPLIED)
    return found


def _matched(typed: str, done: int, key: str) -> int:
    """How far a token reaches in the typed characters. A mark is never sought beyond a letter."""
    if typed.startswith(key, done):
        return done + len(key)
    for character in key:
        while character.isalnum() and done < len(typed) and not typed[done].isalnum():
            done += 1
        dropped, is_found, _ = typed[done : done + _MOST_DROPPED + 1].partition(character)
        if is_found and (character.isalnum() or not any(map(str.isalnum, dropped))):
            done += len(dropped) + 1
    return done


def _key(text: str) -> str:
    return text.lower() if text.isascii() and text.isalnum() else _respelled(text)


@functools.lru_cache(maxsize=1 << 12)
def _respelled(text: str) -> str:
    """One spelling for a word and for its tokens, in which quotes neither open nor close."""
    return "".join(normalise(decoded(text)[0].replace("…", "… ")).replace("`", "'").casefold().split())
