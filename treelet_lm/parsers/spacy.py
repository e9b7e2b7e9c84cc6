"""spaCy as a parser for `train` and `parse`. It gives one dependency tree for a sentence."""

import zlib
from functools import cached_property
from pathlib import Path
from typing import Any

from treelet_lm.corpus.chunks import CONLL
from treelet_lm.corpus.conll_as_written import Written
from treelet_lm.corpus.conll_writing import Row, body, header
from treelet_lm.errors import SettingError
from treelet_lm.language.language import Language, Text
from treelet_lm.language.normalise import BRACKETS
from treelet_lm.language.plain import plain
from treelet_lm.language.tokeniser import Tokeniser
from treelet_lm.parsers.parser import Ranked, SentenceParser
from treelet_lm.parsers.spacy_pipeline import SpacyPipeline

_ONE_TREE = "spaCy gives one tree and no score, so it serves train, and parse without -k"
_AS_TYPED = {penn: typed for typed, penn in BRACKETS.items()} | {"``": '"', "''": '"', "`": "'"}
_ANY_LANGUAGE = Language(text=Text(stops=frozenset("。！？｡।॥؟۔።")))


class _OwnTokeniser(Tokeniser):
    """spaCy's, for a language other than English. A model learns to cut text alike from the spaces between tokens."""

    def __init__(self, nlp: Any) -> None:
        super().__init__("learned")
        self.language, self._nlp = _ANY_LANGUAGE, nlp

    def tokens(self, line: str, tokenized: bool = False) -> list[str]:
        if tokenized:
            return super().tokens(line, tokenized)
        return [token.text for token in self._nlp.tokenizer(" ".join(plain(line).split()))]


class SpacyParser(SentenceParser):
    batch_size = 256
    format = CONLL

    def __init__(self, name_or_folder: str) -> None:
        self.name, self._pipeline = name_or_folder, SpacyPipeline(name_or_folder)
        nlp = self._pipeline.nlp
        self.tokeniser = Tokeniser("classic") if nlp.lang == "en" else _OwnTokeniser(nlp)

    @cached_property
    def identity(self) -> str:
        nlp, checksum = self._pipeline.nlp, 0
        for weights in sorted(Path(nlp.path).glob("*/model")):
            checksum = zlib.crc32(weights.read_bytes(), checksum)
        return f"spacy:{nlp.lang}_{nlp.meta['name']}-{nlp.meta['version']}-{checksum:08x}"

    def parse(self, sentences: list[list[str]], k: int = 1) -> list[Ranked]:
        raise SettingError(_ONE_TREE)

    def as_treebank(self, sentences: list[list[str]], written: list[Written], first: int, k: int | None) -> list[str]:
        """An empty sentence has no lines, as CoNLL-U has no place for one."""
        if k is not None:
            raise SettingError(_ONE_TREE)
        pairs = (zip(tokens, one.forms, strict=True) for tokens, one in zip(sentences, written, strict=True))
        seen = [[(_AS_TYPED.get(token, token), typed.is_spaced) for token, typed in own if typed.form] for own in pairs]
        items = []
        for place, analyses in enumerate(self._pipeline.parse(seen)):
            one = written[place].without_supplied()
            rows = [[Row(typed.form, *analysis)] for typed, analysis in zip(one.forms, analyses, strict=True)]
            items.append(header(one, first + place) + body(one.forms, rows) if rows else "")
        return items
