"""Reading files for a model or a parser."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from typing import Any

from treelet_lm.corpus.chunks import read_chunks
from treelet_lm.corpus.paragraphs import Bursts, with_wrapping_reported, with_wrapping_undone
from treelet_lm.corpus.progress_totals import are_files, counted_ahead
from treelet_lm.corpus.sources import Column, Inputs, Source, find_sources, is_treebank
from treelet_lm.corpus.text import sentence_bursts
from treelet_lm.corpus.treebank import parse_chunks
from treelet_lm.lines.sentences import Sentence
from treelet_lm.lines.settings import Settings
from treelet_lm.lines.treebank_words import TreebankWords
from treelet_lm.modelfile.contents import Contents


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
        inputs: Inputs,
        *,
        column: Column | None = None,
        encoding: str = "utf-8",
        exclude: Iterable[str] | None = (),
        **options: Any,
    ) -> tuple["Reader", dict[str, Any]]:
        """The options may set `input_format`, `strict`, `joins` and `on_pause`. The others are given back."""
        own = {name: options.pop(name) for name in ("input_format", "strict", "joins", "on_pause") if name in options}
        return Reader(find_sources(inputs, exclude, encoding, column), **own), options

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

    def lines(self, contents: Contents, settings: Settings) -> Bursts:
        """In groups, none of which waits for a slow pipe."""

        def text(source: Source) -> Bursts:
            bursts = sentence_bursts(source, self.input_format, settings.splits)
            if not settings.splits or source.is_typed:
                return bursts
            return (with_wrapping_undone if self.joins else with_wrapping_reported)(bursts, source)

        words = TreebankWords(None if settings.tokenized else contents.tokeniser, contents.vocabulary.frequencies)
        return self.bursts(words, text)

    def _words_of_trees(self, sources: list[Source], words: TreebankWords) -> Iterator[list[str]]:
        chunks = read_chunks(sources)
        for parsed in parse_chunks(chunks, strict=self.strict, words_only=True, verbatim=self.verbatim, jobs=1):
            self.lost += len(parsed.lost)
            yield from words.sentences(parsed)
