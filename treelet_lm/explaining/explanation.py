"""What `Model.explain` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from treelet_lm.events.vocabulary import Vocabulary
from treelet_lm.explaining.analysis import Analysis, Difference, Step, aligned, steps_of, token_costs
from treelet_lm.explaining.page import as_fragment
from treelet_lm.explaining.text import as_text
from treelet_lm.explaining.word_costs import BITS_PER_COST, WordCost
from treelet_lm.incremental.surprisal import Surprisal, with_pieces_joined
from treelet_lm.latent.scorer import LatentScorer
from treelet_lm.lines.records import LOG10_OF_E
from treelet_lm.lines.typed_words import origins
from treelet_lm.parsers.own_parses import TEXT
from treelet_lm.reports.pages import whole_page
from treelet_lm.scoring.scorer import Scorer
from treelet_lm.support.strings import Strings
from treelet_lm.trees import Trees


@dataclass(frozen=True, repr=False)
class Explanation:
    """Of one sentence or two. It prints as a table, and draws itself in a notebook."""

    analyses: tuple[Analysis, ...]
    signature: str

    @property
    def differences(self) -> list[Difference]:
        """The steps of two sentences' trees, paired. Empty for one sentence."""
        return list(aligned(*(one.steps for one in self.analyses))) if len(self.analyses) == 2 else []

    def html(self) -> str:
        """A whole page, which needs no other file."""
        return whole_page(self.analyses[0].sentence, self._repr_html_())

    def __repr__(self) -> str:
        return as_text(self.analyses)

    def _repr_html_(self) -> str:
        return as_fragment(self.analyses, self.signature)


def analysis_of(record: Any, scorer: Scorer | LatentScorer, trees: list[Trees], rows: list[Surprisal]) -> Analysis:
    """From a line's `Record`, each of its sentences' best tree, and its surprisals if it has any."""
    of_sentences = [steps_of(scorer, tree) for tree in trees]
    steps = of_sentences[0] if len(trees) == 1 else _under_one_top(of_sentences)
    if rows:
        words = word_costs(with_pieces_joined(rows))
    else:
        words = _word_costs_in_tree(scorer.contexts.vocabulary, record.sentence, steps)
    return Analysis(record.sentence, record.log10_prob, record.slor, steps, record.fluency, words)


def word_costs(rows: Sequence[Any]) -> tuple[WordCost, ...]:
    """From a line's rows of `Model.surprisal`. The end is shown only where it comes unexpected."""
    *words, end = (WordCost(row.token, (row.surprisal - row.unigram) / BITS_PER_COST) for row in rows)
    return (*words, end) if end.extra > 0 else tuple(words)


def _word_costs_in_tree(vocabulary: Vocabulary, text: str, steps: Sequence[Step]) -> tuple[WordCost, ...]:
    words, tokens = text.split(), [step.word for step in steps if not step.children]
    encoded = vocabulary.encode(Strings.of(tokens))
    extras = np.array(token_costs(steps)) + LOG10_OF_E * (vocabulary.log_unigram(encoded.ids) + encoded.spelling)
    typed = np.maximum.accumulate(np.maximum(origins(words, tokens), 0))  # a supplied stop goes to the word before it
    return tuple(map(WordCost, words, np.bincount(typed, extras, len(words)).tolist()))


def _under_one_top(sentences: list[tuple[Step, ...]]) -> tuple[Step, ...]:
    """The steps of several sentences, under one that costs nothing."""
    top = sentences[0][0]._replace(label=TEXT, children=tuple(steps[0].label for steps in sentences), cost=0.0)
    return top, *(step._replace(depth=step.depth + 1) for steps in sentences for step in steps)
