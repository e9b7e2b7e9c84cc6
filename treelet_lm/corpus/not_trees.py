"""Telling users what a file is, when it is not a treebank."""

import re

from treelet_lm.corpus.sources import HEAD_BYTES
from treelet_lm.errors import InputError
from treelet_lm.support.progress import log

_SAMPLE_BYTES = 2 << 10  # of trees, enough to tell their kind
_COMMENT = re.compile(rb"(?m)^[ \t]*(?:#|\*x\*|\d+\t\S+\r?$).*")
_TREE = re.compile(
    rb"(?m)^[ \t]*+(?:<[^<>\n]*+>[ \t]*+)*(?:[^\s(]++[ \t]++){0,2}(?:[-\d.]++[ \t]++)?"
    rb"\((?:\s*+[^\s()*]*+\s*+\((?!\S*\*\s)|[A-Z$]+ \S+\)\s*$|\))"
)
_LEAF = re.compile(rb"\(([^\s()]++)\s++([^()]++)\)")
_HEAD_MARK = re.compile(
    rb"\((?:(?:S|NP|VP)-(?:NN[PT]?S?|VB[DGNPZ]?|MD)[\s^+]|CD-(?:YR|NM|DC|MX|AL) |S\+G "
    rb"|(?:[A-Z$]+|[,.:])-([a-z,.]+) (?i:\1)\))"
)

_PLAIN_TEXT = "plain text"
_TRAIN_ON_TEXT = "to train on text, give a treebank beside it, or --parser with spacy:NAME, a model file or benepar"
# What a file without trees may be, and the remedy. The first pattern that is found decides.
_WITHOUT_TREES = [
    (rb"(?m)^#(?:BOS|FORMAT) ", "the Negra export format", "convert it to brackets, such as with treetools"),
    (
        rb"(?m)^(?:\d+(?:\t[^\t\n]*){5}|.*\s\([A-Z(]+\*)",
        "a form of CoNLL whose columns are not those of CoNLL-U or CoNLL-X",
        "convert it to one of those or to brackets, or give the sentences as text with --parser",
    ),
    (rb"\A\s*<DOC\s", "raw Gigaword, which has no parses", _TRAIN_ON_TEXT),
    (rb"\A\s*\d+ ?\|\|\|", "a Moses n-best list", "give it to the rerank command"),
    (rb'\A\s*(?:\[\s*)?\{\s*"', "JSON", "name its text with --column, or write its trees to a file, one on each line"),
    (rb"", _PLAIN_TEXT, f"{_TRAIN_ON_TEXT}; to leave the file out, use --exclude"),
]


class NoTreesError(InputError):
    """A file holds nothing like trees, as is true of the notes that lie among a treebank's files."""


def refuse_other_formats(name: str, head: bytes) -> None:
    """Raise an error if the start of a file shows that it holds no trees that can be used."""
    tree = _TREE.search(head)
    if tree:
        found = _kind_of_trees(head[tree.start() : tree.start() + _SAMPLE_BYTES])
    elif _COMMENT.sub(b"", head).strip():
        found = _kind_without_trees(head)
    else:
        if len(head) < HEAD_BYTES:
            log.warning("%s holds no trees, only comments or headers.", name)
        return
    if found:
        error = NoTreesError if found[0] == _PLAIN_TEXT else InputError
        raise error(f"{name}: this is not a bracketed treebank; it seems to be {found[0]}.\n{_sentence(found[1])}")


def is_text(head: bytes) -> bool:
    """Whether the start of a file is prose or raw Gigaword. Prose may have a line that starts as a tree does."""
    body = _COMMENT.sub(b"", head)
    has_trees = _TREE.search(body) and 10 * body.count(b"(") > len(body.split())
    return bool(body.strip()) and not has_trees and _TRAIN_ON_TEXT in _kind_without_trees(head)[1]


def _kind_without_trees(head: bytes) -> tuple[str, str]:
    return next((kind, remedy) for pattern, kind, remedy in _WITHOUT_TREES if re.search(pattern, head))


def _sentence(clause: str) -> str:
    return f"{clause[0].upper()}{clause[1:]}."


def _kind_of_trees(sample: bytes) -> tuple[str, str] | None:
    if _HEAD_MARK.search(sample):
        return "the output of transform", "give the original trees, since they are transformed when read"
    leaves = _LEAF.findall(sample)
    if leaves and all(tag.isdigit() for tag, _ in leaves) and not re.search(rb"\((?!ROOT|TOP)[^\d\s()]", sample):
        return "sentiment trees, whose labels are numbers, not syntax", "parse their sentences as text, with --parser"
    if 2 * sum(word.partition(b"=")[0].isdigit() and b"=" in word for _, word in leaves) > len(leaves):
        return "discontinuous trees, with leaves like 0=word", "make them continuous, such as with disco-dop"
    if 2 * sum(tag in (b"NP", b"VP", b"PP") for tag, _ in leaves) > max(2, len(leaves)):
        return "trees without part-of-speech tags", "give trees in which each word has a tag, as in (NN owl)"
    return None
