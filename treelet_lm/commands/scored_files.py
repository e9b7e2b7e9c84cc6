"""Scoring and tokenising whole files with a `Model`."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from treelet_lm.corpus.chunks import Chunk, read_chunks
from treelet_lm.corpus.progress_totals import expect_all_of
from treelet_lm.corpus.sources import Inputs
from treelet_lm.errors import SettingError
from treelet_lm.incremental.surprisal import Surprisal
from treelet_lm.judge.judge import Judge, open_judge
from treelet_lm.lines.reader import Reader
from treelet_lm.lines.records import Record, Scores, records_in
from treelet_lm.lines.sentences import sentences_of
from treelet_lm.lines.settings import Settings
from treelet_lm.model.given_trees import given_scores
from treelet_lm.model.model import Model
from treelet_lm.support.files import PathLike
from treelet_lm.support.parallel import batched, up_to_failure
from treelet_lm.support.strings import Strings

_SENTENCES_AT_ONCE = 4096


def score_files(
    model: Model, inputs: Inputs, *, judge: Judge | PathLike | None = None, jobs: int | None = None, **options: Any
) -> Iterator[Record]:
    """One record for each line or tree. The options are those of `Reader.of`, and the model's settings."""
    reader, settings = Reader.of(inputs, **options)
    chosen = model.settings.updated(**settings)
    if judge is None:
        return records_in(read_scores(model, reader, chosen, jobs))
    return open_judge(judge, model).records(reader.lines(model.contents, chosen), chosen, jobs)


def read_scores(model: Model, reader: Reader, settings: Settings, jobs: int | None) -> Iterator[Scores]:
    def of_trees(chunks: Iterator[Chunk]) -> Iterator[Scores]:
        expect_all_of(reader.sources)
        return given_scores(model.contents, chunks, settings, reader.strict, jobs)

    if settings.method != "given":
        batches = model.methods.scores(reader.lines(model.contents, settings), settings, jobs)
    elif reader.input_format == "text" or reader.sources[0].column is not None:
        raise SettingError("--method given scores trees, so it cannot go with --column or --input-format text")
    else:
        batches = up_to_failure(of_trees, read_chunks(reader.sources))
    return model.methods.case_check.watch(batches, Scores.texts)


def surprisal_files(model: Model, inputs: Inputs, **options: Any) -> Iterator[Surprisal]:
    """The rows of every line. The options are those of `Reader.of` and of `Model.surprisal_batch`."""
    return chain.from_iterable(surprisal_lines(model, inputs, **options))


def surprisal_lines(model: Model, inputs: Inputs, **options: Any) -> Iterator[list[Surprisal]]:
    reader, rest = Reader.of(inputs, **options)
    settings = model.settings.updated(tokenized=rest.get("tokenized"), split=rest.get("split"))
    return model.methods.surprisals(reader.lines(model.contents, settings), model.settings, **rest)


def tokenize_files(model: Model, inputs: Inputs, *, unknown: str | None = None, **options: Any) -> Iterator[list[str]]:
    """Groups of lines: each sentence's tokens as the model sees them. `unknown` replaces those it lacks.

    The options are those of `Reader.of`, and the settings `tokenized` and `split`.
    """
    reader, changes = Reader.of(inputs, joins=True, **options)
    vocabulary, settings = model.vocabulary, model.settings.updated(**changes)
    for burst in reader.lines(model.contents, settings):
        sentences = (tokens for line in burst for tokens in sentences_of(line, model.tokeniser, settings) or [[]])
        for lists in batched(sentences, _SENTENCES_AT_ONCE):
            if vocabulary.lowercase:
                lists = [list(map(vocabulary.language.lowered, tokens)) for tokens in lists]
            if unknown is not None:
                known = iter(vocabulary.ids(Strings.of(chain.from_iterable(lists))) >= vocabulary.first_word)
                lists = [[token if next(known) else unknown for token in tokens] for tokens in lists]
            yield [" ".join(tokens) for tokens in lists]
