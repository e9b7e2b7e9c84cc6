"""An open model at work on one sentence, with its own parser. `Model` builds the public face on this."""

import os
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain, pairwise

import numpy as np

from treelet_lm.arrays import Array, starts_of
from treelet_lm.config import DEFAULT_MIX
from treelet_lm.corpus.tokenise import Style
from treelet_lm.errors import InputError
from treelet_lm.files import PathLike
from treelet_lm.model.contents import open_contents
from treelet_lm.model.records import EMPTY, LOG10_OF_E, TOO_LONG, Record
from treelet_lm.model.sentences import Sentence, text_of, tokens_of
from treelet_lm.model.settings import PARSING_BEAM, Settings, check_k
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.scoring.given import word_totals
from treelet_lm.scoring.labelling import labelled_trees
from treelet_lm.scoring.methods import Estimate, best_parses, forest_sum, kbest_sum, sampled_sum
from treelet_lm.scoring.scorer import Scorer
from treelet_lm.strings import Strings
from treelet_lm.trees import Trees


def is_parsable(tokens: list[str]) -> bool:
    return 0 < len(tokens) <= MAX_WORDS


class ModelCore:
    def __init__(self, path: PathLike) -> None:
        self.contents = open_contents(os.path.expanduser(path))
        self.path = os.path.abspath(self.contents.file.path)
        self.vocabulary = self.contents.contexts.vocabulary
        self.tokenisation: Style = self.contents.training["tokenisation"]
        self._scorers: dict[str, Scorer] = {}
        # Once it has freed a block this large, glibc keeps smaller ones instead of paging them in each time.
        np.empty(30 << 20, np.uint8)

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
        return self.own_records(settings, [(line, sentence)])[0]

    def own_records(self, settings: Settings, numbered: list[tuple[int, Sentence]]) -> list[Record]:
        """Under forest, kbest or sample. The words are looked up together, since that holds Python's lock."""
        sentences = [self.tokens(sentence, settings.tokenized) for _, sentence in numbered]
        scorer, facts = self.scorer(settings.mix), self._word_facts(sentences)
        records = []
        for (line, sentence), tokens in zip(numbered, sentences, strict=True):
            text = text_of(sentence, tokens)
            if not is_parsable(tokens):
                records.append(self.unscored(line, text, tokens, TOO_LONG))
                continue
            ids, oovs, spelling, unigram = next(facts)
            log, error = self._sum(scorer, ids, settings)
            records.append(Record.scored(line, text, len(tokens), oovs, log + spelling, unigram, error))
        return records

    def _word_facts(self, sentences: list[list[str]]) -> Iterator[tuple[Array, int, float, float]]:
        """For each sentence that can be parsed: its word ids, and the rest of its `WordTotals`."""
        parsable = list(filter(is_parsable, sentences))
        starts = starts_of([len(tokens) for tokens in parsable])
        encoded = self.vocabulary.encode(Strings.of(chain.from_iterable(parsable)))
        totals = word_totals(self.vocabulary, encoded, np.arange(starts[-1]), starts)
        ids = (encoded.ids[begin:end] for begin, end in pairwise(starts.tolist()))
        yield from zip(ids, totals.oovs.tolist(), totals.spelling.tolist(), totals.unigram.tolist(), strict=True)

    def _sum(self, scorer: Scorer, ids: Array, settings: Settings) -> Estimate:
        task = scorer, self.contents.parser, ids
        if settings.method == "sample":
            return sampled_sum(*task, settings.k, settings.seed)
        return kbest_sum(*task, settings.k) if settings.method == "kbest" else forest_sum(*task, settings.beam)

    def unscored(self, line: int, text: str, tokens: list[str], status: str) -> Record:
        """A record with this status, or `empty` if there are no tokens."""
        if not tokens:
            return Record.unscored(line, text, EMPTY)
        oovs = np.count_nonzero(self.vocabulary.ids(Strings.of(tokens)) < self.vocabulary.first_word)
        return Record.unscored(line, text, status, len(tokens), int(oovs))

    def parses(
        self, tokens: list[str], k: int = 1, mix: str = DEFAULT_MIX, beam: float = PARSING_BEAM
    ) -> tuple[Trees, list[float]]:
        """Up to k trees in the model's symbols, best first, and their log10 probabilities."""
        if not is_parsable(tokens):
            raise InputError(f"the sentence has {len(tokens):,} words, and the parser takes 1 to {MAX_WORDS}")
        check_k(k)
        spelled = Strings.of(tokens)
        encoded = self.vocabulary.encode(spelled)
        logs, symbol, end = best_parses(self.scorer(mix), self.contents.parser, encoded.ids, k, beam)
        words, token_ids = spelled.distinct()
        trees = labelled_trees(self.contents.contexts.alphabet, symbol, end, words, np.tile(token_ids, len(logs)))
        trees = replace(trees, rank=np.arange(len(logs), dtype=np.int32))
        return trees, ((logs + encoded.spelling.sum()) * LOG10_OF_E).tolist()
