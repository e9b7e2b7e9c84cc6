"""What every set of features has in common. A feature is known by its name, which says in words what it is."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.judge.parses import best_parses_of
from treelet_lm.lines.sentences import Tokens
from treelet_lm.model.model import Model
from treelet_lm.support.arrays import Array
from treelet_lm.support.strings import Strings

START, END = "<start>", "<end>"

Span = tuple[int, int]  # the place of a first word, and that after a last
Pattern = tuple[str, Span]  # a feature that counts once wherever it is found in a sentence
Measures = dict[str, float]  # features that every line has, each with a value


def keys_of(names: Iterable[str]) -> Array:
    """uint64 hashes. They are those of model files, so they never change."""
    return Strings.of(names).hashes()


class Weights(NamedTuple):
    keys: Array  # sorted
    values: Array
    bias: float

    def of(self, keys: Array) -> Array:
        """0 for a feature that has none."""
        places = np.searchsorted(self.keys, keys) % len(self.keys)
        return np.where(self.keys[places] == keys, self.values[places], 0.0)

    def total(self, row: "Row") -> float:
        measured = self.of(keys_of(row.measures)) @ np.array(list(row.measures.values()))
        return float(self.bias + self.of(row.patterns).sum() + measured)


class Row(NamedTuple):
    """The features of one line."""

    patterns: Array  # a key for each time that one is found
    measures: Measures


class FeatureSet:
    """`stored` is what it has learned besides the weights, for a judge's file."""

    def __init__(self, model: Model, stored: dict[str, Array]) -> None:
        self.model, self.stored = model, stored

    @classmethod
    def learned(cls, model: Model, good: Iterable[Any]) -> "FeatureSet":
        """From what `parsed` made of the good sentences."""
        return cls(model, {})

    @staticmethod
    def parsed(model: Model, sentences: list[Tokens]) -> list[Any]:
        """The slow part of the work, which is done once for each sentence."""
        return best_parses_of(model, sentences)

    def patterns(self, sentence: Any, weights: Weights | None) -> Iterable[Pattern]:
        """There are no `weights` until some have been learned."""
        raise NotImplementedError

    def measures(self, line: list[Any]) -> Measures:
        return {"the number of words": sum(len(sentence.tokens) for sentence in line)}

    def row(self, line: list[Any], weights: Weights | None = None) -> Row:
        names = (name for sentence in line for name, _ in self.patterns(sentence, weights))
        return Row(keys_of(names), self.measures(line))


def runs(names: Sequence[str], spans: Sequence[Span], size: int) -> Iterator[Pattern]:
    """Each `size` neighbours among these words or children, and a mark at either end of them."""
    padded, last = [START, *names, END], len(spans) - 1
    for at in range(len(padded) - size + 1):
        yield " ".join(padded[at : at + size]), (spans[max(at - 1, 0)][0], spans[min(at + size - 2, last)][1])
