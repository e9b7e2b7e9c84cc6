"""A quick estimate of what the full model will think of each arc of a lattice.

A lattice has one item for many trees, while the full model's contexts tell those trees apart. So each item takes the
state of its likeliest tree: its best children so far, under its best parent. An arc is then one event.
The estimate only decides which rules go into the forest, where each is then scored in its true contexts.
"""

from typing import NamedTuple

import numpy as np

from treelet_lm.events.alphabet import ROOT_SYMBOL, STOP
from treelet_lm.events.contexts import Contexts
from treelet_lm.events.fields import HISTORY
from treelet_lm.events.forest import padded
from treelet_lm.events.state import STATE
from treelet_lm.events.steps import PHRASE_EVENT, TOP, Events, Story, advance, choose, descend, new_memo, open_phrase
from treelet_lm.parsing.hypergraph import NONE
from treelet_lm.parsing.lattice import Lattice
from treelet_lm.parsing.packing import Posteriors, posteriors_of
from treelet_lm.scoring.mixture import LookedUp
from treelet_lm.scoring.scorer import Scorer
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, lean

NO_EVENT = -1
FLATTENING = 0.7  # what a log probability counts for in pruning, since no estimate is as right as it is sure
U = np.uint64


class Parsed(NamedTuple):
    """A sentence after the first pass."""

    words: Array
    lattice: Lattice
    posteriors: Posteriors  # by the first pass's own weights


class _Work(NamedTuple):
    story: Story
    words: Array  # as a forest holds them
    tracks: Array
    is_tag: Array  # bool per symbol
    opened: Array  # STATE per item: that of its phrase before any child; and lastly working space
    strongest: Array  # float64 per item: the posterior probability of the arc above it that gave it that state
    children: Array  # int32 (words): working space


def estimated_posteriors(scorer: Scorer, sentences: list[Parsed]) -> tuple[list[Posteriors], LookedUp | None]:
    """The first pass's own, for a model whose events are not a lattice's arcs.

    Only the choices of children are looked up. The full model's probabilities of words would add little.
    """
    if not scorer.arc_estimator:
        return [one.posteriors for one in sentences], None
    listed = [choices_in(one, scorer.contexts) for one in sentences]
    events = np.concatenate([events for events, _ in listed], axis=1)
    logs, first, estimates = scorer.arc_estimator.log_probabilities(events), 0, []
    for (_, lattice, _), (own, of_arc) in zip(sentences, listed, strict=True):
        weight = np.where(of_arc == NO_EVENT, lattice.graph.weight, logs.take(first + of_arc))
        estimates.append(posteriors_of(lattice.graph._replace(weight=FLATTENING * weight)))
        first += own.shape[1]
    return estimates, LookedUp(scorer.arc_estimator, events, logs)


def choices_in(sentence: Parsed, contexts: Contexts) -> tuple[Array, Array]:
    """The events that choose a child or a stop, and for each arc the index of its own. A word's arc has NO_EVENT."""
    words, lattice, likely = sentence
    items, arcs, words = len(lattice.symbol), len(lattice.graph.weight), padded(words)
    events, of_arc = Events.empty(PHRASE_EVENT, contexts.story, arcs + 1, new_memo(arcs)), np.empty(arcs, np.int32)
    opened = np.empty(items + 1, STATE)
    opened[0] = TOP[0]
    space = opened, np.full(items, -1.0), np.empty(len(words), np.int32)
    work = _Work(contexts.story, words, contexts.tracks(words), contexts.alphabet.is_tag, *space)
    _list_choices(lattice, likely, work, events, of_arc)
    return events.written, of_arc


@inline
def _resume(lattice: Lattice, likely: Posteriors, work: _Work, item: int, unfinished: int) -> None:
    """Leave in `opened[-1]` the state of an item's phrase after the best children of `unfinished`."""
    work.opened[-1], count = work.opened[item], 0
    while unfinished != NONE:
        arc = U(likely.best[U(unfinished)])
        work.children[count], unfinished, count = lattice.graph.right[arc], lattice.graph.left[arc], count + 1
    for place in range(count - 1, -1, -1):
        child = U(work.children[place])
        symbol, start = lattice.symbol[child], lattice.begin[child] + HISTORY
        advance(work.story, work.opened[-1], symbol, not work.is_tag[U(symbol)], start, work.words)


@lean
def _list_choices(lattice: Lattice, likely: Posteriors, work: _Work, events: Events, of_arc: Array) -> None:
    """Top-down, so that all the arcs above an item have offered it a state before its own are listed."""
    graph, story, state = lattice.graph, work.story, work.opened[-1]
    open_phrase(story, work.opened[0], ROOT_SYMBOL, HISTORY)
    for item in range(len(lattice.symbol)):
        for arc in range(graph.first_arc[item], graph.first_arc[item + 1]):
            earlier, child, mass = graph.left[arc], graph.right[arc], likely.mass[item] * likely.share[arc]
            if earlier == NONE and child == NONE:
                of_arc[arc] = NO_EVENT
                continue
            _resume(lattice, likely, work, item, earlier)
            outcome = STOP if child == NONE else lattice.symbol[child]
            state.now = HISTORY + (lattice.end[item] if child == NONE else lattice.begin[child])
            of_arc[arc] = choose(story, state, outcome, work.tracks, events)
            if earlier != NONE and mass > work.strongest[earlier]:
                work.strongest[earlier], work.opened[earlier] = mass, work.opened[item]
            if child != NONE and mass > work.strongest[child]:
                work.strongest[child] = mass
                descend(story, state, outcome, True, state.now, work.opened[child])
                open_phrase(story, work.opened[child], outcome, state.now)
