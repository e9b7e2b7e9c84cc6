"""The Berkeley Neural Parser (Kitaev and Klein 2018), with the k-best lists that it lacks."""

import hashlib
from functools import cached_property
from pathlib import Path

from treelet_lm.corpus.cleaning import escaped
from treelet_lm.errors import InputError
from treelet_lm.language.tokeniser import Tokeniser
from treelet_lm.parsers.benepar_network import Network
from treelet_lm.parsers.parser import Ranked, SentenceParser
from treelet_lm.parsers.span_chart import Phrase, best_bracketings

PUBLISHED = {"revised": "benepar_en3", "classic": "benepar_en3_wsj"}

_CHAIN = "::"  # joins the labels of a unary chain


class BeneparParser(SentenceParser):
    """With no name or folder, it is the published model for `tokenisation` ("classic", or else "revised").

    Its tokeniser is that of the loaded model's own treebank, whatever was asked for.
    """

    batch_size = 128

    def __init__(self, name_or_folder: str | None = None, tokenisation: str | None = None) -> None:
        self.name = str(name_or_folder or PUBLISHED[tokenisation or "revised"])
        self._network = Network(self.name)
        self.tokeniser = Tokeniser("revised" if "HYPH" in self._network.tags.values() else "classic")

    @cached_property
    def identity(self) -> str:
        folder = Path(self.name)
        if not (weights := folder / "benepar_model.bin").is_file():
            return folder.name
        with weights.open("rb") as file:
            return f"{folder.name}-{hashlib.file_digest(file, 'sha256').hexdigest()[:8]}"

    def parse(self, sentences: list[list[str]], k: int = 1) -> list[Ranked]:
        """For each sentence of Penn-spelled tokens, up to k distinct (score, bracketed tree), best first.

        A score is a sum of span margins, not a log probability. The trees of a list share their tags.
        The list is empty for a sentence that is empty, or too long for the model.
        """
        if k < 1:
            raise InputError(f"k is {k}; ask for at least one tree")
        parses: list[Ranked] = [[] for _ in sentences]
        for index, scores, tags in self._network.charts(sentences):
            leaves = [f"({escaped(tag)} {escaped(token)})" for tag, token in zip(tags, sentences[index], strict=True)]
            ranked = best_bracketings(scores, self._network.rooted, k)
            parses[index] = [(score, self._bracketed(leaves, phrases)) for score, phrases in ranked]
        return parses

    def _bracketed(self, leaves: list[str], phrases: list[Phrase]) -> str:
        parts = leaves.copy()
        for first, last, label in reversed(phrases):
            chain = self._network.labels[label].split(_CHAIN)
            parts[first] = "".join(f"({name} " for name in chain) + parts[first]
            parts[last] += ")" * len(chain)
        return f"(TOP {' '.join(parts)})"
