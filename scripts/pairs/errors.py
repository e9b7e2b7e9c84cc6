"""Kinds of grammatical error. Each takes a clause and gives a good and a bad sentence, if it can.

Where the two differ in a word, some pairs of the kind have each word on the good side, so that a word's
frequency alone does not decide them.
"""

import random
from collections.abc import Callable
from typing import NamedTuple

from pairs.clauses import Clause, NounPhrase, Token
from pairs.lexicon import Lexicon

Pair = tuple[list[Token], list[Token]]


class Source(NamedTuple):
    lexicon: Lexicon
    rng: random.Random
    speakers: list[NounPhrase]  # subjects of verbs of saying


KINDS: dict[str, Callable[[Clause, Source], Pair | None]] = {}

_REFLEXIVES = {"he": "himself", "she": "herself", "it": "itself", "they": "themselves", "we": "ourselves"}
_TITLES = {"Mr": "himself", "Mr.": "himself", "Ms": "herself", "Ms.": "herself", "Mrs": "herself", "Mrs.": "herself"}
_CASES = {"he": "him", "they": "them", "we": "us", "I": "me"}
_AUXILIARIES = {"is", "are", "was", "were", "has", "have", "had", "do", "does", "did", "be", "been", "'s", "'re", "'m"}
_DO = {"VBZ": "does", "VBP": "do", "VBD": "did"}


def kind(make: Callable[[Clause, Source], Pair | None]) -> Callable[[Clause, Source], Pair | None]:
    KINDS[make.__name__] = make
    return make


def _words(text: str) -> list[Token]:
    return [(word, "") for word in text.split()]


def _is_plural(phrase: NounPhrase) -> bool:
    return phrase.head[1] in ("NNS", "NNPS") or phrase.head[0] in ("they", "we")


def _reflexive(phrase: NounPhrase) -> str | None:
    title = _TITLES.get(phrase.tokens()[0][0])
    return title or _REFLEXIVES.get(phrase.head[0]) or ("themselves" if _is_plural(phrase) else None)


def _is_transitive(clause: Clause) -> bool:
    return bool(clause.object) and clause.verbs[-1][0] not in _AUXILIARIES


def _with_object(clause: Clause, word: str) -> list[Token]:
    return clause._replace(object=NounPhrase([], (word, "PRP"), [])).tokens()


def _supported(clause: Clause, lexicon: Lexicon) -> Clause | None:
    """The clause with an auxiliary to invert or negate."""
    if len(clause.verbs) > 1:
        return clause if all(tag != "RB" and word.isalpha() for word, tag in clause.verbs) else None
    base = clause.verbs[0][0] not in _AUXILIARIES and lexicon.base_form(clause.verbs[0])
    return clause._replace(verbs=[(_DO[clause.verbs[0][1]], "MD"), base]) if base else None


def _inverted(clause: Clause) -> list[Token]:
    return [clause.verbs[0], *clause._replace(verbs=clause.verbs[1:]).tokens(), ("?", ".")]


@kind
def verb_number(clause: Clause, source: Source) -> Pair | None:
    other = source.lexicon.other_number(clause.verbs[0])
    return other and (clause.tokens(), clause._replace(verbs=[other, *clause.verbs[1:]]).tokens())


@kind
def verb_number_at_a_distance(clause: Clause, source: Source) -> Pair | None:
    return verb_number(clause, source) if clause.subject.after else None


@kind
def subject_number(clause: Clause, source: Source) -> Pair | None:
    other = source.lexicon.other_number(clause.verbs[0]) and source.lexicon.other_number(clause.subject.head)
    return other and (clause.tokens(), clause._replace(subject=clause.subject._replace(head=other)).tokens())


@kind
def determiner_number(clause: Clause, source: Source) -> Pair | None:
    phrase = clause.object
    if not phrase or phrase.before[:1] not in ([("the", "DT")], []) or phrase.head[1] not in ("NN", "NNS"):
        return None
    order = source.rng.choice([["this", "these"], ["that", "those"]])[:: -1 if _is_plural(phrase) else 1]
    good, bad = (phrase._replace(before=[(word, "DT"), *phrase.before[1:]]) for word in order)
    if source.rng.random() < 0.5 and (other := source.lexicon.other_number(phrase.head)):
        bad = good._replace(head=other)
    return clause._replace(object=good).tokens(), clause._replace(object=bad).tokens()


@kind
def pronoun_case(clause: Clause, source: Source) -> Pair | None:
    if other := _CASES.get(clause.subject.head[0]):
        return clause.tokens(), [*_words(other), *clause.predicate()]
    subjective, objective = source.rng.choice(list(_CASES.items()))
    return (_with_object(clause, objective), _with_object(clause, subjective)) if _is_transitive(clause) else None


@kind
def reflexive(clause: Clause, source: Source) -> Pair | None:
    if not _is_transitive(clause) or not (right := _reflexive(clause.subject)):
        return None
    wrong = source.rng.choice([word for word in _REFLEXIVES.values() if word not in (right, "ourselves")])
    return _with_object(clause, right), _with_object(clause, wrong)


@kind
def reflexive_of_a_higher_subject(clause: Clause, source: Source) -> Pair | None:
    speaker = source.rng.choice(source.speakers)
    right, wrong = _reflexive(clause.subject), _reflexive(speaker)
    if not _is_transitive(clause) or not right or wrong in (right, None):
        return None
    said = [*speaker.tokens(), *_words("said that")]
    return said + _with_object(clause, right), said + _with_object(clause, wrong)


@kind
def verb_form(clause: Clause, source: Source) -> Pair | None:
    """The wrong form after an auxiliary."""
    word, tag = clause.verbs[-1]
    base = (word, tag) if tag == "VB" else source.lexicon.base_form((word, tag))
    if len(clause.verbs) < 2 or not base:
        return None
    forms = [base, (base[0] + "s", "VBZ"), (base[0].removesuffix("e") + "ed", "VBD")]
    forms = [form for form in forms if form[0] != word and source.lexicon.counts[form]]
    wrong = forms and clause._replace(verbs=[*clause.verbs[:-1], source.rng.choice(forms)])
    return (clause.tokens(), wrong.tokens()) if wrong else None


def _with_other_verb(clause: Clause, source: Source) -> Pair | None:
    if clause.verbs[-1][0] in _AUXILIARIES:
        return None
    other = source.lexicon.never_used(clause.frame, clause.verbs[-1], source.rng)
    return other and (clause.tokens(), clause._replace(verbs=[*clause.verbs[:-1], other]).tokens())


@kind
def verb_takes_no_object(clause: Clause, source: Source) -> Pair | None:
    return _with_other_verb(clause, source) if clause.object else None


@kind
def verb_takes_other_complements(clause: Clause, source: Source) -> Pair | None:
    return None if clause.object else _with_other_verb(clause, source)


@kind
def verb_needs_an_object(clause: Clause, source: Source) -> Pair | None:
    stands_alone = clause.verbs[-1][1] != "VBN" and source.lexicon.uses["", clause.verbs[-1]] > 1
    if clause.frame not in ("", "PP", "ADVP") or not stands_alone:
        return None
    return _with_other_verb(clause._replace(rest=[], frame=""), source)


@kind
def subject_cannot_speak(clause: Clause, source: Source) -> Pair | None:
    head = clause.subject.head
    if head[1] not in ("NN", "NNS") or clause.verbs[-1][0] in _AUXILIARIES or not source.lexicon.uses["says", head]:
        return None
    other = source.lexicon.never_used("says", head, source.rng)
    return other and (clause.tokens(), clause._replace(subject=clause.subject._replace(head=other)).tokens())


@kind
def polarity(clause: Clause, source: Source) -> Pair | None:
    """`ever` wants a negation or a question."""
    if not (helped := _supported(clause, source.lexicon)) or helped.subject.head[1] == "EX":
        return None

    def saying(adverbs: str) -> Clause:
        return helped._replace(verbs=[helped.verbs[0], *_words(adverbs), *helped.verbs[1:]])

    adverb = source.rng.choice(["finally", "clearly", "quickly", "actually", "simply"])
    choices = [(saying(adverb).tokens(), saying("ever").tokens())]
    choices += [(_inverted(saying("ever")), saying("ever").tokens())]
    if helped.subject.before[:1] == [("the", "DT")]:
        negated = saying("ever").tokens()
        choices += [([*_words("no"), *negated[1:]], negated)] * 2
    return source.rng.choice(choices)


@kind
def gap(clause: Clause, source: Source) -> Pair | None:
    """`what` wants a missing object, and `that` wants none."""
    if not _is_transitive(clause):
        return None
    has_gap = source.rng.random() < 0.5
    known = [*source.rng.choice(source.speakers).tokens(), *_words(source.rng.choice(["knew", "learned", "showed"]))]
    inner = clause._replace(object=None).tokens() if has_gap else clause.tokens()
    good, bad = ("what", "that") if has_gap else ("that", "what")
    return known + _words(good) + inner, known + _words(bad) + inner


@kind
def question(clause: Clause, source: Source) -> Pair | None:
    """The whole object moves to the front, and the auxiliary agrees with the subject after it."""
    helped = _supported(clause, source.lexicon)
    if not helped or not helped.object or not _is_transitive(helped) or helped.object.head[1] not in ("NN", "NNS"):
        return None
    noun, emptied = helped.object.head, helped._replace(object=None)
    good = [*_words("which"), noun, *_inverted(emptied)]
    choices = [[*_words("which"), *_inverted(helped._replace(object=NounPhrase([], noun, [])))]]
    if other := source.lexicon.other_number(helped.verbs[0]):
        choices += [[*_words("which"), noun, *_inverted(emptied._replace(verbs=[other, *helped.verbs[1:]]))]]
    return good, source.rng.choice(choices)


@kind
def word_order(clause: Clause, source: Source) -> Pair | None:
    tokens = clause.tokens()
    at = source.rng.randrange(len(tokens) - 1)
    if len(tokens) < 4 or tokens[at][1][:2] == tokens[at + 1][1][:2] or "RB" in (tokens[at][1], tokens[at + 1][1]):
        return None
    return tokens, [*tokens[:at], tokens[at + 1], tokens[at], *tokens[at + 2 :]]
