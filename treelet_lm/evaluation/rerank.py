"""Reranking Moses n-best lists with the model's score as one more feature."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.corpus.progress_totals import counted_ahead
from treelet_lm.corpus.sources import Inputs, one_source
from treelet_lm.errors import InputError
from treelet_lm.evaluation.bleu import SPACED, bleu_for, bleu_tokeniser
from treelet_lm.evaluation.nbest_files import Hypothesis, read_nbest
from treelet_lm.evaluation.panel import OURS, TITLES, Measure, Panel, Report, Scores, is_lower_cased, segment_panel
from treelet_lm.evaluation.segment_files import aligned, read_segments
from treelet_lm.evaluation.tuning import Segment, tuned
from treelet_lm.lines.decoder_output import is_tokenised, rejoined
from treelet_lm.lines.records import OK
from treelet_lm.model.model import Model
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike
from treelet_lm.support.parallel import weighed
from treelet_lm.support.progress import log, progress

DEFAULT_WEIGHT = 1.0

_HYPOTHESES_A_BATCH = 20_000


class ScoredList(NamedTuple):
    """The hypotheses of one segment."""

    hypotheses: list[Hypothesis]
    features: dict[str, Array]  # by member
    words: Array  # how many each has
    grows_with_length: bool = False  # whether our feature is a sum over the words

    @property
    def id(self) -> int:
        return self.hypotheses[0].id

    def totals(self, weight: float = 0.0, word_penalty: float = 0.0) -> Array:
        own = np.array([hypothesis.total for hypothesis in self.hypotheses])
        return own + weight * self.features[OURS] + word_penalty * self.words

    def best(self, weight: float | None = None, word_penalty: float | None = None) -> Hypothesis:
        """Given neither, each word earns back the mean cost of one in this list, so that none wins by being short."""
        if weight is None and word_penalty is None and self.grows_with_length:
            word_penalty = -DEFAULT_WEIGHT * self.features[OURS].sum() / max(self.words.sum(), 1)
        totals = self.totals(DEFAULT_WEIGHT if weight is None else weight, word_penalty or 0.0)
        return self.hypotheses[int(np.argmax(totals))]

    def lines(self, weight: float | None = None, word_penalty: float = 0.0) -> list[str]:
        """With the new features. Given a weight or a penalty, the totals change and the list is sorted again."""
        listed = self.hypotheses
        for member, values in self.features.items():
            listed = [
                one.with_feature(TITLES[member], value) for one, value in zip(listed, values.tolist(), strict=True)
            ]
        if weight is not None or word_penalty:
            totals = self.totals(DEFAULT_WEIGHT if weight is None else weight, word_penalty)
            listed = [listed[at].with_total(totals[at]) for at in np.argsort(-totals, kind="stable")]
        return [hypothesis.line for hypothesis in listed]


class Tuned(NamedTuple):
    report: Report
    lists: list[ScoredList]


def rerank(
    model: Model | PathLike, nbest: PathLike, *, by: str = Measure.LOG_PROB, encoding: str = "utf-8", **options: Any
) -> Iterator[ScoredList]:
    """Each segment's list with its scores, as it is asked for. `options` are those of `Panel`."""
    panel, source = segment_panel(model, by=by, **options), one_source(nbest, "list", encoding)
    return _scored(panel, counted_ahead([source], read_nbest(source), len))


def best_lines(
    lists: Iterable[ScoredList], weight: float | None = None, word_penalty: float | None = None
) -> Iterator[str]:
    """The best text for each id from the first to the last. An id with no list gets a blank line."""
    last, missing = None, 0
    for scored in lists:
        gap = 0 if last is None else scored.id - last - 1
        last, missing = scored.id, missing + gap
        yield from [""] * gap
        yield scored.best(weight, word_penalty).text
    if missing:
        log.warning("Ids with no hypotheses, which get blank lines: %s.", f"{missing:,}")


def tune_weight(
    model: Model | PathLike,
    nbest: PathLike,
    references: Inputs,
    *,
    by: str = Measure.LOG_PROB,
    encoding: str = "utf-8",
    **options: Any,
) -> Tuned:
    """The weight and word penalty with the best BLEU against one or more references, and BLEU before and after."""
    source = one_source(nbest, "list", encoding)
    read = list(read_nbest(source))
    first, *others = read_segments(references, encoding)
    segments = list(zip(*(text.lines for text in aligned(first, others)), strict=True))
    offset, size = read[0][0].id, read[-1][0].id - read[0][0].id + 1
    if len(segments) < size or any("".join(rest).strip() for rest in segments[size:]):
        raise InputError(
            f"{first.name}: has {len(segments):,} lines, but {source.name} has the {size:,} ids from {offset} to "
            f"{offset + size - 1}; give one reference line for each id"
        )
    panel = segment_panel(model, by=by, **options)
    lists = list(_scored(panel, read, sum(map(len, read))))
    bleu = bleu_for(first.lines, is_lower_cased(" ".join(one.text for listed in read for one in listed[:20])))
    by_id = {scored.id: scored for scored in lists}
    results = {
        member: tuned([_segment(by_id.get(offset + at), member, segments[at]) for at in range(size)], bleu)
        for member in panel.members
    }
    shared = {"segments": size, "bleu_signature": str(bleu.get_signature())}
    results = {member: result | shared | {"by": panel.measures[member].value} for member, result in results.items()}
    return Tuned(panel.report(results), lists)


def _segment(scored: ScoredList | None, member: str, references: Sequence[str]) -> Segment:
    if scored is None:
        return Segment([""], np.zeros((3, 1)), references)
    terms = np.array([scored.totals(), scored.features[member], scored.words])
    return Segment([hypothesis.text for hypothesis in scored.hypotheses], terms, references)


def _scored(panel: Panel, lists: Iterable[list[Hypothesis]], total: int | None = None) -> Iterator[ScoredList]:
    unscored = 0
    with progress("Scoring", "hypotheses", total) as advance:
        for batch in weighed(lists, _HYPOTHESES_A_BATCH, len):  # whole lists, so that what one repeats is scored once
            texts = [[hypothesis.text for hypothesis in listed] for listed in batch]
            if not panel.settings.tokenized:
                texts = [list(map(rejoined, text)) if is_tokenised(text) else text for text in texts]
            scores = panel.scores(texts, advance)
            for at, listed in enumerate(batch):
                unscored += int((scores[OURS][at].status != OK).sum())
                features = {member: _filled(found[at].by(panel.measures[member])) for member, found in scores.items()}
                words = _words(listed, scores[OURS][at], features[OURS])
                yield ScoredList(listed, features, words, panel.measures[OURS] == Measure.LOG_PROB)
    if unscored:
        log.warning("Hypotheses that are blank or have no score, and take the lowest of their list: %d.", unscored)


def _words(listed: list[Hypothesis], scores: Scores, features: Array) -> Array:
    """Those between spaces, or the model's tokens in a script without spaces.

    One that has no score counts as many as the one whose score it takes, so that an endless loop gains nothing.
    """
    texts, is_scored = [hypothesis.text for hypothesis in listed], scores.status == OK
    words = np.array([len(text.split()) for text in texts]) if bleu_tokeniser(texts) == SPACED else scores.words
    return np.where(is_scored, words, words[np.argmin(np.where(is_scored, features, np.inf))])


def _filled(features: Array) -> Array:
    known = features[~np.isnan(features)]
    return np.nan_to_num(features, nan=known.min() if len(known) else 0.0)
