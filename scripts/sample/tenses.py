"""Chains of auxiliaries, and the expressions of time that suit each tense."""

from typing import NamedTuple

from sample.nouns import number
from sample.words import node
from sample.world import Draft

TENSES = {
    "present": 11,
    "past": 8,
    "progressive": 2,
    "past progressive": 1,
    "perfect": 2,
    "past perfect": 1,
    "perfect progressive": 1,
    "future": 2,
    "modal": 2,
    "modal perfect": 1,
}
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
_MONTHS = "January February March April May June July August September October November December"
_BE = {"VB": "(VB be)", "VBN": "(VBN been)", "VBG": "(VBG being)"}


class Chain(NamedTuple):
    auxiliaries: list[str]
    tag: str  # of the verb that follows them
    negation: str = ""

    def over(self, phrase: str, inverted: bool = False) -> str:
        """The VP that has `phrase` at the bottom. If inverted, the first auxiliary is left to the caller."""
        for place in reversed(range(inverted, len(self.auxiliaries))):
            phrase = node("VP", self.auxiliaries[place], "" if place else self.negation, phrase)
        return phrase


def be(tag: str, agreement: str) -> str:
    if tag == "VBD":
        return node(tag, "were" if agreement == "plural" else "was")
    present = {"first": "(VBP am)", "third": "(VBZ is)", "plural": "(VBP are)"}
    return _BE.get(tag) or present[agreement]


def chain(draft: Draft, tense: str, agreement: str, needs_auxiliary: bool = False) -> Chain:
    third = agreement == "third"
    have = "(VBZ has)" if third else "(VBP have)"
    if tense == "present":
        do = "(VBZ does)" if third else "(VBP do)"
        return Chain([do], "VB") if needs_auxiliary else Chain([], "VBZ" if third else "VBP")
    if tense == "past":
        return Chain(["(VBD did)"], "VB") if needs_auxiliary else Chain([], "VBD")
    return {
        "progressive": Chain([be("VBP", agreement)], "VBG"),
        "past progressive": Chain([be("VBD", agreement)], "VBG"),
        "perfect": Chain([have], "VBN"),
        "past perfect": Chain(["(VBD had)"], "VBN"),
        "perfect progressive": Chain([have, _BE["VBN"]], "VBG"),
        "future": Chain(["(MD will)"], "VB"),
        "modal": Chain([node("MD", draft.word("can can could may might must should would"))], "VB"),
        "modal perfect": Chain([node("MD", draft.word("could might must should")), "(VB have)"], "VBN"),
    }[tense]


def negated(draft: Draft, positive: Chain) -> Chain:
    first, *rest = positive.auxiliaries
    if draft.chance(0.5) or first in ("(VBP am)", "(MD may)", "(MD might)"):
        return positive._replace(negation="(RB not)")
    first = {"(MD will)": "(MD wo)", "(MD can)": "(MD ca)"}.get(first, first)
    return Chain([first, *rest], positive.tag, "(RB n't)")


def time(draft: Draft, tense: str) -> str:
    day, month = node("NNP", draft.word(_DAYS)), node("NNP", draft.word(_MONTHS))
    year = node("CD", str(draft.pick(range(1985, 2020))))
    date = node("NP", month, node("CD", str(draft.pick(range(1, 29)))))
    unit = node("NN", draft.word("week month year summer winter"))
    units = node("NP", number(draft), node("NNS", draft.word("minutes hours days weeks months years")))
    part = node("NN", draft.word("morning afternoon evening"))
    hour = node("NP", node("NN", draft.word("night night dawn dusk noon midnight")))
    either_way = [_at("on", node("NP", day)), _at("in", node("NP", month)), _at("on", date), _at("at", hour)]
    if tense in ("past", "past progressive", "modal perfect"):
        options = [
            *either_way,
            "(NP-TMP (NN yesterday))",
            "(NP-TMP (JJ last) (NN night))",
            node("NP-TMP", "(JJ last)", unit),
            node("ADVP-TMP", units, "(RB ago)"),
            _at("in", node("NP", year)),
            _at("on", node("NP", date, "(, ,)", node("NP", year))),
        ]
    elif tense == "present":
        every = node("NP-TMP", "(DT every)", draft.pick([part, unit, day, "(NN day)", "(NN night)"]))
        options = [every, _at("at", hour), _at("at", hour), _at("in", node("NP", "(DT the)", part))]
    elif tense in ("future", "modal"):
        soon = ["(NP-TMP (NN tomorrow))", "(NP-TMP (NN tonight))", "(ADVP-TMP (RB soon))"]
        options = [*either_way, *soon, node("NP-TMP", "(JJ next)", unit)]
    elif tense == "progressive":
        options = ["(ADVP-TMP (RB now))", "(NP-TMP (NN today))", node("NP-TMP", "(DT this)", part)]
    elif tense == "past perfect":
        options = [_at("by", node("NP", day)), _at("before", hour), node("NP-TMP", "(DT that)", part)]
    elif tense == "perfect":
        options = [node("NP-TMP", "(DT this)", unit), "(ADVP-TMP (RB again))", "(NP-TMP (NN today))"]
    else:
        options = [_at("for", units), _at("since", node("NP", draft.pick([day, month, year])))]
    return draft.pick(options)


def _at(preposition: str, when: str) -> str:
    return node("PP-TMP", node("IN", preposition), when)
