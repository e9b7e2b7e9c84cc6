"""What a clause hands down: its subject, a wh-phrase that wants a gap, and a word that negates.

Noun phrases and full clauses start without a subject, so a forest's nodes are split by it only along a predicate.
The language's `Roles` say which categories and words are which.
"""

import numpy as np

from treelet_lm.events.alphabet import NOTHING, Alphabet
from treelet_lm.events.state import State
from treelet_lm.events.vocabulary import SENTENCE_START, Vocabulary
from treelet_lm.labels import category
from treelet_lm.language.language import Names, Roles, is_among
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline
from treelet_lm.support.strings import Strings

CLAUSE, NOMINAL, WH, PREDICATE = 1, 2, 4, 8  # what a symbol can be, as bits
KEPT = 16  # it is remembered when it is the subject
AT_START, ANYWHERE = 1, 2  # where a word negates
U = np.uint64


def functions_of(alphabet: Alphabet, roles: Roles, with_subjects: bool) -> Array:
    """uint8 per symbol. A gapped clause is a predicate too, since its subject stands outside it.

    Unless `with_subjects`, only a subject that may become a filler is kept.
    """
    listed = {CLAUSE: roles.clauses, NOMINAL: roles.subjects, WH: roles.wh, PREDICATE: roles.predicates}
    bits = {name: sum(bit for bit in listed if is_among(name, listed[bit])) for name in alphabet.categories}
    bits = {name: function | KEPT * (with_subjects or function & WH != 0) for name, function in bits.items()}
    return np.array([bits[category(label)] | PREDICATE * label.endswith("+G") for label in alphabet.labels], np.uint8)


def negating(alphabet: Alphabet, vocabulary: Vocabulary, usual_category: Array) -> Array:
    """uint8 per word id: AT_START, ANYWHERE or 0."""
    roles = vocabulary.language.roles
    negates = by_category(alphabet, {ANYWHERE: roles.negating, AT_START: roles.negating_at_start}).take(usual_category)
    words = sorted(roles.negating_words)
    ids = vocabulary.lexicon.find(Strings.of([*words, *map(str.capitalize, words)]))
    negates[ids[ids >= 0]] = ANYWHERE
    return negates


def by_category(alphabet: Alphabet, roles: dict[int, Names]) -> Array:
    """uint8 per category: the first key whose names include it, or 0."""
    keys = [next((key for key in roles if is_among(name, roles[key])), 0) for name in alphabet.categories]
    return np.array(keys, np.uint8)


@inline
def hand_down(state: State, below: State, functions: Array, child: int, is_phrase: bool) -> None:
    """Before `pass_child`. A word or predicate gets all. A clause gets the filler, or a wh-phrase that may be one."""
    function = functions[U(child)] & ~KEPT
    shares = not is_phrase or function & PREDICATE != 0
    follows_wh = function == CLAUSE and functions[U(state.subject)] & WH != 0
    below.subject = state.subject if shares or follows_wh else NOTHING
    below.filler = state.filler if shares or function == CLAUSE else NOTHING
    below.negation = state.negation


@inline
def pass_child(state: State, functions: Array, negates: Array, words: Array, child: int, start: int) -> None:
    """A wh-phrase is the subject until another comes, and then it is the filler."""
    if functions[U(state.symbol)] & CLAUSE and functions[U(child)] & NOMINAL:
        if functions[U(state.subject)] & WH:
            state.filler = state.subject
        state.subject = child if functions[U(child)] & KEPT else NOTHING
    # The earliest stays. Were it replaced, that would give away a word that is still to come.
    if negates[U(words[U(start)])] >= (AT_START if words[U(start - 1)] == SENTENCE_START else ANYWHERE):
        state.negation = min(state.negation, start)
