"""Noun phrases without clauses in them, and prepositional phrases."""

from typing import NamedTuple

from sample.words import node, plural
from sample.world import KINDS, Draft, Kind

_FIRST_NAMES = "Ada Ben Clara Diego Elena Farid Grace Hugo Ines Jonas Keiko Leo Maya Nina Omar Priya Sam Tom"
_SURNAMES = "Baker Chen Costa Haddad Ivanov Kim Lopez Meyer Novak Okafor Patel Reed"
_CITIES = "Boston Cairo Chicago Dublin Lima Lisbon London Madrid Oslo Paris Rome Tokyo"
_NUMBERS = "two two three three four five six seven eight ten twelve twenty 15 40"
_DIRECTIONS = ("across", "along", "from", "into", "over", "through", "to")
_SUBJECT_PRONOUNS = {"I": "first", "you": "plural", "he": "third", "she": "third", "we": "plural"}


class Nominal(NamedTuple):
    children: str  # the inside of an NP, so that the caller can choose its label
    agreement: str  # first or third, which are singular, or plural

    def labelled(self, label: str = "NP") -> str:
        return node(label, self.children)

    def followed_by(self, *modifiers: str) -> "Nominal":
        return Nominal(" ".join([self.labelled(), *modifiers]), self.agreement)


def noun(draft: Draft, kind: Kind, many: bool, adjective_chance: float = 0.25) -> str:
    """A noun, perhaps after an adjective, with no determiner."""
    *compound, head = draft.pick(kind.nouns).split("_")
    words = [node("JJ", draft.pick(kind.adjectives))] if draft.chance(adjective_chance) else []
    words += [node("NN", word) for word in compound]
    return " ".join([*words, node("NNS", plural(head)) if many else node("NN", head)])


def is_many(draft: Draft, kind: Kind) -> bool:
    return draft.chance({"mass": 0, "place": 0.1, "group": 0.25}.get(kind.family, 0.5))


def definite(draft: Draft, kind: Kind) -> Nominal:
    many = is_many(draft, kind)
    return Nominal(f"(DT the) {noun(draft, kind, many)}", "plural" if many else "third")


def simple(draft: Draft, kind: Kind) -> Nominal:
    """A noun with a determiner that agrees with it."""
    many = is_many(draft, kind)
    words = " ".join(filter(None, [_determiner(draft, kind, many), noun(draft, kind, many)]))
    return Nominal(words, "plural" if many else "third")


def linked(draft: Draft, kind: Kind) -> Nominal:
    """A noun and a PP, whose own noun may differ from it in number."""
    if not kind.links:
        return simple(draft, kind)
    preposition, other = draft.pick(kind.links).split(":")
    head = definite(draft, kind)
    # One owl is not in several barns, though it may be near them.
    in_one_place = head.agreement == "third" and preposition in ("in", "at", "on", "from", "of")
    many = not in_one_place and KINDS[other].family != "mass" and draft.chance(0.45)
    inner = node("NP", "(DT the)", noun(draft, KINDS[other], many, 0.15))
    label = "PP" if preposition in ("of", "about", "with", "for", "from", "to", "against") else "PP-LOC"
    return head.followed_by(node(label, _preposition(preposition), inner))


def coordinated(draft: Draft, kind: Kind) -> Nominal:
    chosen = draft.pick(kind.nouns)
    others = [other for other in kind.nouns if chosen not in other and other not in chosen]
    if not others:
        return simple(draft, kind)
    first, second = (definite(draft, kind._replace(nouns=some)) for some in ([chosen], others))
    return Nominal(f"{first.labelled()} (CC and) {second.labelled()}", "plural")


def partitive(draft: Draft, kind: Kind) -> Nominal:
    if kind.family in ("mass", "place"):
        return simple(draft, kind)
    whole = node("PP", "(IN of)", node("NP", "(DT the)", noun(draft, kind, True)))
    parts = [("(CD one)", "third"), ("(DT each)", "third"), ("(DT some)", "plural"), ("(JJS most)", "plural")]
    return Nominal(*draft.pick(parts)).followed_by(whole)


def name(draft: Draft) -> Nominal:
    first, last = node("NNP", draft.word(_FIRST_NAMES)), node("NNP", draft.word(_SURNAMES))
    title = node("NNP", draft.word("Mr. Mrs. Ms. Dr."))
    return Nominal(draft.pick([first, first, f"{first} {last}", f"{title} {last}"]), "third")


def apposition(draft: Draft, kind: Kind) -> Nominal:
    """Ends in a comma, so it suits only a subject."""
    role = node("NP", node("DT", draft.word("a the")), noun(draft, kind, False, 0.7))
    return name(draft).followed_by("(, ,)", role, "(, ,)")


def pronoun(draft: Draft, kind: Kind, is_subject: bool) -> Nominal:
    if not is_subject:
        word = draft.word("him her them me us" if kind.family == "person" else "it")
        return Nominal(node("PRP", word), "third")
    options = _SUBJECT_PRONOUNS if kind.family == "person" else {"it": "third"}
    word, agreement = draft.pick([*options.items(), ("they", "plural")])
    return Nominal(node("PRP", word), agreement)


def prepositional(draft: Draft, link: str, inner: str = "") -> str:
    """The PP of a verb, around `inner` if that is given."""
    preposition, other = link.rstrip("?").split(":")
    kind = KINDS[other]
    if kind.family == "place" or preposition in ("into", "over", "on", "under") and other != "plan":
        function = "DIR" if preposition in _DIRECTIONS else "LOC"
    else:
        function = {"with": "MNR"}.get(preposition, "CLR")
    if not inner and other == "town" and draft.chance(0.4):
        inner = node("NP", node("NNP", draft.word(_CITIES)))
    inner = inner or draft.pick([definite, definite, simple])(draft, kind).labelled()
    return node(f"PP-{function}", _preposition(preposition), inner)


def number(draft: Draft) -> str:
    return node("CD", draft.word(_NUMBERS))


def _preposition(word: str) -> str:
    return node("TO" if word == "to" else "IN", word)


def _determiner(draft: Draft, kind: Kind, many: bool) -> str:
    can_be_owned = kind.family == "thing" and kind.name not in ("storm", "nest", "egg", "young")
    if kind.name == "relative" or (can_be_owned and draft.chance(0.12)):
        if draft.chance(0.3):
            return node("NP", name(draft).children, "(POS 's)")
        return node("PRP$", draft.word("my your his her our their"))
    if kind.family == "mass":
        return draft.pick(["(DT the)", "(DT the)", "(DT some)", "", ""])
    if kind.family == "place" and not many:
        return node("DT", draft.word("the the the a this"))
    if not many:
        return node("DT", draft.weighted({"the": 9, "a": 7, "this": 2, "that": 2, "every": 1, "another": 1}))
    determiners = {"(DT the)": 7, "": 7, "(DT these)": 2, "(DT those)": 2, "(DT some)": 2, number(draft): 2}
    quantifiers = ["(JJ many)", "(JJ several)", "(DT a) (JJ few)", "(DT both)", "(PDT all) (DT the)"]
    return draft.weighted(determiners | {draft.pick(quantifiers): 3})
