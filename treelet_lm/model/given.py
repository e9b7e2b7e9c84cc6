"""Records for trees that came from elsewhere: a treebank, a parser's k-best lists, or an outside parser."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from treelet_lm.corpus.causes import CAUSES, NO_WORDS
from treelet_lm.corpus.chunk_trees import ParsedChunk, parse_chunk
from treelet_lm.corpus.chunks import Chunk
from treelet_lm.corpus.cleaning import stripped
from treelet_lm.corpus.nltk_trees import chunks_of_nltk
from treelet_lm.corpus.skips import SkipReport
from treelet_lm.errors import InputError
from treelet_lm.language.hyphens import Reconciler
from treelet_lm.model.columns import NO_COLUMNS, STATUSES, Columns
from treelet_lm.model.contents import Contents
from treelet_lm.model.lines import Lines
from treelet_lm.model.records import EMPTY, NO_PARSE, OK
from treelet_lm.model.settings import Settings
from treelet_lm.parsers.parser import SentenceParser
from treelet_lm.scoring.fluency import log_divisors
from treelet_lm.scoring.given import GivenScores, score_given
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.parallel import batched, ordered_map
from treelet_lm.trees import Trees

_LABEL = re.compile(r"\(([^\s()]+)")
_OUTSIDE_TREES_AT_ONCE = 16_000


def given_columns(
    contents: Contents, chunks: Iterable[Chunk], settings: Settings, strict: bool = False, jobs: int | None = None
) -> Iterator[Columns]:
    """One record for each tree, k-best list or failure, numbered from 1."""
    report, first = SkipReport(), 1
    hyphens = Reconciler(None if settings.tokenized else contents.tokeniser.style)
    for parsed, columns in ordered_map(partial(_score_chunk, contents, settings, strict, hyphens), chunks, jobs):
        report.add(parsed)
        if len(columns.status):
            yield columns._replace(line=first)
            first += len(columns.status)
    report.finish()


def tree_chunks(contents: Contents, trees: Iterable[Any]) -> Iterator[Chunk]:
    """Chunks of `nltk.Tree`s or bracketed strings, which have no header to say if they are transformed."""
    return chunks_of_nltk(trees, transforms_of=partial(_transforms_of, contents))


def _transforms_of(contents: Contents, tree: str) -> str | None:
    """A tree is transformed if more of its labels bear the model's marks than are strange to the model."""
    symbols, evidence = contents.contexts.alphabet.ids, 0
    for label in set(_LABEL.findall(tree)):
        is_known = (label, False) in symbols or (label, True) in symbols
        evidence += stripped(label) != label if is_known else -1
    return contents.pipeline.digest if evidence > 0 else None


def in_model_symbols(contents: Contents, trees: Trees, chunk: Chunk, hyphens: Reconciler) -> Trees:
    """A chunk's trees after the model's transforms."""
    if chunk.transforms is not None:
        if chunk.transforms != contents.pipeline.digest:
            raise InputError(
                f"{chunk.source}: these trees went through other transforms than the model's; "
                "parse the text again with this model, or give untransformed trees"
            )
        return trees
    return contents.pipeline.apply(hyphens.trees(trees)) if len(trees) else trees


def check_transforms(contents: Contents, parser: SentenceParser) -> None:
    if parser.transforms not in (None, contents.pipeline.digest):
        raise InputError(
            f"{parser.name}: its trees go through other transforms than those of {contents.path}; "
            "as the parser, give a model with the same transforms or none"
        )


def outside_batch_size(parser: SentenceParser, k: int) -> int:
    """How many sentences' lists to hold at once."""
    return max(1, min(parser.batch_size, _OUTSIDE_TREES_AT_ONCE // k))


def outside_columns(contents: Contents, parser: SentenceParser, settings: Settings, lines: Lines) -> Columns:
    """Sum over a parser's k best trees. It gets the model's tokens, so the sum is for the same string."""
    logs, distinct = np.full(len(lines.sentences), np.nan), np.zeros(len(lines.sentences))
    for some in batched(lines.parsable, outside_batch_size(parser, settings.k)):
        trees, sizes = outside_trees(contents, parser, [lines.sentences[at] for at in some], settings.k)
        if len(trees):
            scores, parsed = score_given(contents.scorer(settings.mix), trees), np.array(some)[np.flatnonzero(sizes)]
            logs[parsed], distinct[parsed] = scores.sentence_logs, _distinct_trees(scores, trees)
    return lines.columns(logs[lines.parsable], trees=distinct[lines.parsable])


def outside_trees(
    contents: Contents, parser: SentenceParser, sentences: list[list[str]], k: int
) -> tuple[Trees, list[int]]:
    """A parser's k-best lists in the model's symbols, and how many trees each sentence has."""
    trees, sizes = parser.trees(sentences, k)
    if parser.transforms is None and len(trees):
        trees = contents.pipeline.apply(Reconciler(contents.tokeniser.style).trees(trees, same_words=True))
    return trees, sizes


def _score_chunk(
    contents: Contents, settings: Settings, strict: bool, hyphens: Reconciler, chunk: Chunk
) -> tuple[ParsedChunk, Columns]:
    parsed = parse_chunk(chunk, strict, kbest=True, no_punctuation=contents.tokeniser.no_punctuation)
    trees = in_model_symbols(contents, parsed.trees, chunk, hyphens)
    columns = _tree_columns(contents, settings.mix, trees) if len(trees) else NO_COLUMNS
    if parsed.lost:
        before = starts_of(trees.rank == 0)[[trees_before for trees_before, _ in parsed.lost]]
        statuses = [EMPTY if skip.cause == CAUSES[NO_WORDS] else NO_PARSE for _, skip in parsed.lost]
        columns = columns.with_unscored(before, statuses)
    return parsed, columns


def _tree_columns(contents: Contents, mix: str, trees: Trees) -> Columns:
    """From transformed trees."""
    scores, firsts = score_given(contents.scorer(mix), trees), trees.select(trees.rank == 0)
    divisors = log_divisors(contents.contexts.vocabulary, trees.words, scores.encoded, *firsts.leaves())
    status, distinct = np.full(len(firsts), STATUSES.index(OK)), _distinct_trees(scores, trees)
    return Columns.of(firsts.texts(), status, scores.totals, scores.sentence_logs, divisors, trees=distinct)


def _distinct_trees(scores: GivenScores, trees: Trees) -> Array:
    return np.add.reduceat(scores.is_distinct, np.flatnonzero(trees.rank == 0), dtype=np.int64)
