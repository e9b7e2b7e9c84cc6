"""Makes any number of trees from a seed treebank, for measuring how training scales.

    python scripts/synthesise.py SEED... --words 30e6 -o big.mrg

A repeated corpus has no new contexts, so it is far too easy. Here each tree starts as a seed tree. Some
nodes are swapped for others with the same label under the same parent, and some rare words for coined ones
from an endless Zipfian supply. The trees are well formed, and mean nothing.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numba import njit

from treelet_lm.corpus.treebank import read_trees
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.parallel import ordered_map
from treelet_lm.support.strings import Strings

# Chosen so that 7M words from a news treebank have about as many distinct words and n-grams as real news.
_SWAP_PHRASE, _SWAP_WORD, _COIN_RARE_WORD = 0.25, 0.25, 0.4
_ZIPF_TAIL, _ZIPF_SHIFT = 0.6, 15_000

_WORDS_A_BLOCK = 500_000
_DEEPEST_SWAP, _LONGEST_WITH_SWAPS = 30, 60
_CLOSE = -1


class Seed(NamedTuple):
    labels: Strings
    words: Strings
    label: Array  # per node, as are the next five
    word: Array
    end: Array
    is_rare: Array
    first_peer: Array  # where the nodes that may stand in for it start in `peers`
    peer_count: Array
    peers: Array
    roots: Array


def read_seed(inputs: list[str]) -> Seed:
    batches = list(read_trees(inputs))
    labels, label_ids = Strings.joined(Strings.of(trees.labels) for trees in batches).distinct()
    words, word_ids = Strings.joined(trees.words for trees in batches).distinct()
    columns, first_label, first_word, first_node = [], 0, 0, 0
    for trees in batches:
        label = label_ids[first_label + trees.label]
        word = np.where(trees.word < 0, -1, word_ids[first_word + trees.word])
        columns.append((label, word, trees.end + first_node, label[trees.parent], trees.parent < 0))
        first_label, first_word = first_label + len(trees.labels), first_word + trees.words.size
        first_node += len(label)
    label, word, end, parent_label, is_root = map(np.concatenate, zip(*columns, strict=True))
    keys = (label.astype(np.int64) * labels.size + parent_label) * 2 + (word < 0)
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    is_rare = (word >= 0) & (np.bincount(word + 1)[word + 1] <= 2)
    peers = np.argsort(group, kind="stable")
    first_peer = starts_of(sizes)[group]
    return Seed(labels, words, label, word, end, is_rare, first_peer, sizes[group], peers, np.flatnonzero(is_root))


def synthesised(seed: Seed, words: int, random_seed: int = 0) -> Iterator[bytes]:
    """Blocks of trees, one a line, with about this many words in all."""

    def block(first: int) -> bytes:
        size = min(_WORDS_A_BLOCK, words - first)
        return _trees(seed, size, np.random.default_rng([random_seed, first])).tobytes()

    return ordered_map(block, range(0, words, _WORDS_A_BLOCK), None)


@njit
def _put(out: Array, at: int, strings: Strings, index: int) -> int:
    for place in range(strings.starts[index], strings.starts[index + 1] - 1):
        out[at] = strings.data[place]
        at += 1
    return at


@njit
def _put_coined(out: Array, at: int, seed: Seed, node: int, rank: int) -> int:
    """Letters that spell the rank, in the case of the word that they replace, and an ending for its tag."""
    begin = seed.words.starts[seed.word[node]]
    first_letter = ord("A") if ord("A") <= seed.words.data[begin] <= ord("Z") else ord("a")
    while rank:
        out[at], first_letter = first_letter + rank % 26, ord("a")
        at, rank = at + 1, rank // 26
    out[at], out[at + 1] = ord("e"), ord("a") + seed.label[node] % 26
    return at + 2


@njit(nogil=True)
def _trees(seed: Seed, words: int, rng: np.random.Generator) -> Array:
    out, stack = np.empty(100 * words + (64 << 20), np.uint8), np.empty(1 << 20, np.int64)
    at = made = 0
    while made < words and at < 100 * words:
        stack[0], size, depth, length = seed.roots[int(rng.random() * len(seed.roots))], 1, 0, 0
        while size:
            size -= 1
            node = stack[size]
            if node == _CLOSE:
                out[at], at, depth = ord(")"), at + 1, depth - 1
                continue
            chance = _SWAP_WORD if seed.word[node] >= 0 else _SWAP_PHRASE
            if 0 < depth < _DEEPEST_SWAP and length < _LONGEST_WITH_SWAPS and rng.random() < chance:
                node = seed.peers[seed.first_peer[node] + int(rng.random() * seed.peer_count[node])]
            out[at], out[at + 1 if depth else at] = ord(" "), ord("(")
            at = _put(out, at + 1 + (depth > 0), seed.labels, seed.label[node])
            stack[size], size, depth = _CLOSE, size + 1, depth + 1
            if seed.word[node] >= 0:
                out[at], length = ord(" "), length + 1
                if seed.is_rare[node] and rng.random() < _COIN_RARE_WORD:
                    rank = _ZIPF_SHIFT * ((1 - rng.random()) ** (-1 / _ZIPF_TAIL) - 1)
                    at = _put_coined(out, at + 1, seed, node, 1 + int(min(rank, 1e15)))
                else:
                    at = _put(out, at + 1, seed.words, seed.word[node])
            first, child = size, node + 1
            while child < seed.end[node]:
                stack[size], size, child = child, size + 1, seed.end[child]
            for step in range((size - first) // 2):
                stack[first + step], stack[size - 1 - step] = stack[size - 1 - step], stack[first + step]
        out[at], at, made = ord("\n"), at + 1, made + length
    return out[:at]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("treebank", nargs="+", help="the seed: files or folders of trees")
    parser.add_argument("--words", type=float, required=True, help="how many to make, such as 30e6")
    parser.add_argument("--seed", type=int, default=0, help="the same seed gives the same trees")
    parser.add_argument("-o", "--output", type=Path, help="default: standard output")
    arguments = parser.parse_args()
    blocks = synthesised(read_seed(arguments.treebank), int(arguments.words), arguments.seed)
    with arguments.output.open("wb") if arguments.output else sys.stdout.buffer as file:
        file.writelines(blocks)


if __name__ == "__main__":
    main()
