"""The model's best tree of a sentence, with all that a set of features may ask about it."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from treelet_lm.events.config import DEFAULT_MIX
from treelet_lm.events.vocabulary import Vocabulary
from treelet_lm.explaining.analysis import node_logs
from treelet_lm.labels import category
from treelet_lm.lines.records import LOG10_OF_E
from treelet_lm.lines.sentences import Tokens
from treelet_lm.model.model import Model
from treelet_lm.parsers.own_parses import own_parses
from treelet_lm.scoring.pruning import PARSING_BEAM
from treelet_lm.support.arrays import Array, starts_of
from treelet_lm.support.strings import Strings
from treelet_lm.transforms.head_rules import head_words
from treelet_lm.trees import PHRASE

JUDGING_MIX = "judging"


class Parse(NamedTuple):
    """Nodes are in preorder, and a tag and its word are one node. Logarithms are to base 10."""

    labels: list[str]  # per node, in the model's symbols
    categories: list[str]  # per node: its label without marks
    children: list[list[int]]  # per node
    parents: list[int]  # per node; the root is its own
    spans: list[tuple[int, int]]  # per node: the place of its first word, and that after its last
    heads: list[int]  # per node: the tag that heads it
    logs: dict[str, Array]  # by mix, first that which chose the tree. Per node: the probability of its children or word
    tags: list[int]  # per word: its node
    tokens: Tokens
    words: list[str]  # in lower case, and an unknown one as its class
    is_unknown: Array  # per word
    unigram: Array  # per word, without its spelling
    spelling: Array  # per word

    @property
    def phrases(self) -> list[int]:
        return [node for node, children in enumerate(self.children) if children]

    def rule(self, node: int, names: list[str]) -> str:
        return f"{names[node]} → {' '.join(names[child] for child in self.children[node])}"


def parsing_mix(model: Model) -> str:
    return JUDGING_MIX if JUDGING_MIX in model.contents.contexts.config.mixes else DEFAULT_MIX


def words_of(vocabulary: Vocabulary, ids: Array) -> list[str]:
    """As `Parse.words` has them."""
    known = vocabulary.lexicon.strings.take(ids).rewritten(vocabulary.language.lowered).tolist()
    return [f"<unknown: {word[1:].removesuffix(' -')}>" if word.startswith("\t") else word for word in known]


def best_parses_of(model: Model, sentences: list[Tokens]) -> list[Parse]:
    contexts, vocabulary, first = model.contents.contexts, model.vocabulary, parsing_mix(model)
    trees, _ = own_parses(model.contents, sentences, 1, first, PARSING_BEAM)
    ids, spelling = vocabulary.encode(Strings.of(token for tokens in sentences for token in tokens))
    mixes = dict.fromkeys([first, *contexts.config.mixes])
    logs = {mix: LOG10_OF_E * node_logs(model.scorer(mix), trees) for mix in mixes}
    heads, before = head_words(trees, vocabulary.language.heads), starts_of(trees.word != PHRASE)
    words, unigram = words_of(vocabulary, ids), LOG10_OF_E * vocabulary.log_unigram(ids)
    parses = []
    for tokens, (root, end) in zip(sentences, pairwise(trees.roots.tolist()), strict=True):
        nodes, own = slice(root, end), slice(before[root], before[end])
        labels = [trees.labels[label] for label in trees.label[nodes].tolist()]
        parents = [0, *(trees.parent[root + 1 : end] - root).tolist()]
        children: list[list[int]] = [[] for _ in labels]
        for node, parent in enumerate(parents[1:], 1):
            children[parent].append(node)
        spans = np.array([before[nodes], before[trees.end[nodes]]]) - own.start
        parse = Parse(
            labels,
            list(map(category, labels)),
            children,
            parents,
            list(zip(*spans.tolist(), strict=True)),
            (heads[nodes] - root).tolist(),
            {mix: values[nodes] for mix, values in logs.items()},
            [node for node, below in enumerate(children) if not below],
            tokens,
            words[own],
            ids[own] < vocabulary.first_word,
            unigram[own],
            LOG10_OF_E * spelling[own],
        )
        parses.append(parse)
    return parses
