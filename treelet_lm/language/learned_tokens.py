"""Cutting text into tokens as a treebank does, in any language.

A chunk, which is text between spaces, falls into atoms: runs of letters, runs of digits, and single signs. A linear
model decides at each boundary between atoms whether a token ends there. It starts from what most treebanks do, and its
weights hold where this one differs. Scripts without spaces are then cut into the model's own likeliest words.
"""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise

from treelet_lm.language.abbreviations import any_of
from treelet_lm.language.language import Cuts, Names
from treelet_lm.language.normalise import BRACKETS, normalise
from treelet_lm.language.plain import NO_BREAK_SPACE
from treelet_lm.language.quotes import leaning
from treelet_lm.language.spellings import as_typed
from treelet_lm.language.word_classes import script_of

USUAL = 100  # the score for cutting where most treebanks cut, before any weights are added

USUALLY_UNSPACED = {"CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"}
_ADDRESS = re.compile(r"(?:\b(?:https?|ftp)://|\bwww\.|(?<![\w.+-])[\w.+-]++@(?=\w))[^\s\"<>()\[\]“”«»]*[\w/]")
_SPACED_NUMBER = re.compile(r"(?<![\w.,])\d{1,3}(?>(?: \d{3}(?!\d))+)")
_LONGEST_WORD = 12  # in atoms, of a script without spaces
_LONGEST_CHUNK_CACHED = 50
_ATOMS_AT_ONCE = 2000

LogUnigrams = Callable[[list[str]], list[float]]


class Cutter:
    def __init__(self, cuts: Cuts, log_unigrams: LogUnigrams) -> None:
        self._cuts, self._log_unigrams = cuts, log_unigrams
        self._cached_pieces = functools.lru_cache(maxsize=1 << 16)(self._pieces)

    def tokens(self, line: str) -> list[str]:
        """Of a line with plain spaces. They are not yet respelled."""
        if self._cuts.spaced_numbers:
            line = _SPACED_NUMBER.sub(lambda number: number[0].replace(" ", NO_BREAK_SPACE), line)
        chunks = [chunk for chunk in line.split(" ") if chunk]
        tokens: list[str] = []
        for chunk, following in pairwise([*chunks, ""]):
            pieces = self._cached_pieces if len(chunk) < _LONGEST_CHUNK_CACHED else self._pieces
            tokens += pieces(chunk, what_follows(chunk, following))
        return tokens

    def _pieces(self, chunk: str, following: str) -> tuple[str, ...]:
        atoms, weights = atoms_of(chunk, self._cuts), self._cuts.weights
        ends = [
            at
            for at, usual, features in boundaries(atoms, following, self._cuts.unspaced)
            if usual + sum(weights.get(feature, 0) for feature in features) > 0
        ]
        runs = (atoms[begin:end] for begin, end in pairwise([0, *ends, len(atoms)]))
        return tuple(leaning([word for run in runs for word in self._words(run)]))

    def _words(self, atoms: list[str]) -> Iterator[str]:
        if len(atoms) > 1 and any(is_unspaced(atom, self._cuts.unspaced) for atom in atoms):
            for begin in range(0, len(atoms), _ATOMS_AT_ONCE):
                yield from likeliest_words(atoms[begin : begin + _ATOMS_AT_ONCE], self._log_unigrams)
        else:
            yield "".join(atoms)


def likeliest_words(atoms: list[str], log_unigrams: LogUnigrams) -> list[str]:
    """The row of words, each of whole atoms, with the highest unigram probability. Viterbi's algorithm."""
    spans = [(begin, end) for end in range(1, len(atoms) + 1) for begin in range(max(end - _LONGEST_WORD, 0), end)]
    logs = log_unigrams(["".join(atoms[begin:end]) for begin, end in spans])
    best = {0: (0.0, 0)}  # by end: the best log probability so far, and where its last word begins
    for (begin, end), log in zip(spans, logs, strict=True):
        if end not in best or best[begin][0] + log > best[end][0]:
            best[end] = best[begin][0] + log, begin
    cuts = [len(atoms)]
    while cuts[-1]:
        cuts.append(best[cuts[-1]][1])
    return ["".join(atoms[begin:end]) for begin, end in pairwise(reversed(cuts))]


def atoms_of(chunk: str, cuts: Cuts) -> list[str]:
    """In a script without spaces, each letter is an atom, with its combining marks."""
    runs, letters, ending = _patterns(cuts.endings)
    atoms = runs.findall(chunk)
    if cuts.unspaced and not chunk.isascii():
        return [part for atom in atoms for part in _by_script(letters.findall(atom) or [atom], atom, cuts.unspaced)]
    return [part for atom in atoms for part in ending.split(atom) if part] if cuts.endings else atoms


def what_follows(chunk: str, following: str) -> str:
    """What a chunk's cuts may depend on besides itself: after a stop, how the next chunk starts."""
    return " " if chunk[-1] != "." else " " + _shape(following[0]) if following else " end"


def boundaries(atoms: list[str], following: str, unspaced: Names) -> Iterator[tuple[int, int, list[str]]]:
    """For each boundary that is in doubt: the number of atoms before it, its usual score, and its features."""
    if len(atoms) < 2:
        return
    words = ["", "", *(_spelling(atom) for atom in atoms), following, ""]
    shapes = ["", "", *(_shape(atom) for atom in atoms), following, ""]
    addresses = {
        at for address in _ADDRESS.finditer("".join(atoms)) for at in range(address.start() + 1, address.end())
    }
    for at, offset in enumerate(accumulate(map(len, atoms[:-1])), start=1):
        (w2, w1, w, ww), (s2, s1, s, ss) = words[at : at + 4], shapes[at : at + 4]
        if offset in addresses or NO_BREAK_SPACE in (atoms[at - 1], atoms[at]):
            continue
        if s1.isalnum() and s.isalnum() and unspaced and any(is_unspaced(one, unspaced) for one in (w1, w)):
            continue
        is_usual = not (s1.isalnum() and s.isalnum()) and not _joins(s1, s, ss) and not _joins(s2, s1, s)
        yield at, USUAL if is_usual else -USUAL, [
            f"s {s1}|{s}",
            f"s {s2} {s1}|{s}",
            f"s {s1}|{s} {ss}",
            f"s {s2} {s1}|{s} {ss}",
            f"k {s2[:1].lower()} {s1[:1].lower()}|{s[:1].lower()} {ss[:1].lower()}",
            f"l {w1}|{s} {ss[:1]}",
            f"r {s2[:1]} {s1}|{w}",
            f"l {w2} {w1}|",
            f"l {w1}|{w}",
            f"r |{w} {ww}",
            f"r {s1[:1].lower()}|{w} {ww}",
            f"l {w2} {w1}|{s[:1].lower()}",
            f"w {w2} {w1}|{w}",
            f"w {w1}|{w} {ww}",
        ]  # fmt: skip


def is_unspaced(atom: str, unspaced: Names) -> bool:
    return script_of(atom[0]) in unspaced and is_word(atom)


def is_word(token: str) -> bool:
    """Whether it has a letter or a digit, and is not an escaped bracket."""
    return any(map(str.isalnum, token)) and token not in BRACKETS.values()


def _joins(before: str, sign: str, after: str) -> bool:
    """Whether most treebanks keep this sign between these shapes within a word: `3.5`, `well-known`, `U.S`."""
    if not (before.isalnum() and after.isalnum()):
        return False
    are_numbers, are_initials = before.isdigit() and after.isdigit(), before in "aA" and after in "aA"
    return sign in "-'_&·־׳״" or (sign in ".,:/" and are_numbers) or (sign == "." and are_initials)


@functools.lru_cache(maxsize=1 << 14)
def _spelling(atom: str) -> str:
    """The same for an atom of text and for that of a leaf, which was respelled."""
    return as_typed(normalise(atom)).replace("`", "'").replace("''", '"').lower()


@functools.lru_cache(maxsize=1 << 14)
def _shape(atom: str) -> str:
    """`a` or `A` for a letter, `aa`, `Aa` or `AA` for more, the number of digits up to 4, or else the sign."""
    if atom.isdigit():
        return str(min(len(atom), 4))
    if not is_word(atom):
        return _spelling(atom)
    return "".join("A" if letter.isupper() else "a" for letter in atom[:2])


def _by_script(letters: list[str], atom: str, unspaced: Names) -> list[str]:
    if not atom[0].isalpha():
        return [atom]
    parts = letters[:1]
    for previous, letter in pairwise(letters):
        if script_of(letter[0]) in unspaced or script_of(previous[0]) in unspaced:
            parts.append(letter)
        else:
            parts[-1] += letter
    return parts


@functools.lru_cache(maxsize=8)
def _patterns(endings: Names) -> tuple[re.Pattern[str], re.Pattern[str], re.Pattern[str]]:
    """For an atom, for a letter with its marks, and for an ending."""
    combining = (mark for mark in map(chr, range(0x300, 0xFE30)) if unicodedata.category(mark)[0] == "M")
    marks = "\u200c\u200d" + "".join(combining)
    word, sign = rf"(?>(?:[^\W\d_][{marks}]*+)+)", rf".(?>(?:\u200d\W|[{marks}])*)"  # a joiner makes one emoji of two
    atom = rf"-[LR][RSC]B-|<(?:unk|UNK)>|``|''|\.{{2,}}|-{{2,}}|\d++|{word}|{sign}"
    ending = rf"(?<=.)({any_of(endings)})$"
    return re.compile(atom), re.compile(rf".[{marks}]*+"), re.compile(ending, re.IGNORECASE)
