"""Toy trees and models, and brute force over them. A tree is (label, word) or (label, (child, ...))."""

import itertools

import numpy as np
import pytest

import treelet_lm
from treelet_lm.corpus.treebank import parse_trees
from treelet_lm.errors import InputError
from treelet_lm.events.config import load_config, parse_config
from treelet_lm.events.expansion import INSTANCE
from treelet_lm.events.fields import FIELDS
from treelet_lm.events.forest import forest_of_trees
from treelet_lm.events.steps import PHRASE_EVENT
from treelet_lm.parsing.packing import packed_forest, posteriors_of
from treelet_lm.parsing.parser import Thresholds
from treelet_lm.support.strings import Strings

ORDERS = ("depth-first", "siblings-first", "yields")
LEXICON = {"NN": ("owl", "Owl", "saw"), "VB": ("saw", "ran"), "IN": ("of",)}
PHRASES = ("NP", "VP", "PP")


def random_tree(rng, depth=3, label="ROOT", phrases=PHRASES, lexicon=LEXICON, widest=3):
    def child():
        if depth > 1 and rng.random() < 0.4:
            return random_tree(rng, depth - 1, rng.choice(phrases), phrases, lexicon, widest)
        tag = rng.choice(list(lexicon))
        return tag, rng.choice(lexicon[tag])

    return label, tuple(child() for _ in range(rng.randint(1, widest)))


def bracketed(tree):
    label, below = tree
    return f"({label} {below if isinstance(below, str) else ' '.join(map(bracketed, below))})"


def as_trees(trees):
    return parse_trees("\n".join(map(bracketed, trees)), transformed=True)


def small_preset(name, **network):
    """The preset; but if it has a network, one small enough to train in a few seconds."""
    config = load_config(name)
    if not config.network or config is name:
        return config
    pytest.importorskip("torch")
    smaller = config.settings["network"] | {"embedding": 16, "hidden": 24, "passes": 2} | network
    return parse_config(config.settings | {"network": smaller}, config.name)


def toy_model(folder, trees, config, transforms=None, **options):
    """`trees` are toy trees or bracketed strings. `transforms` replace the config's."""
    source = folder / "toy.mrg"
    source.write_text("\n".join(tree if isinstance(tree, str) else bracketed(tree) for tree in trees))
    config = small_preset(config)
    if transforms is not None:
        config = parse_config(config.settings | {"transforms": transforms}, "toy")
    return treelet_lm.train(source, config, output=folder / "toy.tlm", **options)


def ids_of(model, words):
    return model.contents.contexts.vocabulary.ids(Strings.of(words))


def settings_with(order, words, phrases):
    """A config's settings, with these fields in chains of up to three."""

    def chains(fields):
        return {f"chain{at}": list(fields[at : at + 3]) for at in range(0, len(fields), 3)}

    settings = {"transforms": ["heads"], "order": order, "words": chains(words), "children": chains(phrases)}
    if order == "yields":
        settings["order"], settings["yields"] = "siblings-first", {"only": ["P", *phrases]}
        settings["children"] = {"near": ["H", "c-1", "P"], "alone": ["c-1", "c-2"]}
    return settings


def config_with(order, words, phrases):
    return parse_config(settings_with(order, words, phrases), "toy")


def allowed_fields(order):
    """The fields that a config may name for words, and for phrases."""

    def allows(words, phrases):
        try:
            return bool(config_with(order, words, phrases))
        except InputError:
            return False

    names = [*FIELDS, "cat(P')", "mark(L)", "lower(w-1)", "tag(w-2)", "tag(head)", "lower(governor)"]
    return [name for name in names if allows([name], ["P"])], [name for name in names if allows(["P"], [name])]


def in_generation_order(expansion, instance, depth_first):
    """A tree's events as (is a phrase's, its column), in the order in which they are generated."""
    use = expansion.uses.first_use[instance]
    terms = expansion.uses.terms[expansion.uses.first_term[use] : expansion.uses.first_term[use + 1]].tolist()
    for term in terms if depth_first else sorted(terms, key=lambda term: term & 3 != PHRASE_EVENT):
        if term & 3 == INSTANCE:
            yield from in_generation_order(expansion, term >> 2, depth_first)
        else:
            events = expansion.phrases.written if term & 3 == PHRASE_EVENT else expansion.words.written
            yield term & 3 == PHRASE_EVENT, tuple(events[:, term >> 2].tolist())


def forest_for(parser, words, threshold):
    """The trees whose parts all have this probability under the first pass. At zero, every tree."""
    lattice = parser.lattice(words, Thresholds(threshold / 10, threshold / 10, threshold / 10))
    return packed_forest(lattice, words, posteriors_of(lattice.graph), threshold, most=1 << 40)


def trees_in(forest, node):
    """Every tree under a forest's node, in ids."""
    symbol, edges = int(forest.symbol[node]), range(forest.first_edge[node], forest.first_edge[node + 1])
    if not edges:
        return [(symbol, int(forest.words[forest.start[node]]))]
    rules = (forest.children[forest.first_child[edge] : forest.first_child[edge + 1]] for edge in edges)
    return [
        (symbol, below)
        for children in rules
        for below in itertools.product(*(trees_in(forest, child) for child in children))
    ]


def forest_of(trees):
    """From trees in ids."""
    rows = []

    def add(symbol, below):
        row = [symbol, -1 if isinstance(below, tuple) else below, 0]
        rows.append(row)
        for child in below if isinstance(below, tuple) else ():
            add(*child)
        row[2] = len(rows)

    for tree in trees:
        add(*tree)
    return forest_of_trees(*np.array(rows, np.int32).T.copy())


def one_by_one(scorer, trees):
    """Each tree's log probability, with nothing shared."""
    return scorer.score(forest_of(trees), shared=False).sums()
