"""A shard is one chunk of the corpus, kept as a file between the stages of training."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from treelet_lm.support.arrays import Array, mix, starts_of
from treelet_lm.support.compiled import kernel
from treelet_lm.support.storage import ArrayFile, ArrayWriter, under
from treelet_lm.support.strings import Strings
from treelet_lm.trees import PHRASE, Trees

READY, RAW = "ready/", "raw/"  # a shard's trees after the transforms, and before them
EXAMPLES = "examples/"  # a sample of those before them


class Shard(NamedTuple):
    path: Path
    sentences: int  # in the file, as are the words
    words: int
    kept: bytes | None = None  # a bit for each sentence, if repeats are left out

    def load(self, share: float = 1, form: str = READY) -> tuple[Trees, Array]:
        """The trees, or a sample of them, and the hash of each one's sentence. All their words are in use."""
        file = ArrayFile(self.path)
        stored = under(form, file.arrays)
        hashes = stored["hashes"].copy()
        wanted = in_sample(hashes, share)
        if self.kept is not None:
            wanted &= np.unpackbits(np.frombuffer(self.kept, np.uint8), count=len(wanted)).view(np.bool_)
        return _trees_in(stored, file.metadata[form], wanted), hashes[wanted]

    def hashes(self, form: str = READY) -> Array:
        return ArrayFile(self.path).arrays[form + "hashes"].copy()


@dataclass(frozen=True)
class Corpus:
    shards: list[Shard]

    @property
    def stored_words(self) -> int:
        """Repeats included."""
        return sum(shard.words for shard in self.shards)

    def sample(self, share: float, form: str = READY) -> Iterator[tuple[Trees, Array]]:
        """About this share of the trees, in batches, with their sentences' hashes."""
        return (loaded for shard in self.shards if len((loaded := shard.load(share, form))[0]))

    def nonempty_sample(self, share: float, form: str = READY) -> Iterator[tuple[Trees, Array]]:
        """A sample can miss a corpus of a few sentences, much repeated. It then grows."""
        while share < 1 and not any(self.sample(share, form)):
            share *= 2
        return self.sample(share, form)

    def groups(self, workers: int, most_words: int) -> list[list[Shard]]:
        """Consecutive shards, in groups of like size that keep the workers equally busy."""
        rounds = -(-self.stored_words // (workers * most_words))
        count = min(len(self.shards), workers * rounds)
        cuts = np.linspace(0, len(self.shards), count + 1).round().astype(int)
        return [self.shards[begin:end] for begin, end in zip(cuts[:-1], cuts[1:], strict=True)]


def add_trees(writer: ArrayWriter, form: str, trees: Trees) -> dict[str, list[str]]:
    """Write the trees in few bytes. Returns what `Shard.load` needs in the file's metadata."""
    trees = _compacted(trees)
    size = trees.end - np.arange(len(trees.end), dtype=np.int32)
    arrays = {
        "label": trees.label.astype(np.min_scalar_type(len(trees.labels))),
        "word": (trees.word - PHRASE).astype(np.min_scalar_type(trees.words.size)),
        "size": size.astype(np.min_scalar_type(size.max(initial=0))),
        "temporal": np.flatnonzero(trees.temporal),
        "roots": trees.roots,
        "hashes": sentence_hashes(trees),
    }
    writer.add_all(form, arrays | trees.words._asdict())
    return {form: trees.labels}


def _trees_in(stored: dict[str, Array], labels: list[str], wanted: Array) -> Trees:
    roots, sizes = stored["roots"], np.diff(stored["roots"])[wanted]
    new_roots = starts_of(sizes)
    places = np.arange(new_roots[-1], dtype=np.int32)
    nodes = slice(None) if wanted.all() else places + np.repeat(roots[:-1][wanted] - new_roots[:-1], sizes)
    temporal = np.zeros(roots[-1], np.bool_)
    temporal[stored["temporal"]] = True
    trees = Trees(
        labels=labels,
        words=Strings.frozen(stored["data"].copy(), stored["starts"].copy()),
        label=stored["label"][nodes].astype(np.int32),
        word=np.add(stored["word"][nodes], PHRASE, dtype=np.int32),
        end=np.add(stored["size"][nodes], places, dtype=np.int32),
        temporal=temporal[nodes],
        roots=new_roots,
        line=np.zeros(len(sizes), np.int64),
        rank=np.zeros(len(sizes), np.int32),
    )
    return trees if wanted.all() else _compacted(trees)


def _compacted(trees: Trees) -> Trees:
    word, used = by_first_appearance(trees.word, trees.words.size)
    return replace(trees, word=word, words=trees.words.take(used))


def in_sample(hashes: Array, share: float) -> Array:
    """bool per sentence. Copies of a sentence are all in the sample or all out of it, wherever they lie."""
    return hashes >> np.uint64(11) < share * 2**53


def sentence_hashes(trees: Trees) -> Array:
    """uint64 per tree, from its words alone."""
    return _sentence_hashes(trees.words.hashes(), trees.word, trees.roots)


@kernel
def by_first_appearance(word: Array, words: int) -> tuple[Array, Array]:
    """`Trees.word` renumbered, and the old number of each word in use."""
    new, used = np.full(words + 1, -2, np.int32), np.empty(words, np.int32)
    renumbered = np.empty(len(word), np.int32)
    new[0], count = PHRASE, 0
    for node in range(len(word)):
        old = np.uint32(word[node] + 1)
        if new[old] < PHRASE:
            new[old], used[count] = count, word[node]
            count += 1
        renumbered[node] = new[old]
    return renumbered, used[:count]


@kernel
def _sentence_hashes(word_hashes: Array, word: Array, roots: Array) -> Array:
    """uint64 (trees,), from the hash of each distinct word and the `word` and `roots` of `Trees`."""
    hashes = np.zeros(len(roots) - 1, np.uint64)
    for tree in range(len(hashes)):
        state = np.uint64(0)
        for index in word[roots[tree] : roots[tree + 1]]:
            mixed = mix(state, word_hashes[np.uint32(max(index, 0))])
            state = mixed if index >= 0 else state
        hashes[tree] = state
    return hashes
