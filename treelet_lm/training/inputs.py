"""What a user gave to `train`, found and checked before any long work."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, compress
from pathlib import Path
from typing import Any

from treelet_lm.corpus.chunks import Chunk, holds_text, is_unparsed
from treelet_lm.corpus.nltk_trees import chunks_of_nltk
from treelet_lm.corpus.records import form_of
from treelet_lm.corpus.sources import Column, Source, find_sources, is_treebank, read_lines
from treelet_lm.errors import InputError
from treelet_lm.events.vocabulary import UNKNOWN_WORD
from treelet_lm.language.normalise import normalise
from treelet_lm.language.plain import split_tokens
from treelet_lm.support.files import PathLike, check_writable, is_read
from treelet_lm.support.strings import Strings

_MARKERS = ("<s>", "</s>", UNKNOWN_WORD)
_PARSERS = "--parser: spacy:NAME, a model file, or benepar"


@dataclass(frozen=True)
class Given:
    """Files, or else trees that a Python caller holds."""

    treebanks: list[Source]
    texts: list[Source]
    trees: Iterable[Chunk] | None = None

    @property
    def sources(self) -> list[Source]:
        return self.treebanks + self.texts


def find_inputs(
    inputs: PathLike | Iterable[Any],
    exclude: Iterable[str] | None,
    encoding: str,
    has_parser: bool = False,
    input_format: str | None = None,
    column: Column | None = None,
) -> Given:
    items = iter([inputs] if isinstance(inputs, str | os.PathLike) or hasattr(inputs, "label") else inputs)
    first = next(items, None)
    if first is None:
        raise InputError("the input holds no trees")
    if not _is_path(first):
        return Given([], [], chunks_of_nltk(chain([first], items)))
    paths = [first, *items]
    if not all(map(_is_path, paths)):
        raise InputError("give either paths or trees, not both")
    sources = find_sources(paths, exclude, encoding, column)
    if input_format == "text" and not has_parser:
        raise InputError(f"training on text alone needs {_PARSERS}")
    are_text = [_is_text(source, has_parser, input_format) for source in sources]
    treebanks = [source for source, is_text in zip(sources, are_text, strict=True) if not is_text]
    if treebanks or has_parser:
        return Given(treebanks, list(compress(sources, are_text)))
    if column is not None:
        raise InputError(f"training on text needs a treebank beside it, or {_PARSERS}")
    return Given(sources, [])  # their reader says what they hold, and what to do


def _is_text(source: Source, has_parser: bool, input_format: str | None) -> bool:
    """Without a parser a treebank may have any name, so the content decides where the name does not."""
    if is_treebank(source, input_format):
        may_lack_heads = has_parser or (source.suffix.startswith(".con") and input_format != "trees")
        return may_lack_heads and is_unparsed(source)
    if has_parser or source.holds:
        return True
    if source.column is not None and (form_of(source) or source.suffix in (".csv", ".tsv")):
        return True
    return not source.may_be_note and holds_text(source)


def _is_path(item: Any) -> bool:
    is_tree = isinstance(item, str) and item.lstrip().startswith("(") and not os.path.exists(item)
    return isinstance(item, str | os.PathLike) and not is_tree


def read_vocabulary(
    vocab: PathLike | Iterable[str], encoding: str, lowercase: bool, tokenized: bool = False
) -> Strings:
    """From a file or from words, parted by white space, and respelled as leaves are unless `tokenized`."""
    name = "the vocabulary"
    if isinstance(vocab, str | os.PathLike):
        name, vocab = (os.fspath(vocab), chain.from_iterable(map(read_lines, find_sources(vocab, (), encoding))))
    listed = Strings.of(word for line in vocab for word in split_tokens(line) if word not in _MARKERS)
    if not listed.size:
        raise InputError(f"{name}: holds no words; give one a line")
    words = listed if tokenized else listed.rewritten(normalise)
    return (words.rewritten(str.lower) if lowercase else words).distinct()[0]


def check_output(output: Path, sources: list[Source], others: Iterable[Any]) -> None:
    """`others` are settings that may name files."""
    check_writable(output)
    if not output.exists():
        return
    if not output.is_file():
        raise InputError(f"{output}: a model must be a file, since it is mapped into memory")
    named = [other for other in others if isinstance(other, str | os.PathLike)]
    if is_read(output, [*(source.path for source in sources), *named]):
        raise InputError(f"{output}: is one of the inputs; write the model elsewhere, or --exclude it")
    if is_treebank(Source(output.name)):
        raise InputError(f"{output}: would be overwritten, and is named as a treebank; give -o a model's name")
