"""Finds short finite clauses in Penn trees, and cuts each into subject, verbs, object and the rest."""

from collections.abc import Iterator
from typing import NamedTuple

from nltk import Tree

Token = tuple[str, str]  # a word and its tag

FINITE = ("VBZ", "VBP", "VBD", "MD")
_MOST_WORDS, _MOST_IN_NOUN_PHRASE = 14, 7
_MODIFIERS = ("PP", "ADVP", "SBAR", "RB")


class NounPhrase(NamedTuple):
    before: list[Token]
    head: Token
    after: list[Token]

    def tokens(self) -> list[Token]:
        return [*self.before, self.head, *self.after]


class Clause(NamedTuple):
    subject: NounPhrase
    verbs: list[Token]  # from the finite one to the main one, with what stands between them
    object: NounPhrase | None
    rest: list[Token]
    frame: str  # the label of what follows the main verb, if anything does

    def predicate(self) -> list[Token]:
        return [*self.verbs, *(self.object.tokens() if self.object else []), *self.rest]

    def tokens(self) -> list[Token]:
        return [*self.subject.tokens(), *self.predicate()]


def clauses_in(tree: Tree) -> Iterator[Clause]:
    """Clauses that can stand as sentences, so none with a gap."""
    relatives = [sbar[-1] for sbar in tree.subtrees(lambda node: node.label() == "SBAR") if sbar[0].label() == "WHNP"]
    for node in tree.subtrees(lambda node: node.label() == "S" and node not in relatives):
        labels = [child.label() for child in node]
        if "VP" in labels[1:] and labels[labels.index("VP") - 1] == "NP":
            clause = _clause(node[labels.index("VP") - 1], node[labels.index("VP")])
            if clause and all(tag[0].isalpha() and word[0] != "-" for word, tag in clause.tokens()):
                yield clause


def _clause(noun_phrase: Tree, phrase: Tree) -> Clause | None:
    subject, verbs = _noun_phrase(noun_phrase), []
    while (labels := [child.label() for child in phrase]).count("VP") == 1 and labels[-1] == "VP":
        verbs, phrase = verbs + [token for child in phrase[:-1] for token in child.pos()], phrase[-1]
    if not subject or not labels[0].startswith("VB") or "CC" in labels:
        return None
    verbs, after = verbs + phrase[0].pos(), phrase[1 : labels.index(",") if "," in labels else None]
    frame = after[0].label() if after else ""
    direct = _noun_phrase(after.pop(0)) if frame == "NP" else None
    if verbs[0][1] not in FINITE or (frame == "NP" and not direct) or (not frame and verbs[-1][0] == "said"):
        return None
    while True:
        clause = Clause(subject, verbs, direct, [token for child in after for token in child.pos()], frame)
        if len(clause.tokens()) <= _MOST_WORDS:
            return clause
        if len(after) <= (not direct) or after.pop().label() not in _MODIFIERS:
            return None


def _noun_phrase(phrase: Tree) -> NounPhrase | None:
    """With its first modifier, if that is short."""
    if any(child.label() == "CC" for child in phrase):
        return None
    if phrase[0].label() == "NP" and phrase[0].pos()[-1][1] != "POS":
        base = _noun_phrase(phrase[0])
        if base and len(phrase) > 1 and phrase[1].label() in ("PP", "SBAR", "VP"):
            longer = base._replace(after=base.after + phrase[1].pos())
            return longer if len(longer.tokens()) <= _MOST_IN_NOUN_PHRASE else base
        return base
    *before, head = phrase.pos()
    return NounPhrase(before, head, []) if head[1].startswith("NN") or head[1] in ("PRP", "EX") else None
