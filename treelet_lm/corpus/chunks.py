"""Cutting treebanks into chunks that can be parsed apart. This is the light, serial part of reading."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from typing import NamedTuple

from treelet_lm.corpus import bracket_files, conll_files, lemmas, xml_files
from treelet_lm.corpus.not_trees import NoTreesError, is_text, refuse_other_formats
from treelet_lm.corpus.sources import HEAD_BYTES, Source
from treelet_lm.support.progress import log

CHUNK_BYTES = 4 << 20
CONLL = "conll"  # the one format whose passages are not bracketed trees

_KINDS = {"xml": xml_files, CONLL: conll_files, "lemmas": lemmas}  # the first that recognises a file's head names it
_PADDING = b" " * 8  # lets the scanner look past the last token


class Passage(NamedTuple):
    """Text from one place in one file. No tree or k-best list runs beyond it."""

    text: bytes
    source: str
    line: int
    format: str = "brackets"
    transforms: str | None = None


@dataclass(frozen=True)
class Chunk:
    """Passages of one format, joined. Small files share a chunk."""

    data: bytes  # a newline, then the passages, each of which ends with one, then padding
    sizes: tuple[int, ...]  # per passage, as are the next two
    sources: tuple[str, ...]
    lines: tuple[int, ...]
    format: str
    transforms: str | None  # the HASH of a `# treelet-lm transforms=HASH` header

    @staticmethod
    def of(passages: list[Passage]) -> "Chunk":
        texts, sources, lines, formats, transforms = zip(*passages, strict=True)
        ended = [text if text.endswith(b"\n") else text + b"\n" for text in texts]
        data = b"".join([b"\n", *ended, _PADDING])
        return Chunk(data, tuple(map(len, ended)), sources, lines, formats[0], transforms[0])

    @property
    def source(self) -> str:
        """The name of the file in which the chunk starts."""
        return self.sources[0]


def read_chunks(sources: Iterable[Source], chunk_bytes: int = CHUNK_BYTES) -> Iterator[Chunk]:
    """Chunks of about `chunk_bytes` of text. The same content is always cut in the same places."""
    return chunks_of(chain.from_iterable(_passages(source, chunk_bytes) for source in sources), chunk_bytes)


def chunks_of(passages: Iterable[Passage], chunk_bytes: int) -> Iterator[Chunk]:
    for _, alike in groupby(passages, lambda passage: (passage.format, passage.transforms)):
        group: list[Passage] = []
        size = 0
        for passage in alike:
            if group and size + len(passage.text) > chunk_bytes:
                yield Chunk.of(group)
                group, size = [], 0
            group.append(passage)
            size += len(passage.text)
        yield Chunk.of(group)


def is_unparsed(source: Source) -> bool:
    """Whether a file is CoNLL-U that gives words but no trees."""
    return conll_files.is_unparsed(source.head())


def holds_text(source: Source) -> bool:
    """Whether its start shows text, and no treebank in any form."""
    head = source.head()
    return not any(kind.recognises(head) for kind in _KINDS.values()) and is_text(head)


def _passages(source: Source, chunk_bytes: int) -> Iterator[Passage]:
    head, blocks = source.opened()
    if len(head) < HEAD_BYTES and not head.strip():
        log.warning("%s is empty.", source.name)
        return
    name = next((name for name, kind in _KINDS.items() if kind.recognises(head)), "brackets")
    passages = {"xml": xml_files.passages, CONLL: conll_files.passages}.get(name, bracket_files.passages)
    transforms = bracket_files.transforms_of(head)
    try:
        if name == "brackets" and transforms is None:
            refuse_other_formats(source.name, head)
        for text, line in passages(source.name, blocks, chunk_bytes):
            yield Passage(text, source.name, line, name, transforms)
    except NoTreesError:
        if not source.may_be_note:
            raise
        deque(blocks, 0)  # for its checksum
        log.warning("%s: left out, since it holds no trees.", source.name)
