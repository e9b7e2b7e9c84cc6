"""What a model keeps of its treebank's own form: a sample of trees, before and after the transforms.

Only the commonest words stay, and any other becomes its shape. So a model holds no sentence of its treebank.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.corpus.dependencies import are_dependencies
from treelet_lm.corpus.tree_building import joined, trees_of_nodes
from treelet_lm.support.arrays import Array, looked_up
from treelet_lm.support.strings import Lexicon, Strings
from treelet_lm.transforms.pipeline import Pipeline
from treelet_lm.trees import PHRASE, Trees

PART = "treebank"  # the name of the part of a model file
HABITS = "habits"  # the array of that part which holds `Habits`, if the trees were read from CoNLL
EXAMPLE_WORDS = 100_000  # in the sample, however large the corpus

_SHAPES = ("<word>", "<Word>")
_WORDS_KEPT, _LEAST_COUNT = 250, 20
_FORMS = ("original", "transformed")


class Examples(NamedTuple):
    original: Trees
    transformed: Trees  # with the same leaves
    root: str | None  # the treebank's label for the root; None if its trees have none
    are_dependencies: bool

    def stored(self) -> tuple[dict[str, Any], dict[str, Array]]:
        """As the settings and arrays of a part."""
        settings = {"root": self.root, "dependencies": self.are_dependencies, "words": self.original.words.tolist()}
        arrays = {"leaves": self.original.leaves()[0]}
        for form, trees in zip(_FORMS, self[:2], strict=True):
            used = sorted(np.flatnonzero(np.bincount(trees.label)).tolist(), key=trees.labels.__getitem__)
            renumbered = np.zeros(len(trees.labels), np.int32)
            renumbered[used] = np.arange(len(used))
            settings[form] = [trees.labels[label] for label in used]
            arrays[f"{form}/label"] = looked_up(renumbered, trees.label)
            arrays[f"{form}/size"] = trees.end - np.arange(len(trees.end), dtype=np.int32)
        return settings, {name: array.astype(np.min_scalar_type(array.max())) for name, array in arrays.items()}

    @staticmethod
    def loaded(settings: Mapping[str, Any], arrays: Mapping[str, Array]) -> "Examples":
        words = Strings.of(settings["words"])
        original, transformed = (
            _trees(settings[form], words, arrays[f"{form}/label"], arrays[f"{form}/size"], arrays["leaves"])
            for form in _FORMS
        )
        return Examples(original, transformed, settings["root"], settings["dependencies"])


def examples_of(sample: Iterable[Trees], pipeline: Pipeline, root: str | None) -> Examples | None:
    """From untransformed trees. None if there are none whose words the transforms leave in place."""
    if not (batches := list(sample)):
        return None
    original = joined(batches)
    transformed, has_arcs = pipeline.apply(original), are_dependencies(original)
    if not (is_alike := np.diff(original.leaves()[1]) == np.diff(transformed.leaves()[1])).any():
        return None
    original, transformed = original.select(is_alike), transformed.select(is_alike)
    if has_arcs:  # a word's features are left out
        everywhere = np.zeros(len(original.label), np.int32)
        original = original.relabelled(everywhere, ["^"], lambda label, mark: label.partition(mark)[0])
    counts = np.bincount(original.leaves()[0])
    frequent = np.flatnonzero(counts >= _LEAST_COUNT).tolist()
    common = sorted((-counts[word], original.words.at(word)) for word in frequent)
    kept = Strings.of([*_SHAPES, *(word for _, word in common[:_WORDS_KEPT] if word not in _SHAPES)])
    return Examples(with_few_words(original, kept), with_few_words(transformed, kept), root, has_arcs)


def with_few_words(trees: Trees, kept: Strings) -> Trees:
    """With the shape of each word that is not among `kept`, which starts with the shapes."""
    found = Lexicon.of(kept).find(trees.words)
    is_capitalised = np.array([word[:1].isupper() for word in trees.words.tolist()], np.int32)
    return replace(trees, words=kept, word=looked_up(np.where(found < 0, is_capitalised, found), trees.word))


def _trees(labels: list[str], words: Strings, label: Array, size: Array, leaves: Array) -> Trees:
    """From each node's label and the size of its subtree, in preorder."""
    word = np.full(len(size), PHRASE, np.int32)
    word[size == 1] = leaves
    end = (np.arange(len(size)) + size).astype(np.int32)
    return trees_of_nodes(labels, words, label.astype(np.int32), word, end)
