"""Strings that are no sentences, each made from a real segment so that it has about the same length."""

import string
from collections.abc import Callable
from random import Random

_CYRILLIC = "абцдефгхийклмнопярстувшжыз"
_TO_CYRILLIC = str.maketrans(string.ascii_letters, _CYRILLIC + _CYRILLIC.upper())
_SYMBOLS = "*#~=+-_|^@%&$<>/!?.:"


def random_letters(words: list[str], rng: Random) -> list[str]:
    """Every letter is replaced. Capitals, digits and punctuation stay where they are."""

    def replaced(mark: str) -> str:
        return rng.choice(string.ascii_uppercase if mark.isupper() else string.ascii_lowercase)

    return ["".join(replaced(mark) if mark.isalpha() else mark for mark in word) for word in words]


def another_script(words: list[str], rng: Random) -> list[str]:
    return [word.translate(_TO_CYRILLIC) for word in words]


def symbols(words: list[str], rng: Random) -> list[str]:
    """One symbol over and over, or a few, or any."""
    return rng.choices(rng.sample(_SYMBOLS, rng.choice((1, 3, len(_SYMBOLS)))), k=len(words))


def repeated_word(words: list[str], rng: Random) -> list[str]:
    return [rng.choice(words)] * len(words)


def repeated_phrase(words: list[str], rng: Random) -> list[str]:
    """The segment's start, and then its last two to five words three times more, or until it is as long."""
    size = rng.randint(2, 5)
    end = rng.randint(size, max(size, len(words) // 2))
    return words[:end] + words[end - size : end] * max(3, (len(words) - end) // size)


KINDS: dict[str, Callable[[list[str], Random], list[str]]] = {
    make.__name__: make for make in (random_letters, another_script, symbols, repeated_word, repeated_phrase)
}


def junk_of(segments: list[str], kind: str, seed: int = 0) -> list[str]:
    rng = Random(seed)
    return [" ".join(KINDS[kind](segment.split(), rng)) for segment in segments]
