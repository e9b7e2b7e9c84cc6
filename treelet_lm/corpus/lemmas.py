"""Treebanks whose every leaf is `word-lemma`, and which mark the parts of a split word with `$`, as IcePaHC does."""

import re
from dataclasses import replace

import numpy as np

from treelet_lm.corpus.unspoken import pruned
from treelet_lm.support.strings import label_ids
from treelet_lm.trees import PHRASE, Trees

_LEAF = re.compile(rb"\((?!ID |CODE )[^\s()]++\s++([^\s()*0][^\s()]*+)\)")
_MARKS = {"dash": "-", "slash": "/", "apostrophe": "'"}
_MARK = re.compile(f"<({'|'.join(_MARKS)})/?>")
_LEAST_LEAVES, _LEAST_SHARE = 4, 0.8


def recognises(head: bytes) -> bool:
    """Whether nearly every word has a hyphen inside it."""
    leaves = _LEAF.findall(head, 0, 8 << 10)
    return sum(b"-" in leaf[1:-1] for leaf in leaves) >= max(_LEAST_LEAVES, _LEAST_SHARE * len(leaves))


def as_typed(trees: Trees) -> Trees:
    """Without lemmas, and with each split word whole again, under the tags of all its parts.

    (NP (N hús$-hús) (D $ið-hinn))  becomes  (NP (N_D húsið))
    """
    spellings = [_form(leaf) for leaf in trees.words.tolist()]
    leaves = np.flatnonzero(trees.word != PHRASE)
    goes_on = np.array([form.endswith("$") for form in spellings], np.bool_)[trees.word[leaves]]
    is_rest = np.array([form.startswith("$") for form in spellings], np.bool_)[trees.word[leaves]]
    same_tree = np.diff(np.searchsorted(trees.roots, leaves, "right")) == 0
    spellings = [form.strip("$") or form for form in spellings]
    word, label = trees.word.copy(), trees.label.copy()
    is_word = trees.word != PHRASE
    tags: dict[int, str] = {}
    for place in np.flatnonzero(goes_on[:-1] & is_rest[1:] & same_tree)[::-1].tolist():
        first, rest = leaves[place : place + 2].tolist()
        spellings.append(spellings[word[first]] + spellings[word[rest]])
        word[first], is_word[rest] = len(spellings) - 1, False
        tags[first] = f"{trees.labels[label[first]]}_{tags.get(rest, trees.labels[label[rest]])}"
    labels, ids = label_ids([*trees.labels, *tags.values()])
    label[list(tags)] = ids[len(trees.labels) :]
    trees = replace(trees, labels=labels, label=label, word=word)
    return pruned(trees.respelled(lambda _: "\n".join([*spellings, ""])), is_word)[0]


def _form(leaf: str) -> str:
    """A word's own hyphens are in its lemma too, so the middle one parts the two."""
    parts = leaf.split("-")
    form = "-".join(parts[: (len(parts) + 1) // 2]) or leaf
    return "--" if form in ("<dash>", "<dash/>") else _MARK.sub(lambda mark: _MARKS[mark[1]], form)
