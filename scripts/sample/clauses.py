"""Verb phrases and clauses, and the noun phrases that hold clauses."""

from sample import nouns
from sample.nouns import Nominal
from sample.tenses import Chain, be, chain, negated, time
from sample.words import node, trace, verb
from sample.world import EVENTS, DeadEnd, Draft, Event, Kind


def noun_phrase(draft: Draft, kind: Kind, is_subject: bool = False) -> Nominal:
    is_person = kind.family == "person"
    if draft.chance(0.2 if is_person and is_subject else 0.04):
        return nouns.pronoun(draft, kind, is_subject)
    if is_person and draft.chance(0.12):
        return nouns.name(draft)
    weights = {nouns.simple: 22, nouns.coordinated: 1, nouns.partitive: 1}
    weights |= {nouns.linked: 9, with_relative: 4} if is_subject else {nouns.linked: 2, with_relative: 1}
    return draft.weighted(weights)(draft, kind)


def with_relative(draft: Draft, kind: Kind) -> Nominal:
    roles = [event for event in EVENTS if kind in (event.subject, event.object)]
    if not roles:
        return nouns.simple(draft, kind)
    event, head, index = draft.event(roles), nouns.definite(draft, kind), draft.index()
    tense, gap = draft.word("present present past"), f"*T*-{index}"
    pronouns = ["(WDT that)", "(WP who)", "(WP who)"] if kind.family == "person" else ["(WDT that)"] * 2
    if event.subject == kind:
        if draft.chance(0.15):
            return head.followed_by(verb_phrase(draft, event, "VBG", plain=True))
        tag = chain(draft, tense, head.agreement).tag
        body = node("S", trace("NP-SBJ", gap), verb_phrase(draft, event, tag, plain=True))
    else:
        subject = nouns.definite(draft, event.subject)
        tag = chain(draft, tense, subject.agreement).tag
        body = node("S", subject.labelled("NP-SBJ"), verb_phrase(draft, event, tag, gap=gap, plain=True))
        pronouns = ["(WDT that)", "(WDT that)", "(-NONE- 0)"]
    pronoun = draft.pick(pronouns if kind.family == "person" else [*pronouns, "(WDT which)"])
    return head.followed_by(node("SBAR", node(f"WHNP-{index}", pronoun), body))


def verb_phrase(draft: Draft, event: Event, tag: str, *last: str, gap: str = "", plain: bool = False) -> str:
    """The main verb and what follows it. A gap takes the object's place; a plain phrase is kept short."""
    if tag == "VBG" and event.verb in ("find", "hear", "see"):
        raise DeadEnd
    parts = [node("PRT", node("RP", event.particle))] if event.particle else []
    if gap:
        parts.append(trace("NP", gap))
    elif event.object:
        thing = (nouns.simple if plain or parts else noun_phrase)(draft, event.object)
        parts.append(thing.labelled())
    if event.adverb and draft.chance(0.08 if plain else 0.2):
        parts.append(node("ADVP-MNR", node("RB", event.adverb)))
    for link in event.links:
        if not link.endswith("?") or draft.chance(0.2 if plain and parts else 0.45):
            parts.append(nouns.prepositional(draft, link))
    return node("VP", verb(event.verb, tag), *parts, *last)


def auxiliaries(draft: Draft, tense: str, subject: Nominal) -> Chain:
    """The auxiliaries of a statement, which is sometimes negative."""
    if draft.chance(0.1):
        return negated(draft, chain(draft, tense, subject.agreement, needs_auxiliary=True))
    return chain(draft, tense, subject.agreement)


def clause(draft: Draft, tense: str, *last: str, plain: bool = False) -> str:
    """The subject and predicate of an active clause on the draft's topic."""
    event = draft.event(draft.topic)
    subject = nouns.simple(draft, event.subject) if plain else noun_phrase(draft, event.subject, True)
    above = auxiliaries(draft, tense, subject)
    adverb = ""
    if tense == "present" and not above.auxiliaries and not last and draft.chance(0.15):
        adverb = node("ADVP-TMP", node("RB", draft.word("often always never usually rarely sometimes")))
    predicate = above.over(verb_phrase(draft, event, above.tag, *last, plain=plain))
    return " ".join(filter(None, [subject.labelled("NP-SBJ"), adverb, predicate]))


def perhaps_time(draft: Draft, tense: str) -> str:
    return time(draft, tense) if draft.chance(0.25) else ""


def with_be(draft: Draft, tense: str, subject: Nominal, *complements: str) -> str:
    """The VP of a copula or a passive."""
    above = chain(draft, tense, subject.agreement)
    negation = "(RB not)" if draft.chance(0.1) else ""
    if above.auxiliaries:
        return above._replace(negation=negation).over(node("VP", be(above.tag, ""), *complements))
    return node("VP", be(above.tag, subject.agreement), negation, *complements)


def infinitive(draft: Draft, event: Event, controller: int, label: str = "S") -> str:
    phrase = node("VP", "(TO to)", verb_phrase(draft, event, "VB"))
    return node(label, trace("NP-SBJ", f"*-{controller}"), phrase)


def gerund(draft: Draft, event: Event, controller: int, label: str = "S") -> str:
    return node(label, trace("NP-SBJ", f"*-{controller}"), verb_phrase(draft, event, "VBG", plain=True))
