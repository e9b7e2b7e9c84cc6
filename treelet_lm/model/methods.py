"""Chooses the method of scoring that some settings ask for, and runs it over many lines."""

import os
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from treelet_lm.errors import InputError, SettingError
from treelet_lm.incremental.prefix_parser import PrefixParser
from treelet_lm.incremental.states import StateReader
from treelet_lm.incremental.surprisal import Surprisal, surprisal_rows, with_long_reported
from treelet_lm.incremental.word_scorer import WordScorer
from treelet_lm.latent.scorer import LatentScorer
from treelet_lm.lines.batch import Bursts, Lines, in_batches
from treelet_lm.lines.case import CaseCheck
from treelet_lm.lines.kenlm_scores import Ngrams
from treelet_lm.lines.records import Record, Scores
from treelet_lm.lines.sentences import sentences_of
from treelet_lm.lines.settings import Settings
from treelet_lm.model.given_trees import given_list, outside_batch_size, outside_records, outside_trees
from treelet_lm.modelfile.contents import Contents
from treelet_lm.parsers.opening import open_parser
from treelet_lm.parsers.own_parses import own_parses
from treelet_lm.parsers.parser import SentenceParser
from treelet_lm.scoring.given import score_given
from treelet_lm.scoring.pruning import PARSING_BEAM
from treelet_lm.scoring.sums import Estimate, forest_sums, kbest_sum, sampled_sum
from treelet_lm.support.files import PathLike
from treelet_lm.trees import Trees

_LINES_A_TASK, _LISTS_A_TASK = 32, 8  # k-best lists and samples gain nothing from being scored together

Amend = Callable[[list[Record]], list[Record]]  # adds to a few records, on the thread that made them


class Methods:
    """What a method needs besides the model's file takes long to make, so it is made once."""

    def __init__(self, contents: Contents) -> None:
        self.contents, self.case_check = contents, CaseCheck(contents.vocabulary)
        self.chart, self.outside_parser = cache(self._chart), cache(self._outside_parser)
        self.state_reader = cache(lambda settings: StateReader(contents, settings, self.word_scorer(settings)))
        self._ngrams = lru_cache(1)(lambda path, _: Ngrams(path, contents.vocabulary))

    def scores(
        self, bursts: Bursts, settings: Settings, jobs: int | None, first: int = 1, amend: Amend | None = None
    ) -> Iterator[Scores]:
        """Of lines of text, numbered from `first`. A wrong setting fails before any line is read."""
        work, size = self._method(settings)

        def scored(lines: Lines) -> Scores:
            return Scores(amend(work(lines)) if amend else work(lines), lines.tokens)

        return in_batches(scored, self.contents, bursts, settings, size, jobs, first)

    def _method(self, settings: Settings) -> tuple[Callable[[Lines], list[Record]], int]:
        """With the number of lines to give it at once."""
        scorer = self.contents.scorer(settings.mix)
        if settings.method == "incremental":
            return self.word_scorer(settings).records, _LINES_A_TASK
        if settings.parser:
            parser = self.outside_parser(settings.parser)
            return partial(outside_records, self.contents, parser, settings), outside_batch_size(parser, settings.k)
        size = _LINES_A_TASK if settings.method == "forest" else _LISTS_A_TASK
        return partial(self._summed, scorer, settings), size

    def _summed(self, scorer: Any, settings: Settings, lines: Lines) -> list[Record]:
        """By a sum over the trees of the model's own first pass."""
        parser, sentences = self.contents.parser, lines.of_parsable(lines.encoded.ids)
        if settings.method == "sample":
            sums = [sampled_sum(scorer, parser, ids, settings.k, settings.seed) for ids in sentences]
        elif isinstance(scorer, LatentScorer):
            beam, k = (PARSING_BEAM, settings.k) if settings.method == "kbest" else (settings.chosen_beam, None)
            sums = [Estimate(scorer.sentence_log(parser, ids, beam, k)) for ids in sentences]
        elif settings.method == "kbest":
            sums = [kbest_sum(scorer, parser, ids, settings.k) for ids in sentences]
        else:
            sums = forest_sums(scorer, parser, sentences, settings.chosen_beam)
        logs, errors = np.array(sums, np.float64).reshape(-1, 2).T
        return lines.records(logs + lines.spelling(), errors)

    def surprisals(
        self, bursts: Bursts, defaults: Settings, *, jobs: int | None = None, unit: str = "word", **changes: Any
    ) -> Iterator[list[Surprisal]]:
        """The rows of each line. With the setting `kenlm`, they also have that model's bits."""
        if unit not in ("word", "token"):
            raise SettingError(f"--unit is word or token, not {unit!r}")
        kenlm = changes.pop("kenlm", None)
        settings = defaults.word_by_word(**changes, kenlm=None if changes.get("interpolate") is None else kenlm)
        scorer, ngrams = self.word_scorer(settings), None if kenlm is None else self.ngrams(kenlm)

        def work(lines: Lines) -> list[list[Surprisal]]:
            theirs = ngrams.logs(lines, ngrams.seen(lines)) if ngrams else []
            return surprisal_rows(lines, scorer.logs(lines), theirs, self.contents.tokeniser, unit)

        batches = in_batches(work, self.contents, bursts, settings, _LINES_A_TASK, jobs)
        rows = with_long_reported((line for batch in batches for line in batch), settings.splits)
        return self.case_check.watch(rows, lambda line: [" ".join(row.token for row in line[:-1])] if line else [])

    def best_trees(self, line: Any, settings: Settings) -> list[Trees]:
        """For each sentence of a line, the best of the trees that these settings sum over, in the model's symbols."""
        contents = self.contents
        if settings.method == "given":
            lists = [given_list(contents, line, settings)]
        elif settings.parser:
            parser, sentences = self.outside_parser(settings.parser), sentences_of(line, contents.tokeniser, settings)
            lists = [outside_trees(contents, parser, [tokens], settings.k)[0] for tokens in sentences]
        else:
            sentences = sentences_of(line, contents.tokeniser, settings)
            return [own_parses(contents, [tokens], 1, settings.mix, settings.chosen_beam)[0] for tokens in sentences]
        best = (score_given(contents.scorer(settings.mix), trees).tree_logs.argmax() for trees in lists)
        return [trees.select(np.arange(len(trees)) == at) for trees, at in zip(lists, best, strict=True)]

    def word_scorer(self, settings: Settings) -> WordScorer:
        ngrams = self.ngrams(settings.kenlm) if settings.kenlm else None
        return WordScorer(self.chart(settings.mix, settings.chosen_beam), ngrams, settings.interpolate or 0.0)

    def ngrams(self, kenlm: PathLike) -> Ngrams:
        """A KenLM model beside this one, opened once for each state of its file."""
        return self._ngrams(os.path.abspath(kenlm), os.path.isfile(kenlm) and os.stat(kenlm).st_mtime_ns)

    def _chart(self, mix: str, beam: float) -> PrefixParser:
        if isinstance(scorer := self.contents.scorer(mix), LatentScorer):
            raise InputError(
                f"{self.contents.path}: a latent grammar cannot read word by word, since its hidden states are summed "
                "over whole phrases, from the words up; use a model trained with --config default"
            )
        return PrefixParser(scorer, self.contents.parser, beam)

    def _outside_parser(self, source: str) -> SentenceParser:
        parser = open_parser(source, self.contents.tokeniser.style)
        if parser.transforms not in (None, self.contents.pipeline.digest):
            raise InputError(
                f"{parser.name}: its trees go through other transforms than those of {self.contents.path}; "
                "as the parser, give a model with the same transforms or none"
            )
        return parser
