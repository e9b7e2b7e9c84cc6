"""Records for trees that came from elsewhere: a treebank, a parser's k-best lists, or an outside parser."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from treelet_lm.corpus.chunk_trees import ParsedChunk, parse_chunk
from treelet_lm.corpus.chunks import Chunk
from treelet_lm.corpus.cleaning import stripped
from treelet_lm.corpus.nltk_trees import chunks_of_nltk
from treelet_lm.corpus.skip_causes import CAUSES, NO_WORDS
from treelet_lm.corpus.skips import SkipReport
from treelet_lm.errors import InputError
from treelet_lm.language.hyphens import Reconciler
from treelet_lm.lines.batch import Lines
from treelet_lm.lines.records import EMPTY, NO_PARSE, OK, Record, Scores, records_of
from treelet_lm.lines.settings import Settings
from treelet_lm.modelfile.contents import Contents
from treelet_lm.parsers.parser import SentenceParser
from treelet_lm.scoring.fluency import log_divisors
from treelet_lm.scoring.given import GivenScores, score_given
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.parallel import batched, ordered_map, up_to_failure
from treelet_lm.trees import Trees

_LABEL = re.compile(r"\(([^\s()]+)")
_OUTSIDE_TREES_AT_ONCE = 16_000


def given_scores(
    contents: Contents, chunks: Iterable[Chunk], settings: Settings, strict: bool = False, jobs: int | None = None
) -> Iterator[Scores]:
    """One record for each tree, k-best list or failure, numbered from 1."""
    contents.scorer(settings.mix)  # a wrong mix fails before any input is read
    report, first, hyphens = SkipReport(), 1, _hyphens(contents, settings)
    for parsed, records in ordered_map(partial(_score_chunk, contents, settings, strict, hyphens), chunks, jobs):
        report.add(parsed)
        yield Scores([Record(line, *record[1:]) for line, record in enumerate(records, first)])
        first += len(records)
    report.finish()


def scores_of_trees(contents: Contents, trees: Iterable[Any], settings: Settings, jobs: int | None) -> Iterator[Scores]:
    """Of `nltk.Tree`s or bracketed strings. A broken one is an error."""
    return up_to_failure(lambda some: given_scores(contents, _chunks(contents, some), settings, True, jobs), trees)


def given_list(contents: Contents, tree: Any, settings: Settings) -> Trees:
    """An `nltk.Tree`, or a bracketed tree or k-best list, in the model's symbols."""
    [chunk] = _chunks(contents, [tree])
    return _read(contents, chunk, True, _hyphens(contents, settings))[1]


def _hyphens(contents: Contents, settings: Settings) -> Reconciler:
    return Reconciler(None if settings.tokenized else contents.tokeniser.style)


def _chunks(contents: Contents, trees: Iterable[Any]) -> Iterator[Chunk]:
    """Chunks of `nltk.Tree`s or bracketed strings, which have no header to say if they are transformed."""
    return chunks_of_nltk(trees, transforms_of=partial(_transforms_of, contents))


def _transforms_of(contents: Contents, tree: str) -> str | None:
    """A tree is transformed if more of its labels bear the model's marks than are strange to the model."""
    symbols, evidence = contents.contexts.alphabet.ids, 0
    for label in set(_LABEL.findall(tree)):
        is_known = (label, False) in symbols or (label, True) in symbols
        evidence += stripped(label) != label if is_known else -1
    return contents.pipeline.digest if evidence > 0 else None


def _read(contents: Contents, chunk: Chunk, strict: bool, hyphens: Reconciler) -> tuple[ParsedChunk, Trees]:
    """With the chunk's trees after the model's transforms."""
    if chunk.transforms not in (None, contents.pipeline.digest):
        raise InputError(
            f"{chunk.source}: these trees went through other transforms than the model's; "
            "parse the text again with this model, or give untransformed trees"
        )
    parsed = parse_chunk(chunk, strict, kbest=True, no_punctuation=contents.tokeniser.no_punctuation)
    is_ready = chunk.transforms or not len(parsed.trees)
    return parsed, parsed.trees if is_ready else contents.pipeline.apply(hyphens.trees(parsed.trees))


def outside_batch_size(parser: SentenceParser, k: int) -> int:
    """How many sentences' lists to hold at once."""
    return max(1, min(parser.batch_size, _OUTSIDE_TREES_AT_ONCE // k))


def outside_records(contents: Contents, parser: SentenceParser, settings: Settings, lines: Lines) -> list[Record]:
    """Sum over a parser's k best trees. It gets the model's tokens, so the sum is for the same string."""
    logs, distinct = np.full(len(lines.sentences), np.nan), np.zeros(len(lines.sentences))
    for some in batched(lines.parsable, outside_batch_size(parser, settings.k)):
        trees, sizes = outside_trees(contents, parser, [lines.sentences[at] for at in some], settings.k)
        if len(trees):
            scores, parsed = score_given(contents.scorer(settings.mix), trees), np.array(some)[np.flatnonzero(sizes)]
            logs[parsed], distinct[parsed] = scores.sentence_logs, _distinct_trees(scores, trees)
    return lines.records(logs[lines.parsable], trees=distinct[lines.parsable])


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
) -> tuple[ParsedChunk, list[Record]]:
    parsed, trees = _read(contents, chunk, strict, hyphens)
    records = _tree_records(contents, settings.mix, trees) if len(trees) else []
    lists_before = starts_of(trees.rank == 0)
    for trees_before, skip in reversed(parsed.lost):
        status = EMPTY if skip.cause == CAUSES[NO_WORDS] else NO_PARSE
        records.insert(lists_before[trees_before], Record(0, status, 0, 0, None, None, None, "", sentences=0))
    return parsed, records


def _tree_records(contents: Contents, mix: str, trees: Trees) -> list[Record]:
    """From transformed trees."""
    scores, firsts = score_given(contents.scorer(mix), trees), trees.select(trees.rank == 0)
    divisors = log_divisors(contents.vocabulary, trees.words, scores.encoded, *firsts.leaves())
    texts, distinct = firsts.texts().tolist(), _distinct_trees(scores, trees)
    return records_of(texts, [OK] * len(texts), scores.totals, scores.sentence_logs, divisors, trees=distinct)


def _distinct_trees(scores: GivenScores, trees: Trees) -> Array:
    return np.add.reduceat(scores.is_distinct, np.flatnonzero(trees.rank == 0), dtype=np.int64)
