"""An open model at work on one sentence, with its own parser. `Model` builds the public face on this."""

import os
from dataclasses import replace
from functools import cached_property

import numpy as np

from treelet_lm.arrays import starts_of
from treelet_lm.corpus.tokenise import Style
from treelet_lm.errors import InputError
from treelet_lm.estimation.vocabulary import Encoded
from treelet_lm.files import PathLike
from treelet_lm.model.contents import open_contents
from treelet_lm.model.records import EMPTY, LOG10_OF_E, TOO_LONG, Record
from treelet_lm.model.sentences import Sentence, text_of, tokens_of
from treelet_lm.model.settings import DEFAULT_MIX, PARSING_BEAM, Settings
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.scoring.given import WordTotals, word_totals
from treelet_lm.scoring.labelling import labelled_trees
from treelet_lm.scoring.methods import best_parses, forest_sum, kbest_sum, sampled_sum
from treelet_lm.scoring.scorer import Scorer
from treelet_lm.strings import Strings
from treelet_lm.trees import Trees


class ModelCore:
    def __init__(self, path: PathLike) -> None:
        self.contents = open_contents(os.path.expanduser(path))
        self.path = os.path.abspath(self.contents.file.path)
        self.vocabulary = self.contents.contexts.vocabulary
        self.tokenisation: Style = self.contents.training["tokenisation"]
        self._scorers: dict[str, Scorer] = {}

    @property
    def digest(self) -> str:
        """Stands for every byte of the file, whose table of contents holds the checksum of each array."""
        return f"{self.contents.file.checksum:08x}"

    @cached_property
    def transforms(self) -> str:
        """The HASH of `# treelet-lm transforms=HASH`."""
        return self.contents.pipeline.digest

    def scorer(self, mix: str) -> Scorer:
        if mix not in self._scorers:
            if mix not in (mixes := self.contents.contexts.config.mixes):
                raise InputError(f"{self.path}: has no mix {mix!r}; it has {', '.join(mixes)}")
            self._scorers[mix] = self.contents.scorer(mix)
        return self._scorers[mix]

    def tokens(self, sentence: Sentence, tokenized: bool = False) -> list[str]:
        """In the model's tokenisation. Case is kept: a lower-cased model folds it as it looks words up."""
        return tokens_of(sentence, self.tokenisation, tokenized)

    def record(self, sentence: Sentence, settings: Settings, line: int = 1) -> Record:
        """Under forest, kbest or sample, with the built-in parser."""
        tokens = self.tokens(sentence, settings.tokenized)
        text = text_of(sentence, tokens)
        if not 0 < len(tokens) <= MAX_WORDS:
            return self.unscored(line, text, tokens, TOO_LONG)
        encoded, totals = self.encoded(Strings.of(tokens))
        task = self.scorer(settings.mix), self.contents.parser, encoded.ids
        if settings.method == "sample":
            log, error = sampled_sum(*task, settings.k, settings.seed)
        elif settings.method == "kbest":
            log, error = kbest_sum(*task, settings.k)
        else:
            log, error = forest_sum(*task, settings.beam)
        oovs = int(totals.oovs[0])
        return Record.scored(
            line, text, len(tokens), oovs, log + totals.spelling[0], totals.unigram[0], error
        )

    def unscored(self, line: int, text: str, tokens: list[str], status: str) -> Record:
        """A record with this status, or `empty` if there are no tokens."""
        if not tokens:
            return Record.unscored(line, text, EMPTY)
        oovs = np.count_nonzero(self.vocabulary.ids(Strings.of(tokens)) < self.vocabulary.first_word)
        return Record.unscored(line, text, status, len(tokens), int(oovs))

    def encoded(self, words: Strings) -> tuple[Encoded, WordTotals]:
        """The ids of one sentence's words, and what they alone decide."""
        encoded = self.vocabulary.encode(words)
        return encoded, word_totals(self.vocabulary, encoded, np.arange(words.size), starts_of([words.size]))

    def parses(
        self, tokens: list[str], k: int = 1, mix: str = DEFAULT_MIX, beam: float = PARSING_BEAM
    ) -> tuple[Trees, list[float]]:
        """Up to k trees in the model's symbols, best first, and their log10 probabilities."""
        if not 0 < len(tokens) <= MAX_WORDS:
            raise InputError(f"the sentence has {len(tokens):,} words, and the parser takes 1 to {MAX_WORDS}")
        if k < 1:
            raise InputError("k must be at least 1")
        spelled = Strings.of(tokens)
        encoded, totals = self.encoded(spelled)
        logs, symbol, end = best_parses(self.scorer(mix), self.contents.parser, encoded.ids, k, beam)
        words, token_ids = spelled.distinct()
        trees = labelled_trees(
            self.contents.contexts.alphabet, symbol, end, words, np.tile(token_ids, len(logs))
        )
        trees = replace(trees, rank=np.arange(len(logs), dtype=np.int32))
        return trees, ((logs + totals.spelling[0]) * LOG10_OF_E).tolist()
