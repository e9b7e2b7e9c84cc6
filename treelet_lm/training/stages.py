"""The stages of training, in order. Each has a file of its own, which says what it takes and gives."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from treelet_lm.errors import InputError
from treelet_lm.events.config import load_config
from treelet_lm.events.contexts import Contexts
from treelet_lm.language.language import Language
from treelet_lm.language.penn_tokens import Style
from treelet_lm.latent.coarse_to_fine import LATENT
from treelet_lm.modelfile.contents import ModelWriter, Part
from treelet_lm.parsers.opening import ModelParser, open_parser
from treelet_lm.restoring.examples import PART
from treelet_lm.support.files import replacing
from treelet_lm.support.parallel import started
from treelet_lm.support.progress import log
from treelet_lm.support.strings import Lexicon
from treelet_lm.training.budget import MEGABYTE
from treelet_lm.training.census import Pairs, ids_from, rule_table, take_census
from treelet_lm.training.counting import count_chains, counted_chains
from treelet_lm.training.dedup import without_repeats
from treelet_lm.training.estimating import write_chains
from treelet_lm.training.examples import examples_part
from treelet_lm.training.first_pass import learn_parser
from treelet_lm.training.gates import check_fitting_memory, held_out_sample, held_out_slice, write_gates
from treelet_lm.training.hidden_rarity import closed_vocabulary, copies_in
from treelet_lm.training.inputs import Given
from treelet_lm.training.job import Job
from treelet_lm.training.latent import learn_latent
from treelet_lm.training.parsing_text import parsed_chunks
from treelet_lm.training.reading import Reading, read_pieces, read_treebanks
from treelet_lm.training.shards import Corpus
from treelet_lm.training.transforming import (
    check_transforms,
    common_style,
    early_pipeline,
    final_pipeline,
    refuse_revised,
    styles_of,
    transformed,
    untransformed,
    with_model_words,
)
from treelet_lm.training.views import word_views
from treelet_lm.training.workspace import Workspace
from treelet_lm.transforms.pipeline import Pipeline
from treelet_lm.transforms.word_lists import LEARN

_ROOM_FOR_SIDE_WORK = 600 * MEGABYTE


class Prepared(NamedTuple):
    corpus: Corpus
    dev: Corpus | None
    pipeline: Pipeline
    record: dict[str, Any]  # of what was read, for the model's metadata
    examples: Callable[[], Part | None]  # of the treebank's own form


def prepare(
    job: Job, given: Given, dev: Given | None, parser: Any, input_format: str | None, read: Reading | None = None
) -> Prepared:
    """Read, parse and transform. Development trees come first, so that a fault in them shows at once."""
    pipeline = early_pipeline(job.recipe)
    dev_reading, reading = read_treebanks(job, dev), read or read_treebanks(job, given)
    if reading.chunks:
        pipeline = final_pipeline(job.recipe, reading.chunks, pipeline)
    styles, identity, lent = styles_of(reading.chunks), None, None
    if given.texts:
        has_treebanks = bool(reading.chunks)
        parser = _model_of_trees(job, given, reading, pipeline) if parser is None else parser
        identity, style, lent = _read_text(job, pipeline, given, parser, input_format, reading)
        if reading.chunks and not has_treebanks:
            pipeline = final_pipeline(job.recipe, reading.chunks, pipeline)
        styles.setdefault(style, given.texts[0].name)
    if not (reading.chunks and pipeline):
        raise InputError("the input holds no trees" if not given.texts else "the input holds no sentences")
    tokenisation = common_style(styles, pipeline)
    classic = styles.get("classic") if tokenisation == "classic" else None
    chunks = with_model_words(job, reading.chunks, pipeline, classic)
    corpus, roots = transformed(job, chunks, pipeline), Counter[str | None]()
    for chunk in reading.chunks:
        roots[chunk.root] += 0 if chunk.transforms else chunk.shard.words
    raw, as_read = untransformed(chunks), untransformed(reading.chunks)
    examples = partial(examples_part, raw, as_read, pipeline, roots.most_common(1)[0][0], lent)
    if job.recipe.dedup:
        corpus = without_repeats(corpus, job.budget)
    elif (copies := copies_in(corpus)) > 1:
        log.info("The treebank seems to be given %d times over, and is counted once.", copies)
        corpus = without_repeats(corpus, job.budget, copies)
    record = {
        "inputs": _described(given, reading.trees),
        "skipped": dict(reading.skipped),
        "parser": identity,
        "tokenisation": tokenisation,
        "dev": _described(dev, dev_reading.trees) if dev else None,
    }
    if dev and {source.checksum for source in dev.sources} & {source.checksum for source in given.sources}:
        log.warning("--dev is among the inputs, so it is not held out; a slice of them is used instead.")
        dev = None
    if dev and tokenisation == "revised" and "classic" in styles_of(dev_reading.chunks):
        log.warning("--dev keeps hyphenated words whole, and the inputs split them; weights may fit badly.")
    classic = styles.get("classic", "the input") if tokenisation == "classic" else None
    held_out = transformed(job, with_model_words(job, dev_reading.chunks, pipeline, classic), pipeline) if dev else None
    return Prepared(corpus, held_out, pipeline, record, examples)


def write_model(job: Job, prepared: Prepared, file: BinaryIO) -> dict[str, Any]:
    """Count, estimate and fit. Returns the model's record of its training."""
    recipe, budget, corpus = job.recipe, job.budget, prepared.corpus
    check_fitting_memory(job, corpus, prepared.dev)
    examples = started(prepared.examples, budget.threads(_ROOM_FOR_SIDE_WORK).count > 1)
    contexts, rules, pairs, sentences = _numbered(job, corpus, prepared.pipeline.language)
    words, tables = int(pairs.count.sum()), budget.tables
    chosen = held_out_slice(corpus, words, prepared.dev, contexts.config, recipe.prune)
    writer, network = ModelWriter(file), None
    if recipe.config.network:
        from treelet_lm.training.network import write_network

        network = write_network(job, recipe.config.network, contexts, chosen.counted, chosen, writer)
    beside = budget.threads(_ROOM_FOR_SIDE_WORK).count > 1
    parser = started(cache(partial(learn_parser, corpus, contexts, pairs)), beside)
    sample = started(partial(held_out_sample, chosen, contexts, rules, network), beside)

    if latent := recipe.config.latent:
        writer.add_part(LATENT, learn_latent(job, latent, corpus, contexts, pairs, parser().tagger))
    else:
        write_chains(job, counted_chains(contexts, rules), count_chains(job, chosen.counted, contexts, rules), writer)
    budget.tables = tables  # the runs are gone
    held_out = sample()
    if held_out:
        write_gates(job, contexts, held_out, chosen.were_counted, writer, network)

    training = prepared.record | {
        "sentences": sentences,
        "words": words,
        "repeats": sum(shard.sentences for shard in corpus.shards) - sentences,
        "weights": "config" if not held_out else "slice" if chosen.source is corpus else "dev",
        "min_count": recipe.min_count,
        "vocab": recipe.vocab and {"words": recipe.vocab.size, "checksum": recipe.vocab_checksum},
        "temporal_nouns": {None: "shipped", LEARN: "learned"}.get(recipe.temporal_nouns, "file"),  # type: ignore[arg-type]
        "no_punctuation": recipe.no_punctuation,
        "dedup": recipe.dedup,
        "prune": recipe.prune,
        "tokenized": recipe.tokenized,
    }
    del held_out, sample
    if part := examples():
        writer.add_part(PART, part, required=False)
    writer.finish_model(prepared.pipeline, contexts, rules, parser(), training)
    return training


def _numbered(job: Job, corpus: Corpus, language: Language) -> tuple[Contexts, Lexicon | None, Pairs, int]:
    """The ids of symbols, words and rules; the pairs of word and tag; the number of sentences."""
    recipe, budget = job.recipe, job.budget
    census = take_census(corpus, budget)
    fixed = recipe.vocab or closed_vocabulary(census, recipe.min_count)
    alphabet, vocabulary, pairs = ids_from(census, recipe.min_count, fixed, recipe.lowercase, language)
    sentences = census.sentences
    del census
    config = recipe.config.grown(pairs.count.sum())
    contexts = Contexts.of(config, alphabet, vocabulary, word_views(config, alphabet, vocabulary, pairs, corpus))
    budget.hold(*vocabulary.lexicon.strings, vocabulary.lexicon.table, vocabulary.counts, contexts.views, *pairs)
    rules = rule_table(corpus, alphabet, budget) if recipe.config.whole_yields else None
    if rules:
        budget.hold(*rules.strings, rules.table)
    return contexts, rules, pairs, sentences


def _model_of_trees(job: Job, given: Given, reading: Reading, pipeline: Pipeline | None) -> Path:
    """To parse the text with. A resumed job makes the same bytes again, and so finds its parses."""
    log.info("Training a model of the trees, to parse the text with.")
    default, folder = load_config("default"), job.work.folder("parser")
    config = default if default.transforms == job.recipe.config.transforms else job.recipe.config
    learned: dict[str, Any] = {"language": pipeline and pipeline.language, "temporal_nouns": None}
    recipe = replace(job.recipe, config=config, min_count=2, vocab=None, prune=0, **learned)
    own = replace(job, recipe=recipe, budget=replace(job.budget), work=Workspace(folder, folder / "trees.tlm"))
    with replacing(own.work.output) as file:
        write_model(own, prepare(own, replace(given, texts=[]), None, None, None, reading), file)
    return own.work.output


def _read_text(
    job: Job, pipeline: Pipeline | None, given: Given, source: Any, input_format: str | None, reading: Reading
) -> tuple[str, Style, Part | None]:
    """Returns the parser's identity, tokenisation and examples. A parser that does not fit is refused at once."""
    styles = styles_of(reading.chunks)
    parser = open_parser(source, common_style(styles, None) if styles else None)
    if pipeline:
        check_transforms(parser.name, parser.transforms, pipeline)
    if parser.transforms and parser.tokeniser.style == "revised" and "classic" in styles:
        raise refuse_revised(parser.name, styles["classic"])
    identity, style, first = parser.identity, parser.tokeniser.style, len(reading.chunks)
    examples = parser.contents.parts.get(PART) if isinstance(parser, ModelParser) else None
    chunks = parsed_chunks(job, parser, given.texts, input_format)
    del parser
    read_pieces(job, chunks, reading, [])
    reading.chunks[first:] = [chunk._replace(styles={style: chunk.source}) for chunk in reading.chunks[first:]]
    return (
        identity,
        style,
        examples and Part(examples.settings, {name: array.copy() for name, array in examples.arrays.items()}),
    )


def _described(given: Given, trees: Counter[str]) -> list[dict[str, Any]]:
    checksums = {source.name: source.checksum for source in given.sources}
    return [{"name": name, "checksum": checksum, "trees": trees[name]} for name, checksum in checksums.items()]
