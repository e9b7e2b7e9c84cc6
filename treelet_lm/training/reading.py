"""From the bytes of treebanks to shards of trees, with the facts that decide how they are to be transformed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from treelet_lm.corpus.chunk_trees import ParsedChunk, Skipped, parse_chunk
from treelet_lm.corpus.chunks import Chunk, read_chunks
from treelet_lm.corpus.conll_as_written import habits_of
from treelet_lm.corpus.dependencies import are_dependencies
from treelet_lm.corpus.progress_totals import expect_all_of
from treelet_lm.corpus.skips import SkipReport
from treelet_lm.corpus.sources import Source
from treelet_lm.language.hyphens import tokenisation_of
from treelet_lm.restoring.examples import HABITS
from treelet_lm.support.arrays import starts_of
from treelet_lm.support.progress import progress
from treelet_lm.support.storage import ArrayFile
from treelet_lm.training.examples import root_label
from treelet_lm.training.inputs import Given
from treelet_lm.training.job import Job
from treelet_lm.training.shards import Shard, write_shard
from treelet_lm.training.workspace import finished, key_of, working_file
from treelet_lm.transforms.languages import are_english

_LARGE_FILE = 1 << 20  # bytes on disk; smaller files share chunks
_LEAST_DISK_A_WORD = 8  # bytes of counts or of model, for each chain of words


class ReadChunk(NamedTuple):
    shard: Shard
    source: str  # the file in which it starts
    transforms: str | None  # the hash of the transforms that its trees came with
    is_english: bool  # as far as its tags and words show; True of trees that came transformed
    are_dependencies: bool
    root: str | None  # the label that its trees had for their root
    may_be_revised: bool  # and so is converted if the corpus holds classic trees too
    styles: dict[str, str]  # for each tokenisation in it, a file that follows it
    # As in ParsedChunk, so that a SkipReport can take this instead.
    skipped: list[Skipped]
    found: dict[str, int]
    further_parses: int

    @staticmethod
    def of(file: ArrayFile) -> "ReadChunk":
        facts = file.metadata["facts"]
        return ReadChunk(Shard.of(file), **facts | {"skipped": [Skipped(*skip) for skip in facts["skipped"]]})


@dataclass
class Reading:
    """All that has been read."""

    chunks: list[ReadChunk] = field(default_factory=list)
    trees: Counter[str] = field(default_factory=Counter)  # by source
    skipped: Counter[str] = field(default_factory=Counter)  # by cause


class LargeFile(NamedTuple):
    """A file that one worker reads by itself, so that many can be unpacked at once."""

    source: Source


@dataclass(frozen=True)
class _Reader:
    folder: Path
    strict: bool

    def __call__(self, piece: Chunk | LargeFile) -> tuple[list[ReadChunk], tuple[str, str] | None]:
        """The chunks, and a large file's name and checksum."""
        if isinstance(piece, Chunk):
            return [self._chunk(piece)], None
        return self._file(piece.source)

    def _file(self, source: Source) -> tuple[list[ReadChunk], tuple[str, str]]:
        status = Path(str(source.path)).stat()
        path = self.folder / key_of(self.strict, source, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if listing := finished(path):
            files = [finished(self.folder / name) for name in listing.metadata["shards"]]
            if all(files):
                return [ReadChunk.of(file) for file in files if file], (source.name, listing.metadata["checksum"])
        read = [self._chunk(chunk) for chunk in read_chunks([source])]
        with working_file(path) as writer:
            writer.finish({"shards": [chunk.shard.path.name for chunk in read], "checksum": source.checksum})
        return read, (source.name, str(source.checksum))

    def _chunk(self, chunk: Chunk) -> ReadChunk:
        path = self.folder / key_of(self.strict, chunk.data, chunk.sizes, chunk.sources, chunk.lines, chunk.transforms)
        if known := finished(path):
            return ReadChunk.of(known)
        parsed = parse_chunk(chunk, self.strict)
        trees, is_raw, styles = parsed.trees, chunk.transforms is None, _styles_in(parsed, chunk.source)
        facts: dict[str, Any] = {
            "source": chunk.source,
            "transforms": chunk.transforms,
            "is_english": not is_raw or are_english(trees),
            "are_dependencies": are_dependencies(trees),
            "root": root_label(chunk.data),
            "may_be_revised": is_raw and ("revised" in styles or (not styles and "NML" in trees.labels)),
            "styles": styles,
            "skipped": parsed.skipped,
            "found": parsed.found,
            "further_parses": parsed.further_parses,
        }
        habits = {HABITS: habits_of(parsed.rows).stored()} if parsed.rows else {}
        return ReadChunk.of(write_shard(path, trees, habits, facts))


def read_treebanks(job: Job, given: Given | None) -> Reading:
    reading = Reading()
    if given:
        pieces = given.trees or _pieces(given.treebanks, job.budget.spread()[0].count)
        read_pieces(job, pieces, reading, given.treebanks)
    return reading


def read_pieces(job: Job, pieces: Iterable[Chunk | LargeFile], reading: Reading, sources: list[Source]) -> None:
    """Add to `reading`, and report what is skipped."""
    recipe, report, reader = job.recipe, SkipReport(), _Reader(job.work.folder("shards"), job.recipe.strict)
    words = 0
    with progress("Reading", "words") as advance:
        for chunks, checksum in job.budget.spread()[0].map(reader, pieces):
            if checksum:  # of a file that a worker read
                for source in sources:
                    source.checksum = checksum[1] if source.name == checksum[0] else source.checksum
            for chunk in chunks:
                report.add(chunk)  # type: ignore[arg-type]
                reading.trees.update(chunk.found)
                reading.chunks += [chunk._replace(skipped=[], found={})] if chunk.shard.words else []
                words += chunk.shard.words
                advance(chunk.shard.words)
            least = words * _LEAST_DISK_A_WORD * len(recipe.config.chains["words"]) / (1 + 3 * recipe.dedup)
            job.work.check_disk(least, 0)
    report.finish()
    reading.skipped += report.causes


def _pieces(sources: list[Source], workers: int) -> Iterator[Chunk | LargeFile]:
    """A file that would keep others waiting is cut up here. The cuts are the same whoever makes them."""
    expect_all_of(sources)
    sizes = [source.path.stat().st_size if source.path and source.path.is_file() else 0 for source in sources]
    fair_share = 1.2 * sum(sizes) / workers
    for is_large, group in groupby(zip(sources, sizes, strict=True), lambda pair: pair[1] >= _LARGE_FILE):
        alike = list(group)
        if not is_large:
            yield from read_chunks(source for source, _ in alike)
            continue
        for source, size in alike:
            if workers > 1 and size <= fair_share:
                yield LargeFile(replace(source, path=Path(str(source.path)).resolve()))
            else:
                yield from read_chunks([source])


def _styles_in(parsed: ParsedChunk, first_source: str) -> dict[str, str]:
    """File by file where one may hide another: a revised file's hyphens can outweigh a classic one's."""
    trees, parts = parsed.trees, {first_source: parsed.trees}
    if "HYPH" in trees.labels and len(parsed.found) > 1 and not parsed.further_parses:
        cuts = trees.roots[starts_of(list(parsed.found.values()))]
        parts = {
            source: replace(trees, label=trees.label[begin:end], word=trees.word[begin:end])
            for source, begin, end in zip(parsed.found, cuts[:-1], cuts[1:], strict=True)
        }
    return {style: source for source, part in parts.items() if (style := tokenisation_of(part))}
