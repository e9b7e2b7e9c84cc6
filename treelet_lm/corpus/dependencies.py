"""Dependency trees, held as `Trees` like any others.

Each token has a phrase, named by its relation, and is that phrase's only preterminal child. Its tag is its part of
speech, then `^`, then its features. A multiword token stays whole, under the tags of all its words.

    (ROOT (root (nsubj (NOUN^Number=Plur|XPOS=NNS Owls)) (VERB^SpaceAfter=No|XPOS=VBP hunt) (punct (PUNCT^ .))))
"""

import functools
import re
from dataclasses import replace

import numpy as np

from treelet_lm.corpus.cleaning import spelled_as_text
from treelet_lm.corpus.conll_scan import Rows
from treelet_lm.corpus.nesting import nested
from treelet_lm.corpus.skip_causes import SOUND
from treelet_lm.corpus.tree_building import trees_of_nodes
from treelet_lm.labels import ROOT
from treelet_lm.language.learning_features import FINE_TAG, GLUED
from treelet_lm.language.quotes import directed_leaves
from treelet_lm.support.arrays import Array, looked_up
from treelet_lm.support.strings import Strings, intern
from treelet_lm.trees import PHRASE, Trees

_MARKS_OF_LABELS = re.compile(r"[-^+|()\s]")
_QUOTES = ('"', "``", "''")


def are_dependencies(trees: Trees) -> bool:
    """Of trees as they were read. No bracketed treebank keeps a `^` in a tag."""
    return bool(len(trees)) and "^" in trees.labels[trees.label[trees.roots[1] - 1]]


def glued(trees: Trees) -> Array:
    """bool per leaf: the treebank says that no space follows it."""
    return np.array([GLUED in label for label in trees.labels], np.bool_)[trees.label[trees.word != PHRASE]]


def trees_of(rows: Rows, line: Array, words_only: bool) -> Trees:
    """The trees of the sentences that prove sound, as `rows.cause` then says. `line` is each sentence's."""
    word, is_leaf, end, roots = nested(rows, words_only)
    forms, form = intern(rows.data, rows.form[:, 0], rows.form[:, 1])
    relations, relation = intern(rows.data, rows.relation[:, 0], rows.relation[:, 1])
    tags, tag = _token_tags(rows)
    names = [ROOT, *map(relation_label, relations.tolist()), *tags]
    token = looked_up(rows.token, word)
    label = np.where(is_leaf, 1 + relations.size + looked_up(tag, token), 1 + looked_up(relation, word))
    leaf = np.where(is_leaf, looked_up(form, token), PHRASE)
    trees = replace(trees_of_nodes(names, forms, label, leaf, end, roots), line=line[rows.cause == SOUND])
    is_glued = is_leaf & np.append(rows.glued, False)[token]
    trees = trees.relabelled(
        is_glued.astype(np.int32) - 1, [GLUED], lambda tag, mark: tag + "|" * (tag[-1] != "^") + mark
    )
    return spelled_as_text(_with_directed_quotes(trees, is_glued))


def relation_label(name: str) -> str:
    return _plain(name).lower()


def part_of_speech(columns: str) -> str:
    """As trees have it, from a word's columns of tags."""
    return _tag((columns,)).partition("^")[0]


def _plain(name: str) -> str:
    return _MARKS_OF_LABELS.sub("_", name) or "_"


def _token_tags(rows: Rows) -> tuple[list[str], Array]:
    """Tags, and for each token its index among them."""
    strings, ids = intern(rows.data, rows.tag[:, 0], rows.tag[:, 1])
    columns, firsts = strings.tolist(), np.searchsorted(rows.token, np.arange(len(rows.glued) + 1))
    tag, several = np.append(ids, 0).astype(np.int32)[firsts[:-1]], np.flatnonzero(np.diff(firsts) > 1)
    joined: dict[bytes, int] = {}
    spans = zip(firsts[several].tolist(), firsts[several + 1].tolist(), strict=True)
    tag[several] = [joined.setdefault(ids[begin:end].tobytes(), len(columns) + len(joined)) for begin, end in spans]
    parts = (tuple(columns[part] for part in np.frombuffer(key, np.int32)) for key in joined)
    return [*(_tag((one,)) for one in columns), *map(_tag, parts)], tag


@functools.lru_cache(maxsize=1 << 16)
def _tag(words: tuple[str, ...]) -> str:
    """From the three columns of each word of a token. Where two words have a feature, the first one's counts."""
    parts: list[str] = []
    features: dict[str, str] = {}
    for columns in words:
        coarse, fine, listed = [*(columns.split("\t") if "\t" in columns else columns.split()), "", ""][:3]
        parts.append(_plain(fine if coarse == "_" else coarse))
        pairs = [_plain(feature).partition("=") for feature in listed.split("|")]
        pairs += [(FINE_TAG, "=", _plain(fine))] * (fine not in ("_", "", coarse) and coarse != "_")
        features = {name: name + sign + value for name, sign, value in pairs if name != "_"} | features
    return "_".join(parts) + "^" + "|".join(sorted(features.values()))


def _with_directed_quotes(trees: Trees, is_glued: Array) -> Trees:
    """A straight quote opens or closes as the spaces around it show, or else as the tokeniser would guess."""
    spellings = trees.words.tolist()
    if _QUOTES[0] not in spellings:
        return trees
    leaves, (word, starts) = np.flatnonzero(trees.word != PHRASE), trees.leaves()
    quotes = np.flatnonzero(word == spellings.index(_QUOTES[0]))
    sentence = np.searchsorted(starts, quotes, "right") - 1
    leans_right = is_glued[leaves[quotes]] & (quotes + 1 < starts[sentence + 1])
    leans_left = is_glued[leaves[quotes - 1]] & (quotes > starts[sentence])
    word[quotes] = len(spellings) + leans_right * ~leans_left + 2 * (leans_left & ~leans_right)
    spellings += _QUOTES
    for unclear in np.unique(sentence[leans_left == leans_right]).tolist():
        begin, end = starts[unclear : unclear + 2]
        tokens = directed_leaves([spellings[index] for index in word[begin:end].tolist()])
        for place in quotes[slice(*np.searchsorted(quotes, (begin, end)))].tolist():
            word[place] = trees.words.size + _QUOTES.index(tokens[place - begin])
    return trees.with_words(leaves[quotes], Strings.of(spellings).take(word[quotes]))
