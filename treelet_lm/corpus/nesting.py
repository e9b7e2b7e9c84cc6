"""From each word's head to nested phrases: a phrase for every token, over itself and its dependents.

Where arcs cross, a dependent is lifted to the lowest ancestor that dominates all the tokens between the two.
"""

from typing import NamedTuple

import numpy as np

from treelet_lm.corpus.conll_scan import NO_HEAD, Rows
from treelet_lm.corpus.skip_causes import BAD_HEAD, CYCLE, DEEP, LARGE, MAX_DEPTH, MAX_NODES, NO_HEADS, SOUND
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import internal, kernel

_ROOT = -1
_UNSEEN, _ON_PATH = 0, -1


class Nesting(NamedTuple):
    """The nodes of the sound sentences in preorder: a root, and for each token a phrase and a preterminal."""

    word: Array  # int32 per node: the token's highest word, whose relation is the token's; -1 for a root
    is_leaf: Array  # bool per node
    end: Array  # int32 per node, as in `Trees`
    roots: Array  # int64 per sound sentence, and lastly the number of nodes


@kernel
def nested(rows: Rows, words_only: bool) -> Nesting:
    """Also sets `rows.cause` where heads make no tree. With `words_only`, a word that has no head is a root."""
    room = 2 * len(rows.glued) + len(rows.cause)
    out = Nesting(
        np.empty(room, np.int32), np.empty(room, np.bool_), np.empty(room, np.int32), np.zeros(room + 1, np.int64)
    )
    scratch, sound = np.empty((8, MAX_NODES), np.int32), 0
    depth, highest, parent, stop = scratch[0], scratch[1], scratch[2], scratch[3]
    for sentence in range(len(rows.cause)):
        first, last = rows.first_word[sentence], rows.first_word[sentence + 1]
        head, token = rows.head[first:last], rows.token[first:last]
        if rows.cause[sentence] == SOUND:
            rows.cause[sentence] = LARGE if 2 * len(head) > MAX_NODES else _measure(head, words_only, depth)
        if rows.cause[sentence] != SOUND:
            continue
        tokens = token[-1] - token[0] + 1
        for word in range(len(head)):
            own = token[word] - token[0]
            if word == 0 or token[word] != token[word - 1] or depth[word] < depth[highest[own]]:
                highest[own], parent[own] = word, token[head[word] - 1] - token[0] if head[word] > 0 else _ROOT
        _nest(parent[:tokens], highest, first, scratch[4:], stop, out, out.roots[sound])
        out.roots[sound + 1] = out.roots[sound] + 2 * tokens + 1
        sound += 1
    nodes = out.roots[sound]
    return Nesting(out.word[:nodes], out.is_leaf[:nodes], out.end[:nodes], out.roots[: sound + 1])


@internal
def _measure(head: Array, words_only: bool, depth: Array) -> int:
    """Put each word's depth in `depth`, 1 for a root. Returns SOUND, or why the heads make no tree."""
    for word in range(len(head)):
        depth[word] = _UNSEEN
        if head[word] > len(head):
            return BAD_HEAD
        if head[word] == NO_HEAD and not words_only:
            return NO_HEADS
    for word in range(len(head)):
        above, steps = word, 0
        while above >= 0 and depth[above] == _UNSEEN:
            depth[above], above, steps = _ON_PATH, head[above] - 1, steps + 1
        if above >= 0 and depth[above] == _ON_PATH:
            return CYCLE
        level, below = steps + (depth[above] if above >= 0 else 0), word
        if level > MAX_DEPTH:
            return DEEP
        for step in range(steps):
            depth[below], below = level - step, head[below] - 1
    return SOUND


@internal
def _nest(parent: Array, highest: Array, first_word: int, scratch: Array, stop: Array, out: Nesting, root: int) -> None:
    """Write one sentence's nodes from `root` on. `parent` and `highest` are per token.

    A token's phrase is the longest run of its descendants around it. Any two such runs are nested or apart.
    """
    begin, run, outermost, inner = scratch[0], scratch[1], scratch[2], scratch[3]
    tokens = len(parent)
    for token in range(tokens):
        begin[token], stop[token], run[token], outermost[token] = token, token + 1, token, -1
    # Each token extends the run of all its ancestors: `run` and `inner` are where the latest starts and stops.
    inner[:tokens] = -1
    for token in range(tokens):
        ancestor = token
        while ancestor != _ROOT:
            run[ancestor] = run[ancestor] if inner[ancestor] == token else token
            inner[ancestor] = token + 1
            if run[ancestor] <= ancestor <= token:
                begin[ancestor], stop[ancestor] = run[ancestor], token + 1
            ancestor = parent[ancestor]
    # Of the phrases that begin at one place, the one whose head comes last is the outermost.
    for token in range(tokens):
        inner[token], outermost[begin[token]] = outermost[begin[token]], token
    out.word[root], out.is_leaf[root], out.end[root] = -1, False, root + 2 * tokens + 1
    node = root + 1
    for token in range(tokens):
        phrase = outermost[token]
        while phrase >= 0:
            out.word[node], out.is_leaf[node] = first_word + highest[phrase], False
            out.end[node] = node + 2 * (stop[phrase] - token)
            node, phrase = node + 1, inner[phrase]
        out.word[node], out.is_leaf[node], out.end[node] = first_word + highest[token], True, node + 1
        node += 1
