"""One spelling of quotes, brackets, dashes and dots, for the leaves of trees and the tokens of text alike."""

import re
import unicodedata

import numpy as np

from treelet_lm.support.strings import Strings
from treelet_lm.trees import Trees

BRACKETS = {"(": "-LRB-", ")": "-RRB-", "[": "-LSB-", "]": "-RSB-", "{": "-LCB-", "}": "-RCB-"}

_ASCII = {**BRACKETS, '"': "''"}
_TYPOGRAPHIC = {
    **dict.fromkeys("“„‟«", "``"),
    **dict.fromkeys("”»", "''"),
    **dict.fromkeys("‚‛‹", "`"),
    **dict.fromkeys("‘’›ʼ", "'"),
    **dict.fromkeys("\u2014\u2015", "--"),  # em dash, horizontal bar
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"),  # hyphens, figure dash, en dash, minus
    "…": "...",
}
_LIGATURES = {ligature: unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄﬅﬆ"}
# Inside a word these are an apostrophe and a hyphen; alone, an opening quote and a dash.
_WHEN_ALONE = {"‘": "`", "\u2013": "--"}

# Each pattern starts with a literal, which makes the search for it quick.
_ALONE = [(re.compile(f"{mark}(?<![^\n]{mark})(?![^\n])"), penn) for mark, penn in _WHEN_ALONE.items()]
_ESCAPE = re.compile(r"\\(?<!\\\\)\\*+(?=[/*])")
_LONG_DASH = re.compile(r"---(?<![^\n]---)-*+(?![^\n])")
_LONG_ELLIPSIS = re.compile(r"\.\.\.\.+")
_LOWERED_BRACKET = re.compile(r"-[lr][rsc]b(?=-)")


def normalise(text: str) -> str:
    """Respell newline-separated tokens as the Penn Treebank does, but without its backslashes.

    No token is split, joined or emptied. A straight double quote is taken to close.
    """
    if not text.isascii():
        text = unicodedata.normalize("NFC", without_ligatures(text))
        for pattern, penn in _ALONE:
            text = pattern.sub(penn, text)
        text = _respell(text, _TYPOGRAPHIC)
    text = _ESCAPE.sub("", _respell(text, _ASCII))
    text = _LONG_ELLIPSIS.sub("...", _LONG_DASH.sub("--", text))
    return _LOWERED_BRACKET.sub(lambda bracket: bracket[0].upper(), text)


def without_ligatures(text: str) -> str:
    return _respell(text, _LIGATURES)


def normalise_leaves(trees: Trees) -> Trees:
    """Normalise the words of trees. The tag of a straight quote tells whether it opens."""
    trees = respelled_under(trees, "``", {'"': "``", "'": "`"})
    lines = trees.words.data.tobytes().decode()
    normal = normalise(lines)
    return trees if normal == lines else trees.respelled(lambda _: normal)


def _respell(text: str, spellings: dict[str, str]) -> str:
    for mark, penn in spellings.items():
        text = text.replace(mark, penn)
    return text


def respelled_under(trees: Trees, tag: str, spellings: dict[str, str]) -> Trees:
    """With other spellings for some words, where they have this tag."""
    lines = b"\n" + trees.words.data.tobytes()
    for old, new in spellings.items():
        if tag in trees.labels and (at := lines.find(f"\n{old}\n".encode())) >= 0:
            is_old = trees.word == np.searchsorted(trees.words.starts, at)
            leaves = np.flatnonzero(is_old & (trees.label == trees.labels.index(tag)))
            trees = trees.with_words(leaves, Strings.of([new] * len(leaves)))
    return trees
