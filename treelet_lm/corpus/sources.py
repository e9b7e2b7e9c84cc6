"""Finding the files that a user names, and streaming their content as UTF-8."""

import codecs
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path, PurePath
from typing import Any, BinaryIO

import numpy as np

from treelet_lm.corpus.compression import COMPRESSED_SUFFIXES, DAMAGE, decompressor_for
from treelet_lm.corpus.nltk_corpora import nltk_files
from treelet_lm.errors import InputError, SettingError
from treelet_lm.support.files import PathLike
from treelet_lm.support.progress import log

Inputs = PathLike | Iterable[PathLike] | None
Column = str | int  # its header, or its number from 1

STANDARD_INPUT = "<stdin>"
HEAD_BYTES, MAX_LINE_BYTES = 64 << 10, 16 << 20
PARQUET_START = b"PAR1\x15"
TREEBANK_SUFFIXES = frozenset(
    {".mrg", ".ptb", ".penn", ".parse", ".parsed", ".tree", ".trees", ".kbest", ".nbest", ".xml", ".psd", ".fid"}
    | {".conllu", ".conllup", ".cupt", ".conll", ".conllx"}
)

_BLOCK_BYTES = 1 << 20
_TABLE_SUFFIXES = {".jsonl", ".ndjson", ".parquet", ".csv", ".tsv"}
_NOTES = re.compile(r"0*(?:readme|licen[cs]e|copying|copyright)(?![a-z])", re.IGNORECASE)


@dataclass
class Source:
    """One input file, or standard input."""

    name: str  # for messages
    path: Path | None = None  # None for standard input, and where there is an `opener`
    encoding: str = "utf-8"
    opener: Callable[[], BinaryIO] | None = None  # for content that is no file of its own
    holds: str | None = None  # "trees" or "text", if that is known whatever the name
    may_be_note: bool = False  # it lies in a folder of treebanks, and is not named as they are
    column: Column | None = None  # where its text is, if it is a table
    # Of the content as `summed` is given it, so compression and encoding play no part. Set once all is read.
    checksum: str | None = field(default=None, compare=False)
    position: int = field(default=0, compare=False)  # bytes of the file that have been read
    said: set[str] = field(default_factory=set, compare=False)  # shared by the sources that were found together
    _begun: Iterator[bytes] | None = field(default=None, compare=False, repr=False)  # a pipe's blocks, after `head`

    @property
    def is_file(self) -> bool:
        return self.path is not None and self.path.is_file()

    @property
    def is_typed(self) -> bool:
        """Whether someone is typing it, and waits for an answer to each line."""
        return not (self.path or self.opener) and sys.stdin.isatty()

    def say(self, level: int, message: str) -> None:
        """Report something of this file, unless it has been said of another. A corpus may have thousands."""
        if message not in self.said:
            self.said.add(message)
            log.log(level, "%s: %s", self.name, message)

    @property
    def suffix(self) -> str:
        """In lower case, and under any compression suffix: `.mrg` of `WSJ.MRG.gz`."""
        name = PurePath(self.name.lower())
        return (name.with_suffix("") if name.suffix in COMPRESSED_SUFFIXES else name).suffix

    def head(self) -> bytes:
        """The start of the content, to judge it by. `blocks` gives it again, even from a pipe."""
        start, blocks = self.opened()
        if not (self.is_file or self.opener):
            self._begun = blocks
        return start

    def opened(self) -> tuple[bytes, Iterator[bytes]]:
        """The start of the content, and all its blocks."""
        blocks, start = self.blocks(), b""
        while len(start) < HEAD_BYTES and (block := next(blocks, b"")):
            start += block
        return start[:HEAD_BYTES], chain([start], blocks)

    def blocks(self) -> Iterator[bytes]:
        """The content as valid UTF-8, in pieces of whole characters, without a byte-order mark."""
        return self._begun or self.summed(self._decoded())

    def summed(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """The same blocks, after the last of which `checksum` is set."""
        crc = length = 0
        for block in blocks:
            crc, length = zlib.crc32(block, crc), length + len(block)
            yield block
        self.checksum = f"{crc:08x}-{length}"

    def _decoded(self) -> Iterator[bytes]:
        line, first, ends_in_cr = 1, True, False
        try:
            for block in map(str.encode, self._texts()):
                if first and block:
                    block, first = block.removeprefix(codecs.BOM_UTF8), False
                    self._refuse_binary(block[:512])
                    ends_in_cr = b"\n" not in block and b"\r" in block[:-1]
                if ends_in_cr:  # as old Macs and some spreadsheets save text
                    block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
                line += count_newlines(block)
                if block:
                    yield block
        except UnicodeError:
            raise InputError(
                f"{self.name}, line {line}: this is not {self.encoding} text; "
                "give the file's encoding with --encoding, such as latin-1 or utf-16"
            ) from None

    def _texts(self) -> Iterator[str]:
        """What comes before a byte that does not decode is given before the error."""
        decoder = codecs.getincrementaldecoder(self.encoding)()
        for raw in self._decompressed():
            state = decoder.getstate()
            try:
                yield decoder.decode(raw)
            except UnicodeDecodeError as error:
                decoder.setstate(state)
                yield decoder.decode(raw[: error.start - len(error.object)])
                raise
        yield decoder.decode(b"", final=True)

    def _refuse_binary(self, head: bytes) -> None:
        if head.count(0) > max(2, len(head) // 4):
            raise InputError(
                f"{self.name}, line 1: this is not {self.encoding} text; "
                "unpack it if it is an archive, or give its encoding with --encoding, such as utf-16-le"
            )

    def _decompressed(self) -> Iterator[bytes]:
        with ExitStack() as stack:
            file: Any
            if self.opener:
                file = stack.enter_context(self.opener())
            else:
                file = stack.enter_context(self.path.open("rb")) if self.path else sys.stdin.buffer
            head = file.peek(8)
            if head.startswith(b"PK\x03\x04"):
                raise InputError(f"{self.name}: unpack this archive first; only gz, bz2, xz and zst are read")
            if head.startswith(PARQUET_START):
                raise InputError(f"{self.name}: this is Parquet; give it as a file, and name its text with --column")
            read = file.read1  # does not wait for a slow pipe to fill a block
            if decompressor := decompressor_for(head):
                read = stack.enter_context(decompressor(file)).read
            try:
                if len(head) < 8 and self.name.lower().endswith(COMPRESSED_SUFFIXES):
                    raise EOFError("it is too short")
                while raw := read(_BLOCK_BYTES):
                    self.position = file.tell() if self.path and file.seekable() else 0
                    yield raw
            except (*DAMAGE, zipfile.BadZipFile) as error:
                raise InputError(
                    f"{self.name}: the file is truncated or damaged ({error}); copy or download it again"
                ) from None


def count_newlines(data: bytes) -> int:
    """Several times as fast as `bytes.count`, and lets other threads run."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def read_lines(source: Source) -> Iterator[str]:
    """Each line without its ending. A lone CR ends one only in a file that has no LF."""
    return chain.from_iterable(read_bursts(source))


def read_bursts(source: Source) -> Iterator[list[str]]:
    """The lines, as many at a time as have arrived."""
    number, rest = 1, b""
    for block in source.blocks():
        whole, newline, tail = (rest + block).rpartition(b"\n")
        if max(len(tail), whole.find(b"\n") if b"\n" in whole else len(whole)) > MAX_LINE_BYTES:
            raise InputError(
                f"{source.name}, line {number}: the line is longer than {MAX_LINE_BYTES >> 20} MB; "
                "put one sentence or paragraph on each line"
            )
        lines = (whole + newline).decode().replace("\r\n", "\n").split("\n")[:-1]
        number, rest = number + len(lines), tail
        yield lines
    if rest:
        yield [rest.decode().removesuffix("\r")]


def is_treebank(source: Source, input_format: str | None = None) -> bool:
    """Whether to read trees: as `--input-format` says, or else by the file's extension."""
    if input_format not in (None, "auto", "trees", "text"):
        raise SettingError(f"--input-format is trees or text, not {input_format!r}")
    holds = input_format if input_format in ("trees", "text") else source.holds
    return holds == "trees" if holds else source.suffix in TREEBANK_SUFFIXES


def find_sources(
    inputs: Inputs, exclude: Iterable[str] | None = (), encoding: str = "utf-8", column: Column | None = None
) -> list[Source]:
    """The files that `inputs` name, in order. Each is a file, a folder, `nltk:NAME` or `-`."""
    try:
        "".encode(encoding)
    except LookupError:
        raise SettingError(f"--encoding {encoding}: no such encoding; try utf-8, latin-1 or cp1252") from None
    names = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs or ["-"])
    sources = [source for name in names for source in _sources_of(os.fspath(name), encoding, column is not None)]
    for pattern in [exclude] if isinstance(exclude, str) else exclude or ():
        kept = [source for source in sources if not _matches(source.name, pattern)]
        if not kept:
            raise InputError(f"--exclude {pattern} leaves no file to read")
        if len(kept) == len(sources):
            log.warning("--exclude %s matches no file.", pattern)
        else:
            log.info("--exclude %s leaves out %d of %d files.", pattern, len(sources) - len(kept), len(sources))
        sources = kept
    said: set[str] = set()
    return [replace(source, column=column, said=said) for source in sources]


def one_source(name: PathLike, what: str, encoding: str = "utf-8") -> Source:
    source, *others = find_sources(name, (), encoding)
    if others:
        raise InputError(f"{name}: is a folder of several files; give one {what}")
    return source


def _matches(name: str, pattern: str) -> bool:
    """Whether a glob matches the file or a folder above it, by its name or by the end of its path."""
    glob = PurePath(pattern)
    path = PurePath(os.path.abspath(name) if glob.is_absolute() else name).as_posix().removeprefix("nltk:")
    return fnmatchcase(f"/{path}/", f"*/{glob.as_posix().lstrip('/')}/*")


def _sources_of(name: str, encoding: str, has_tables: bool) -> list[Source]:
    if name == "-":
        return [Source(STANDARD_INPUT, None, encoding)]
    if name.startswith("nltk:"):
        return _nltk_sources(name.removeprefix("nltk:"), encoding)
    path = Path(os.path.expanduser(name))
    if not name or not path.exists():
        shown = name if len(name) < 200 else f"{name[:60]}..."
        raise InputError(f"{shown}: no such file or folder")
    if not path.is_dir():
        return [Source(name, path, encoding)]
    left_out: list[Path] = []
    files = list(_walk(path, set(), left_out))
    suffixes = TREEBANK_SUFFIXES.intersection(Source(file.name).suffix for file in files)
    suffixes = suffixes - {".xml"} or suffixes  # beside other trees, XML may be statistics or a catalogue
    notes = {file for file in files if suffixes and file.suffix.lower() == ".log"}
    if has_tables and any(map(_is_shard, files)):
        notes = {file for file in files if not _is_shard(file) and Source(file.name).suffix not in suffixes}
    left_out += sorted(notes)
    files = [file for file in files if file not in notes]
    if left_out:
        shown = ", ".join(str(file.relative_to(path)) for file in left_out[:3])
        more = f" and {len(left_out) - 3} more" if len(left_out) > 3 else ""
        log.info("%s: left out as notes or hidden files: %s%s", name, shown, more)
    if not files:
        raise InputError(f"{name}: the folder holds no files to read")
    sources = [Source(str(file), file, encoding) for file in files]
    return [replace(source, may_be_note=bool(suffixes) and source.suffix not in suffixes) for source in sources]


def _is_shard(file: Path) -> bool:
    """Beside a data set's shards lie its scripts and its description, which is in JSON that is not compressed."""
    suffix = Source(file.name).suffix
    return suffix in _TABLE_SUFFIXES or (suffix == ".json" and file.suffix.lower() != suffix)


def _walk(folder: Path, visited: set[Path], left_out: list[Path]) -> Iterator[Path]:
    """Follows links to folders, but enters each folder once."""
    visited.add(folder.resolve())
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        path = folder / entry.name
        is_note = _NOTES.match(entry.name) and not is_treebank(Source(entry.name))
        if is_note or entry.name.startswith((".", "__MACOSX")):
            left_out.append(path)
        elif not entry.is_dir():
            yield path
        elif path.resolve() not in visited:
            yield from _walk(path, visited, left_out)


def _nltk_sources(name: str, encoding: str) -> list[Source]:
    files = nltk_files(name, encoding)
    return [Source(f"nltk:{name}/{one.name}", one.path, one.encoding, one.opener, one.holds) for one in files]
