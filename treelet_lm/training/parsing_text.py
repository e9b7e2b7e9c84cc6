"""Parses running text into files of trees, which are then read as any treebank is."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from treelet_lm.corpus.chunks import CHUNK_BYTES, Chunk, Passage, chunks_of
from treelet_lm.corpus.progress_totals import counted_ahead
from treelet_lm.corpus.sources import Source
from treelet_lm.corpus.text import read_running_text
from treelet_lm.parsers.opening import ModelParser, parsed_items
from treelet_lm.parsers.parser import SentenceParser
from treelet_lm.support.files import replacing
from treelet_lm.support.parallel import batched
from treelet_lm.support.progress import tracked
from treelet_lm.training.job import Job
from treelet_lm.training.workspace import PARSES, key_of

_BATCHES_A_FILE = 8
_BEAM = 1e-2  # higher than that of `parse`, since slightly worse trees cost the counts little


def parsed_chunks(job: Job, parser: SentenceParser, sources: list[Source], input_format: str | None) -> Iterator[Chunk]:
    """Parse what no earlier run has. A tree's line is the number of its sentence."""
    if isinstance(parser, ModelParser):
        parser = ModelParser(parser.contents, _BEAM)
    tokenized, size = job.recipe.tokenized, _BATCHES_A_FILE * parser.batch_size
    batches = (
        (source.name, 1 + number * size, sentences)
        for source in sources
        for number, sentences in enumerate(
            batched(
                read_running_text(
                    [source], tokenized=tokenized, input_format=input_format, sentences_in=parser.tokeniser.sentences
                ),
                size,
            )
        )
    )
    ahead = counted_ahead(sources, batches, units=lambda batch: len(batch[2]))
    done = job.budget.spread()[0].map(partial(_parse, job.work.folder(PARSES), parser, tokenized), ahead)
    files = list(tracked(done, "Parsing", "sentences", work=lambda file: file[-1]))
    kind, transforms = parser.format, parser.transforms
    passages = (Passage(path.read_bytes(), name, line, kind, transforms) for name, line, path, _ in files)
    return chunks_of(passages, CHUNK_BYTES)


def _parse(
    folder: Path, parser: SentenceParser, tokenized: bool, batch: tuple[str, int, list[str]]
) -> tuple[str, int, Path, int]:
    name, line, sentences = batch
    path = folder / f"{key_of(parser.identity, parser.name, tokenized, sentences)}.mrg"
    if not path.exists():
        items = parsed_items(parser, sentences, line, tokenized)
        with replacing(path) as file:
            file.write("".join(items).encode())
    return name, line, path, len(sentences)
