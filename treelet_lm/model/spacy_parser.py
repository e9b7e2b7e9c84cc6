"""spaCy as a parser for `train` and `parse`. It gives one dependency tree for a sentence."""

import os
import zlib
from pathlib import Path
from typing import Any

from treelet_lm.corpus.chunks import CONLL
from treelet_lm.errors import SettingError
from treelet_lm.language.language import Language, Text
from treelet_lm.language.normalise import BRACKETS
from treelet_lm.language.plain import plain
from treelet_lm.language.tokeniser import Tokeniser
from treelet_lm.model.parsers import Ranked, SentenceParser
from treelet_lm.parsing.spacy import SpacyPipeline

_AS_TYPED = {penn: typed for typed, penn in BRACKETS.items()} | {"``": '"', "''": '"', "`": "'"}
_ANY_LANGUAGE = Language(text=Text(stops=frozenset("。！？｡।॥؟۔።")))


class _Glued(str):
    """A token that no space follows."""


class _OwnTokeniser(Tokeniser):
    """spaCy's, for a language other than English. A model learns to cut text alike from the spaces between tokens."""

    def __init__(self, nlp: Any) -> None:
        super().__init__("learned")
        self.language, self._nlp = _ANY_LANGUAGE, nlp

    def tokens(self, line: str, tokenized: bool = False) -> list[str]:
        if tokenized:
            return super().tokens(line, tokenized)
        doc = self._nlp.tokenizer(" ".join(plain(line).split()))
        return [token.text if token.whitespace_ or token.i + 1 == len(doc) else _Glued(token.text) for token in doc]


class SpacyParser(SentenceParser):
    batch_size = 256
    format = CONLL

    def __init__(self, name_or_folder: str) -> None:
        name = os.path.expanduser(name_or_folder)
        self._pipeline = SpacyPipeline(os.path.abspath(name) if os.path.isdir(name) else name)
        nlp, self.name, checksum = self._pipeline.nlp, f"spacy:{self._pipeline.name}", 0
        for weights in sorted(Path(nlp.path).glob("*/model")):
            checksum = zlib.crc32(weights.read_bytes(), checksum)
        self.identity = f"spacy:{nlp.lang}_{nlp.meta['name']}-{nlp.meta['version']}-{checksum:08x}"
        self.tokeniser = Tokeniser("classic") if nlp.lang == "en" else _OwnTokeniser(nlp)

    def ranked(self, sentences: list[list[str]], k: int) -> list[Ranked]:
        raise SettingError("spaCy gives one tree and no score, so it serves train, and parse without -k")

    def parse_lines(self, sentences: list[list[str]], k: int = 1, scored: bool = False) -> list[str]:
        """An empty sentence has no lines, as CoNLL-U has no place for one."""
        if k > 1 or scored:
            return super().parse_lines(sentences, k, scored)
        return self._pipeline.parse(
            [[(str(one), _AS_TYPED.get(one, str(one)), type(one) is _Glued) for one in tokens] for tokens in sentences]
        )
