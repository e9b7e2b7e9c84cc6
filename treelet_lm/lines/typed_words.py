"""Which word, as it was typed between white space, each of a line's tokens came from.

The tokeniser respells marks, drops a few and may supply a stop, but it keeps letters and digits in their order.
So it is enough to walk along both, whatever the language.
"""

import functools
import re
from bisect import bisect_left
from collections.abc import Iterable
from itertools import accumulate, pairwise, takewhile

from treelet_lm.corpus.conll_as_written import Typed
from treelet_lm.language.normalise import normalise
from treelet_lm.language.plain import decoded, without_markers
from treelet_lm.language.punctuation import is_punctuation
from treelet_lm.language.spellings import folded
from treelet_lm.lines.sentences import Sentence, Tokens, as_line

SUPPLIED = -1  # for a token that was not typed

_MARKERS = ("<s>", "</s>")
_MOST_DROPPED = 12  # characters in a row
_CHARACTER = re.compile(r"&#?\w+;|(?i:-[LR][RSC]B-)|\S[\u0300-\u036f\u1160-\u11ff\u3099\u309a]*")
_SPACE = re.compile(r"\s")


def typed_forms(line: Sentence, tokens: Tokens, tokenized: bool, no_punctuation: bool = False) -> list[Typed]:
    """One for each token. Together they hold all that was typed but white space, and the markers of a sentence.

    With `no_punctuation` they also leave out the marks that the tokens do.
    """
    text = without_markers(as_line(line)).strip()
    words = text.split()
    is_cut = (tokenized or not isinstance(line, str)) and not no_punctuation
    if words == tokens or (is_cut and len(words) == len(tokens)):
        return [Typed(word, True) for word in words]
    characters = list(_CHARACTER.finditer(text))
    last = origins([character[0] for character in characters], tokens)
    ends = {characters[at].end(): place for place, at in reversed(list(enumerate(last))) if at != SUPPLIED}
    ends = dict(sorted(ends.items())) or {len(text): 0}
    # What the tokeniser dropped goes with the token that it touches.
    cuts = [space.start() if (space := _SPACE.search(text, end, later)) else end for end, later in pairwise(ends)]
    forms = [Typed("", True)] * len(tokens)
    for place, (begin, end) in zip(ends.values() if tokens else (), pairwise([0, *cuts, len(text)]), strict=False):
        forms[place] = Typed(" ".join(text[begin:end].split()), not text[end : end + 1].strip())
    return list(map(_unpunctuated, forms, tokens)) if no_punctuation else forms


def _unpunctuated(typed: Typed, token: str) -> Typed:
    """With no more marks at either end than the token has."""
    characters = [character[0] for character in _CHARACTER.finditer(typed.form)]
    begin = max(_leading_marks(characters) - _leading_marks(token), 0)
    end = len(characters) - max(_leading_marks(characters[::-1]) - _leading_marks(token[::-1]), 0)
    return Typed("".join(characters[begin:end]) or token, True)


def _leading_marks(characters: Iterable[str]) -> int:
    return len(list(takewhile(is_punctuation, characters)))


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


@functools.lru_cache(maxsize=1 << 16)
def _key(text: str) -> str:
    """One spelling for a word and for its tokens, in which quotes neither open nor close."""
    normal = normalise(folded(normalise(decoded(text)[0].replace("…", "… "))))
    return "".join(normal.casefold().split())
