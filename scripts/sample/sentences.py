"""The kinds of sentence, each a function from a draft to a tree, and how often each is drawn."""

import random

from sample import nouns
from sample.clauses import auxiliaries, clause, gerund, infinitive, noun_phrase, perhaps_time, verb_phrase, with_be
from sample.nouns import Nominal
from sample.tenses import TENSES, be, chain, time
from sample.words import capitalised, node, trace, verb, with_articles_fitted
from sample.world import EVENTS, KINDS, DeadEnd, Draft, Event, Kind

STOP, COMMA, QUERY = "(. .)", "(, ,)", "(. ?)"
_ONLY_BEFORE_NOUNS = ("local", "final", "regular", "senior", "extra", "little", "wooden")


def sentence(generator: random.Random) -> str:
    while True:
        draft = Draft(generator)
        try:
            return f"( {with_articles_fitted(capitalised(draft.weighted(_SENTENCES)(draft)))} )"
        except DeadEnd:
            continue


def _statement(draft: Draft) -> str:
    tense = draft.weighted(TENSES)
    when = perhaps_time(draft, tense)
    return node("S", clause(draft, tense, *filter(None, [when])), STOP)


def _fronted(draft: Draft) -> str:
    tense = draft.weighted(TENSES)
    comment = node("ADVP", node("RB", draft.word("however meanwhile fortunately apparently"))) + " " + COMMA
    when = time(draft, tense)
    opening = draft.pick([when, f"{when} {COMMA}", f"{when} {COMMA}", comment, "(CC but)"])
    return node("S", opening, clause(draft, tense), STOP)


def _passive(draft: Draft) -> str:
    event, index = draft.event(_transitive(draft)), draft.index()
    tense = draft.word("present past past past perfect future modal progressive")
    subject = draft.pick([nouns.simple, nouns.definite, nouns.linked])(draft, event.object)
    agent = node("PP", "(IN by)", nouns.simple(draft, event.subject).labelled("NP-LGS"))
    last = agent if draft.chance(0.6) else time(draft, tense)
    participle = verb_phrase(draft, event, "VBN", last, gap=f"*-{index}", plain=True)
    return node("S", subject.labelled(f"NP-SBJ-{index}"), with_be(draft, tense, subject, participle), STOP)


def _description(draft: Draft) -> str:
    kind, tense = _something(draft), draft.word("present present present past past modal")
    subject = draft.pick([nouns.definite, nouns.linked, nouns.linked])(draft, kind)
    fitting = [word for word in kind.adjectives if word not in _ONLY_BEFORE_NOUNS]
    fitting = [word for word in fitting if f" {word})" not in subject.children]
    if not fitting:
        raise DeadEnd
    degree = node("RB", draft.word("very very quite too rather")) if draft.chance(0.35) else ""
    quality = node("ADJP-PRD", degree, node("JJ", draft.pick(fitting)))
    seeming = node("VP", verb("seem", chain(draft, tense, subject.agreement).tag), quality)
    predicate = seeming if tense != "modal" and draft.chance(0.15) else with_be(draft, tense, subject, quality)
    return node("S", subject.labelled("NP-SBJ"), predicate, STOP)


def _identity(draft: Draft) -> str:
    kind = draft.event(_by_people(draft)).subject
    subject = nouns.name(draft) if draft.chance(0.4) else nouns.pronoun(draft, kind, True)
    many = subject.agreement == "plural"
    role = node("NP-PRD", "" if many else "(DT a)", nouns.noun(draft, kind, many, 0.8))
    return node("S", subject.labelled("NP-SBJ"), with_be(draft, draft.word("present past"), subject, role), STOP)


def _existence(draft: Draft) -> str:
    kind = _something(draft)
    places = [link for link in kind.links if link.split(":")[0] in ("in", "on", "near", "under", "behind")]
    if not places or kind.family == "mass":
        raise DeadEnd
    many = draft.chance(0.5)
    determiner = draft.pick([nouns.number(draft), "(DT no)", "(JJ many)", ""]) if many else "(DT a)"
    thing = node("NP-PRD", determiner, nouns.noun(draft, kind, many))
    copula = be(draft.word("VBP VBD"), "plural" if many else "third")
    where = nouns.prepositional(draft, draft.pick(places)).replace("PP-CLR", "PP-LOC")
    return node("S", "(NP-SBJ (EX there))", node("VP", copula, thing, where), STOP)


def _two_clauses(draft: Draft) -> str:
    tense = draft.word("present past")
    first, second = node("S", clause(draft, tense)), node("S", clause(draft, tense, plain=True))
    joint = draft.pick([f"{COMMA} (CC and)", f"{COMMA} (CC but)", "(CC and)", "(: ;)"])
    return node("S", first, joint, second, STOP)


def _two_predicates(draft: Draft) -> str:
    first, second = _two_deeds(draft)
    subject = noun_phrase(draft, first.subject, True)
    above = chain(draft, draft.weighted(TENSES), subject.agreement)
    phrases = [verb_phrase(draft, event, above.tag, plain=True) for event in (first, second)]
    predicate = above.over(node("VP", phrases[0], "(CC and)", phrases[1]))
    return node("S", subject.labelled("NP-SBJ"), predicate, STOP)


def _subordination(draft: Draft) -> str:
    functions = {"because": "PRP", "although": "ADV", "if": "ADV", "unless": "ADV"}
    word = draft.word("because although if if unless when when while before after until")
    inner_tense = "present" if word in ("if", "unless") else draft.word("present past")
    tense = "future" if word in ("if", "unless") else inner_tense
    if word == "when":
        index = draft.index()
        opener, last = node(f"WHADVP-{index}", "(WRB when)"), [trace("ADVP-TMP", f"*T*-{index}")]
    else:
        opener, last = node("IN", word), []
    inner = node("S", clause(draft, inner_tense, *last, plain=True))
    adjunct = node(f"SBAR-{functions.get(word, 'TMP')}", opener, inner)
    if draft.chance(0.45):
        return node("S", adjunct, COMMA, clause(draft, tense), STOP)
    return node("S", clause(draft, tense, adjunct, plain=True), STOP)


def _report(draft: Draft) -> str:
    speaker, tense = _speaker(draft), draft.word("present past")
    saying = draft.word("say say think know believe notice claim tell wonder ask")
    openers = ["(IN whether)", "(IN if)"] if saying in ("wonder", "ask") else ["(IN that)", "(-NONE- 0)"]
    inner_tense = draft.weighted(TENSES) if tense == "present" else draft.pick(["past", "past perfect"])
    content = node("SBAR", draft.pick(openers), node("S", clause(draft, inner_tense)))
    hearer = nouns.name(draft).labelled() if saying == "tell" else ""
    above = auxiliaries(draft, tense, speaker)
    predicate = above.over(node("VP", verb(saying, above.tag), hearer, content))
    return node("S", speaker.labelled("NP-SBJ"), predicate, STOP)


def _quotation(draft: Draft) -> str:
    index, speaker = draft.index(), _speaker(draft)
    quoted = capitalised(node(f"S-TPC-{index}", clause(draft, draft.weighted(TENSES))))
    opening = ["(`` ``)", quoted, COMMA, "('' '')"]
    saying = node("VP", verb(draft.word("say say say add explain reply"), "VBD"), trace("S", f"*T*-{index}"))
    if "(PRP " not in speaker.children and draft.chance(0.3):
        return node("SINV", *opening, saying, speaker.labelled("NP-SBJ"), STOP)
    return node("S", *opening, speaker.labelled("NP-SBJ"), saying, STOP)


def _control(draft: Draft) -> str:
    event, index = draft.event(_by_agents(draft)), draft.index()
    subject = noun_phrase(draft, event.subject, True)
    governors = "try begin like need want keep stop"
    governor = draft.word(governors + " hope plan decide refuse forget" * (event.subject.family != "animal"))
    content = (gerund if governor in ("keep", "stop") else infinitive)(draft, event, index)
    above = auxiliaries(draft, draft.word("present present past past perfect"), subject)
    predicate = above.over(node("VP", verb(governor, above.tag), content))
    return node("S", subject.labelled(f"NP-SBJ-{index}"), predicate, STOP)


def _request(draft: Draft) -> str:
    event, index, speaker = draft.event(_by_people(draft)), draft.index(), _speaker(draft)
    hearer = nouns.definite(draft, event.subject).labelled(f"NP-{index}")
    above = auxiliaries(draft, draft.word("present past past future"), speaker)
    asking = verb(draft.word("ask tell remind persuade"), above.tag)
    predicate = above.over(node("VP", asking, hearer, infinitive(draft, event, index)))
    return node("S", speaker.labelled("NP-SBJ"), predicate, STOP)


def _sequence(draft: Draft) -> str:
    (first, second), index = _two_deeds(draft), draft.index()
    subject = nouns.simple(draft, first.subject)
    earlier = node("PP-TMP", node("IN", draft.word("after before")), gerund(draft, first, index, "S-NOM"))
    tag = chain(draft, draft.word("present past"), subject.agreement).tag
    return node("S", earlier, COMMA, subject.labelled(f"NP-SBJ-{index}"), verb_phrase(draft, second, tag), STOP)


def _introduction(draft: Draft) -> str:
    event, tense = draft.event(_by_people(draft)), draft.weighted(TENSES)
    subject = nouns.apposition(draft, event.subject)
    above = auxiliaries(draft, tense, subject)
    predicate = above.over(verb_phrase(draft, event, above.tag, perhaps_time(draft, tense)))
    return node("S", subject.labelled("NP-SBJ"), predicate, STOP)


def _inverted(draft: Draft, event: Event, *last: str, gap: str = "") -> str:
    subject = draft.pick([nouns.definite, nouns.definite, nouns.linked])(draft, event.subject)
    if event.subject.family == "person" and draft.chance(0.35):
        subject = nouns.pronoun(draft, event.subject, True)
    tense = draft.word("present present past past progressive perfect future")
    above = chain(draft, tense, subject.agreement, needs_auxiliary=True)
    predicate = above.over(verb_phrase(draft, event, above.tag, *last, gap=gap, plain=True), inverted=True)
    return f"{above.auxiliaries[0]} {subject.labelled('NP-SBJ')} {predicate}"


def _yes_or_no(draft: Draft) -> str:
    return node("SQ", _inverted(draft, draft.event(draft.topic)), QUERY)


def _why_or_when(draft: Draft) -> str:
    word, function = draft.pick([("why", "PRP"), ("when", "TMP"), ("how", "MNR")])
    index = draft.index()
    question = _inverted(draft, draft.event(draft.topic), trace(f"ADVP-{function}", f"*T*-{index}"))
    return node("SBARQ", node(f"WHADVP-{index}", node("WRB", word)), node("SQ", question), QUERY)


def _who_or_what(draft: Draft) -> str:
    event, index, about_subject = draft.event(_transitive(draft)), draft.index(), draft.chance(0.4)
    kind = event.subject if about_subject else event.object
    asked = Nominal(node("WP", "who" if kind.family == "person" else "what"), "third")
    if draft.chance(0.4):
        many = nouns.is_many(draft, kind)
        asked = Nominal(f"(WDT which) {nouns.noun(draft, kind, many, 0)}", "plural" if many else "third")
    if about_subject:
        above = chain(draft, draft.weighted(TENSES), asked.agreement)
        question = f"{trace('NP-SBJ', f'*T*-{index}')} {above.over(verb_phrase(draft, event, above.tag))}"
    else:
        question = _inverted(draft, event, gap=f"*T*-{index}")
    return node("SBARQ", asked.labelled(f"WHNP-{index}"), node("SQ", question), QUERY)


def _command(draft: Draft) -> str:
    event = draft.event(_by_people(draft))
    phrase = verb_phrase(draft, event, "VB")
    if event.verb in ("break", "complain", "lose", "miss", "worry") or draft.chance(0.25):
        phrase = node("VP", "(VB do)", node("RB", draft.word("not n't")), phrase)
    please = "(INTJ (UH please))" if draft.chance(0.5) else ""
    return node("S", please, trace("NP-SBJ", "*"), phrase, draft.pick([STOP, STOP, "(. !)"]))


def _price(draft: Draft) -> str:
    buyer = noun_phrase(draft, KINDS["customer"], True)
    goods = nouns.simple(draft, KINDS[draft.word("clothing product gear ticket book furniture tool")])
    amount = node("CD", draft.word("5 12 20 45 80 150 300 1,200 2.50 9.99 18.75"))
    cost = node("NP", "($ $)", amount, "(-NONE- *U*)")
    paid = node("VP", "(VBD paid)", cost, node("PP-CLR", "(IN for)", goods.labelled()))
    return node("S", buyer.labelled("NP-SBJ"), paid, STOP)


def _change(draft: Draft) -> str:
    figure = Nominal(nouns.noun(draft, KINDS["figure"], True, 0), "plural")
    if draft.chance(0.5):
        figure = figure.followed_by(nouns.prepositional(draft, "at:firm").replace("PP-CLR", "PP-LOC"))
    amount = node("CD", draft.word("2 3 5 8 10 25 0.4 1.5 3.2 7.5"))
    extent = node("NP-EXT", amount, node("NN", draft.word("% percent")))
    moved = node("VP", verb(draft.word("rise fall climb drop"), "VBD"), extent, time(draft, "past"))
    return node("S", figure.labelled("NP-SBJ"), moved, STOP)


def _transitive(draft: Draft) -> list[Event]:
    return [event for event in draft.topic if event.object]


def _by_people(draft: Draft) -> list[Event]:
    return [event for event in draft.topic if event.subject.family == "person"]


def _by_agents(draft: Draft) -> list[Event]:
    return [event for event in draft.topic if event.subject.family in ("person", "animal", "group")]


def _two_deeds(draft: Draft) -> tuple[Event, Event]:
    first = draft.event(_by_agents(draft))
    return first, draft.event([event for event in EVENTS if event.subject == first.subject])


def _speaker(draft: Draft) -> Nominal:
    kind = draft.event(_by_people(draft)).subject
    options = [nouns.definite(draft, kind), nouns.name(draft), nouns.pronoun(draft, kind, True)]
    return draft.pick(options)


def _something(draft: Draft) -> Kind:
    event = draft.event(draft.topic)
    return draft.pick([event.subject, event.object or event.subject])


_SENTENCES = {
    _statement: 34,
    _fronted: 5,
    _passive: 6,
    _description: 8,
    _identity: 1,
    _existence: 3,
    _two_clauses: 3,
    _two_predicates: 4,
    _subordination: 6,
    _report: 6,
    _quotation: 3,
    _control: 6,
    _request: 2,
    _sequence: 1,
    _introduction: 2,
    _yes_or_no: 3,
    _why_or_when: 2,
    _who_or_what: 3,
    _command: 2,
    _price: 1,
    _change: 1,
}
