"""The generative story: what each field holds, and that none holds anything generated later."""

import random

import numpy as np
import pytest
from toys import ORDERS, allowed_fields, as_trees, config_with, in_generation_order, random_tree, trees_in

from treelet_lm.events.alphabet import NOTHING, STOP, Alphabet
from treelet_lm.events.config import CHILDREN, WORDS, YIELDS
from treelet_lm.events.contexts import Contexts
from treelet_lm.events.fields import HISTORY
from treelet_lm.events.rules import rules_in
from treelet_lm.events.state import AFTER_MARK, FIRST, LATER, SECOND, STEPS
from treelet_lm.events.vocabulary import SENTENCE_END, SENTENCE_START, Vocabulary
from treelet_lm.support.strings import Strings

LEXICON = {"NN": ("owl", "mouse"), "VB": ("ran",), "IN-of": ("of", "without"), "WP": ("who",)}
LEXICON |= {"``": ("``",), "''": ("''",)}
PHRASES = ("NP-NN", "VP-VB", "PP-of", "S-VB", "S-VB+G")


def contexts_for(order, words, phrases):
    alphabet = Alphabet([*((label, False) for label in PHRASES), *((tag, True) for tag in LEXICON)])
    tags = {word: tag for tag, listed in LEXICON.items() for word in listed}
    known = Strings.of(tags)
    vocabulary = Vocabulary.learn(known, np.full(len(tags), 9), 9, 1, known, False)
    usual = np.ones(len(vocabulary), np.int32)
    usual[vocabulary.ids(known)] = [alphabet.category[alphabet.ids[tag, True]] for tag in tags.values()]
    views = {"tag": usual, "lower": np.arange(len(vocabulary)) // 2 + 1}
    return Contexts.of(config_with(order, words, phrases), alphabet, vocabulary, views)


def every_field(order):
    """Contexts that together use every field. A yield has only one chain, of limited length."""
    words, phrases = allowed_fields(order)
    step = 8 if order == "yields" else len(phrases)
    return [contexts_for(order, words, phrases[at : at + step]) for at in range(0, len(phrases), step)]


def stories(contexts, count, **shape):
    """Random trees in ids, each with its events."""
    rng = random.Random(0)
    trees = [random_tree(rng, phrases=PHRASES, lexicon=LEXICON, **shape) for _ in range(count)]
    forest = contexts.forest(as_trees(trees))
    expansion = contexts.expand(forest, rules_in(forest)[1])
    for root, instance in zip(forest.roots, expansion.uses.roots, strict=True):
        events = in_generation_order(expansion, instance, contexts.config.depth_first)
        yield trees_in(forest, root)[0], list(events)


@pytest.mark.parametrize("order", ORDERS)
def test_what_was_generated_so_far_decides_every_field(order):
    for contexts in every_field(order):
        after, repeats = {}, 0
        for _, events in stories(contexts, 3000, widest=2, depth=4):
            past = ()
            for is_phrase, (*fields, outcome) in events:
                repeats += len(past) > 2 and past in after
                assert after.setdefault(past, (is_phrase, fields)) == (is_phrase, fields)
                past += (outcome,)
        assert repeats > 50


@pytest.mark.parametrize("order", ORDERS)
def test_an_event_knows_how_many_words_came_before_it(order):
    contexts = every_field(order)[0]
    forest = contexts.forest(as_trees([("ROOT", (("NP-NN", (("NN", "owl"), ("NN", "mouse"))), ("VB", "ran")))]))
    phrases, words, _ = contexts.expand(forest, rules_in(forest)[1])
    # The root's choices come first, and then those of the noun phrase.
    expected = {"depth-first": [0, 2, 3, 0, 1, 2], "siblings-first": [0] * 6, "yields": [0, 0]}[order]
    assert (phrases.positions[: phrases.size[0]] - HISTORY).tolist() == expected
    assert (words.positions[: words.size[0]] - HISTORY).tolist() == [2, 0, 1]


def by_reading(contexts, tree):
    """A tree's events as (is a phrase's, {field: value}), knowing only the words generated so far."""
    alphabet, config, said, events = contexts.alphabet, contexts.config, [], []

    def word(position, shift=0):
        if position is None or position + shift >= len(said):
            return SENTENCE_END
        return said[position + shift] if position + shift >= 0 else SENTENCE_START

    def latest(category):
        fitting = [one for one in said if alphabet.categories[contexts.view_array("tag")[one]] == category]
        return fitting[-1] if fitting else SENTENCE_START

    def still_open():
        opening, closing = contexts.vocabulary.ids(Strings.of(["``", "''"]))
        unclosed = []
        for one in said:
            unclosed = [*unclosed, one] if one == opening else unclosed[:-1] if one == closing else unclosed
        return unclosed[-1] if unclosed else SENTENCE_START

    def is_a(symbol, *labels):
        return alphabet.labels[symbol] in labels

    def handed_down(clause, child):
        if alphabet.is_tag[child] or is_a(child, "VP-VB", "PP-of", "S-VB+G"):
            return clause
        if is_a(child, "S-VB"):
            return clause if is_a(clause["subject"], "WP") else clause | {"subject": NOTHING}
        return dict.fromkeys(clause, NOTHING)

    def after_child(clause, parent, child):
        if not (is_a(parent, "S-VB", "S-VB+G") and is_a(child, "NP-NN", "NN", "WP")):
            return clause
        return {"subject": child, "filler": clause["subject" if is_a(clause["subject"], "WP") else "filler"]}

    def negates(position):
        without, who = contexts.vocabulary.ids(Strings.of(["without", "who"]))
        return said[position] == without or (position == 0 and said[0] == who)

    def note(is_phrase, symbols, places):
        events.append(
            (
                is_phrase,
                symbols
                | {name: word(place) for name, place in places.items()}
                | {f"before[{name}]": word(places[f"first[{name}]"], -1) for name in ("P", "P'")}
                | {f"w-{back}": word(len(said), -back) for back in range(1, 5)}
                | {"noun": latest("NN"), "verb": latest("VB"), "open": still_open()},
            )
        )

    def visit(symbol, below, symbols, places):
        symbols, places = symbols | {"P": symbol}, places | {"first[P]": len(said)}
        if not isinstance(below, tuple):
            note(False, symbols, places)
            said.append(below)
            return
        rule = [label for label, _ in below]

        clauses = [{name: symbols[name] for name in ("subject", "filler")}]
        for child in rule:
            clauses.append(after_child(clauses[-1], symbol, child))

        def step(place):
            headed = any(alphabet.mark[child] == alphabet.mark[symbol] for child in rule[:place])
            return [FIRST, SECOND, LATER][min(place, 2)] + AFTER_MARK * headed

        def choose(place, head, previous):
            earlier = {f"c-{back}": rule[place - back] if back <= place else NOTHING for back in (1, 2, 3)}
            earlier |= {"step": step(place), "H": STEPS * alphabet.category[symbol] + step(place)}
            earlier["c1"] = rule[0] if place else NOTHING
            note(True, symbols | earlier | clauses[place], places | {"head": head, "first[c-1]": previous})

        head = previous = None
        for place in range(0 if config.depth_first else 1 if config.whole_yields else len(rule) + 1):
            choose(place, None, None)
        for place, (child, lower) in enumerate(below):
            if config.depth_first:
                choose(place, head, previous)
            start = len(said)
            inherited = {"P'": symbol, "P''": symbols["P'"], "L": [NOTHING, *rule][place], "L'": symbols["L"]}
            inherited |= {"R": [*rule, STOP][place + 1], "r'": (symbol, *rule, place), "role": step(place)}
            governor = places["governor"] if head is None else head
            above = {"first[P']": places["first[P]"], "first[L]": previous, "governor": governor}
            visit(
                child, lower, inherited | handed_down(clauses[place], child), above | {"negation": places["negation"]}
            )
            if places["negation"] is None and negates(start):
                places["negation"] = start
            is_head = alphabet.is_tag[child] and alphabet.mark[child] == alphabet.mark[symbol]
            head, previous = start if is_head else head, start
        if config.depth_first:
            choose(len(rule), head, previous)

    above = dict.fromkeys(["P'", "P''", "L", "L'", "R", "r'", "role", "subject", "filler"], NOTHING)
    visit(*tree, above, dict.fromkeys(["first[P']", "first[L]", "governor", "negation"]))
    return events


@pytest.mark.parametrize("order", ORDERS)
def test_fields_equal_a_plain_reading_of_the_tree(order):
    for contexts in every_field(order):
        config, rules = contexts.config, set()
        names = config.fields(WORDS), config.fields(YIELDS if config.whole_yields else CHILDREN)
        for tree, events in stories(contexts, 120, depth=4):
            for (is_phrase, found), (kind, plain) in zip(events, by_reading(contexts, tree), strict=True):
                assert is_phrase == kind
                for name, value in zip(names[is_phrase], found, strict=False):
                    view, _, base = name.removesuffix(")").rpartition("(")
                    if name == "r'":
                        rules.add((plain[name], value))
                    else:
                        assert value == (contexts.view_array(view)[plain[base]] if view else plain[base]), name
        # r' is a hash, so it need only tell rules apart.
        assert len(rules) == len({rule for rule, _ in rules}) == len({value for _, value in rules})
