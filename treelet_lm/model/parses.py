"""A model's own best trees."""

import heapq
from operator import itemgetter
from typing import TYPE_CHECKING

import numpy as np

from treelet_lm.corpus.writing import to_nltk
from treelet_lm.errors import InputError
from treelet_lm.model.lines import Lines
from treelet_lm.model.records import LOG10_OF_E
from treelet_lm.model.sentences import Tokens, is_parsable, leaves_of_lists
from treelet_lm.model.settings import Settings, check_k
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.scoring.labelling import labelled_trees
from treelet_lm.scoring.methods import best_parses
from treelet_lm.support.arrays import starts_of
from treelet_lm.trees import Trees

if TYPE_CHECKING:
    import nltk

    from treelet_lm.model.model import Model

TEXT = "TEXT"  # the label above the trees of a line's sentences, if it has several


def own_parses(
    model: "Model", sentences: list[Tokens], k: int, mix: str, beam: float
) -> tuple[Trees, list[list[float]]]:
    check_k(k)
    for tokens in sentences:
        if not is_parsable(tokens):
            raise InputError(f"the sentence has {len(tokens):,} words, and the parser takes 1 to {MAX_WORDS}")
    lines = Lines(model.vocabulary, [sentences])
    found = best_parses(model.scorer(mix), model.contents.parser, lines.of_parsable(lines.encoded.ids), k, beam)
    logs, symbols, ends = zip(*found, strict=True)
    sizes, nodes = list(map(len, logs)), list(map(len, symbols))
    end = np.concatenate(ends) + starts_of(nodes)[:-1].astype(np.int32).repeat(nodes)
    words, leaves = leaves_of_lists(sentences, sizes)
    trees = labelled_trees(model.contents.contexts.alphabet, np.concatenate(symbols), end, words, leaves)
    scores = [((log + spelling) * LOG10_OF_E).tolist() for log, spelling in zip(logs, lines.spelling(), strict=True)]
    return trees.in_lists(sizes), scores


def parses_of_line(
    model: "Model", sentences: list[Tokens], k: int, settings: Settings
) -> list[tuple["nltk.Tree", float]]:
    """The k likeliest ways to choose a tree for each sentence."""
    import nltk

    trees, scores = own_parses(model, sentences or [[]], k, settings.mix, settings.chosen_beam)
    found = iter(to_nltk(trees))
    best: list[tuple[list[nltk.Tree], float]] = [([], 0.0)]
    for logs in scores:
        ranked = [(next(found), log) for log in logs]
        # The i-th best so far with the j-th best tree comes after i * j - 1 other pairs.
        longer = (
            ([*chosen, tree], total + log)
            for rank, (chosen, total) in enumerate(best, 1)
            for tree, log in ranked[: k // rank]
        )
        best = heapq.nlargest(k, longer, key=itemgetter(1))
    return [(chosen[0] if len(chosen) == 1 else nltk.Tree(TEXT, chosen), total) for chosen, total in best]
