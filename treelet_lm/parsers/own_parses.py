"""A model's own best trees."""

import heapq
from itertools import chain, islice
from operator import itemgetter
from typing import Any

import numpy as np

from treelet_lm.corpus.conll_as_written import Written
from treelet_lm.corpus.conll_writing import header
from treelet_lm.corpus.writing import to_nltk
from treelet_lm.errors import InputError
from treelet_lm.latent.scorer import LatentScorer
from treelet_lm.lines.batch import Lines
from treelet_lm.lines.records import LOG10_OF_E
from treelet_lm.lines.sentences import Sentence, Tokens, is_parsable, leaves_of_lists, sentences_of
from treelet_lm.lines.settings import Settings, check_k
from treelet_lm.lines.typed_words import typed_forms
from treelet_lm.modelfile.contents import Contents
from treelet_lm.parsers.treebank_form import TreebankForm, is_treebank_format
from treelet_lm.parsing.parser import MAX_WORDS
from treelet_lm.scoring.labelling import labelled_trees
from treelet_lm.scoring.sums import best_parses
from treelet_lm.support.arrays import starts_of
from treelet_lm.trees import Trees

TEXT = "TEXT"  # the label above the trees of a line's sentences, if it has several


def own_parses(
    contents: Contents, sentences: list[Tokens], k: int, mix: str, beam: float
) -> tuple[Trees, list[list[float]]]:
    """For each of one or more sentences: up to k trees in the model's symbols, and their log10 probabilities."""
    check_k(k)
    for tokens in sentences:
        if not is_parsable(tokens):
            raise InputError(f"the sentence has {len(tokens):,} words, and the parser takes 1 to {MAX_WORDS}")
    lines = Lines(contents.vocabulary, [sentences])
    scorer, parser, ids = contents.scorer(mix), contents.parser, lines.of_parsable(lines.encoded.ids)
    if isinstance(scorer, LatentScorer):
        found = [scorer.best_parses(parser, one, k, beam) for one in ids]
    else:
        found = best_parses(scorer, parser, ids, k, beam)
    logs, symbols, ends = zip(*found, strict=True)
    sizes, nodes = list(map(len, logs)), list(map(len, symbols))
    end = np.concatenate(ends) + starts_of(nodes)[:-1].astype(np.int32).repeat(nodes)
    words, leaves = leaves_of_lists(sentences, sizes)
    trees = labelled_trees(contents.contexts.alphabet, np.concatenate(symbols), end, words, leaves)
    scores = [((log + spelling) * LOG10_OF_E).tolist() for log, spelling in zip(logs, lines.spelling(), strict=True)]
    return trees.in_lists(sizes), scores


def parses_of_line(
    contents: Contents, line: Sentence, k: int, settings: Settings, format: str
) -> list[tuple[Any, float]]:
    """The k likeliest ways to choose a tree for each sentence."""
    import nltk

    form = TreebankForm(contents) if is_treebank_format(format) else None
    sentences = sentences_of(line, contents.tokeniser, settings)
    trees, scores = own_parses(contents, sentences or [[]], k, settings.mix, settings.chosen_beam)
    if form is None:
        found = iter(to_nltk(trees))
        lists = [[(log, next(found)) for log in logs] for logs in scores]
    else:
        every = list(chain.from_iterable(sentences))
        typed = iter(typed_forms(line, every, settings.tokenized, contents.tokeniser.no_punctuation))
        forms = [list(islice(typed, len(tokens))) for tokens in sentences]
        lists = form.ranked(trees, scores, forms)
        if form.is_conllu:
            headers = [header(Written(own, []).without_supplied(), number) for number, own in enumerate(forms, 1)]
            return [("".join(map(str.__add__, headers, chosen)), total) for chosen, total in _likeliest(lists, k)]
        lists = [[(log, nltk.Tree.fromstring(text)) for log, text in ranked] for ranked in lists]
    return [
        (chosen[0] if len(chosen) == 1 else nltk.Tree(TEXT, chosen), total) for chosen, total in _likeliest(lists, k)
    ]


def _likeliest(lists: list[list[tuple[float, Any]]], k: int) -> list[tuple[list[Any], float]]:
    """The k best ways to take one item from each list."""
    best: list[tuple[list[Any], float]] = [([], 0.0)]
    for ranked in lists:
        # The i-th best so far with the j-th best tree comes after i * j - 1 other pairs.
        longer = (
            ([*chosen, tree], total + log)
            for rank, (chosen, total) in enumerate(best, 1)
            for log, tree in ranked[: k // rank]
        )
        best = heapq.nlargest(k, longer, key=itemgetter(1))
    return best
