"""What CoNLL-U says that its trees do not: each sentence as it was typed, and the words of multiword tokens."""

import json
import zlib
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from treelet_lm.corpus.conll_scan import Rows
from treelet_lm.corpus.dependencies import part_of_speech, relation_label
from treelet_lm.corpus.skip_causes import SOUND
from treelet_lm.support.arrays import Array
from treelet_lm.support.strings import intern


class Typed(NamedTuple):
    form: str  # a token as it was typed; empty if the tokeniser supplied it
    is_spaced: bool  # white space or the end of the line follows it


class Written(NamedTuple):
    """A sentence as its file has it."""

    forms: list[Typed]
    comments: list[str]

    @property
    def text(self) -> str:
        return "".join(form + " " * is_spaced for form, is_spaced in self.forms).rstrip()

    def without_supplied(self) -> "Written":
        """Without a token that nobody typed, such as a stop after a last `U.S.`."""
        return self._replace(forms=[typed for typed in self.forms if typed.form])


class Word(NamedTuple):
    """One of a token's words, labelled as trees are."""

    form: str
    tag: str
    head: int = 0  # its place in the token, from 1; 0 if it lies outside
    relation: str = ""  # empty for the one word whose relation is the token's


Words = tuple[Word, ...]


@dataclass
class Habits:
    """How a treebank spells its labels and splits its tokens, as counts."""

    tags: Counter[str] = field(default_factory=Counter)  # the two columns of tags
    relations: Counter[str] = field(default_factory=Counter)
    tokens: Counter[tuple[str, Words]] = field(default_factory=Counter)  # empty if none has several words

    def add(self, other: "Habits") -> None:
        self.tags += other.tags
        self.relations += other.relations
        self.tokens += other.tokens

    def stored(self) -> Array:
        """uint8."""
        counts = [sorted(self.tags.items()), sorted(self.relations.items()), sorted(self.tokens.items())]
        return np.frombuffer(zlib.compress(json.dumps(counts, ensure_ascii=False).encode()), np.uint8)

    @staticmethod
    def loaded(stored: Array) -> "Habits":
        tags, relations, tokens = json.loads(zlib.decompress(stored.data))
        counts = {(form, tuple(Word(*word) for word in words)): count for (form, words), count in tokens}
        return Habits(Counter(dict(tags)), Counter(dict(relations)), Counter(counts))


def written_sentences(rows: Rows) -> list[Written]:
    """Of the sound sentences."""
    forms, sentences = list(map(Typed, _spelled(rows, rows.form), (~rows.glued).tolist())), []
    for sentence in np.flatnonzero(rows.cause == SOUND).tolist():
        first, last = rows.token[rows.first_word[sentence]], rows.token[rows.first_word[sentence + 1] - 1]
        lines = rows.data[rows.header[sentence] : rows.offset[sentence]].tobytes().decode().split("\n")
        comments = [comment for line in lines if (comment := line.strip().lstrip("\ufeff")).strip("#")]
        sentences.append(Written(forms[first : last + 1], comments))
    return sentences


def shows_spacing(rows: Rows) -> bool:
    """Whether the file tells how its text was typed, which CoNLL-X does not."""
    return bool(rows.glued.any()) or len(rows.glued) < len(rows.token)


def habits_of(rows: Rows) -> Habits:
    """Of the sound sentences."""
    sizes = np.diff(rows.first_word)
    sound = np.flatnonzero(np.repeat(rows.cause == SOUND, sizes))
    habits = Habits(relations=Counter(_spelled(rows, rows.relation[sound])))
    for name, count in Counter(_spelled(rows, rows.tag[sound])).items():
        habits.tags["\t".join(name.split("\t" if "\t" in name else None)[:2])] += count
    if len(rows.glued) == len(rows.token):
        return habits
    forms, columns, relations = (_spelled(rows, spans[sound]) for spans in (rows.word_form, rows.tag, rows.relation))
    tags = list(map(part_of_speech, columns))
    # Counted from a word's own place, and 0 for a root.
    steps = np.where(rows.head > 0, rows.head - 1 + rows.first_word[:-1].repeat(sizes) - np.arange(len(rows.head)), 0)
    tokens, firsts, lengths = np.unique(rows.token[sound], return_index=True, return_counts=True)
    for form, first, length in zip(_spelled(rows, rows.form[tokens]), firsts.tolist(), lengths.tolist(), strict=True):
        own = slice(first, first + length)
        words = _words(forms[own], tags[own], steps[sound[own]].tolist(), relations[own]) if length > 1 else None
        habits.tokens[form, words or (Word(form, tags[first]),)] += 1
    return habits


def _words(forms: list[str], tags: list[str], steps: list[int], relations: list[str]) -> Words:
    """The token's relation is that of the sentence's root, or else of its first word whose head lies outside."""
    heads = [place + step if step and 0 < place + step <= len(steps) else 0 for place, step in enumerate(steps, 1)]
    labels = list(map(relation_label, relations))
    labels[steps.index(0) if 0 in steps else heads.index(0)] = ""
    return tuple(map(Word, forms, tags, heads, labels))


def _spelled(rows: Rows, spans: Array) -> list[str]:
    strings, ids = intern(rows.data, spans[:, 0], spans[:, 1])
    return np.array(strings.tolist(), object)[ids].tolist()
