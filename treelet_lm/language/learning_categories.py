"""Learning which tags behave alike and can be merged, and which phrases differ by their parent and can be split."""

import numpy as np

from treelet_lm.language.language import Names
from treelet_lm.support.arrays import Array
from treelet_lm.trees import PHRASE, Trees

_LEAST_GROUPS, _WORDS_A_GROUP = 20, 4000
_MOST_CONTEXTS = 1000
_MOST_PHRASES = 15  # the parser's coarse pass tells this many categories apart, besides the root
_COMMON_PHRASE, _LEAST_GAIN = 0.003, 200  # a share of all phrases; nats


def learn_tag_groups(trees: Trees, punctuation: Names) -> dict[str, str]:
    """For each tag that is merged, the name of its group. A larger treebank keeps more groups.

    Tags are taken from the commonest to the rarest, as in Brown et al. (1992). Whenever that gives one group too many,
    the two groups merge that lose the least information about their parents and neighbours.
    """
    leaves = np.flatnonzero((trees.word != PHRASE) & ~trees.labels_of(*punctuation)[trees.label])
    tags, tag = np.unique(trees.label[leaves], return_inverse=True)
    most = max(_LEAST_GROUPS, len(leaves) // _WORDS_A_GROUP)
    if len(tags) <= most:
        return {}
    counts, sizes = _context_counts(trees, leaves, tag), np.bincount(tag)
    groups: list[list[int]] = []
    rows, losses = counts[:0], np.empty((0, 0))
    for next_tag in np.argsort(-sizes, kind="stable").tolist():
        groups.append([next_tag])
        rows = np.vstack([rows, counts[next_tag]])
        losses = _with_losses_of(len(rows) - 1, rows, np.pad(losses, (0, 1)))
        if len(groups) > most:
            kept, gone = sorted(divmod(int(losses.argmin()), len(losses)))
            groups[kept] += groups.pop(gone)
            rows[kept] += rows[gone]
            rows = np.delete(rows, gone, axis=0)
            losses = _with_losses_of(kept, rows, np.delete(np.delete(losses, gone, axis=0), gone, axis=1))
    merged: dict[str, str] = {}
    for group in groups:
        named = sorted(group, key=lambda member: -sizes[member])[:2]
        name = "/".join(trees.labels[tags[member]] for member in named if 5 * sizes[member] >= sizes[named[0]])
        merged |= {trees.labels[tags[member]]: name for member in group}
    return {tag: name for tag, name in sorted(merged.items()) if tag != name}


def learn_phrase_splits(trees: Trees) -> dict[str, str]:
    """For each pair such as `IP.NP` that is worth a category of its own, the phrase that it counts as.

    The pairs whose children differ most from those of the rest of their category are taken, while there is room.
    """
    parent, size = trees.parent, len(trees.labels)
    first_child = np.minimum(np.arange(len(parent)) + 1, len(parent) - 1)
    branches = (trees.word == PHRASE) & (parent >= 0) & (trees.end[first_child] < trees.end)
    child = np.flatnonzero((parent >= 0) & branches[parent])
    if not len(child):
        return {}
    phrase = parent[child]
    pairs, pair = np.unique(trees.label[phrase] * size + trees.label[parent[phrase]], return_inverse=True)
    counts = np.zeros((len(pairs), 2 * size))  # of each pair's children, with the last ones apart
    np.add.at(counts, (pair, 2 * trees.label[child] + (trees.end[child] == trees.end[phrase])), 1)
    common = np.count_nonzero(np.bincount(trees.label[branches]) > _COMMON_PHRASE * branches.sum())
    splits = {}
    for _ in range(_MOST_PHRASES - common):
        wholes = (pairs[:, None] // size == pairs // size) @ counts
        gains = _cost(wholes) - _cost(wholes - counts) - _cost(counts)
        if gains.max() < _LEAST_GAIN:
            break
        label, above = (trees.labels[part] for part in divmod(pairs[gains.argmax()], size))
        splits[f"{label}.{above}"], counts[gains.argmax()] = label, 0
    return splits


def _context_counts(trees: Trees, leaves: Array, tag: Array) -> Array:
    """(tags, contexts). Each leaf has two contexts: its parent with its left sibling, and with its right one."""
    parent, nothing = trees.parent, len(trees.labels)
    has_right = np.flatnonzero((parent >= 0) & (trees.end < trees.end[parent]))
    left, right = np.full((2, len(parent)), nothing)
    left[trees.end[has_right]], right[has_right] = trees.label[has_right], trees.label[trees.end[has_right]]
    above = 2 * (nothing + 1) * trees.label[parent[leaves]].astype(np.int64)
    keys = np.concatenate([above + 2 * left[leaves], above + 2 * right[leaves] + 1])
    _, context, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    ranks = np.minimum(np.argsort(np.argsort(-sizes, kind="stable")), _MOST_CONTEXTS)  # the rarest share one
    counts = np.zeros((tag.max() + 1, ranks.max() + 1))
    np.add.at(counts, (np.tile(tag, 2), ranks[context]), 1)
    return counts


def _with_losses_of(group: int, rows: Array, losses: Array) -> Array:
    """`losses` (groups, groups), with the log likelihood that this group would lose by merging with each other one."""
    losses[group] = losses[:, group] = _cost(rows + rows[group]) - _cost(rows) - _cost(rows[group])
    losses[group, group] = np.inf
    return losses


def _cost(counts: Array) -> Array:
    """The entropy of each row, times its total."""
    totals = counts.sum(axis=-1)
    return totals * np.log(np.maximum(totals, 1)) - (counts * np.log(np.maximum(counts, 1))).sum(axis=-1)
