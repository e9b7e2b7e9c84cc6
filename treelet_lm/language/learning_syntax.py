"""Learning from a treebank's phrases which child is the head, and which categories are nouns, verbs and clauses."""

import unicodedata
from collections import Counter

import numpy as np

from treelet_lm.labels import ROOT
from treelet_lm.language.language import Heads, Names, Roles
from treelet_lm.language.learning_words import TagCounts, categories_of
from treelet_lm.language.quotes import CLOSING, OPENING
from treelet_lm.support.arrays import Array
from treelet_lm.trees import PHRASE, Trees

_ROUNDS = 8
_PHRASE_AS_HEAD = 0.2  # a phrase's first weight, where a word has 1
_LEAST_WEIGHT = 1e-4


def learn_head_rules(trees: Trees, punctuation: Names) -> dict[str, str]:
    """For each phrase, its children's categories from the likeliest head to the least.

    Every phrase has one head. So a category that is there when no other candidate is must be a head, and one that
    always stands beside a head is none. Each round shares every phrase among its children by their weights, and
    then gives each pair of parent and child its mean share as its new weight.
    """
    names, kind = categories_of(trees)
    child = np.flatnonzero((trees.parent >= 0) & ~np.isin(names, list(punctuation))[kind])
    phrase = trees.parent[child]
    pairs, pair = np.unique(kind[phrase] * len(names) + kind[child], return_inverse=True)
    counts = np.bincount(pair)
    weight = np.bincount(pair, np.where(trees.word[child] == PHRASE, _PHRASE_AS_HEAD, 1)) / counts
    share = weight[pair]
    for _ in range(_ROUNDS):
        share = weight[pair] / np.bincount(phrase, weight[pair])[phrase]
        weight = (np.bincount(pair, share) + _LEAST_WEIGHT) / (counts + 1)
    # Among equals the head is on the side where heads usually are.
    rightwards = share * np.sign((child - phrase - 1) - (trees.end[phrase] - trees.end[child]))
    is_right = np.bincount(kind[phrase], rightwards, len(names)) > 0
    rules: dict[str, str] = {}
    for parent, head in zip(*np.divmod(pairs[np.argsort(-weight, kind="stable")], len(names)), strict=True):
        if names[parent] != ROOT and not {*"|;"}.intersection(names[head]):
            rules[names[parent]] = f"{rules.get(names[parent], 'right' if is_right[parent] else 'left')} {names[head]}"
    return dict(sorted(rules.items()))


def learn_word_roles(trees: Trees, head: Array, tagged: TagCounts, heads: Heads) -> Roles:
    """Verbs are the tags that often head a whole tree, and nouns the other tags that have many words.

    `head` is int32 per node: the preterminal that heads it.
    """
    names, kind = categories_of(trees)
    on_top = Counter(names[one] for one in kind[head[trees.roots[:-1]]].tolist())
    sizes = {tag: words.total() for tag, words in tagged.items() if tag not in heads.punctuation}
    usual = len(trees) / max(sum(sizes.values()), 1)
    verbs = {tag for tag in sizes if on_top[tag] > 1.5 * usual * sizes[tag] + len(trees) / 1000}
    others = {tag: len(tagged[tag]) for tag in sizes.keys() - verbs - heads.closed_tags}
    heading = Counter(names[one] for one in kind[np.unique(head[trees.word == PHRASE])].tolist())
    nouns = {tag for tag, size in others.items() if 10 * size > sum(others.values()) and 2 * heading[tag] > sizes[tag]}
    signs = {word for tag in heads.punctuation for word in tagged[tag] if len(word) == 1}
    opening, closing = ({sign for sign in signs if unicodedata.category(sign) == side} for side in ("Ps", "Pe"))
    if any(OPENING in tagged[tag] for tag in heads.punctuation):
        first, second = _quotes_in_order(trees)
        opening, closing = opening | {first}, closing | {second}
    return Roles(
        nouns=Names(nouns),
        verbs=Names(verbs),
        opening_words=Names({*opening, "-LRB-", "-LSB-", "-LCB-"}),
        closing_words=Names({*closing, "-RRB-", "-RSB-", "-RCB-"}),
    )


def _quotes_in_order(trees: Trees) -> tuple[str, str]:
    """As most sentences with two quotes have them. Leaves are spelled by shape, so `»so«` starts with a closing one."""
    pairs = Counter(tuple(word for word in words if word in (OPENING, CLOSING)) for words in trees.sentences())
    return (CLOSING, OPENING) if pairs[CLOSING, OPENING] > pairs[OPENING, CLOSING] else (OPENING, CLOSING)


def with_clause_roles(trees: Trees, roles: Roles) -> Roles:
    """From transformed trees. Mostly, a subject holds a noun, and a clause a verb or a predicate.

    A predicate holds a verb too, but stands after a subject in a phrase that has no verb of its own.
    """
    names, kind = categories_of(trees)
    child = np.flatnonzero(trees.parent >= 0)
    is_phrase = (trees.word == PHRASE) & (trees.parent >= 0)

    def named(categories: Names) -> Array:
        return np.isin(names, list(categories))[kind]

    def holding(marked: Array) -> Array:
        return np.bincount(trees.parent[child], marked[child], len(kind)) > 0

    def mostly(marked: Array) -> Names:
        hits, all_of = (np.bincount(kind[nodes], minlength=len(names)) for nodes in (marked & is_phrase, is_phrase))
        return Names(names[one] for one in np.flatnonzero(2 * hits > all_of))

    has_verb = holding(named(roles.verbs))
    verbal = mostly(has_verb)
    subjects = roles.nouns | (mostly(holding(named(roles.nouns))) - verbal)
    beside_subject = (holding(named(subjects)) & ~has_verb & ~named(subjects))[trees.parent]
    predicates = mostly(named(verbal) & beside_subject)
    clauses = (verbal | mostly(holding(named(predicates)))) - predicates
    return roles._replace(clauses=clauses, subjects=subjects - clauses, predicates=predicates)
