"""A shard is one chunk of the corpus, kept as a file between the stages of training."""

from dataclasses import fields
from pathlib import Path

import numpy as np

from treelet_lm.arrays import Array, mix
from treelet_lm.compiled import kernel
from treelet_lm.storage import ArrayFile, ArrayWriter
from treelet_lm.strings import Strings
from treelet_lm.trees import Trees

_ARRAYS = [field.name for field in fields(Trees) if field.name not in ("labels", "words")]


def save_shard(path: Path, trees: Trees, hashes: Array) -> None:
    with open(path, "wb") as file:
        writer = ArrayWriter(file)
        writer.add_all("", {name: getattr(trees, name) for name in _ARRAYS} | trees.words._asdict())
        writer.add("hashes", hashes)
        writer.finish({"labels": trees.labels})


def load_shard(path: Path) -> tuple[Trees, Array]:
    """The trees, and the hash of each one's sentence."""
    file = ArrayFile(path)
    words = Strings.frozen(file.arrays["data"].copy(), file.arrays["starts"].copy())
    trees = Trees(file.metadata["labels"], words, **{name: file.arrays[name].copy() for name in _ARRAYS})
    return trees, file.arrays["hashes"].copy()


def sentence_hashes(trees: Trees) -> Array:
    """uint64 per tree, from its words alone."""
    return _sentence_hashes(trees.words.hashes(), trees.word, trees.roots)


def in_sample(hashes: Array, share: float) -> Array:
    """bool per sentence. Copies of a sentence are all in the sample or all out of it."""
    return hashes >> np.uint64(11) < share * 2**53


@kernel
def _sentence_hashes(word_hashes: Array, word: Array, roots: Array) -> Array:
    hashes = np.zeros(len(roots) - 1, np.uint64)
    for tree in range(len(hashes)):
        for index in word[roots[tree] : roots[tree + 1]]:
            if index >= 0:
                hashes[tree] = mix(hashes[tree], word_hashes[index])
    return hashes
