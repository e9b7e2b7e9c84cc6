"""A model's parses as its training treebank had its trees: in brackets or as CoNLL-U, over the words as typed."""

import threading
from dataclasses import replace
from itertools import chain

import numpy as np

from treelet_lm.corpus.conll_as_written import Habits, Typed
from treelet_lm.corpus.conll_writing import body
from treelet_lm.corpus.unspoken import pruned
from treelet_lm.corpus.writing import format_trees
from treelet_lm.errors import InputError, SettingError
from treelet_lm.labels import ROOT
from treelet_lm.modelfile.contents import Contents
from treelet_lm.restoring.conllu_words import WordWriter
from treelet_lm.restoring.examples import HABITS, PART, Examples
from treelet_lm.restoring.restorer import Restorer
from treelet_lm.support.strings import Strings
from treelet_lm.trees import PHRASE, Trees

_TREES_AT_ONCE = 500
_LOCK = threading.Lock()
_LATEST: dict[str, tuple[Restorer, WordWriter]] = {}  # by digest: a cluster's worker opens the model for each batch


def is_treebank_format(name: str) -> bool:
    if name not in ("model", "treebank"):
        raise SettingError(f"--format is model or treebank, not {name!r}")
    return name == "treebank"


class TreebankForm:
    def __init__(self, contents: Contents) -> None:
        self._part, self._digest = contents.parts.get(PART), contents.digest
        settings = self._part.settings if self._part else {"root": ROOT, "dependencies": False}
        self._root, self.is_conllu = settings["root"], settings["dependencies"]
        self._is_transformed = bool(contents.pipeline.names or contents.pipeline.language.dependencies)
        if self._is_transformed and not self._part:
            reason = (
                "is of format 1, which keeps nothing of its treebank's own labels and brackets; train it again"
                if contents.file.version == 1
                else "was trained only on transformed trees, so it never saw its treebank's own labels and brackets; "
                "train it on trees that parse --format treebank wrote, or add some of the treebank"
            )
            raise InputError(f"{contents.path}: cannot write --format treebank, since it {reason}")

    def ranked(
        self, trees: Trees, scores: list[list[float]], typed: list[list[Typed]]
    ) -> list[list[tuple[float, str]]]:
        """From `own_parses`. Of several trees that come out alike, only the likeliest stays."""
        leaves = [words for words, logs in zip(typed, scores, strict=True) for _ in logs]
        texts: list[str] = []
        for begin in range(0, len(trees), _TREES_AT_ONCE):
            some = trees.select(np.arange(len(trees)) // _TREES_AT_ONCE == begin // _TREES_AT_ONCE)
            texts += self._texts(some, leaves[begin : begin + _TREES_AT_ONCE])
        lists, remaining = [], iter(texts)
        for logs in scores:
            best: dict[str, float] = {}
            for log in logs:
                best.setdefault(next(remaining), log)
            lists.append([(log, text) for text, log in best.items()])
        return lists

    def _texts(self, trees: Trees, typed: list[list[Typed]]) -> list[str]:
        """A token that nobody typed, such as a stop after a last `U.S.`, is left out."""
        is_typed = np.zeros(len(trees.word), np.bool_)
        is_typed[trees.word != PHRASE] = [bool(word.form) for word in chain.from_iterable(typed)]
        trees = pruned(trees, is_typed)[0]
        typed = [[word for word in words if word.form] for words in typed]
        if self.is_conllu:
            restorer, writer = self._learned()
            forms = ([word.form for word in words] for words in typed)
            return list(map(body, typed, map(writer.rows, forms, restorer.arcs(trees))))
        trees = self._learned()[0].trees(trees) if self._is_transformed else trees
        # NLTK ends a leaf at any white space, and takes a bracket after a backslash as a part of it.
        words = Strings.of(word.form.replace(" ", "_") for word in chain.from_iterable(typed))
        word = np.where(trees.word == PHRASE, PHRASE, np.cumsum(trees.word != PHRASE) - 1).astype(np.int32)
        lines = format_trees(replace(trees, words=words, word=word))
        tops = trees.roots[:-1] + 1
        can_be_bare = (trees.end[tops] == trees.roots[1:]) & (trees.word[tops] == PHRASE)
        return [self._rooted(line, bare).replace("\\)", "\\ )") for line, bare in zip(lines, can_be_bare, strict=True)]

    def _rooted(self, line: str, can_be_bare: bool) -> str:
        inner = line.partition(" ")[2][:-1]
        if self._root is None:
            return inner if can_be_bare else line
        return f"({self._root} {inner})"

    def _learned(self) -> tuple[Restorer, WordWriter]:
        with _LOCK:
            if self._digest not in _LATEST:
                assert self._part
                habits = Habits.loaded(self._part.arrays[HABITS]) if HABITS in self._part.arrays else Habits()
                _LATEST.clear()
                _LATEST[self._digest] = Restorer(Examples.loaded(*self._part)), WordWriter(habits)
            return _LATEST[self._digest]
