"""Records for trees that came from elsewhere: a treebank, a parser's k-best lists, or an outside parser."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from treelet_lm.corpus.bracket_scan import CAUSES, NO_WORDS
from treelet_lm.corpus.cleaning import stripped
from treelet_lm.corpus.hyphens import to_classic, tokenisation_of, with_classic_labels
from treelet_lm.corpus.treebank import Chunk, ParsedChunk, SkipReport, chunks_of_nltk, parse_chunk, parse_trees
from treelet_lm.errors import InputError
from treelet_lm.model.columns import STATUSES, Columns
from treelet_lm.model.core import ModelCore, leaves_of_lists
from treelet_lm.model.parsers import ModelParser, SentenceParser
from treelet_lm.model.records import EMPTY, LOG10_OF_E, NO_PARSE, OK, TOO_LONG, Record, slor_of
from treelet_lm.model.sentences import Sentence, text_of
from treelet_lm.model.settings import Settings
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.scoring.given import score_given
from treelet_lm.support.arrays import starts_of
from treelet_lm.support.parallel import ordered_map
from treelet_lm.support.reporting import log
from treelet_lm.trees import PHRASE, Trees

_LABEL = re.compile(r"\(([^\s()]+)")


def given_columns(
    model: ModelCore, chunks: Iterable[Chunk], settings: Settings, strict: bool = False, jobs: int | None = None
) -> Iterator[Columns]:
    """One record for each tree, k-best list or failure, numbered from 1."""
    report, first = SkipReport(), 1
    styles: set[str | None] = {None, model.tokenisation}
    for parsed, style, columns in ordered_map(partial(_score_chunk, model, settings, strict), chunks, jobs):
        report.add(parsed)
        if style not in styles:
            styles.add(style)
            _name_other_tokenisation(style)
        if columns:
            yield columns._replace(line=first)
            first += len(columns.status)
    report.finish()


def tree_chunks(model: ModelCore, trees: Iterable[Any]) -> Iterator[Chunk]:
    """Chunks of `nltk.Tree`s or bracketed strings, which have no header to say if they are transformed."""
    return chunks_of_nltk(trees, transforms_of=partial(_transforms_of, model))


def _transforms_of(model: ModelCore, tree: str) -> str | None:
    """A tree is transformed if more of its labels bear the model's marks than are strange to the model."""
    symbols, evidence = model.contents.contexts.alphabet.ids, 0
    for label in set(_LABEL.findall(tree)):
        is_known = (label, False) in symbols or (label, True) in symbols
        evidence += stripped(label) != label if is_known else -1
    return model.transforms if evidence > 0 else None


def in_model_symbols(model: ModelCore, trees: Trees, chunk: Chunk, tokenized: bool = False) -> tuple[Trees, str | None]:
    """A chunk's trees after the model's transforms, and the tokenisation that they came in."""
    if chunk.transforms is not None:
        if chunk.transforms != model.transforms:
            raise InputError(
                f"{chunk.source}: these trees went through other transforms than the model's; "
                "parse the text again with this model, or give untransformed trees"
            )
        return trees, None
    style = None if tokenized else tokenisation_of(trees)
    if (style, model.tokenisation) == ("revised", "classic"):
        trees = to_classic(trees)
    return model.contents.pipeline.apply(trees) if len(trees) else trees, style


def check_transforms(model: ModelCore, parser: SentenceParser) -> None:
    if not _is_untransformed(parser) and parser.transforms != model.transforms:
        raise InputError(
            f"{parser.name}: its trees go through other transforms than those of {model.path}; "
            "as the parser, give a model with the same transforms or none"
        )


def outside_records(
    model: ModelCore, parser: SentenceParser, settings: Settings, numbered: list[tuple[int, Sentence]]
) -> list[Record]:
    """Sum over a parser's k best trees. It gets the model's tokens, so the sum is for the same string."""
    sentences = [model.tokens(sentence, settings.tokenized) for _, sentence in numbered]
    lists = parser.ranked(sentences, settings.k)
    rows: Iterator[Record] = iter(())
    if any(lists):
        is_raw = _is_untransformed(parser)
        trees = parse_trees("\n".join(tree for ranked in lists for _, tree in ranked), transformed=not is_raw)
        trees = _over_tokens(trees, sentences, [len(ranked) for ranked in lists])
        if is_raw:
            trees = with_classic_labels(trees) if model.tokenisation == "classic" else trees
            trees = model.contents.pipeline.apply(trees)
        rows = _columns(model, settings.mix, trees).records()
    return [
        next(rows)._replace(line=line, sentence=text_of(sentence, tokens))
        if ranked
        else model.unscored(line, text_of(sentence, tokens), tokens, TOO_LONG if len(tokens) > MAX_WORDS else NO_PARSE)
        for (line, sentence), tokens, ranked in zip(numbered, sentences, lists, strict=True)
    ]


def _is_untransformed(parser: SentenceParser) -> bool:
    return not (isinstance(parser, ModelParser) and parser.model.contents.pipeline.names)


def _over_tokens(trees: Trees, sentences: list[list[str]], sizes: list[int]) -> Trees:
    """Rank the trees in lists of these sizes, and put back the words that writing and reading respelled."""
    words, leaves = leaves_of_lists(sentences, sizes)
    word = trees.word.copy()
    word[word != PHRASE] = leaves
    return replace(trees, words=words, word=word).in_lists(sizes)


def _score_chunk(
    model: ModelCore, settings: Settings, strict: bool, chunk: Chunk
) -> tuple[ParsedChunk, str | None, Columns | None]:
    parsed = parse_chunk(chunk, strict, kbest=True)
    trees, style = in_model_symbols(model, parsed.trees, chunk, settings.tokenized)
    columns = _columns(model, settings.mix, trees) if len(trees) else None
    if not parsed.lost:
        return parsed, style, columns
    records, sentences_before = list(columns.records()) if columns else [], starts_of(trees.rank == 0)
    for trees_before, skip in reversed(parsed.lost):
        lost = Record.unscored(0, "", EMPTY if skip.cause == CAUSES[NO_WORDS] else NO_PARSE)
        records.insert(sentences_before[trees_before], lost)
    return parsed, style, Columns.of(records)


def _columns(model: ModelCore, mix: str, trees: Trees) -> Columns:
    """From transformed trees."""
    scores = score_given(model.scorer(mix), trees)
    totals = scores.totals
    prob, unigram = scores.sentence_logs * LOG10_OF_E, totals.unigram * LOG10_OF_E
    distinct = np.add.reduceat(scores.is_distinct, np.flatnonzero(trees.rank == 0), dtype=np.int64)
    return Columns(
        1,
        np.full(len(prob), STATUSES.index(OK)),
        np.array([totals.words, totals.oovs, distinct]),
        np.array([prob, unigram, slor_of(prob, unigram, totals.words + 1), np.full(len(prob), np.nan)]),
        trees.select(trees.rank == 0).texts(),
    )


def _name_other_tokenisation(style: str | None) -> None:
    if style == "revised":
        log.info("These trees split words at hyphens and the model does not, so the words were joined.")
    else:
        log.warning(
            "These trees keep hyphenated words whole and the model splits them, so such words are unknown "
            "to it. Score the sentences as text, or train on trees of this kind."
        )
