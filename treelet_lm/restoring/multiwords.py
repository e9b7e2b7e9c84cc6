"""Splitting a token into its words as a treebank would, such as French `du` into `de` and `le`.

A token that the treebank has is split as it was there. Any other may follow a rule, which keeps a stem and rewrites
what stands around it. Spanish `comiéndolo`, of `comiendo` and `lo`, gives the rule that `…éndolo` is `…endo` and `lo`.
A classifier learns from the treebank's distinct tokens which rule to follow, if any.
"""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np

from treelet_lm.corpus.conll_as_written import Word, Words
from treelet_lm.restoring.classifier import Classifier
from treelet_lm.support.arrays import Array

_STEM = "\t"  # its place in a rule's words
_SHORTEST_STEM, _LONGEST_AFFIX, _LEAST_USES = 2, 12, 2


class _Rule(NamedTuple):
    prefix: str
    suffix: str
    forms: tuple[str, ...]

    def applied(self, token: str) -> tuple[str, ...]:
        stem = token.removeprefix(self.prefix).removesuffix(self.suffix)
        return tuple(form.replace(_STEM, stem) for form in self.forms)

    @property
    def host(self) -> int:
        """The place of the word that holds the stem."""
        return next(place for place, form in enumerate(self.forms) if _STEM in form)


class Splitter:
    def __init__(self, tokens: Counter[tuple[str, Words]]) -> None:
        self._seen: dict[str, Counter[Words]] = defaultdict(Counter)
        self._rules: dict[_Rule, Counter[Words]] = defaultdict(Counter)
        self._uses: dict[str, list[tuple[str, str]]] = defaultdict(list)  # a word's tokens and tags, commonest first
        for (token, words), count in tokens.most_common():
            self._seen[token][words] = count
            for word in words:
                self._uses[word.form.lower()].append((token, word.tag))
            if len(words) > 1:
                self._rules[_rule_of(token, words)][tuple(word._replace(form="") for word in words)] += 1
        self._by_affixes: dict[tuple[str, str], list[_Rule]] = defaultdict(list)
        for rule, uses in self._rules.items():
            if uses.total() >= _LEAST_USES:
                self._by_affixes[rule.prefix, rule.suffix].append(rule)
        cases = [(token, rule) for token in self._seen for rule in self._rules_for(token)]
        labels = ["split" * (rule.applied(token) in map(_forms, self._seen[token])) for token, rule in cases]
        self._classifier = Classifier(*self._features(cases), labels) if cases else None

    def words(self, token: str, tag: str) -> Words:
        """`tag` was predicted for the whole token. It decides among the ways in which the token was seen."""
        if token in self._seen:
            return _likeliest(self._seen[token], tag)
        if token.lower() in self._seen:
            first, *others = _likeliest(self._seen[token.lower()], tag)
            return first._replace(form=first.form.capitalize()), *others
        if not (self._classifier and (rules := list(self._rules_for(token)))):
            return (Word(token, tag),)
        chances = self._classifier.predict(*self._features([(token, rule) for rule in rules]))[1]
        if chances.max() < 0.5:
            return (Word(token, tag),)
        rule = rules[chances.argmax()]
        words = _likeliest(self._rules[rule], tag, self._tag_elsewhere(token, rule), rule.host)
        return tuple(word._replace(form=form) for word, form in zip(words, rule.applied(token), strict=True))

    def _rules_for(self, token: str) -> Iterator[_Rule]:
        room = len(token) - _SHORTEST_STEM
        for before in range(min(room, _LONGEST_AFFIX) + 1):
            for after in range(min(room - before, _LONGEST_AFFIX) + 1):
                yield from self._by_affixes.get((token[:before], token[len(token) - after :]), ())

    def _tag_elsewhere(self, token: str, rule: _Rule) -> str:
        """The usual tag of the word that the rule would leave, in other tokens than this one."""
        uses = self._uses.get(rule.applied(token)[rule.host].lower(), ())
        return next((tag for other, tag in uses if other != token), "")

    def _features(self, cases: list[tuple[str, _Rule]]) -> tuple[Array, Array]:
        """For the classifier, to which all cases are of one kind."""
        rows = []
        for token, rule in cases:
            stem, tag = token.removeprefix(rule.prefix).removesuffix(rule.suffix), self._tag_elsewhere(token, rule)
            is_word = any(other != token for other, _ in self._uses.get(token.lower(), ()))
            general = [tag, bool(tag), is_word, min(len(stem), 6)]
            edges = [stem[:1], stem[:2], stem[-1:], stem[-2:], stem[-3:]]
            name = repr(rule)
            features = [*general, name, *(f"{name} {fact}" for fact in general + edges)]
            rows.append([zlib.crc32(f"{place} {feature}".encode()) for place, feature in enumerate(features)])
        return np.zeros(len(rows), np.uint32), np.array(rows, np.uint32)


def _forms(words: Iterable[Word]) -> tuple[str, ...]:
    return tuple(word.form for word in words)


def _rule_of(token: str, words: Words) -> _Rule:
    """The stem is the longest run of letters that the token shares with one of its words."""
    forms = list(_forms(words))
    matches = [SequenceMatcher(None, token, form).find_longest_match() for form in forms]
    host = max(range(len(forms)), key=lambda place: matches[place].size)
    in_token, in_word, size = matches[host]
    forms[host] = forms[host][:in_word] + _STEM + forms[host][in_word + size :]
    return _Rule(token[:in_token], token[in_token + size :], tuple(forms))


def _likeliest(counts: Counter[Words], tag: str, host_tag: str = "", host: int = 0) -> Words:
    """The commonest of those with the token's tag, or else of those in which the word at `host` has its own."""
    return max(
        counts,
        key=lambda words: ("_".join(word.tag for word in words) == tag, words[host].tag == host_tag, counts[words]),
    )
