"""How often a reference translation outscores each system's output. This measures fluency, not adequacy."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.corpus.sources import Inputs, one_source
from treelet_lm.evaluation.bleu import bleu_for
from treelet_lm.lines.decoder_output import detokenised, is_tokenised, rejoined, spelled_alike, whole_words
from treelet_lm.evaluation.panel import (
    OURS,
    Measure,
    Panel,
    Report,
    Scores,
    cells_of,
    columns_of,
    is_lower_cased,
    segment_panel,
    usable,
)
from treelet_lm.evaluation.segment_files import Text, aligned, read_segments, segments_of
from treelet_lm.evaluation.statistics import TIE, WIN, interval, outcomes, p_value, resampled_means
from treelet_lm.lines.records import EMPTY, OK
from treelet_lm.model.model import Model
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike
from treelet_lm.support.progress import log

CAVEAT = (
    "This measures fluency, not adequacy: a fluent mistranslation scores well, "
    "and neural output often outscores its reference."
)


class MtResult(NamedTuple):
    report: Report
    texts: list[Text]  # the reference, then the systems
    scores: dict[str, list[Scores]]  # by judge, for each text
    judged: Array  # bool per segment
    panel: Panel

    @property
    def summary(self) -> str:
        return f"Judged {int(self.judged.sum()):,} of the {len(self.judged):,} segments of {self.texts[0].name}."

    def segments(self) -> Iterator[dict[str, Any]]:
        """A row for each line of each text, the reference's too. KenLM's columns have its name in front."""
        tables = [self._columns(at) for at in range(len(self.texts))]
        for line in range(len(self.judged)):
            for text, columns in zip(self.texts, tables, strict=True):
                cells = {name: column[line] for name, column in columns.items()}
                yield {"line": line + 1, "name": text.name, **cells, "segment": text.lines[line]}

    def _columns(self, at: int) -> dict[str, list[Any]]:
        ours = self.scores[OURS][at]
        columns = {"status": ours.status, "words": ours.words}
        for judge, scores in self.scores.items():
            wins = np.where(self.judged & (at > 0), reference_wins(scores[0], scores[at], self.report["by"]), np.nan)
            own = {name: getattr(scores[at], name) for name in ("oovs", "log10_prob", "slor", "fluency")}
            columns |= columns_of(judge, **own, reference_wins=wins)
        return {name: cells_of(column) for name, column in columns.items()}


def evaluate_mt(
    model: Model | PathLike, reference: PathLike, hypotheses: Inputs, *, encoding: str = "utf-8", **options: Any
) -> MtResult:
    """`compare_systems` on files, one for each system."""
    text = segments_of(one_source(reference, "reference", encoding))
    return compare_systems(model, text, read_segments(hypotheses, encoding), **options)


def compare_systems(
    model: Model | PathLike,
    reference: Text,
    systems: Sequence[Text],
    *,
    by: str = Measure.FLUENCY,
    seed: int = 0,
    **options: Any,
) -> MtResult:
    """Judge all systems on the same segments. `options` are those of `Panel`."""
    texts = [Text(name, list(map(whole_words, lines))) for name, lines in aligned(reference, systems)]
    measure, panel = Measure(by), segment_panel(model, seed=seed, **options)
    if not panel.model.vocabulary.lowercase:
        _check_case(texts)
    scores = panel.scores([text.lines for text in texts] if panel.settings.tokenized else _on_equal_terms(texts))
    first, *rest = scores[OURS]
    statuses = [first.status, *(np.where(_is_ruled_out(first, output), OK, output.status) for output in rest)]
    judged = usable(statuses, "segments", lambda at: _place(texts, statuses, at))
    overlaps, signatures = _overlaps(texts)
    facts = [{"name": texts[0].name}, *overlaps]
    shared = {"skipped": int((~judged).sum()), "by": measure.value, **signatures}
    results = {
        judge: {**_summary(facts, [one.take(judged) for one in found], measure, seed), **shared}
        for judge, found in scores.items()
    }
    return MtResult(panel.report(results), texts, scores, judged, panel)


def reference_wins(reference: Scores, output: Scores, by: str) -> Array:
    return np.where(_is_ruled_out(reference, output), WIN, outcomes(reference.by(by), output.by(by)))


def _is_ruled_out(reference: Scores, output: Scores) -> Array:
    """Under half or over twice as long as the reference. Else one fluent sentence would do for every segment."""
    return (2 * output.words < reference.words) | (output.words > 2 * reference.words)


def _on_equal_terms(texts: list[Text]) -> list[Sequence[str]]:
    """Each text's lines, so spelled that none gains or loses by having been tokenised."""
    mended = [list(map(rejoined, lines)) if is_tokenised(lines) else lines for _, lines in texts]
    return list(zip(*map(spelled_alike, zip(*mended, strict=True)), strict=True)) or mended


def _overlaps(texts: list[Text]) -> tuple[list[Report], Report]:
    """Each system's name with sacreBLEU's BLEU and chrF over all its segments; and their signatures."""
    from sacrebleu.metrics import CHRF

    reference, *outputs = (list(map(detokenised, lines)) if is_tokenised(lines) else lines for _, lines in texts)
    metrics = {"bleu": bleu_for(reference), "chrf": CHRF()}
    overlaps = [
        {"name": text.name, **{name: one.corpus_score(output, [reference]).score for name, one in metrics.items()}}
        for text, output in zip(texts[1:], outputs, strict=True)
    ]
    return overlaps, {f"{name}_signature": str(metric.get_signature()) for name, metric in metrics.items()}


def _check_case(texts: list[Text]) -> None:
    """The model warns if all the text differs from it in case. Here only some of it does."""
    lower = [text.name for text in texts if is_lower_cased(" ".join(text.lines))]
    if 0 < len(lower) < len(texts):
        log.warning(
            "Only %s is in lower case, so the comparison is unfair. Use a model trained with --lowercase.",
            ", ".join(lower),
        )


def _place(texts: list[Text], statuses: list[Array], at: int) -> str:
    name = next(text.name for text, status in zip(texts, statuses, strict=True) if status[at] != OK)
    return f"{name}, line {at + 1}"


def _summary(facts: list[Report], scores: list[Scores], by: Measure, seed: int) -> Report:
    """`facts` are what no judge decides, such as the name, for each text."""
    (of_reference, *facts), (reference, *outputs) = facts, scores
    wins = np.array([reference_wins(reference, output, by) for output in outputs])
    resampled = resampled_means(wins, seed)
    systems = [
        {
            **known,
            "segments": len(won),
            "ties": int((won == TIE).sum()),
            "blank": int((output.status == EMPTY).sum()),
            "wrong_length": int((_is_ruled_out(reference, output) & (output.status != EMPTY)).sum()),
            "accuracy": float(won.mean()),
            "interval": interval(means),
            **_means(reference, output),
        }
        for known, output, won, means in zip(facts, outputs, wins, resampled, strict=True)
    ]
    comparisons = []
    for first, second in combinations(range(len(facts)), 2):
        difference, spread = float((wins[first] - wins[second]).mean()), resampled[first] - resampled[second]
        comparisons.append(
            {
                "first": facts[first]["name"],
                "second": facts[second]["name"],
                "difference": difference,
                "interval": interval(spread),
                "p_value": p_value(difference, spread),
            }
        )
    return {
        "systems": systems,
        "comparisons": comparisons,
        "reference": {**of_reference, **_means(reference, reference)},
    }


def _means(reference: Scores, scores: Scores) -> Report:
    scored = scores.take(~_is_ruled_out(reference, scores))
    means = {
        f"mean_{name}": float(getattr(scored, name).mean()) if len(scored.status) else None
        for name in ("fluency", "slor", "log10_prob")
    }
    return {**means, "oovs": int(scores.oovs.sum())}
