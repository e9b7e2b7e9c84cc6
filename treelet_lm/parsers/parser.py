"""The one face of every parser that a SOURCE can name."""

from abc import ABC, abstractmethod
from typing import Any

from treelet_lm.corpus.conll_as_written import Written
from treelet_lm.corpus.treebank import parse_trees
from treelet_lm.errors import SettingError
from treelet_lm.language.tokeniser import Tokeniser
from treelet_lm.support.strings import Strings
from treelet_lm.trees import PHRASE, Trees

Ranked = list[tuple[float, str]]  # scores and trees, best first


class SentenceParser(ABC):
    """Safe across threads, and picklable by name."""

    name: str
    tokeniser: Tokeniser
    transforms: str | None = None  # the hash of the transforms that its trees have been through
    format = "brackets"  # in which it writes trees
    batch_size: int  # sentences that are worth handing over at once

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.name,)

    @property
    @abstractmethod
    def identity(self) -> str:
        """For signatures: the same wherever the parser is stored."""

    @abstractmethod
    def parse(self, sentences: list[list[str]], k: int = 1) -> list[Ranked]:
        """Up to k distinct bracketed trees for each sentence. An empty or too long one has none."""

    def trees(self, sentences: list[list[str]], k: int) -> tuple[Trees, list[int]]:
        """The lists of parsable sentences, and their sizes. An outside parser's trees must be read like a treebank."""
        lists = self.parse(sentences, k)
        trees, sizes = parse_trees("\n".join(tree for ranked in lists for _, tree in ranked)), list(map(len, lists))
        leaves = (token for tokens, size in zip(sentences, sizes, strict=True) for token in tokens * size)
        trees = trees.with_words(trees.word != PHRASE, Strings.of(leaves))  # reading respelled them
        return trees.in_lists(sizes), sizes

    def as_treebank(self, sentences: list[list[str]], written: list[Written], first: int, k: int | None) -> list[str]:
        """Each sentence as the parser's treebank would have it, over its `written` forms. `first` numbers them."""
        raise SettingError(f"--format treebank undoes a model's transforms, and {self.name} has none; leave it out")
