"""Searches for better chains of contexts on your own treebank, and prints them as TOML.

    python scripts/search_chains.py TRAIN DEV [--config default] [--distribution words] [--tries 200]

Starting from a config, it tries one small edit at a time. An edit is kept if it lowers the perplexity of the
development trees by more than it costs, where a level of a chain and a megabyte of trie each have a price.
"""

import argparse
import functools
import random
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import treelet_lm
from treelet_lm.corpus.treebank import read_trees
from treelet_lm.errors import InputError
from treelet_lm.estimation.gate import Components, mixed
from treelet_lm.estimation.gate_fitting import GateFitter
from treelet_lm.estimation.kneser_ney import Table
from treelet_lm.events.config import CHILDREN, WORDS, Chain, Config, Fitting, load_config, parse_config
from treelet_lm.events.fields import FIELDS, VIEWS
from treelet_lm.scoring.mixture import Mixture
from treelet_lm.support.cluster import Threads
from treelet_lm.training.held_out import held_out_components, held_out_events, joined, once_each
from treelet_lm.training.shards import in_sample, sentence_hashes


def usable_fields(config: Config, kind: str, views: list[str]) -> list[str]:
    names = [*FIELDS, *(f"{view}({name})" for view in views for name in FIELDS)]

    def is_usable(name: str) -> bool:
        try:
            parse_config(config.settings | {kind: {"trial": [name]}, "mix": {}}, "trial")
        except InputError:
            return False
        return True

    return list(filter(is_usable, names))


class Laboratory:
    """Holds every field of every event of one distribution, so that any chains can be tried quickly."""

    def __init__(self, train: str, dev: str, config: Config, kind: str, views: list[str], min_count: int) -> None:
        self.kind, self.fields, self.fitting = (kind, usable_fields(config, kind, views), config.fitting or Fitting())
        # A model that uses each view once supplies the ids and the word classes.
        probe = {WORDS: {view: [f"{view}(w-1)"] for view in views if VIEWS[view] == "word"}, "mix": {}}
        model = treelet_lm.train(train, parse_config(config.settings | probe, "probe"), min_count=min_count)
        contexts, pipeline = model.contents.contexts, model.contents.pipeline
        self.contexts = replace(contexts, config=replace(config, chains=config.chains | {kind: {"all": self.fields}}))
        self.contexts.config.chains[WORDS].update({} if kind == WORDS else contexts.config.chains[WORDS])

        def events_of(path: str):
            batches = map(pipeline.apply, read_trees(path))
            return joined(
                held_out_events(self.contexts, None, trees, sentence_hashes(trees))[kind] for trees in batches
            )

        self.train, self.dev = events_of(train), events_of(dev)
        chosen = in_sample(self.train.hashes, self.fitting.words / model.contents.training["words"])
        self.slice = self.train.select(chosen)
        self.dev_tokens = sum(len(trees.leaves()[0]) + len(trees) for trees in read_trees(dev))
        self.looked_up = functools.lru_cache(maxsize=16)(self._looked_up)

    def _looked_up(self, chain: Chain) -> tuple[Components, Components, float]:
        """For the held-out slice, and for the development trees; and the trie's size in megabytes."""
        columns = self.contexts.columns(self.kind, chain)
        outcomes = len(self.contexts.vocabulary if self.kind == WORDS else self.contexts.alphabet)
        table = Table.estimate(self.train.events, columns, [*map(self.contexts.size, chain), outcomes])
        mixture = Mixture.of_tables(self.contexts, self.kind, [(table, chain, 1.0)], ())
        parts = (
            held_out_components([mixture], held, held is self.slice, Threads(1))[0] for held in (self.slice, self.dev)
        )
        return (*parts, table.trie.nbytes / 1e6)

    def loss(self, chains: list[Chain], gate_fields: Chain) -> tuple[float, float]:
        """Nats for each development token, and megabytes."""
        on_slice, on_dev, sizes = zip(*map(self.looked_up, chains), strict=True)
        columns = self.contexts.columns(self.kind, gate_fields)[:-1]
        rows = np.cumsum([sum(len(part.cues) for part in on_dev), *map(self.contexts.size, gate_fields)])

        def together(parts, held):
            values = (once_each(held)[0].events[columns] + rows[:-1, None]).astype(np.uint32)
            return Components(*map(np.concatenate, list(zip(*parts, strict=True))[:3]), values)

        parts = together(on_slice, self.slice)
        fitter = GateFitter(parts, rows[-1], self.fitting.hidden, self.fitting.epochs)
        fitter.learn(parts)
        probabilities = mixed(fitter.gate, together(on_dev, self.dev))[0]
        return -np.log(probabilities, dtype=np.float64).sum() / self.dev_tokens, sum(sizes)


def edits(chains: list[Chain], fields: list[str], rng: random.Random) -> Iterator[list[Chain]]:
    while True:
        index = rng.randrange(len(chains))
        chain, field = list(chains[index]), rng.choice(fields)
        place, edit = rng.randrange(len(chain)), rng.choice(["insert", "insert", "replace", "remove", "move"])
        if edit in ("replace", "remove", "move"):
            removed = chain.pop(place)
            field = removed if edit == "move" else field
        if edit != "remove":
            chain.insert(place if edit == "replace" else rng.randint(min(1, len(chain)), len(chain)), field)
        if chain and len(set(chain)) == len(chain):
            yield [*chains[:index], tuple(chain), *chains[index + 1 :]]


def search(lab: Laboratory, chains: list[Chain], gate: Chain, fields: list[str], options) -> list[Chain]:
    def priced(trial: list[Chain]) -> float:
        loss, megabytes = lab.loss(trial, gate)
        return loss + options.level_price * sum(map(len, trial)) + options.megabyte_price * megabytes

    best, tried, rng = priced(chains), {tuple(chains)}, random.Random(options.seed)
    for _ in range(options.tries):
        trial = next(edits(chains, fields, rng))
        if tuple(trial) not in tried and (price := priced(trial)) < best:
            best, chains = price, trial
            print("# {:.4f} nats a token, {:.0f} MB:".format(*lab.loss(chains, gate)), chains, flush=True)
        tried.add(tuple(trial))
    return chains


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train")
    parser.add_argument("dev")
    parser.add_argument("--config", default="default")
    parser.add_argument("--words", type=float, default=0, help="start from the config as it has grown at this size")
    parser.add_argument("--distribution", choices=[WORDS, CHILDREN], default=WORDS)
    parser.add_argument("--views", nargs="+", choices=VIEWS, default=["cat", "mark", "lower", "tag"])
    parser.add_argument("--min-count", type=int, default=2)
    parser.add_argument("--tries", type=int, default=200)
    parser.add_argument("--level-price", type=float, default=0.001, help="in nats a token")
    parser.add_argument("--megabyte-price", type=float, default=0.0003, help="in nats a token")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    config, kind = load_config(options.config).grown(options.words), options.distribution
    if config.whole_yields:
        parser.error("this searches configs without [yields], such as default")
    lab = Laboratory(options.train, options.dev, config, kind, options.views, options.min_count)
    found = search(lab, list(config.chains[kind].values()), config.gates.get(kind, ()), lab.fields, options)
    print(f"[{kind}]")
    for name, chain in zip(config.chains[kind], found, strict=True):
        print(f"{name} = [" + ", ".join(f'"{field}"' for field in chain) + "]")


if __name__ == "__main__":
    main()
