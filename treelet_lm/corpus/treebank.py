"""Reading treebanks: `read_chunks` cuts them up, `parse_chunk` makes trees, and `SkipReport` keeps count."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from treelet_lm.corpus import conll_files
from treelet_lm.corpus.bracket_files import transforms_of
from treelet_lm.corpus.chunk_trees import ParsedChunk, parse_chunk
from treelet_lm.corpus.chunks import CONLL, Chunk, Passage, read_chunks
from treelet_lm.corpus.conll_repairs import repaired
from treelet_lm.corpus.skips import SkipReport
from treelet_lm.corpus.sources import Inputs, find_sources
from treelet_lm.errors import InputError
from treelet_lm.support.parallel import ordered_map
from treelet_lm.trees import Trees


def parse_chunks(chunks: Iterable[Chunk], *, jobs: int | None = None, **options: Any) -> Iterator[ParsedChunk]:
    """`parse_chunk` with these options on `jobs` threads, in order. What is skipped is reported."""
    report = SkipReport()
    for parsed in ordered_map(partial(parse_chunk, **options), chunks, jobs):
        report.add(parsed)
        yield parsed
    report.finish()


def read_trees(
    inputs: Inputs, *, encoding: str = "utf-8", exclude: Iterable[str] | None = (), **options: Any
) -> Iterator[Trees]:
    """The trees of files, folders or NLTK corpora, in batches. None is empty. `options` are for `parse_chunks`."""
    for parsed in parse_chunks(read_chunks(find_sources(inputs, exclude, encoding)), **options):
        if len(parsed.trees):
            yield parsed.trees


def parse_trees(text: str, *, transformed: bool = False) -> Trees:
    """All the trees in a string, k-best lists included. A broken one is an error.

    Labels are kept as they are if `transformed`, as they are under a transforms header.
    """
    data = text.encode()
    kind = CONLL if conll_files.recognises(data) else "brackets"
    if kind == CONLL:
        [(data, _)] = repaired([(data, 1)])
    passage = Passage(data, "<string>", 1, kind, "" if transformed else transforms_of(data))
    parsed = parse_chunk(Chunk.of([passage]), kbest=True)
    for skip in parsed.skipped:
        if skip.is_broken:
            raise InputError(str(skip))
    return parsed.trees
