"""A batch of trees as flat arrays, and the operations that know nothing of any treebank."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from treelet_lm.labels import category
from treelet_lm.support.arrays import Array, looked_up, starts_of
from treelet_lm.support.jit.compiled import kernel
from treelet_lm.support.strings import Strings, label_ids

PHRASE = -1  # `Trees.word` of a node that is not a preterminal


@dataclass(frozen=True)
class Trees:
    """Nodes in preorder. A preterminal and its word are one node, and every root is a phrase, `ROOT`.

    A node's first child is the next node, and its right sibling is at `end[node]`.
    """

    labels: list[str]  # distinct; some may be unused
    words: Strings  # distinct; some may be unused
    label: Array  # int32 per node: index into `labels`
    word: Array  # int32 per node: index into `words`, or PHRASE
    end: Array  # int32 per node: the first node after its subtree
    temporal: Array  # bool per node: it had the function tag -TMP
    roots: Array  # int64 per tree: its first node; lastly the number of nodes
    line: Array  # int64 per tree: where it starts in its file
    rank: Array  # int32 per tree: its place in a k-best list; 0 starts a new sentence

    def __len__(self) -> int:
        return len(self.roots) - 1

    @cached_property
    def parent(self) -> Array:
        """int32 per node; -1 for a root."""
        return _parents(self.end)

    def has_category(self, *categories: str) -> Array:
        """bool per node: its bare category is one of these."""
        return self.labels_of(*categories).take(self.label)

    def labels_of(self, *categories: str) -> Array:
        """bool per label: its bare category is one of these."""
        return np.fromiter(map(set(categories).__contains__, map(category, self.labels)), np.bool_, len(self.labels))

    def leaves(self) -> tuple[Array, Array]:
        """The words of all trees as indices into `words`, and where each tree's words start."""
        nodes = np.flatnonzero(self.word != PHRASE)
        return self.word.take(nodes), nodes.searchsorted(self.roots)

    def texts(self) -> Strings:
        """Each tree's words, with spaces between them."""
        return self.words.spaced(*self.leaves())

    def sentences(self) -> Iterator[list[str]]:
        spellings = np.array(self.words.tolist(), object)
        leaves, starts = self.leaves()
        tokens = spellings[leaves].tolist()
        return (tokens[begin:end] for begin, end in zip(starts[:-1], starts[1:], strict=True))

    def without(self, removed: Array) -> "Trees":
        """Drop the nodes marked in `removed`, but never a root. Their children take their place."""
        kept = np.flatnonzero(~removed)
        label, word, end, temporal = (array.take(kept) for array in (self.label, self.word, self.end, self.temporal))
        end = np.cumsum(~removed, dtype=np.int32).take(end - 1)  # the number of nodes kept before it
        return replace(self, label=label, word=word, end=end, temporal=temporal, roots=kept.searchsorted(self.roots))

    def select(self, kept: Array) -> "Trees":
        """The trees marked in `kept`, a bool per tree."""
        if kept.all():
            return self
        sizes = np.diff(self.roots)
        rest = self.without(np.repeat(~kept, sizes))
        return replace(rest, roots=starts_of(sizes[kept]), line=self.line[kept], rank=self.rank[kept])

    def in_lists(self, sizes: list[int] | Array) -> "Trees":
        """Ranked, as k-best lists of these sizes."""
        return replace(self, rank=(np.arange(len(self)) - np.repeat(starts_of(sizes)[:-1], sizes)).astype(np.int32))

    def relabelled(self, choice: Array, options: Sequence[str], rename: Callable[[str, str], str]) -> "Trees":
        """Label each node `rename(its label, options[choice[node]])`. A choice of -1 keeps the label."""
        label, pairs = _distinct_pairs(self.label, choice.astype(np.int32), len(self.labels), len(options))
        labels, merged = label_ids(
            self.labels[old] if option < 0 else rename(self.labels[old], options[option])
            for old, option in pairs.tolist()
        )
        return replace(self, labels=labels, label=looked_up(merged, label))

    def with_words(self, leaves: Array, spellings: Strings) -> "Trees":
        """With a new spelling for the word of each of these nodes."""
        word = self.word.copy()
        word[leaves] = self.words.size + np.arange(spellings.size)
        return replace(self, words=Strings.joined([self.words, spellings]), word=word).respelled(str)

    def respelled(self, rewrite: Callable[[str], str]) -> "Trees":
        """Rewrite the words, as `Strings.rewritten` does, merging those that become equal."""
        words, ids = self.words.rewritten(rewrite).distinct()
        return replace(self, words=words, word=looked_up(ids, self.word))


@kernel
def _parents(end: Array) -> Array:
    """int32 per node, from `Trees.end`: a node's children follow it, each where the one before ends."""
    parent = np.full(len(end), -1, np.int32)
    for node in range(len(end)):
        child = node + 1
        while child < end[node]:
            parent[child] = node
            child = end[child]
    return parent


@kernel
def _distinct_pairs(label: Array, choice: Array, labels: int, options: int) -> tuple[Array, Array]:
    """Each node's index among the distinct (label, choice) pairs, and those pairs."""
    seen = np.zeros((labels, options + 1), np.int32)
    pairs = np.empty((min(len(label), seen.size), 2), np.int32)
    index = np.empty(len(label), np.int32)
    count = 0
    for node in range(len(label)):
        old, option = np.uint32(label[node]), np.uint32(choice[node] + 1)
        if not seen[old, option]:
            pairs[count, 0], pairs[count, 1] = old, choice[node]
            count += 1
            seen[old, option] = count
        index[node] = seen[old, option] - 1
    return index, pairs[:count]
