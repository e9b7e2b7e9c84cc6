"""spaCy as a parser for `train` and `parse`. It gives one dependency tree for a sentence."""

import os
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from treelet_lm.corpus.chunks import CONLL
from treelet_lm.corpus.conll_text import Typed, Written
from treelet_lm.corpus.conll_writing import Row, body, header
from treelet_lm.errors import SettingError
from treelet_lm.language.language import Language, Text
from treelet_lm.language.normalise import BRACKETS
from treelet_lm.language.plain import plain
from treelet_lm.language.tokeniser import Tokeniser
from treelet_lm.model.parsers import Ranked, SentenceParser
from treelet_lm.model.sentences import Sentence, Tokens
from treelet_lm.model.treebank_words import as_written
from treelet_lm.parsing.spacy import SpacyPipeline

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
        name = os.path.expanduser(name_or_folder)
        self._pipeline = SpacyPipeline(os.path.abspath(name) if os.path.isdir(name) else name)
        nlp, self.name, checksum = self._pipeline.nlp, f"spacy:{self._pipeline.name}", 0
        for weights in sorted(Path(nlp.path).glob("*/model")):
            checksum = zlib.crc32(weights.read_bytes(), checksum)
        self.identity = f"spacy:{nlp.lang}_{nlp.meta['name']}-{nlp.meta['version']}-{checksum:08x}"
        self.tokeniser = Tokeniser("classic") if nlp.lang == "en" else _OwnTokeniser(nlp)

    def ranked(self, sentences: list[list[str]], k: int) -> list[Ranked]:
        raise SettingError(_ONE_TREE)

    def items(self, sentences: Sequence[Sentence], first: int, tokenized: bool, k: int | None = None) -> list[str]:
        """Over the tokens as a model will cut and spell them, which is best for training."""
        tokens = [self.tokens(sentence, tokenized) for sentence in sentences]
        written = []
        for sentence, own in zip(sentences, tokens, strict=True):
            spaces = (typed.is_spaced for typed in as_written(sentence, own, tokenized).forms)
            written.append(Written(list(map(Typed, own, spaces)), []))
        return self._conllu(tokens, written, first)

    def treebank_items(self, sentences: Sequence[Sentence], first: int, tokenized: bool, k: int | None) -> list[str]:
        if k is not None:
            raise SettingError(_ONE_TREE)
        tokens = [self.tokens(sentence, tokenized) for sentence in sentences]
        written = [as_written(sentence, own, tokenized) for sentence, own in zip(sentences, tokens, strict=True)]
        return self._conllu(tokens, written, first)

    def _conllu(self, sentences: list[Tokens], written: list[Written], first: int) -> list[str]:
        """An empty sentence has no lines, as CoNLL-U has no place for one."""
        seen = [
            [
                (_AS_TYPED.get(token, token), is_spaced)
                for token, (form, is_spaced) in zip(tokens, one.forms, strict=True)
                if form
            ]
            for tokens, one in zip(sentences, written, strict=True)
        ]
        items = []
        for place, analyses in enumerate(self._pipeline.parse(seen)):
            one = written[place].without_supplied()
            rows = [[Row(typed.form, *analysis)] for typed, analysis in zip(one.forms, analyses, strict=True)]
            items.append(header(one, first + place) + body(one.forms, rows) if rows else "")
        return items
