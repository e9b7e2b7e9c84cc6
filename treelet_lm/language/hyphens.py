"""The two ways that Penn-style trees tokenise: classic keeps `well-known` whole, revised splits it at a `HYPH`."""

import logging
import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from treelet_lm.language.language import shipped
from treelet_lm.language.penn_tokens import Style, split_compound
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.progress import log
from treelet_lm.support.strings import Strings
from treelet_lm.trees import PHRASE, Trees

_CHANGED = "The trees' words were %s at hyphens, to match the model; --tokenized keeps them."
_BROKEN_WORD = re.compile(r"(?<=\w-)\n(?!(?:and|or|to)\b)")  # but not `pre- and post-war`
_COMPOUND = re.compile(r"[a-z]+(?:-[a-z]+)+")
_NEVER_JOINED = (",", ".", ":", "``", "''", "-LRB-", "-RRB-", "-NONE-", "POS", "HYPH")
_NOUN_PHRASES = ("NP", "NML", "NX", "WHNP")


class Reconciler:
    """Brings trees, or their words, into a model's style, and says so once. With no style they stay as they are."""

    def __init__(self, style: Style | None) -> None:
        self._style, self._has_told = style, False

    def trees(self, trees: Trees, same_words: bool = False) -> Trees:
        """With `same_words`, as for a parser that was given the model's tokens, only the labels change."""
        if same_words:
            return _with_classic_labels(trees) if self._style == "classic" else trees
        whole = (
            "These trees keep hyphenated words whole and the model splits them, so such words are unknown "
            "to it. Score the sentences as text, or train on trees of this kind."
        )
        return to_classic(trees) if self._differ(trees, logging.WARNING, whole) and self._style == "classic" else trees

    def sentences(self, trees: Trees) -> Iterable[list[str]]:
        if self._style == "revised" and self._differ(trees, logging.INFO, _CHANGED % "split"):
            rules = shipped().text
            return ([part for word in words for part in split_compound(word, rules)] for words in trees.sentences())
        return self.trees(trees).sentences()

    def _differ(self, trees: Trees, *if_kept_whole: Any) -> bool:
        differ = self._style in ("classic", "revised") and tokenisation_of(trees) not in (None, self._style)
        if differ and not self._has_told:
            self._has_told = True
            log.log(*if_kept_whole if self._style == "revised" else (logging.INFO, _CHANGED % "joined"))
        return differ


def rejoined(lines: list[str]) -> str:
    """Wrapped lines as one, with no space where a line broke at a compound's hyphen."""
    return _BROKEN_WORD.sub("", "\n".join(lines)).replace("\n", " ")


def tokenisation_of(trees: Trees) -> Style | None:
    """The style that these trees follow, or None if they would be the same in both."""
    hyphens = np.count_nonzero(trees.has_category("HYPH")) if "HYPH" in trees.labels else 0
    data, starts = trees.words
    inner = np.flatnonzero((data[1:-1] == ord("-")) & (data[:-2] >= ord("a")) & (data[2:] >= ord("a")))
    hyphenated = np.unique(np.searchsorted(starts, inner, side="right") - 1)
    uses = np.bincount(trees.word + 1, minlength=trees.words.size + 1)[hyphenated + 1]
    # Revised trees keep some hyphens too, as in `e-mail`, and a parser may tag a stray dash HYPH.
    if hyphens and 10 * hyphens >= uses.sum():
        return "revised"
    candidates = (trees.words.at(word) for word in hyphenated[uses > 0])
    is_classic = any(_COMPOUND.fullmatch(word) and len(split_compound(word, shipped().text)) > 1 for word in candidates)
    return "classic" if is_classic else None


def to_classic(trees: Trees) -> Trees:
    """Join what the revised style splits, and flatten `NML`, which classic trees lack.

    (NP (DT a) (ADJP (RB well) (HYPH -) (VBN known)) (NN owl))  becomes  (NP (DT a) (JJ well-known) (NN owl))
    """
    leaves = np.flatnonzero(trees.word != PHRASE)
    is_mark, joins_next = _joints(trees, leaves)
    if joins_next.any():
        trees = _joined(trees, leaves, is_mark, joins_next)
    return _with_classic_labels(trees)


def _with_classic_labels(trees: Trees) -> Trees:
    """The same words, without `HYPH` and `NML`."""
    trees = _retagged(trees, trees.has_category("HYPH"), ":")
    return trees.without(trees.has_category("NML") & (trees.word == PHRASE))


def _joints(trees: Trees, leaves: Array) -> tuple[Array, Array]:
    """bool per leaf: it is a hyphen or slash within a word; it and the next leaf are parts of one word."""

    def tagged(*tags: str) -> Array:
        return trees.has_category(*tags)[leaves]

    def spelled(*spellings: str) -> Array:
        return np.array([word in spellings for word in words], np.bool_)[trees.word[leaves]]

    def before(marked: Array) -> Array:
        return np.roll(marked, 1) & ~is_first

    def after(marked: Array) -> Array:
        return np.roll(marked & ~is_first, -1)

    words = trees.words.tolist()
    is_first = np.diff(np.searchsorted(trees.roots, leaves, side="right"), prepend=0) > 0
    is_hyphen, is_symbol, is_number = tagged("HYPH"), tagged("SYM"), tagged("CD")
    is_word = ~tagged(*_NEVER_JOINED)
    is_range = spelled("-", "--") & before(is_number) & after(is_number)
    is_slash = spelled("/") & before(is_word) & after(is_word)
    is_mark = is_hyphen | (is_symbol & (is_range | is_slash))
    is_part = is_word & ~is_mark
    # The first hyphen of `two- and three-day` hangs; those of `rock-and-roll` do not.
    hangs = is_hyphen & spelled("-") & after(tagged("CC") & ~after(is_hyphen))
    return is_mark, (is_part & after(is_mark)) | (is_mark & ~hangs & after(is_part))


def _joined(trees: Trees, leaves: Array, is_mark: Array, joins_next: Array) -> Trees:
    joins_previous = np.roll(joins_next, 1)
    is_part = joins_next | joins_previous
    first, last = leaves[joins_next & ~joins_previous], leaves[joins_previous & ~joins_next]
    compounds = _spellings(trees, leaves[is_part], is_mark[is_part], joins_next[is_part])

    # The last part stands for the word, unless it lies deeper, as in (ADJP (IN in) - (NP (NN house))).
    parent = trees.parent
    head = np.where(trees.has_category("HYPH")[last], leaves[np.searchsorted(leaves, last) - 1], last)
    depth = np.arange(len(parent)) - np.cumsum(np.bincount(trees.end))[:-1]
    kept = np.where(depth[first] < depth[head], first, head)
    label = trees.label.copy()
    label[kept] = trees.label[head]
    stays = trees.word != PHRASE
    stays[leaves[is_part]] = False
    stays[kept] = True
    words_before = starts_of(stays)
    width = words_before[trees.end] - words_before[:-1]

    # A compound before a noun is a bare adjective, and so is one that fills an adjective phrase.
    fills = width[parent[kept]] == 1
    is_noun_phrase = trees.has_category(*_NOUN_PHRASES)
    whole = np.where(fills & (parent[parent[kept]] >= 0), parent[kept], kept)
    next_leaf = leaves[np.minimum(np.searchsorted(leaves, last) + 1, len(leaves) - 1)]
    modifies = (
        is_noun_phrase[parent[whole]]
        & (next_leaf > last)
        & (next_leaf < trees.end[parent[whole]])
        & trees.has_category("NN", "NNS", "NNP", "NNPS", "JJ")[next_leaf]
    )
    is_adjective = modifies | (fills & trees.has_category("ADJP")[parent[kept]])
    adjectives = np.zeros(len(label), np.bool_)
    adjectives[kept[is_adjective & ~trees.has_category("NNP", "NNPS", "CD")[head]]] = True
    removed = width == 0
    removed[whole[modifies & fills]] = True
    removed[trees.roots[:-1]] = False

    trees = replace(trees, label=label).with_words(kept, compounds)
    return _retagged(trees, adjectives, "JJ").without(removed)


def _spellings(trees: Trees, parts: Array, is_mark: Array, joins_next: Array) -> Strings:
    """The compounds, one for each run of parts. An en dash is `--` alone, but `-` within a word."""
    pieces = zip(trees.words.take(trees.word[parts]).tolist(), is_mark, np.where(joins_next, "", "\n"), strict=True)
    text = "".join(piece.replace("--", "-", int(mark)) + end for piece, mark, end in pieces)
    return Strings.from_lines(text.encode())


def _retagged(trees: Trees, nodes: Array, tag: str) -> Trees:
    return trees.relabelled(nodes.astype(np.int32) - 1, [tag], lambda _, new: new) if nodes.any() else trees
