"""Context-free grammars, read and written in Johnson's form or NLTK's.

1 0.01 VP --> V NP                 Johnson's: [weight [alpha]] Parent --> Child ...
VP -> V NP [0.7] | 'sleeps' [0.3]  NLTK's: words are quoted, and weights are optional
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np

from treelet_lm.corpus.sources import one_source, read_lines
from treelet_lm.errors import InputError
from treelet_lm.language.plain import split_tokens
from treelet_lm.support.files import PathLike, replacing
from treelet_lm.support.progress import log

ALPHAS = (1e-100, 1e9)  # beyond these, logarithms overflow or counts vanish in rounding

_ARROW = "-->"
_FORMS = "write '[weight [alpha]] Parent --> Child ...', or NLTK's \"Parent -> Child 'word' | ...\""
_NO_BREAK = "a no-break space does not part symbols"
_START = re.compile(r"%\s*start\s+(\S+)|Grammar with \d+ productions \(start state = (\S+)\)")
_NLTK_RULE = re.compile(r"(\S+?)\s*(?:(?<!-)->|→)(.*)")
_NLTK_PART = re.compile(
    r"""\s*(?:(?P<bar>\|)|\[(?P<weight>[^\]]*)\]|(?P<word>'[^']*'|"[^"]*")|(?P<comment>\#.*)"""
    r"""|(?P<name>[^\s'"|\[\]]+)|(?P<stray>.))"""
)


class Symbol(NamedTuple):
    name: str
    is_word: bool


class Rule(NamedTuple):
    parent: str
    children: tuple[Symbol, ...]
    weight: float | None = None  # shapes the first trees only
    alpha: float | None = None  # overrides the sampler's
    line: int = 0


@dataclass(frozen=True)
class Grammar:
    name: str  # for messages
    start: str
    rules: list[Rule]  # distinct, and none is empty
    nltk_form: bool = False

    def nonterminals(self) -> list[str]:
        """Each after those that it rewrites to by a unary rule. A unary cycle is an error."""
        below: dict[str, dict[str, int]] = {rule.parent: {} for rule in self.rules}
        for rule in self.rules:
            for child in rule.children:
                if not child.is_word:
                    below.setdefault(child.name, {})
                    if len(rule.children) == 1:
                        below[rule.parent][child.name] = rule.line
        try:
            return list(TopologicalSorter(below).static_order())
        except CycleError as error:
            cycle = error.args[1][::-1]
            raise InputError(
                f"{self.name}, line {below[cycle[0]][cycle[1]]}: the unary cycle {' --> '.join(cycle)} "
                "gives a sentence endless trees; remove one of its rules"
            ) from None

    def prefers_rules(self) -> bool:
        """Whether the weights favour some rules of a parent over others."""
        weighted = {(rule.parent, 1 if rule.weight is None else rule.weight) for rule in self.rules}
        return len(weighted) > len(dict(weighted))

    def lines(self) -> Iterator[str]:
        """The grammar in the form that it was read in."""
        if self.nltk_form and self.start != self.rules[0].parent:
            yield f"%start {self.start}"
        for rule in self.rules:
            if self.nltk_form:
                children = " ".join(_quoted(name) if is_word else name for name, is_word in rule.children)
                # NLTK reads no exponents.
                weight = "" if rule.weight is None else f" [{np.format_float_positional(rule.weight, trim='0')}]"
                yield f"{rule.parent} -> {children}{weight}"
            else:
                numbers = [1 if rule.weight is None else rule.weight, *filter(None, [rule.alpha])]
                children = " ".join(child.name for child in rule.children)
                yield f"{' '.join(map(str, numbers))}\t{rule.parent} {_ARROW} {children}"

    def save(self, path: PathLike) -> None:
        with replacing(path) as file:
            file.writelines(f"{line}\n".encode() for line in self.lines())


def tokens_of(line: str) -> list[str]:
    """The same for a grammar's lines and for sentences, so that their words match."""
    return split_tokens(unicodedata.normalize("NFC", line))


def read_grammar(path: PathLike, encoding: str = "utf-8") -> Grammar:
    source = one_source(path, "grammar", encoding)
    return parse_grammar(read_lines(source), source.name)


def parse_grammar(lines: Iterable[str] | str, name: str = "the grammar") -> Grammar:
    """The first rule settles the form, and its parent is the start symbol unless `%start` names another."""
    rules: list[Rule] = []
    start, nltk_form, held = None, False, ""
    for number, line in enumerate([*(lines.split("\n") if isinstance(lines, str) else lines), ""], 1):
        tokens = tokens_of(held + line)
        text, held = " ".join(tokens), ""
        if not tokens or (text.startswith("#") and tokens[:2] != ["#", _ARROW]):  # `#` is a Penn tag
            continue
        if directive := _START.fullmatch(text):
            start, nltk_form = directive[1] or directive[2], nltk_form or not rules
            continue
        nltk_form = nltk_form or (not rules and _ARROW not in tokens[:4])
        if nltk_form and text.endswith("\\"):
            held = text[:-1] + " "
            continue
        try:
            rules += _nltk_rules(text, number) if nltk_form else [_johnson_rule(tokens, number)]
        except ValueError as error:
            hint = f"; note that {_NO_BREAK}" if "\xa0" in text else ""
            raise InputError(f"{name}, line {number}: {error}{hint}") from None
    if not rules:
        raise InputError(f"{name}: there are no rules; {_FORMS}")
    parents = {rule.parent for rule in rules}
    if start and (start not in parents or not nltk_form):
        raise InputError(f"{name}: %start must name the parent of a rule in NLTK's form, and {start} is none")
    if not nltk_form:
        symbols = {parent: Symbol(parent, False) for parent in parents}
        rules = [
            rule._replace(children=tuple(symbols.get(child.name, child) for child in rule.children)) for rule in rules
        ]
    _warn_of_slips(name, rules, parents, nltk_form)
    return Grammar(name, start or rules[0].parent, _without_repeats(name, rules), nltk_form)


def _johnson_rule(tokens: list[str], line: int) -> Rule:
    """Its children are all words, until it is known which symbols have rules."""
    if _ARROW not in tokens[1:4]:
        raise ValueError(f"expected '[weight [alpha]] Parent {_ARROW} Child ...', as in the first rule")
    arrow = tokens.index(_ARROW, 1)
    if _ARROW in tokens[arrow + 1 :]:
        raise ValueError("there are two arrows; put each rule on its own line")
    weight, alpha, *_ = [*map(_number, tokens[: arrow - 1]), None, None]
    if alpha is not None and not ALPHAS[0] <= alpha <= ALPHAS[1]:
        raise ValueError(f"alpha is {alpha:g}; give one from {ALPHAS[0]:g} to {ALPHAS[1]:g}, or none")
    children = [Symbol(token, True) for token in tokens[arrow + 1 :]]
    return _rule(tokens[arrow - 1], children, weight, alpha, line)


def _nltk_rules(text: str, line: int) -> Iterator[Rule]:
    rule = _NLTK_RULE.fullmatch(text)
    if not rule:
        raise ValueError(f"this is not a rule; {_FORMS}, with one form for the whole file")
    children: list[Symbol] = []
    weight = None
    for part in _NLTK_PART.finditer(rule[2]):
        if part["stray"] or part["name"] in ("->", _ARROW):
            raise ValueError(f"a stray {part[0].strip()}; close each quote, and put one arrow on a line")
        if part["weight"] is not None:
            weight = _number(part["weight"])
        elif part["name"]:
            children.append(Symbol(part["name"], False))
        elif part["word"]:  # 'New York' can only match as two words
            children += [Symbol(word, True) for word in tokens_of(part["word"][1:-1])]
        elif part["bar"]:
            yield _rule(rule[1], children, weight, None, line)
            children, weight = [], None
    yield _rule(rule[1], children, weight, None, line)


def _rule(parent: str, children: list[Symbol], weight: float | None, alpha: float | None, line: int) -> Rule:
    if not children:
        raise ValueError(f"{parent} rewrites to nothing; drop this, and add rules that leave {parent} out")
    return Rule(parent, tuple(children), weight, alpha, line)


def _number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not 0 <= value < math.inf:
        raise ValueError(f"{text[:40]!r} stands where a weight belongs; write a number such as 1, 0.5 or 1e-5")
    return value


def _quoted(word: str) -> str:
    return f'"{word}"' if "'" in word else f"'{word}'"


def _without_repeats(name: str, rules: list[Rule]) -> list[Rule]:
    distinct: dict[tuple[str, tuple[Symbol, ...]], Rule] = {}
    repeats = []
    for rule in rules:
        first = distinct.setdefault((rule.parent, rule.children), rule)
        if (first.weight, first.alpha) != (rule.weight, rule.alpha):
            raise InputError(
                f"{name}, line {rule.line}: this repeats a rule of line {first.line} with other numbers; "
                "keep one of the two"
            )
        if first is not rule:
            repeats.append(rule.line)
    if repeats:
        log.warning("%s, line %d: a repeated rule counts once (%d in all).", name, repeats[0], len(repeats))
    return list(distinct.values())


def _warn_of_slips(name: str, rules: list[Rule], parents: set[str], nltk_form: bool) -> None:
    """Name the first child that is valid as it stands, but more likely a slip."""
    true_words = {rule.children[0].name for rule in rules}  # neither a bar nor a comment could stand first
    for rule in rules:
        for child, is_word in rule.children:
            if not is_word and child not in parents:
                doubt = "has no rules, so no tree can use it; quote it if it is a word"
            elif not nltk_form and is_word and child[0] in "|#" and child not in true_words:
                doubt = "is read as a word; with -->, each rule and each comment has its own line"
            elif is_word and "\xa0" in child and parents.intersection(child.split()):
                doubt = f"is read as one word, since {_NO_BREAK}"
            else:
                continue
            log.warning("%s, line %d: %s %s.", name, rule.line, child, doubt)
            return
