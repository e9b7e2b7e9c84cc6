"""Reading files for a model or a parser, and scoring them."""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from typing import Any

from treelet_lm.corpus.extent import are_files, counted_ahead, expect_all_of
from treelet_lm.corpus.sources import Inputs, Source, find_sources, is_treebank
from treelet_lm.corpus.text import sentence_bursts
from treelet_lm.corpus.treebank import Chunk, parse_chunks, read_chunks
from treelet_lm.errors import SettingError
from treelet_lm.language.hyphens import Reconciler
from treelet_lm.language.tokenise import Style
from treelet_lm.model.batches import columns_of
from treelet_lm.model.columns import Columns, records_in
from treelet_lm.model.given import given_columns
from treelet_lm.model.model import Model
from treelet_lm.model.records import Record
from treelet_lm.model.sentences import Sentence
from treelet_lm.model.settings import Settings
from treelet_lm.model.surprisal import Surprisal, Surprisals
from treelet_lm.model.wrapping import Bursts, with_wrapping_reported, with_wrapping_undone
from treelet_lm.support.files import PathLike
from treelet_lm.support.parallel import batched, up_to_failure
from treelet_lm.support.strings import Strings

_SENTENCES_AT_ONCE = 4096


@dataclass
class Reader:
    """The sentences of some files: lines of text, or the words of trees."""

    sources: list[Source]
    input_format: str | None = None
    strict: bool = False
    verbatim: bool = False  # the words of trees keep the spelling that their file has
    lost: int = 0  # sentences of treebanks that had no tree to take words from

    @staticmethod
    def of(
        inputs: Inputs,
        *,
        input_format: str | None = None,
        encoding: str = "utf-8",
        exclude: Iterable[str] | None = (),
        strict: bool = False,
    ) -> "Reader":
        return Reader(find_sources(inputs, exclude, encoding), input_format, strict)

    def bursts(self, style: Style | None, text: Callable[[Source], Iterable[Iterable[Sentence]]]) -> Bursts:
        """In groups, as `text` reads a file of text. A treebank's words are put in `style`, if any."""
        bursts = self._bursts(style, text)
        return iter([counted_ahead(self.sources, chain.from_iterable(bursts))]) if are_files(self.sources) else bursts

    def _bursts(self, style: Style | None, text: Callable[[Source], Iterable[Iterable[Sentence]]]) -> Bursts:
        for has_trees, sources in groupby(self.sources, partial(is_treebank, input_format=self.input_format)):
            if has_trees:
                yield self._words_of_trees(list(sources), style)
            else:
                yield from chain.from_iterable(map(text, sources))

    def lines(self, model: Model, settings: Settings, joins: bool = False) -> Bursts:
        """In groups, none of which waits for a slow pipe. Wrapped lines are reported, unless it `joins` them."""

        def text(source: Source) -> Bursts:
            bursts = sentence_bursts(source, self.input_format)
            if not settings.splits or (not (source.path or source.member) and sys.stdin.isatty()):
                return bursts
            return (with_wrapping_undone if joins else with_wrapping_reported)(bursts, source.name)

        return self.bursts(None if settings.tokenized else model.tokenisation, text)

    def _words_of_trees(self, sources: list[Source], style: Style | None) -> Iterator[list[str]]:
        chunks, hyphens = read_chunks(sources), Reconciler(style)
        for parsed in parse_chunks(chunks, strict=self.strict, words_only=True, verbatim=self.verbatim, jobs=1):
            self.lost += len(parsed.lost)
            yield from hyphens.sentences(parsed.trees)


def score_files(model: Model, inputs: Inputs, **options: Any) -> Iterator[Record]:
    """One record for each line or tree. The options are those of `score_columns`."""
    return records_in(score_columns(model, inputs, **options))


def score_columns(
    model: Model,
    inputs: Inputs,
    *,
    input_format: str | None = None,
    encoding: str = "utf-8",
    exclude: Iterable[str] | None = (),
    strict: bool = False,
    jobs: int | None = None,
    on_pause: Callable[[], Any] = lambda: None,
    **settings: Any,
) -> Iterator[Columns]:
    """`on_pause` is called whenever the next record may have to wait for input."""
    reader = Reader.of(inputs, input_format=input_format, encoding=encoding, exclude=exclude, strict=strict)
    return read_columns(model, reader, model.settings.updated(**settings), jobs, on_pause)


def read_columns(
    model: Model,
    reader: Reader,
    settings: Settings,
    jobs: int | None,
    on_pause: Callable[[], Any] = lambda: None,
    joins: bool = False,
) -> Iterator[Columns]:
    """If it `joins`, wrapped text has a record for each paragraph."""
    model.prepare(settings)
    if settings.method == "given":
        if reader.input_format == "text":
            raise SettingError("--method given scores trees, so it cannot go with --input-format text")

        def scored(chunks: Iterator[Chunk]) -> Iterator[Columns]:
            expect_all_of(reader.sources)
            return given_columns(model, chunks, settings, reader.strict, jobs)

        blocks = up_to_failure(scored, read_chunks(reader.sources))
    else:
        blocks = _parsed_columns(model, reader, settings, jobs, on_pause, joins)
    return model.case_check.watch(blocks, Columns.first_texts)


def _parsed_columns(
    model: Model, reader: Reader, settings: Settings, jobs: int | None, on_pause: Callable[[], Any], joins: bool
) -> Iterator[Columns]:
    done = 0
    for burst in reader.lines(model, settings, joins):
        for columns in columns_of(model, burst, settings, jobs, done + 1):
            done += len(columns.status)
            yield columns
        on_pause()


def surprisal_files(
    model: Model,
    inputs: Inputs,
    *,
    unit: str = "word",
    kenlm: PathLike | None = None,
    input_format: str | None = None,
    encoding: str = "utf-8",
    exclude: Iterable[str] | None = (),
    strict: bool = False,
    jobs: int | None = None,
    on_pause: Callable[[], Any] = lambda: None,
    **settings: Any,
) -> Iterator[Surprisal]:
    """The rows of every line. `on_pause` is called whenever the next row may have to wait for input."""
    reader = Reader.of(inputs, input_format=input_format, encoding=encoding, exclude=exclude, strict=strict)
    surprisals = Surprisals(model, unit, kenlm, settings)

    def rows() -> Iterator[Surprisal]:
        done = 0
        for burst in reader.lines(model, surprisals.settings):
            for line in surprisals.of(burst, jobs, done + 1):
                done += 1
                yield from line
            on_pause()

    return rows()


def tokenize_files(
    model: Model,
    inputs: Inputs,
    *,
    tokenized: bool | None = None,
    split: str | None = None,
    unknown: str | None = None,
    input_format: str | None = None,
    encoding: str = "utf-8",
    exclude: Iterable[str] | None = (),
    strict: bool = False,
) -> Iterator[list[str]]:
    """Groups of lines: each sentence's tokens as the model sees them. `unknown` replaces those it lacks."""
    reader = Reader.of(inputs, input_format=input_format, encoding=encoding, exclude=exclude, strict=strict)
    vocabulary, settings = model.vocabulary, model.settings.updated(tokenized=tokenized, split=split)
    for burst in reader.lines(model, settings, joins=True):
        sentences = (tokens for line in burst for tokens in model.cut(line, settings) or [[]])
        for lists in batched(sentences, _SENTENCES_AT_ONCE):
            if vocabulary.lowercase:
                lists = [list(map(vocabulary.language.lowered, tokens)) for tokens in lists]
            if unknown is not None:
                known = iter(vocabulary.ids(Strings.of(chain.from_iterable(lists))) >= vocabulary.first_word)
                lists = [[token if next(known) else unknown for token in tokens] for tokens in lists]
            yield [" ".join(tokens) for tokens in lists]
