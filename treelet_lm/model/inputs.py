"""Reading files for a model or a parser, and scoring them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from typing import Any

from treelet_lm.corpus.chunks import Chunk, read_chunks
from treelet_lm.corpus.extent import are_files, counted_ahead, expect_all_of
from treelet_lm.corpus.paragraphs import Bursts, with_wrapping_reported, with_wrapping_undone
from treelet_lm.corpus.sources import Inputs, Source, find_sources, is_treebank
from treelet_lm.corpus.text import sentence_bursts
from treelet_lm.corpus.treebank import parse_chunks
from treelet_lm.errors import SettingError
from treelet_lm.model.batches import columns_of, surprisals_of
from treelet_lm.model.columns import Columns, records_in
from treelet_lm.model.given import given_columns
from treelet_lm.model.model import Model
from treelet_lm.model.records import Record
from treelet_lm.model.sentences import Sentence
from treelet_lm.model.settings import Settings
from treelet_lm.model.surprisal import Surprisal
from treelet_lm.model.treebank_words import TreebankWords
from treelet_lm.support.parallel import batched, up_to_failure
from treelet_lm.support.strings import Strings

_SENTENCES_AT_ONCE = 4096


@dataclass
class Reader:
    """The sentences of some files: lines of text, or the words of trees."""

    sources: list[Source]
    input_format: str | None = None
    strict: bool = False
    joins: bool = False  # lines that are wrapped at a fixed width; else they are reported
    on_pause: Callable[[], Any] = lambda: None  # called whenever the next sentence may have to wait for input
    verbatim: bool = False  # the words of trees keep the spelling that their file has
    lost: int = 0  # sentences of treebanks that had no tree to take words from

    @staticmethod
    def of(
        inputs: Inputs, *, encoding: str = "utf-8", exclude: Iterable[str] | None = (), **options: Any
    ) -> tuple["Reader", dict[str, Any]]:
        """The options may set `input_format`, `strict`, `joins` and `on_pause`. The others are given back."""
        own = {name: options.pop(name) for name in ("input_format", "strict", "joins", "on_pause") if name in options}
        return Reader(find_sources(inputs, exclude, encoding), **own), options

    def bursts(self, words: TreebankWords, text: Callable[[Source], Iterable[Iterable[Sentence]]]) -> Bursts:
        """In groups, as `text` reads a file of text."""
        bursts = self._bursts(words, text)
        for burst in [counted_ahead(self.sources, chain.from_iterable(bursts))] if are_files(self.sources) else bursts:
            yield burst
            self.on_pause()

    def _bursts(self, words: TreebankWords, text: Callable[[Source], Iterable[Iterable[Sentence]]]) -> Bursts:
        for has_trees, sources in groupby(self.sources, partial(is_treebank, input_format=self.input_format)):
            if has_trees:
                yield self._words_of_trees(list(sources), words)
            else:
                yield from chain.from_iterable(map(text, sources))

    def lines(self, model: Model, settings: Settings) -> Bursts:
        """In groups, none of which waits for a slow pipe."""

        def text(source: Source) -> Bursts:
            bursts = sentence_bursts(source, self.input_format)
            if not settings.splits or source.is_typed:
                return bursts
            return (with_wrapping_undone if self.joins else with_wrapping_reported)(bursts, source)

        words = TreebankWords(None if settings.tokenized else model.tokeniser, model.vocabulary.frequencies)
        return self.bursts(words, text)

    def _words_of_trees(self, sources: list[Source], words: TreebankWords) -> Iterator[list[str]]:
        chunks = read_chunks(sources)
        for parsed in parse_chunks(chunks, strict=self.strict, words_only=True, verbatim=self.verbatim, jobs=1):
            self.lost += len(parsed.lost)
            yield from words.sentences(parsed)


def score_files(model: Model, inputs: Inputs, *, jobs: int | None = None, **options: Any) -> Iterator[Record]:
    """One record for each line or tree. The options are those of `Reader.of`, and the model's settings."""
    reader, settings = Reader.of(inputs, **options)
    return records_in(read_columns(model, reader, model.settings.updated(**settings), jobs))


def read_columns(model: Model, reader: Reader, settings: Settings, jobs: int | None) -> Iterator[Columns]:
    model.prepare(settings)
    if settings.method == "given" and reader.input_format == "text":
        raise SettingError("--method given scores trees, so it cannot go with --input-format text")

    def of_trees(chunks: Iterator[Chunk]) -> Iterator[Columns]:
        expect_all_of(reader.sources)
        return given_columns(model, chunks, settings, reader.strict, jobs)

    def of_text() -> Iterator[Columns]:
        done = 0
        for burst in reader.lines(model, settings):
            for columns in columns_of(model, burst, settings, jobs, done + 1):
                done += len(columns.status)
                yield columns

    blocks = up_to_failure(of_trees, read_chunks(reader.sources)) if settings.method == "given" else of_text()
    return model.case_check.watch(blocks, Columns.first_texts)


def surprisal_files(model: Model, inputs: Inputs, **options: Any) -> Iterator[Surprisal]:
    """The rows of every line. The options are those of `Reader.of` and of `Model.surprisal_batch`."""
    return chain.from_iterable(surprisal_lines(model, inputs, **options))


def surprisal_lines(model: Model, inputs: Inputs, **options: Any) -> Iterator[list[Surprisal]]:
    reader, rest = Reader.of(inputs, **options)
    settings = model.settings.updated(tokenized=rest.get("tokenized"), split=rest.get("split"))
    return surprisals_of(model, reader.lines(model, settings), **rest)


def tokenize_files(model: Model, inputs: Inputs, *, unknown: str | None = None, **options: Any) -> Iterator[list[str]]:
    """Groups of lines: each sentence's tokens as the model sees them. `unknown` replaces those it lacks.

    The options are those of `Reader.of`, and the settings `tokenized` and `split`.
    """
    reader, changes = Reader.of(inputs, joins=True, **options)
    vocabulary, settings = model.vocabulary, model.settings.updated(**changes)
    for burst in reader.lines(model, settings):
        sentences = (tokens for line in burst for tokens in model.cut(line, settings) or [[]])
        for lists in batched(sentences, _SENTENCES_AT_ONCE):
            if vocabulary.lowercase:
                lists = [list(map(vocabulary.language.lowered, tokens)) for tokens in lists]
            if unknown is not None:
                known = iter(vocabulary.ids(Strings.of(chain.from_iterable(lists))) >= vocabulary.first_word)
                lists = [[token if next(known) else unknown for token in tokens] for tokens in lists]
            yield [" ".join(tokens) for tokens in lists]
