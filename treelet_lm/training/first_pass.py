"""The built-in parser. Its grammar comes from a sample of fixed size, however large the corpus."""

import numpy as np

from treelet_lm.estimation.rows import RowLayout, counted, pack, unpack
from treelet_lm.events.contexts import Contexts
from treelet_lm.events.forest import forest_of_trees
from treelet_lm.parsing.grammar import learn_grammar, moves_in, unary_depth_of
from treelet_lm.parsing.parser import Parser
from treelet_lm.parsing.tagging import learn_tagger
from treelet_lm.training.census import Pairs
from treelet_lm.training.shards import Corpus

_GRAMMAR_WORDS = 2_000_000


def learn_parser(corpus: Corpus, contexts: Contexts, pairs: Pairs) -> Parser:
    alphabet = contexts.alphabet
    layout = RowLayout.for_sizes([len(alphabet)] * 4)
    runs, unary_depth = [], 0
    for trees, _ in corpus.nonempty_sample(_GRAMMAR_WORDS / pairs.count.sum()):
        forest = forest_of_trees(alphabet.of_nodes(trees), trees.word, trees.end)
        runs.append(counted(pack(moves_in(forest, alphabet.mark), np.arange(4), layout), layout).copy())
        unary_depth = max(unary_depth, unary_depth_of(forest))
    moves, counts = unpack(counted(np.concatenate(runs), layout), layout)
    grammar = learn_grammar(moves, counts, alphabet, unary_depth)
    return Parser(grammar, learn_tagger(*pairs, contexts.vocabulary, grammar.kind))
