"""Parsing files of text, to a stream or to a file that an interrupted run can go on with."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import BinaryIO, NamedTuple

from treelet_lm.corpus.bracket_files import TRANSFORMS_HEADER
from treelet_lm.corpus.chunks import CONLL
from treelet_lm.corpus.compression import compressed_for
from treelet_lm.corpus.sources import Column, Inputs, find_sources
from treelet_lm.corpus.text import sentences_to_parse
from treelet_lm.errors import InputError
from treelet_lm.lines.reader import Reader
from treelet_lm.lines.sentences import Sentence, as_line
from treelet_lm.lines.settings import check_k
from treelet_lm.lines.treebank_words import TreebankWords, WrittenTokens
from treelet_lm.model.model import Model
from treelet_lm.parsers.opening import FAILURE, ModelParser, is_failure, open_parser, parsed_items
from treelet_lm.parsers.parser import SentenceParser
from treelet_lm.parsers.treebank_form import TreebankForm, is_treebank_format
from treelet_lm.support.cluster import workers
from treelet_lm.support.files import PathLike, is_device, replacing
from treelet_lm.support.parallel import batched
from treelet_lm.support.progress import log, progress
from treelet_lm.support.resumable_file import Journal
from treelet_lm.version import VERSION

_TREES_A_BATCH = 16_000

Batch = list[tuple[int, Sentence]]  # each with its number


class Piece(NamedTuple):
    """What a batch gives."""

    key: str  # stands for the batch's text
    text: bytes
    sentences: int
    failures: int


@dataclass
class ParseCounts:
    sentences: int = 0
    failures: int = 0  # sentences that stand as (())
    reused: int = 0  # sentences that an interrupted run had parsed


def parse_files(
    source: PathLike | Model | SentenceParser,
    inputs: Inputs,
    output: PathLike | BinaryIO,
    *,
    k: int | None = None,
    beam: float | None = None,
    format: str = "model",
    split: str = "auto",
    tokenized: bool = False,
    column: Column | None = None,
    input_format: str | None = None,
    encoding: str = "utf-8",
    exclude: Iterable[str] | None = (),
    jobs: int | None = None,
    cluster: str | None = None,
) -> ParseCounts:
    """Write a tree a line, or with `k` scored lists. `split` is as in `sentences_to_parse`.

    With `format="treebank"` the trees are as the model's training treebank had them, which may be as CoNLL-U.
    """
    if k is not None:
        check_k(k)
    restores, stand_in = is_treebank_format(format), FAILURE
    sources = find_sources(inputs, exclude, encoding, column)
    parser, counts = open_parser(source, beam=beam), ParseCounts()
    restores |= parser.format == CONLL
    reader = Reader(sources, input_format, verbatim=restores)
    if restores:
        parser.as_treebank([], [], 1, k)  # so that a parser that cannot write them says so at once
    if restores and (not isinstance(parser, ModelParser) or TreebankForm(parser.contents).is_conllu):
        stand_in = "a flat tree"
    size = max(1, min(parser.batch_size, _TREES_A_BATCH // (k or 1)))
    if not cluster and all(one.is_typed for one in reader.sources):
        size, jobs, split = 1, 1, "lines"
    split = "lines" if tokenized and split == "auto" else split
    bursts = reader.bursts(
        TreebankWords(None if tokenized else parser.tokeniser),
        lambda one: [sentences_to_parse(one, split, input_format, parser.tokeniser.sentences)],
    )
    batches = batched(enumerate(chain.from_iterable(bursts), 1), size)
    header = f"{TRANSFORMS_HEADER}{parser.transforms}\n".encode() if parser.transforms and not restores else b""
    with workers(jobs, cluster) as pool, progress("Parsing", "sentences") as advance:

        def parsed(some: Iterable[Batch]) -> Iterator[Piece]:
            advance(counts.reused)
            for piece in pool.map(partial(_piece, parser, k, tokenized, restores), some):
                counts.sentences += piece.sentences
                counts.failures += piece.failures
                advance(piece.sentences)
                yield piece

        if not isinstance(output, str | os.PathLike) or is_device(output):
            with replacing(output) if isinstance(output, str | os.PathLike) else nullcontext(output) as file:
                for piece in parsed(batches):
                    file.write(header + piece.text)
                    file.flush()
                    header = b""
                file.write(header)
        else:
            with Journal(output, f"{VERSION} {parser.identity} {k} {size} {tokenized} {format}") as journal:
                first = list(islice(batches, 1))
                if not first and (journal.unread() or os.path.exists(output)):
                    raise InputError(f"the input is empty, so {output} is left as it was")
                batches = chain(first, batches)
                if not journal.reuses("header"):
                    journal.add("header", compressed_for(output, header))
                for piece in parsed(_not_yet_parsed(batches, journal, counts)):
                    journal.add(piece.key, compressed_for(output, piece.text), piece.failures)
    if counts.failures:
        share = f"{counts.failures:,} of {counts.sentences:,}"
        log.warning("%s sentences have no parse, being empty or too long; each stands as %s.", share, stand_in)
    return counts


def _not_yet_parsed(batches: Iterator[Batch], journal: Journal, counts: ParseCounts) -> Iterator[Batch]:
    ahead: list[Batch] = []
    for batch in batches:
        if not (entry := journal.reuses(_key(batch))):
            ahead = [batch, *islice(batches, 1)]
            break
        counts.reused += len(batch)
        counts.sentences += len(batch)
        counts.failures += entry.note
    if len(ahead) < min(2, journal.unread()):  # as when a pipe has broken
        raise InputError("the input ends before the interrupted run's work does; to parse less, delete its files")
    if counts.reused:
        log.info("Going on from an interrupted run, which parsed %s sentences.", f"{counts.reused:,}")
    if journal.dropped:
        log.warning("The input, the parser or an option has changed since the interrupted run; parsing the rest anew.")
    return chain(ahead, batches)


def _key(batch: Batch) -> str:
    lines = (repr(one.written) if isinstance(one, WrittenTokens) else as_line(one) for _, one in batch)
    return hashlib.blake2b("\n".join(lines).encode(), digest_size=8).hexdigest()


def _piece(parser: SentenceParser, k: int | None, tokenized: bool, restores: bool, batch: Batch) -> Piece:
    numbers, sentences = zip(*batch, strict=True)
    items = parsed_items(parser, sentences, numbers[0], tokenized, k, restores)
    return Piece(_key(batch), "".join(items).encode(), len(items), sum(map(is_failure, items)))
