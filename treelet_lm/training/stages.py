"""The stages of training, in order. Each works shard by shard, or chain by chain, through files in one folder."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from treelet_lm.arrays import Array
from treelet_lm.config import CHILDREN, Config
from treelet_lm.corpus.hyphens import to_classic, tokenisation_of
from treelet_lm.corpus.treebank import Chunk, ParsedChunk, SkipReport, parse_chunk
from treelet_lm.errors import InputError
from treelet_lm.estimation.contexts import Contexts
from treelet_lm.estimation.mixture import Mixture
from treelet_lm.estimation.rows import RowLayout, counted, pack, unpack
from treelet_lm.estimation.rules import rules_in
from treelet_lm.estimation.trie_builder import Part, build_part, build_root
from treelet_lm.files import PathLike
from treelet_lm.model.contents import ModelWriter, tables_in
from treelet_lm.parallel import ordered_map
from treelet_lm.parsing.grammar import learn_grammar, moves_in, unary_depth_of
from treelet_lm.parsing.parser import Parser
from treelet_lm.parsing.tagging import learn_tagger
from treelet_lm.reporting import progress
from treelet_lm.strings import Lexicon, Strings
from treelet_lm.training.census import Census, census_of, ids_from, lower_cased, merged, usual_categories
from treelet_lm.training.counting import CountedChain, counted_chains, events_by_kind, merged_blocks
from treelet_lm.training.fitting import LEAST_WORDS, HeldOut, fitted_gate, held_out_events, joined
from treelet_lm.training.shards import in_sample, load_shard, save_shard, sentence_hashes
from treelet_lm.transforms.pipeline import Pipeline
from treelet_lm.transforms.word_lists import word_lists
from treelet_lm.trees import Trees

_GRAMMAR_WORDS = 2_000_000  # the parser learns from a sample of about this size


@dataclass(frozen=True)
class Job:
    config: Config
    folder: Path
    min_count: int = 2
    vocab: Strings | None = None
    lowercase: bool = False
    temporal_nouns: PathLike | None = None
    prune: int = 0
    strict: bool = False
    jobs: int | None = None


class Shard(NamedTuple):
    path: Path
    words: int
    tokenisation: str | None
    transforms: str | None  # the hash of the transforms that its trees have been through


class Counted(NamedTuple):
    moves: Array
    unary_depth: int
    held_out: dict[str, HeldOut]


def build_model(
    job: Job, chunks: Iterable[Chunk], dev: Iterable[Trees] | None, file: BinaryIO, inputs: Any
) -> None:
    shards = _read(job, chunks)
    lists = word_lists(job.temporal_nouns, lambda: (load_shard(shard.path)[0] for shard in shards))
    pipeline = Pipeline(job.config.transforms, lists)
    styles = {shard.tokenisation for shard in shards}
    tokenisation = "revised" if "revised" in styles and "classic" not in styles else "classic"
    census = merged(ordered_map(partial(_transform, job, pipeline, tokenisation), shards, job.jobs))
    alphabet, vocabulary, pairs = ids_from(census, job.min_count, job.vocab, job.lowercase)
    views = {"tag": usual_categories(pairs, alphabet, vocabulary), "lower": lower_cased(vocabulary)}
    contexts = Contexts.of(job.config, alphabet, vocabulary, views)
    rules = None
    if job.config.whole_yields:
        rules = Lexicon.of(
            Strings.joined(ordered_map(partial(_rules, contexts), shards, job.jobs)).distinct()[0]
        )
    chains, words = counted_chains(contexts, rules), int(pairs.count.sum())
    fitting = job.config.fitting
    share = fitting.words / words if fitting and dev is None else 0
    results = list(
        ordered_map(partial(_count, contexts, rules, chains, _GRAMMAR_WORDS / words, share), shards, job.jobs)
    )
    if rules:
        events = contexts.expand_rules(rules.strings).phrase_events
        for index, chain in enumerate(chains):
            if chain.kind == CHILDREN:
                chain.run_of(events).tofile(job.folder / f"rules.{index}.run")

    writer = ModelWriter(file)
    for index, part in enumerate(ordered_map(partial(_estimate, job), enumerate(chains), job.jobs)):
        root, tallies = build_root([part])
        writer.add_chain(
            chains[index].kind,
            chains[index].name,
            [np.fromfile(job.folder / f"{index}.trie", np.uint32), root],
            part.size,
            tallies,
        )
    if fitting:
        held_out = [result.held_out for result in results if result.held_out]
        if dev is not None:
            held_out = [
                held_out_events(contexts, rules, pipeline.apply(trees), sentence_hashes(trees))
                for trees in dev
            ]
        if sum(part["words"].sizes.sum() for part in held_out) >= LEAST_WORDS:
            tables = tables_in(job.config, writer.written())
            wanted = [(mix, kind) for mix in job.config.mixes for kind in held_out[0]]

            def fit(task: tuple[str, str]) -> Any:
                mix, kind = task
                mixture = Mixture.of(contexts, kind, job.config.mixes[mix][kind], tables[kind])
                return fitted_gate(
                    mixture, joined(part[kind] for part in held_out), fitting, dev is None, job.prune
                )

            for (mix, kind), gate in zip(wanted, ordered_map(fit, wanted, job.jobs), strict=True):
                writer.add_gate(mix, kind, gate)
    layout = _move_layout(contexts)
    moves = unpack(counted(np.concatenate([result.moves for result in results]), layout), layout)
    grammar = learn_grammar(*moves, alphabet, max(result.unary_depth for result in results))
    parser = Parser(grammar, learn_tagger(*pairs, vocabulary, grammar.kind))
    training = {
        "inputs": inputs(),
        "sentences": census.sentences,
        "words": words,
        "tokenisation": tokenisation,
        "min_count": job.min_count,
        "prune": job.prune,
    }
    writer.finish_model(pipeline, contexts, rules, parser, training)


def _read(job: Job, chunks: Iterable[Chunk]) -> list[Shard]:
    shards, report = [], SkipReport()
    with progress("Reading", "words") as advance:
        for shard, parsed in ordered_map(partial(_read_chunk, job), enumerate(chunks), job.jobs):
            report.add(parsed)
            advance(shard.words)
            shards += [shard] if shard.words else []
    report.finish()
    if not shards:
        raise InputError("the input holds no trees")
    return shards


def _read_chunk(job: Job, numbered: tuple[int, Chunk]) -> tuple[Shard, ParsedChunk]:
    number, chunk = numbered
    parsed, path = parse_chunk(chunk, job.strict), job.folder / f"{number}.trees"
    trees = parsed.trees
    save_shard(path, trees, sentence_hashes(trees))
    return Shard(
        path, int(np.count_nonzero(trees.word >= 0)), tokenisation_of(trees), chunk.transforms
    ), parsed


def _transform(job: Job, pipeline: Pipeline, tokenisation: str, shard: Shard) -> Census:
    trees, hashes = load_shard(shard.path)
    if shard.transforms is None:
        trees = pipeline.apply(to_classic(trees) if shard.tokenisation not in (None, tokenisation) else trees)
    elif shard.transforms != pipeline.digest:
        raise InputError("these trees were parsed under other transforms")
    save_shard(shard.path, trees, hashes)
    return census_of(trees, job.lowercase)


def _rules(contexts: Contexts, shard: Shard) -> Strings:
    return rules_in(contexts.forest(load_shard(shard.path)[0]))[0]


def _move_layout(contexts: Contexts) -> RowLayout:
    return RowLayout.for_sizes([len(contexts.alphabet)] * 4)


def _count(
    contexts: Contexts,
    rules: Lexicon | None,
    chains: list[CountedChain],
    grammar_share: float,
    held_share: float,
    shard: Shard,
) -> Counted:
    trees, hashes = load_shard(shard.path)
    forest = contexts.forest(trees)
    events = events_by_kind(contexts, rules, forest)
    for index, chain in enumerate(chains):
        if chain.kind in events:
            chain.run_of(events[chain.kind]).tofile(shard.path.with_suffix(f".{index}.run"))
    if grammar_share < 1:
        forest = contexts.forest(trees.select(in_sample(hashes, grammar_share)))
    layout, held = _move_layout(contexts), in_sample(hashes, held_share)
    moves = counted(pack(moves_in(forest, contexts.alphabet.mark), np.arange(4), layout), layout).copy()
    held_out = held_out_events(contexts, rules, trees.select(held), hashes[held]) if held.any() else {}
    return Counted(moves, unary_depth_of(forest), held_out)


def _estimate(job: Job, numbered: tuple[int, CountedChain]) -> Part:
    index, chain = numbered
    runs = sorted(job.folder.glob(f"*.{index}.run"))
    with open(job.folder / f"{index}.trie", "wb") as file:
        return build_part(
            merged_blocks(runs, chain.layout), chain.layout, chain.outcomes, job.prune, file.write
        )
