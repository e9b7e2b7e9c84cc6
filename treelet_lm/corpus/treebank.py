"""Reading treebanks: `read_chunks` cuts them up, `parse_chunk` makes trees, and `SkipReport` keeps count."""

from collections.abc import Iterable, Iterator
from functools import partial

from treelet_lm.corpus import conll_files
from treelet_lm.corpus.bracket_files import transforms_of
from treelet_lm.corpus.chunk_trees import ParsedChunk, parse_chunk
from treelet_lm.corpus.chunks import CONLL, Chunk, Passage, read_chunks
from treelet_lm.corpus.skips import SkipReport
from treelet_lm.corpus.sources import Inputs, find_sources
from treelet_lm.errors import InputError
from treelet_lm.support.parallel import ordered_map
from treelet_lm.trees import Trees


def parse_chunks(
    chunks: Iterable[Chunk],
    *,
    strict: bool = False,
    kbest: bool = False,
    words_only: bool = False,
    verbatim: bool = False,
    jobs: int | None = None,
) -> Iterator[ParsedChunk]:
    """Parse chunks on `jobs` threads, in order, and report what is skipped."""
    report = SkipReport()
    parse = partial(parse_chunk, strict=strict, kbest=kbest, words_only=words_only, verbatim=verbatim)
    for parsed in ordered_map(parse, chunks, jobs):
        report.add(parsed)
        yield parsed
    report.finish()


def read_trees(
    inputs: Inputs,
    *,
    encoding: str = "utf-8",
    exclude: Iterable[str] | None = (),
    strict: bool = False,
    kbest: bool = False,
    jobs: int | None = None,
) -> Iterator[Trees]:
    """The trees of files, folders or NLTK corpora, in batches. No batch is empty."""
    chunks = read_chunks(find_sources(inputs, exclude, encoding))
    for parsed in parse_chunks(chunks, strict=strict, kbest=kbest, jobs=jobs):
        if len(parsed.trees):
            yield parsed.trees


def parse_trees(text: str, *, transformed: bool = False) -> Trees:
    """All the trees in a string, k-best lists included. A broken one is an error.

    Labels are kept as they are if `transformed`, as they are under a transforms header.
    """
    data = text.encode()
    kind = CONLL if conll_files.recognises(data) else "brackets"
    passage = Passage(data, "<string>", 1, kind, "" if transformed else transforms_of(data))
    parsed = parse_chunk(Chunk.of([passage]), kbest=True)
    for skip in parsed.skipped:
        if skip.is_broken:
            raise InputError(str(skip))
    return parsed.trees
