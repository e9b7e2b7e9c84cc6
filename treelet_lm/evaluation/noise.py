"""Noisy sentences: one word inserted, deleted or misspelled."""

import functools
import random
import string
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, chain

_LONGEST_MISSPELLED = 40
_MOST_LETTERS = 40  # that a misspelling may bring in, where the script is not Latin


class Noise:
    """Makes errors out of the words of a corpus. Punctuation and numbers are left alone."""

    def __init__(self, corpus: Iterable[Sequence[str]], seed: int) -> None:
        counts = Counter(chain.from_iterable(corpus))
        self._counts = {word: count for word, count in counts.items() if word.isalpha()} or {"the": 1}
        self._words, self._cumulative = list(self._counts), list(accumulate(self._counts.values()))
        letters = "".join(letter for letter, _ in Counter("".join(self._words).lower()).most_common(_MOST_LETTERS))
        self._letters = string.ascii_lowercase if letters[0].isascii() else letters
        self._random = random.Random(seed)
        self._neighbours = functools.cache(self._known_edits)

    def spoil(self, tokens: Sequence[str]) -> list[str]:
        """Each kind of error that the sentence allows is as likely. The result differs and is not empty."""
        words = [at for at, token in enumerate(tokens) if token.isalpha()]
        kinds = [self._insert]
        kinds += [self._delete] if words and len(tokens) > 1 else []
        kinds += [self._misspell] if words else []
        spoiled = list(tokens)
        self._random.choice(kinds)(spoiled, words)
        return spoiled

    def _insert(self, tokens: list[str], words: list[int]) -> None:
        [word] = self._random.choices(self._words, cum_weights=self._cumulative)
        tokens.insert(self._random.randrange(len(tokens)), word)

    def _delete(self, tokens: list[str], words: list[int]) -> None:
        del tokens[self._random.choice(words)]

    def _misspell(self, tokens: list[str], words: list[int]) -> None:
        """As a real word if one is near, such as `form` for `from`, since a word list finds the rest."""
        for at in self._random.sample(words, len(words)):
            if neighbours := self._neighbours(tokens[at]):
                [tokens[at]] = self._random.choices(neighbours, [self._counts[word] for word in neighbours])
                return
        at = self._random.choice(words)
        head, tail = tokens[at][:_LONGEST_MISSPELLED], tokens[at][_LONGEST_MISSPELLED:]
        tokens[at] = self._random.choice(_edits(head, self._letters)) + tail

    def _known_edits(self, word: str) -> list[str]:
        edits = _edits(word, self._letters) if len(word) <= _LONGEST_MISSPELLED else []
        return [edit for edit in edits if edit in self._counts]


def _edits(word: str, letters: str) -> list[str]:
    """Other words that are a letter added, dropped, changed or swapped away, with the same capitals."""
    lower = word.lower()
    edits: set[str] = set()
    for at in range(len(lower) + 1):
        head, tail = lower[:at], lower[at:]
        edits.update((head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]))
        edits.update(head + letter + rest for letter in letters for rest in (tail, tail[1:]))
    cased = str.upper if word.isupper() and len(word) > 1 else str.capitalize if word[0].isupper() else str
    return sorted({cased(edit) for edit in edits - {lower, ""}} - {word})
