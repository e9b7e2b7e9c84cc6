"""What every tree undergoes before the transforms: no empty elements, no function tags, one root."""

import functools
import re
from dataclasses import replace

import numpy as np

from treelet_lm.corpus.bracket_tokens import ROOT_LABELS
from treelet_lm.corpus.lemmas import as_typed
from treelet_lm.corpus.unspoken import without_unspoken
from treelet_lm.labels import ROOT
from treelet_lm.language.normalise import BRACKETS, normalise_leaves, respelled_under
from treelet_lm.support.arrays import Array, looked_up
from treelet_lm.support.strings import label_ids
from treelet_lm.trees import PHRASE, Trees

_CATEGORY = re.compile(r"^-[A-Za-z]+-|[^-=^+|][^-=^+|#;]*")
_FEATURES = re.compile(r"(?<=.)##.*")
_BRACKET_TAGS = ("$(", "$-LRB-")  # of German treebanks
_SPOKEN_STOPS = {f"/{stop}": stop for stop in ".?!-"}  # transcripts of speech end a sentence with `(. /.)`
_TEMPORAL = re.compile(r"-TMP(?![A-Z])")
_BLANKS = " \t\r\f\v"


def cleaned(trees: Trees, keep_labels: bool, has_lemmas: bool, verbatim: bool) -> tuple[Trees, Array]:
    """The trees that have words, cleaned, and a bool per tree given: whether it has any."""
    trees = _without_second_root(trees)
    trees = _relabelled(trees, keep_labels)
    has_words = np.ones(len(trees), np.bool_)
    if not keep_labels:
        trees, has_words = without_unspoken(trees)
        trees = respelled_under(as_typed(trees) if has_lemmas else trees, ".", _SPOKEN_STOPS)
    return trees if verbatim else spelled_as_text(trees), has_words


def spelled_as_text(trees: Trees) -> Trees:
    """With each word spelled as the tokeniser would spell it."""
    if np.count_nonzero(trees.words.data <= ord(" ")) > trees.words.size:
        trees = trees.respelled(escaped)
    return normalise_leaves(trees)


@functools.lru_cache(maxsize=1 << 12)
def stripped(label: str) -> str:
    """`NP` of `NP-SBJ-1`, `NP=2` or `NP#7`, `NN` of `NN##num=pl##`, and `ADVP` of `ADVP|PRT`.

    The marks that transforms add cannot remain.
    """
    label = _FEATURES.sub("", label)
    category = _CATEGORY.search("$LRB" if label in _BRACKET_TAGS else label)
    return category[0] if category else "SYM"


def escaped(tokens: str) -> str:
    """Newline-separated tokens, such that each stays one token in a tree and in text: spaces do not break."""
    if any(blank in tokens for blank in _BLANKS):
        tokens = re.sub(f"[{_BLANKS}]+", "\u00a0", tokens)
    return tokens.replace("(", BRACKETS["("]).replace(")", BRACKETS[")"])


def _without_second_root(trees: Trees) -> Trees:
    """`( (TOP ...) )` has one root."""
    below = trees.roots[:-1] + 1
    labels = trees.label[below]
    is_root = np.array([label in ROOT_LABELS for label in trees.labels], np.bool_)
    is_unlabelled = np.array([not label for label in trees.labels], np.bool_)
    second = is_root[labels] & (trees.word[below] == PHRASE) & (trees.end[below] == trees.roots[1:])
    second |= is_unlabelled[labels]
    if not second.any():
        return trees
    removed = np.zeros(len(trees.end), np.bool_)
    removed[below[second]] = True
    return trees.without(removed)


def _relabelled(trees: Trees, keep_labels: bool) -> Trees:
    labels, ids = label_ids(ROOT if not label else label if keep_labels else stripped(label) for label in trees.labels)
    if not keep_labels and any(temporal := [bool(_TEMPORAL.search(label)) for label in trees.labels]):
        trees = replace(trees, temporal=np.array(temporal).take(trees.label))
    return replace(trees, labels=labels, label=looked_up(ids, trees.label))
