"""What `Model.explain` returns, and how it finds the tree to show."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from treelet_lm.corpus.chunk_trees import parse_chunk
from treelet_lm.errors import InputError
from treelet_lm.explaining.analysis import Analysis, Difference, Step, aligned, steps_of, token_costs
from treelet_lm.explaining.page import as_fragment
from treelet_lm.explaining.text import as_text
from treelet_lm.explaining.words import BITS_PER_COST, WordCost
from treelet_lm.language.hyphens import Reconciler
from treelet_lm.model.given import in_model_symbols, outside_trees, tree_chunks
from treelet_lm.model.parses import TEXT, own_parses
from treelet_lm.model.records import LOG10_OF_E
from treelet_lm.model.sentences import Sentence
from treelet_lm.model.settings import Settings
from treelet_lm.model.surprisal import Surprisal, with_pieces_joined
from treelet_lm.model.typed_words import origins
from treelet_lm.reports.pages import whole_page
from treelet_lm.scoring.given import score_given
from treelet_lm.scoring.incremental import WORD_BEAM
from treelet_lm.support.strings import Strings
from treelet_lm.trees import Trees

if TYPE_CHECKING:
    from treelet_lm.model.model import Model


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


def analysis_of(model: "Model", line: Sentence, settings: dict[str, Any], place: int) -> Analysis:
    record, chosen = model.record(line, settings, place), model.settings.updated(**settings)
    if chosen.method == "given":
        trees = [_best_of(model, _given(model, line, chosen), chosen)]
    elif chosen.parser:
        parser = model.outside_parser(chosen.parser)
        lists = (outside_trees(model, parser, [tokens], chosen.k)[0] for tokens in model.cut(line, chosen))
        trees = [_best_of(model, ranked, chosen) for ranked in lists]
    else:
        trees = [own_parses(model, [one], 1, chosen.mix, chosen.chosen_beam)[0] for one in model.cut(line, chosen)]
    of_sentences = [steps_of(model.scorer(chosen.mix), tree) for tree in trees]
    steps = of_sentences[0] if len(trees) == 1 else _under_one_top(of_sentences)
    rows = _surprisals(model, line, chosen)
    words = word_costs(rows) if rows else _word_costs_in_tree(model, record.sentence, steps)
    return Analysis(record.sentence, record.log10_prob, record.slor, steps, record.fluency, words)


def word_costs(rows: Sequence[Any]) -> tuple[WordCost, ...]:
    """From a line's rows of `Model.surprisal`. The end is shown only where it comes unexpected."""
    *words, end = (WordCost(row.token, (row.surprisal - row.unigram) / BITS_PER_COST) for row in rows)
    return (*words, end) if end.extra > 0 else tuple(words)


def _surprisals(model: "Model", line: Sentence, settings: Settings) -> list[Surprisal]:
    """Empty if the tree to explain came from elsewhere, or the model cannot read word by word."""
    if settings.method == "given" or settings.parser:
        return []
    if settings.method != "incremental":
        settings = settings.word_by_word(beam=WORD_BEAM)
    try:
        model.prepare(settings)
    except InputError:
        return []
    return with_pieces_joined(model.surprisal(line, **asdict(settings)))


def _word_costs_in_tree(model: "Model", text: str, steps: Sequence[Step]) -> tuple[WordCost, ...]:
    words, tokens = text.split(), [step.word for step in steps if not step.children]
    encoded = model.vocabulary.encode(Strings.of(tokens))
    extras = np.array(token_costs(steps)) + LOG10_OF_E * (model.vocabulary.log_unigram(encoded.ids) + encoded.spelling)
    typed = np.maximum.accumulate(np.maximum(origins(words, tokens), 0))  # a supplied stop goes to the word before it
    return tuple(map(WordCost, words, np.bincount(typed, extras, len(words)).tolist()))


def _under_one_top(sentences: list[tuple[Step, ...]]) -> tuple[Step, ...]:
    """The steps of several sentences, under one that costs nothing."""
    top = sentences[0][0]._replace(label=TEXT, children=tuple(steps[0].label for steps in sentences), cost=0.0)
    return top, *(step._replace(depth=step.depth + 1) for steps in sentences for step in steps)


def _given(model: "Model", tree: Any, settings: Settings) -> Trees:
    """An `nltk.Tree`, or a bracketed tree or k-best list, in the model's symbols."""
    [chunk] = tree_chunks(model, [tree])
    parsed = parse_chunk(chunk, strict=True, kbest=True, no_punctuation=model.tokeniser.no_punctuation)
    return in_model_symbols(model, parsed.trees, chunk, Reconciler(None if settings.tokenized else model.tokenisation))


def _best_of(model: "Model", trees: Trees, settings: Settings) -> Trees:
    logs = score_given(model.scorer(settings.mix), trees).tree_logs
    return trees.select(np.arange(len(logs)) == logs.argmax())
