"""Reading text: sentences to score, one a line, and running text to parse or train on."""

import logging
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, repeat

from treelet_lm.corpus.chunks import read_chunks
from treelet_lm.corpus.documents import document_lines, has_documents
from treelet_lm.corpus.not_text import refuse_other_content
from treelet_lm.corpus.paragraphs import GIGAWORD_START, gigaword_paragraphs, plain_paragraphs
from treelet_lm.corpus.sources import Inputs, Source, find_sources, is_treebank, read_bursts
from treelet_lm.corpus.treebank import parse_chunks
from treelet_lm.errors import SettingError
from treelet_lm.language.sentences import split_sentences

Splitter = Callable[[str], list[str]]  # from a paragraph to its sentences

_LINES_JUDGED = 1000
_LEAST_IN_WHOLE_LINES = 0.75  # of the characters, in a file that has one sentence a line


def read_sentences(
    inputs: Inputs, *, encoding: str = "utf-8", exclude: Iterable[str] | None = (), input_format: str | None = None
) -> Iterator[str | list[str]]:
    """Each line, blank ones too. A treebank gives each tree's words, and Gigaword its sentences."""
    sources = find_sources(inputs, exclude, encoding)
    return chain.from_iterable(burst for source in sources for burst in sentence_bursts(source, input_format))


def read_running_text(
    sources: Iterable[Source],
    *,
    tokenized: bool = False,
    input_format: str | None = None,
    sentences_in: Splitter = split_sentences,
) -> Iterator[str]:
    """The sentences of paragraphs, never blank. If `tokenized`, each line of plain text is one sentence."""
    for source in sources:
        if is_treebank(source, input_format):
            yield from map(" ".join, treebank_sentences(source))
        else:
            split = "lines" if tokenized else "sentences"
            yield from filter(str.strip, sentences_to_parse(source, split, input_format, sentences_in))


def sentences_to_parse(
    source: Source, split: str = "auto", input_format: str | None = None, sentences_in: Splitter = split_sentences
) -> Iterator[str]:
    """With `split` "lines" each line, blank ones too; with "sentences", those of running text.

    "auto" splits each line and keeps the blank ones, unless the first lines show running text.
    """
    if split not in ("auto", "lines", "sentences"):
        raise SettingError(f"--split is auto, lines or sentences, not {split!r}")
    if has_documents(source):
        return document_lines(source, False) if split == "lines" else _split(document_lines(source, True), sentences_in)
    bursts, is_gigaword = _opened(source, input_format)
    lines = chain.from_iterable(bursts)
    if is_gigaword:
        return _split(gigaword_paragraphs(lines, source.name), sentences_in)
    if split == "auto":
        head = list(islice(lines, _LINES_JUDGED))
        lines, sentences = chain(head, lines), set(_split(plain_paragraphs(head), sentences_in))
        whole = sum(len(line) for line in head if not line.strip() or line.strip() in sentences)
        if whole < _LEAST_IN_WHOLE_LINES * sum(map(len, head)):
            source.say(logging.INFO, "splitting running text into sentences; --split lines keeps each line whole.")
            split = "sentences"
        else:
            return (sentence for line in lines for sentence in sentences_in(line) or [""])
    return _split(plain_paragraphs(lines), sentences_in) if split == "sentences" else lines


def treebank_sentences(source: Source) -> Iterator[list[str]]:
    for parsed in parse_chunks(read_chunks([source]), words_only=True, jobs=1):
        yield from parsed.trees.sentences()


def sentence_bursts(
    source: Source, input_format: str | None, splits: bool = True
) -> Iterator[Iterable[str | list[str]]]:
    """As `read_sentences`, in groups. To finish a group of lines, one never waits for a slow pipe."""
    if is_treebank(source, input_format):
        yield treebank_sentences(source)
        return
    if has_documents(source):
        yield document_lines(source, splits)
        return
    bursts, is_gigaword = _opened(source, input_format)
    if is_gigaword:
        yield _split(gigaword_paragraphs(chain.from_iterable(bursts), source.name))
    else:
        yield from bursts


def _opened(source: Source, input_format: str | None) -> tuple[Iterator[Iterable[str]], bool]:
    """The lines of a source, and whether they are raw Gigaword, as the first that is not blank shows."""
    bursts = read_bursts(source)
    blanks = 0
    for burst in bursts:
        if first := next(filter(str.strip, burst), ""):
            break
        blanks += len(burst)
    else:
        return iter([repeat("", blanks)]), False
    if "text" not in (input_format, source.holds):
        start = burst.index(first)
        refuse_other_content(source.name, blanks + start + 1, burst[start:])
    return chain([repeat("", blanks), burst], bursts), GIGAWORD_START.match(first) is not None


def _split(paragraphs: Iterable[str], sentences_in: Splitter = split_sentences) -> Iterator[str]:
    return chain.from_iterable(map(sentences_in, paragraphs))
