"""A treebank's transformed trees as text, for people to read."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from treelet_lm.corpus.chunk_trees import parse_chunk
from treelet_lm.corpus.chunks import Chunk, read_chunks
from treelet_lm.corpus.dependencies import are_dependencies
from treelet_lm.corpus.progress_totals import expect_all_of
from treelet_lm.corpus.sources import Inputs, find_sources
from treelet_lm.corpus.treebank import parse_chunks
from treelet_lm.corpus.writing import bracketed_lines, format_trees
from treelet_lm.errors import InputError
from treelet_lm.language.language import Language, shipped
from treelet_lm.support.files import PathLike
from treelet_lm.support.parallel import ordered_map, weighed
from treelet_lm.support.progress import progress
from treelet_lm.transforms.languages import SAMPLE_WORDS, are_english, learn_language, with_dependencies
from treelet_lm.transforms.pipeline import Pipeline
from treelet_lm.transforms.word_lists import LEARN, with_temporal_nouns
from treelet_lm.trees import Trees


def transform_treebank(
    inputs: Inputs,
    names: Iterable[str],
    *,
    steps: bool = False,
    language: Language | str | None = None,
    temporal_nouns: PathLike | None = None,
    encoding: str = "utf-8",
    exclude: Iterable[str] | None = (),
    strict: bool = False,
    jobs: int | None = None,
) -> Iterator[bytes]:
    """Blocks of UTF-8 with a tree a line, or with `steps` a paragraph of `name<TAB>tree` lines for each.

    `language` is "learn", or None to go by the first trees. A language is learned from the first of them.
    """
    sources = find_sources(inputs, exclude, encoding)
    can_reread = all(source.opener or (source.path and source.path.is_file()) for source in sources)
    held = list(read_chunks(sources)) if temporal_nouns == LEARN and not can_reread else None

    def chunks() -> Iterator[Chunk]:
        return map(_untransformed, read_chunks(sources) if held is None else held)

    def treebank() -> Iterator[Trees]:  # skips in silence, since the pass below reports
        return ordered_map(lambda chunk: parse_chunk(chunk, strict).trees, chunks(), jobs)

    batches, names = (parsed.trees for parsed in parse_chunks(chunks(), strict=strict, jobs=jobs)), tuple(names)
    first = next(weighed(filter(len, batches), SAMPLE_WORDS, lambda trees: len(trees.leaves()[0])), [])
    if not isinstance(language, Language):
        is_english = not first or (language != LEARN and are_english(first[0]))
        language = shipped() if is_english else learn_language(first, names)
    elif first and not language.dependencies and are_dependencies(first[0]):
        language = with_dependencies(language, first)
    pipeline = Pipeline.of(names, with_temporal_nouns(language, temporal_nouns, treebank))
    with progress("Transforming", "trees") as advance:
        expect_all_of(sources)
        for count, text in ordered_map(partial(_listed, pipeline, steps), chain(first, batches), jobs):
            advance(count)
            yield text


def _untransformed(chunk: Chunk) -> Chunk:
    if chunk.transforms is not None:
        raise InputError(f"{chunk.source}: these trees are already transformed; give the original trees")
    return chunk


def _listed(pipeline: Pipeline, steps: bool, trees: Trees) -> tuple[int, bytes]:
    if not steps:
        return len(trees), bracketed_lines(pipeline.apply(trees))
    stages = [("input", trees), *pipeline.steps(trees)]
    width = max(len(name) for name, _ in stages)
    columns = [[f"{name:{width}}\t{line}\n" for line in format_trees(stage)] for name, stage in stages]
    return len(trees), "".join("".join(lines) + "\n" for lines in zip(*columns, strict=True)).encode()
