"""Text as blocks of UTF-8 that end between words. A line of any length may span blocks."""

import tempfile
import weakref
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from treelet_lm.corpus.sources import MAX_LINE_BYTES, Source, is_treebank
from treelet_lm.corpus.text import treebank_sentences
from treelet_lm.errors import InputError
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike, writing_to
from treelet_lm.support.parallel import batched
from treelet_lm.support.strings import NEWLINE

SPACE = 32


class Words(NamedTuple):
    """The words of a block. Word i is `data[begins[i] : ends[i]]`."""

    data: Array  # uint8, read-only
    begins: Array  # int64
    ends: Array  # int64
    is_last: Array  # bool: a line ends before the next word, or before the block does

    @staticmethod
    def of(block: bytes) -> "Words":
        data = np.frombuffer(block, np.uint8)
        is_space = (data == SPACE) | (data >= ord("\t")) & (data <= ord("\r"))
        begins, ends = np.flatnonzero(np.diff(is_space, prepend=True, append=True)).reshape(-1, 2).T.copy()
        ends_line = np.zeros(len(begins) + 1, np.bool_)  # by the number of words before the newline
        ends_line[begins.searchsorted(np.flatnonzero(data == NEWLINE))] = True
        return Words(data, begins, ends, ends_line[1:])


class Spool:
    """Keeps blocks in a temporary file, to read standard input again and to unpack nothing twice."""

    def __init__(self, folder: PathLike | None) -> None:
        self._folder = folder or tempfile.gettempdir()
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._sizes: list[int] = []
        weakref.finalize(self, self._file.close)

    def record(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        for block in blocks:
            with writing_to(self._folder):
                self._sizes.append(self._file.write(block))
                self._file.flush()
            yield block

    def replay(self) -> Iterator[bytes]:
        self._file.seek(0)
        for size in self._sizes:
            yield self._file.read(size)


def read_blocks(sources: Iterable[Source], input_format: str | None = None) -> Iterator[bytes]:
    """The text of the sources, with each line ended by LF. A treebank gives the words of a tree a line."""
    for source in sources:
        yield from _leaf_blocks(source) if is_treebank(source, input_format) else _text_blocks(source)


def _text_blocks(source: Source) -> Iterator[bytes]:
    rest, ended = b"", True
    for block in source.blocks():
        block = rest + block
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n")
        cut = (block.rfind(b"\n") + 1) or max(block.rfind(b" "), block.rfind(b"\t")) + 1
        block, rest = block[:cut], block[cut:]
        if len(rest) > MAX_LINE_BYTES:
            raise InputError(
                f"{source.name}: a word is longer than {MAX_LINE_BYTES >> 20} MB; put spaces between tokens"
            )
        if block:
            ended = block.endswith(b"\n")
            yield block
    if rest or not ended:
        yield rest.removesuffix(b"\r") + b"\n"


def _leaf_blocks(source: Source) -> Iterator[bytes]:
    for sentences in batched(treebank_sentences(source), 4096):
        yield "".join(" ".join(sentence) + "\n" for sentence in sentences).encode()
