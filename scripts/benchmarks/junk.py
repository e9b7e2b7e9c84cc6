"""Strings that are no sentences, each made from a real segment so that it has about the same length."""

import re
import string
from collections.abc import Callable
from random import Random

_CYRILLIC = "абцдефгхийклмнопярстувшжыз"
_TO_CYRILLIC = str.maketrans(string.ascii_letters, _CYRILLIC + _CYRILLIC.upper())
_SYMBOLS = "*#~=+-_|^@%&$<>/!?.:"
_OTHER_SYMBOLS = "。、„«»…•★→§¶°"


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


def symbols_of_other_scripts(words: list[str], rng: Random) -> list[str]:
    return rng.choices(rng.sample(_OTHER_SYMBOLS, rng.choice((1, 3, len(_OTHER_SYMBOLS)))), k=len(words))


def hashes(words: list[str], rng: Random) -> list[str]:
    return [rng.randbytes(rng.randint(2, 8)).hex() for _ in words]


def numbers(words: list[str], rng: Random) -> list[str]:
    return [str(rng.randrange(10 ** rng.randint(1, 5))) for _ in words]


def spelled_backwards(words: list[str], rng: Random) -> list[str]:
    return [word[::-1] for word in words]


def spaced_letters(words: list[str], rng: Random) -> list[str]:
    return list("".join(words))[: 2 * len(words)]


def wrong_encoding(words: list[str], rng: Random) -> list[str]:
    return [word.encode("utf-16-le").decode("utf-16-be", "replace") for word in words]


def stutter(words: list[str], rng: Random) -> list[str]:
    return [word for word in words for _ in range(rng.randint(1, 3))]


def said_twice(words: list[str], rng: Random) -> list[str]:
    return words * 2


def varied_loop(words: list[str], rng: Random) -> list[str]:
    """The segment's first four words over and over, each time with another of its words after them."""
    return [word for last in rng.sample(words, 6) for word in (*words[:4], last)]


def few_words(words: list[str], rng: Random) -> list[str]:
    return rng.choices(rng.sample(words, 4), k=len(words))


_TUNED_ON = random_letters, another_script, symbols, repeated_word, repeated_phrase
_STRANGE_WORDS = symbols_of_other_scripts, hashes, numbers, spelled_backwards, spaced_letters, wrong_encoding
_REPEATS = stutter, said_twice, varied_loop, few_words
KINDS: dict[str, Callable[[list[str], Random], list[str]]] = {
    make.__name__: make for make in (*_TUNED_ON, *_STRANGE_WORDS, *_REPEATS)
}


def junk_of(segments: list[str], kind: str, seed: int = 0) -> list[str]:
    rng = Random(seed)
    return [" ".join(KINDS[kind](segment.split(), rng)) for segment in segments]


def with_typo(segment: str, rng: Random) -> str:
    """Two unlike neighbours are swapped in a word of four small letters or more, but not its first letter."""
    words = re.finditer(r"\b[a-z]{4,}\b", segment)
    places = [at for word in words for at in range(word.start() + 1, word.end() - 1) if segment[at] != segment[at + 1]]
    if not places:
        return segment
    at = rng.choice(places)
    return segment[:at] + segment[at + 1] + segment[at] + segment[at + 2 :]
