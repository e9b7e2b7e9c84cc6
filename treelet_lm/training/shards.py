"""A shard is one chunk of the corpus, kept as a file between the stages of training."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.support.arrays import Array, mix, ranges, starts_of
from treelet_lm.support.jit.compiled import kernel
from treelet_lm.support.storage import ArrayFile
from treelet_lm.support.strings import Strings
from treelet_lm.training.workspace import working_file
from treelet_lm.trees import PHRASE, Trees


class Shard(NamedTuple):
    path: Path
    sentences: int  # in the file, as are the words
    words: int
    kept: bytes | None = None  # a bit for each sentence, if some are left out

    @staticmethod
    def of(file: ArrayFile) -> "Shard":
        return Shard(Path(file.path), *file.metadata["size"])

    def load(self, share: float = 1) -> tuple[Trees, Array]:
        """The trees, or a sample of them, and the hash of each one's sentence. All their words are in use."""
        file = ArrayFile(self.path)
        hashes = file.arrays["hashes"].copy()
        wanted = self._among_kept(in_sample(hashes, share))
        return _trees_in(file.arrays, file.metadata["labels"], wanted), hashes[wanted]

    def hashes(self) -> Array:
        return ArrayFile(self.path).arrays["hashes"].copy()

    def without(self, share: float) -> "Shard":
        """Leaves out the sample that `load` gives for this share."""
        return self._replace(kept=np.packbits(self._among_kept(~in_sample(self.hashes(), share))).tobytes())

    def _among_kept(self, wanted: Array) -> Array:
        if self.kept is None:
            return wanted
        return wanted & np.unpackbits(np.frombuffer(self.kept, np.uint8), count=len(wanted)).view(np.bool_)


@dataclass(frozen=True)
class Corpus:
    shards: list[Shard]

    @property
    def stored_words(self) -> int:
        """Repeats included."""
        return sum(shard.words for shard in self.shards)

    def sample(self, share: float) -> Iterator[tuple[Trees, Array]]:
        """About this share of the trees, in batches, with their sentences' hashes."""
        return (loaded for shard in self.shards if len((loaded := shard.load(share))[0]))

    def nonempty_sample(self, share: float) -> Iterator[tuple[Trees, Array]]:
        """A sample can miss a corpus of a few sentences, much repeated. It then grows."""
        while share < 1 and not any(self.sample(share)):
            share *= 2
        return self.sample(share)

    def groups(self, workers: int, most_words: int) -> list[list[Shard]]:
        """Consecutive shards, in groups of like size that keep the workers equally busy."""
        rounds = -(-self.stored_words // (workers * most_words))
        count = min(len(self.shards), workers * rounds)
        cuts = np.linspace(0, len(self.shards), count + 1).round().astype(int)
        return [self.shards[begin:end] for begin, end in zip(cuts[:-1], cuts[1:], strict=True)]


def write_shard(path: Path, trees: Trees, more: dict[str, Array], facts: dict[str, Any]) -> ArrayFile:
    """Write the trees in few bytes, with any `more` arrays, and with the `facts` among the file's metadata."""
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
    with working_file(path) as writer:
        writer.add_all("", arrays | trees.words._asdict() | more)
        words = int(np.count_nonzero(trees.word != PHRASE))
        writer.finish({"labels": trees.labels, "size": (len(trees), words), "facts": facts})
    return ArrayFile(path)


def _trees_in(stored: dict[str, Array], labels: list[str], wanted: Array) -> Trees:
    roots, sizes = stored["roots"], np.diff(stored["roots"])[wanted]
    new_roots = starts_of(sizes)
    places = np.arange(new_roots[-1], dtype=np.int32)
    nodes = slice(None) if wanted.all() else ranges(roots[:-1][wanted], sizes)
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
    word, used = _by_first_appearance(trees.word, trees.words.size)
    return replace(trees, word=word, words=trees.words.take(used))


def in_sample(hashes: Array, share: float) -> Array:
    """bool per sentence. Copies of a sentence are all in the sample or all out of it, wherever they lie."""
    return hashes >> np.uint64(11) < share * 2**53


def once_each(sample: Iterable[tuple[Trees, Array]]) -> Iterator[Trees]:
    """The first tree of each sentence in a sample."""
    seen = np.empty(0, np.uint64)
    for trees, hashes in sample:
        is_new = np.zeros(len(trees), np.bool_)
        is_new[np.unique(hashes, return_index=True)[1]] = True
        is_new &= ~np.isin(hashes, seen)
        seen = np.union1d(seen, hashes)
        if is_new.any():
            yield trees.select(is_new)


def sentence_hashes(trees: Trees) -> Array:
    """uint64 per tree, from its words alone."""
    return _sentence_hashes(trees.words.hashes(), trees.word, trees.roots)


@kernel
def _by_first_appearance(word: Array, words: int) -> tuple[Array, Array]:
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
