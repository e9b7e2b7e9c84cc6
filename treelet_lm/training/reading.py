"""From the bytes of treebanks to shards of transformed trees.

A tree is transformed as it is read. Its raw form is kept only if `settling` may want to transform it anew, or
if its language has yet to be learned.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.corpus.chunk_trees import ParsedChunk, Skipped, parse_chunk
from treelet_lm.corpus.chunks import Chunk, read_chunks
from treelet_lm.corpus.conll_text import habits_of
from treelet_lm.corpus.dependencies import are_dependencies
from treelet_lm.corpus.extent import expect_all_of
from treelet_lm.corpus.skips import SkipReport
from treelet_lm.corpus.sources import Source
from treelet_lm.errors import InputError
from treelet_lm.language.hyphens import tokenisation_of
from treelet_lm.restoring.examples import HABITS
from treelet_lm.support.arrays import starts_of
from treelet_lm.support.reporting import progress
from treelet_lm.training.examples import add_examples, root_label
from treelet_lm.training.job import Job
from treelet_lm.training.shards import RAW, READY, Shard, add_trees
from treelet_lm.training.workspace import finished, key_of, working_file
from treelet_lm.transforms.languages import are_english
from treelet_lm.transforms.pipeline import Pipeline
from treelet_lm.trees import PHRASE, Trees

_LARGE_FILE = 1 << 20  # bytes on disk; smaller files share chunks
_ENOUGH_TO_JUDGE = 2000  # words; fewer may look English by chance
_LEAST_DISK_A_WORD = 8  # bytes of counts or of model, for each chain of words


class ReadChunk(NamedTuple):
    shard: Shard
    source: str  # the file in which it starts
    transforms: str | None  # the hash of the transforms that its trees came with
    is_english: bool  # as far as its tags and words show; True if nobody asked
    has_raw: bool
    ready_by: str | None  # the hash of the transforms that its ready trees went through, if it has any
    root: str | None  # the label that its trees had for their root
    may_be_revised: bool  # and so is converted if the corpus holds classic trees too
    styles: dict[str, str]  # for each tokenisation in it, a file that follows it
    # As in ParsedChunk, so that a SkipReport can take this instead.
    skipped: list[Skipped]
    found: dict[str, int]
    further_parses: int

    @staticmethod
    def of(path: Path, metadata: dict[str, Any]) -> "ReadChunk":
        facts = metadata["facts"]
        skipped = [Skipped(*skip) for skip in facts["skipped"]]
        return ReadChunk(Shard(path, *metadata["size"]), **facts | {"skipped": skipped})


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
    pipeline: Pipeline | None  # None until the language or its temporal nouns are learned
    strict: bool
    lowercase: bool
    checks_language: bool  # and leaves raw what is not English

    def __call__(self, piece: Chunk | LargeFile) -> tuple[list[ReadChunk], tuple[str, str] | None]:
        """The chunks, and a large file's name and checksum."""
        if isinstance(piece, Chunk):
            return [self._chunk(piece)], None
        return self._file(piece.source)

    def _path(self, *inputs: Any) -> Path:
        return self.folder / key_of(
            self.pipeline and self.pipeline.digest, self.strict, self.lowercase, self.checks_language, *inputs
        )

    def _file(self, source: Source) -> tuple[list[ReadChunk], tuple[str, str]]:
        status = Path(str(source.path)).stat()
        path = self._path(source, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        if listing := finished(path):
            chunks = [self._finished(self.folder / name) for name in listing.metadata["shards"]]
            if all(chunks):
                return [chunk for chunk in chunks if chunk], (source.name, listing.metadata["checksum"])
        read = [self._chunk(chunk) for chunk in read_chunks([source])]
        with working_file(path) as writer:
            writer.finish({"shards": [chunk.shard.path.name for chunk in read], "checksum": source.checksum})
        return read, (source.name, str(source.checksum))

    def _finished(self, path: Path) -> ReadChunk | None:
        file = finished(path)
        return ReadChunk.of(path, file.metadata) if file else None

    def _chunk(self, chunk: Chunk) -> ReadChunk:
        path = self._path(chunk.data, chunk.sizes, chunk.sources, chunk.lines, chunk.transforms)
        if known := self._finished(path):
            return known
        parsed = parse_chunk(chunk, self.strict)
        trees, is_raw = parsed.trees, chunk.transforms is None
        is_english = not (self.checks_language and is_raw) or are_english(trees)
        pipeline = self.pipeline if is_english else None
        if pipeline and is_raw and are_dependencies(trees) and not pipeline.language.dependencies:
            pipeline = None  # a language that was named may yet have to learn about dependencies
        styles = _styles_in(parsed, chunk.source)
        may_be_revised = is_raw and ("revised" in styles or (not styles and "NML" in trees.labels))
        words = int(np.count_nonzero(trees.word != PHRASE))
        has_raw = may_be_revised or (is_raw and (not pipeline or words < _ENOUGH_TO_JUDGE))
        metadata: dict[str, Any] = {
            "size": (len(trees), words),
            "facts": {
                "source": chunk.source,
                "transforms": chunk.transforms,
                "is_english": is_english,
                "has_raw": has_raw,
                "ready_by": chunk.transforms or (pipeline and pipeline.digest),
                "root": root_label(chunk.data),
                "may_be_revised": may_be_revised,
                "styles": styles,
                "skipped": parsed.skipped,
                "found": parsed.found,
                "further_parses": parsed.further_parses,
            },
        }
        with working_file(path) as writer:
            if parsed.rows:
                writer.add(HABITS, habits_of(parsed.rows).stored())
            if has_raw:
                metadata |= add_trees(writer, RAW, trees)
            if pipeline or not is_raw:
                ready = pipeline.apply(trees) if pipeline and is_raw and len(trees) else trees
                metadata |= add_trees(writer, READY, cased(ready, self.lowercase, pipeline))
                metadata |= add_examples(writer, trees) if is_raw else {}
            writer.finish(metadata)
        return ReadChunk.of(path, metadata)


def cased(trees: Trees, lowercase: bool, pipeline: Pipeline | None) -> Trees:
    return trees.respelled(pipeline.language.lowered if pipeline else str.lower) if lowercase else trees


def read_treebanks(job: Job, pipeline: Pipeline | None, sources: list[Source], reading: Reading) -> None:
    read_pieces(job, pipeline, _pieces(sources, job.budget.spread()[0].count), reading, sources)


def read_pieces(
    job: Job,
    pipeline: Pipeline | None,
    pieces: Iterable[Chunk | LargeFile],
    reading: Reading,
    sources: Iterable[Source] = (),
) -> None:
    """Add to `reading`, and report what is skipped."""
    recipe, report = job.recipe, SkipReport()
    reader = _Reader(job.work.folder("shards"), pipeline, recipe.strict, recipe.lowercase, recipe.language is None)
    words = 0
    with progress("Reading", "words") as advance:
        for chunks, checksum in job.budget.spread()[0].map(reader, pieces):
            if checksum:  # of a file that a worker read
                for source in sources:
                    source.checksum = checksum[1] if source.name == checksum[0] else source.checksum
            for chunk in chunks:
                report.add(chunk)  # type: ignore[arg-type]
                if pipeline:
                    check_transforms(chunk.source, chunk.transforms, pipeline)
                reading.trees.update(chunk.found)
                reading.chunks += [chunk._replace(skipped=[], found={})] if chunk.shard.words else []
                words += chunk.shard.words
                advance(chunk.shard.words)
            least = words * _LEAST_DISK_A_WORD * len(recipe.config.chains["words"]) / (1 + 3 * recipe.dedup)
            job.work.check_disk(least, 0)
    report.finish()
    reading.skipped += report.causes


def check_transforms(name: str, theirs: str | None, pipeline: Pipeline) -> None:
    if theirs not in (None, pipeline.digest):
        raise InputError(
            f"{name}: its trees are under other transforms ({theirs}, not {pipeline.digest}); "
            "give the --config, --language and --temporal-nouns that their parser was trained with"
        )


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
