"""Scoring many lines, a few at a time on each core: by the sum over each sentence's trees, or word by word."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from treelet_lm.corpus.chunk_trees import parse_chunk
from treelet_lm.errors import SettingError
from treelet_lm.language.hyphens import Reconciler
from treelet_lm.latent.scorer import LatentScorer
from treelet_lm.model.columns import Columns
from treelet_lm.model.given import (
    given_columns,
    in_model_symbols,
    outside_batch_size,
    outside_columns,
    outside_trees,
    tree_chunks,
)
from treelet_lm.model.lines import Lines
from treelet_lm.model.parses import own_parses
from treelet_lm.model.sentences import Sentence, text_of
from treelet_lm.model.settings import Settings
from treelet_lm.model.surprisal import Surprisal, surprisal_rows, with_long_reported
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.scoring.given import score_given
from treelet_lm.scoring.methods import Estimate, forest_sums, kbest_sum, sampled_sum
from treelet_lm.scoring.pruning import PARSING_BEAM
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike
from treelet_lm.support.parallel import batched, ordered_map, up_to_failure
from treelet_lm.trees import Trees

if TYPE_CHECKING:
    from treelet_lm.model.model import Model

Result = TypeVar("Result")

LINES_A_TASK, _LISTS_A_TASK = 32, 8  # k-best lists and samples gain nothing from being scored together


def columns_of(
    model: "Model", lines: Iterable[Sentence], settings: Settings, jobs: int | None = None, first: int = 1
) -> Iterator[Columns]:
    """Records numbered from `first`. Under the method given, the lines are trees."""
    model.prepare(settings)
    if settings.method == "given":
        chunks = partial(tree_chunks, model.contents)
        return up_to_failure(lambda trees: given_columns(model.contents, chunks(trees), settings, True, jobs), lines)
    work = partial(own_columns, model, settings)
    size = _LISTS_A_TASK if settings.method in ("kbest", "sample") else LINES_A_TASK
    if settings.parser:
        parser = model.outside_parser(settings.parser)
        work, size = partial(outside_columns, model.contents, parser, settings), outside_batch_size(parser, settings.k)
    return in_batches(model, work, lines, settings, size, jobs, first)


def surprisals_of(
    model: "Model",
    bursts: Iterable[Iterable[Sentence]],
    jobs: int | None = None,
    unit: str = "word",
    kenlm: PathLike | None = None,
    **changes: Any,
) -> Iterator[list[Surprisal]]:
    """The rows of each line. Each group of lines is finished before the next is asked for."""
    if unit not in ("word", "token"):
        raise SettingError(f"--unit is word or token, not {unit!r}")
    settings = model.settings.word_by_word(**changes, kenlm=None if changes.get("interpolate") is None else kenlm)
    model.prepare(settings)
    ngrams = None if kenlm is None else model.ngrams(kenlm)

    def work(lines: Lines) -> list[list[Surprisal]]:
        logs = word_logs(model, settings, lines) if len(lines.parsable) else []
        theirs = ngrams.logs(lines, ngrams.seen(lines)) if ngrams and logs else []
        return surprisal_rows(lines, logs, theirs, model.tokeniser, unit)

    def read() -> Iterator[list[Surprisal]]:
        done = 0
        for burst in bursts:
            for batch in in_batches(model, work, burst, settings, LINES_A_TASK, jobs, done + 1):
                done += len(batch)
                yield from batch

    rows = with_long_reported(read(), settings.splits)
    return model.case_check.watch(rows, lambda line, _: [" ".join(row.token for row in line[:-1])] if line else [])


def in_batches(
    model: "Model",
    work: Callable[[Lines], Result],
    lines: Iterable[Sentence],
    settings: Settings,
    size: int,
    jobs: int | None,
    first: int = 1,
) -> Iterator[Result]:
    """What `work` makes of each `size` lines, in order."""
    longest = math.inf if settings.method == "given" else MAX_WORDS

    def task(numbered: tuple[int, list[Sentence]]) -> Result:
        number, some = numbered
        tokens = [model.cut(line, settings) for line in some]
        return work(Lines(model.vocabulary, tokens, list(map(text_of, some, tokens)), number, longest))

    return up_to_failure(lambda items: ordered_map(task, zip(count(first, size), batched(items, size)), jobs), lines)


def own_columns(model: "Model", settings: Settings, lines: Lines) -> Columns:
    if settings.method == "incremental":
        return lines.columns(np.array([logs.sum() for logs in word_logs(model, settings, lines)]))
    scorer, parser, sentences = model.scorer(settings.mix), model.contents.parser, lines.of_parsable(lines.encoded.ids)
    sums: Iterable[Estimate]
    if settings.method == "sample":
        sums = (sampled_sum(scorer, parser, ids, settings.k, settings.seed) for ids in sentences)
    elif isinstance(scorer, LatentScorer):
        beam, k = (PARSING_BEAM, settings.k) if settings.method == "kbest" else (settings.chosen_beam, None)
        sums = (Estimate(scorer.sentence_log(parser, ids, beam, k)) for ids in sentences)
    elif settings.method == "kbest":
        sums = (kbest_sum(scorer, parser, ids, settings.k) for ids in sentences)
    else:
        sums = forest_sums(scorer, parser, sentences, settings.chosen_beam)
    logs, errors = np.array(list(sums), np.float64).reshape(-1, 2).T
    return lines.columns(logs + lines.spelling(), errors)


def best_trees(model: "Model", line: Any, settings: Settings) -> list[Trees]:
    """For each sentence of a line, the best of the trees that these settings sum over, in the model's symbols."""
    if settings.method == "given":
        [chunk] = tree_chunks(model.contents, [line])
        parsed = parse_chunk(chunk, strict=True, kbest=True, no_punctuation=model.tokeniser.no_punctuation)
        hyphens = Reconciler(None if settings.tokenized else model.tokenisation)
        lists = [in_model_symbols(model.contents, parsed.trees, chunk, hyphens)]
    elif settings.parser:
        parser = model.outside_parser(settings.parser)
        lists = [outside_trees(model.contents, parser, [tokens], settings.k)[0] for tokens in model.cut(line, settings)]
    else:
        return [
            own_parses(model.contents, [one], 1, settings.mix, settings.chosen_beam)[0]
            for one in model.cut(line, settings)
        ]
    best = (score_given(model.scorer(settings.mix), trees).tree_logs.argmax() for trees in lists)
    return [trees.select(np.arange(len(trees)) == at) for trees, at in zip(lists, best, strict=True)]


def word_logs(model: "Model", settings: Settings, lines: Lines) -> list[Array]:
    """For each sentence to score, (words + 1, 2): the syntactic and the lexical part of each word and of the end.

    The lexical part includes an unknown word's spelling. Logarithms are natural.
    """
    sentences = model.chart(settings).read_sentences(lines.of_parsable(lines.encoded.ids))
    for logs, spelling in zip(sentences, lines.of_parsable(lines.encoded.spelling), strict=True):
        logs[:-1, 1] += spelling
    if settings.kenlm:
        ngrams = model.ngrams(settings.kenlm)
        for logs, theirs in zip(sentences, ngrams.logs(lines, ngrams.seen(lines)), strict=True):
            total = interpolated(logs.sum(axis=1), theirs, settings)
            logs[:, 0] = interpolated(logs[:, 0], 0.0, settings)  # an n-gram model spends nothing on syntax
            logs[:, 1] = total - logs[:, 0]
    return sentences


def interpolated(ours: Any, theirs: Any, settings: Settings) -> Any:
    """log((1 - W) * exp(ours) + W * exp(theirs)), of numbers or arrays."""
    weight = settings.interpolate or 0.0
    with np.errstate(divide="ignore"):
        return np.logaddexp(ours + np.log1p(-weight), theirs + np.log(weight))
