"""Which MT system is the more fluent, beside a reference or beside the others."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.corpus.sources import Inputs, one_source
from treelet_lm.errors import SettingError
from treelet_lm.evaluation.bleu import bleu_for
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
from treelet_lm.evaluation.statistics import TIE, interval, outcomes, p_value, resampled_means
from treelet_lm.lines.decoder_output import detokenised, is_tokenised, rejoined, spelled_alike, whole_words
from treelet_lm.lines.records import EMPTY, OK
from treelet_lm.model.model import Model
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike
from treelet_lm.support.progress import log

CAVEAT = (
    "This measures fluency, not adequacy: a fluent mistranslation scores well, "
    "and neural output often outscores its reference."
)
_SIGNIFICANT = 0.05
_FEWEST_TESTED = 6  # segments. With fewer, even a clean sweep happens by chance too often


class Contest(NamedTuple):
    """One member's view of all the texts. A system's rival is the reference, which comes first, or else each other."""

    scores: list[Scores]
    by: Measure
    is_ruled_out: Array  # bool (texts, segments): blank, or of the wrong length
    has_reference: bool

    @property
    def systems(self) -> range:
        return range(self.has_reference, len(self.scores))

    def rivals(self, at: int) -> list[int]:
        return [0] if self.has_reference else [other for other in self.systems if other != at]

    def values(self, at: int) -> Array:
        return np.where(self.is_ruled_out[at], -np.inf, self.scores[at].by(self.by))

    def rival_wins(self, at: int) -> Array:
        """(rivals, segments)."""
        return np.array([outcomes(self.values(rival), self.values(at)) for rival in self.rivals(at)])

    def take(self, segments: Array) -> "Contest":
        scores = [one.take(segments) for one in self.scores]
        return self._replace(scores=scores, is_ruled_out=self.is_ruled_out[:, segments])


class MtResult(NamedTuple):
    report: Report
    texts: list[Text]  # the reference if there is one, then the systems
    contests: dict[str, Contest]  # by member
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
        ours = self.contests[OURS].scores[at]
        columns = {"status": ours.status, "words": ours.words}
        for member, contest in self.contests.items():
            names = ("oovs", "log10_prob", "slor", "fluency", contest.by.column)
            own = {name: getattr(contest.scores[at], name) for name in names}
            wins = np.where(self.judged & (at in contest.systems), contest.rival_wins(at).mean(axis=0), np.nan)
            columns |= columns_of(member, **own, **{"reference_wins" if contest.has_reference else "others_win": wins})
        return {name: cells_of(column) for name, column in columns.items()}


def evaluate_mt(
    model: Model | PathLike, reference: PathLike | None, hypotheses: Inputs, *, encoding: str = "utf-8", **options: Any
) -> MtResult:
    """`compare_systems` on files, one for each system."""
    text = None if reference is None else segments_of(one_source(reference, "reference", encoding))
    return compare_systems(model, text, read_segments(hypotheses, encoding), **options)


def compare_systems(
    model: Model | PathLike, reference: Text | None, systems: Sequence[Text], *, seed: int = 0, **options: Any
) -> MtResult:
    """Each system against the reference, or with none against the others. `options` are those of `Panel`."""
    given = [reference, *systems] if reference else list(systems)
    if len(given) < 2:
        raise SettingError("give a reference and a system, or two systems or more: mt MODEL [REFERENCE] -i SYSTEM...")
    texts = [Text(name, list(map(whole_words, lines))) for name, lines in aligned(given[0], given[1:])]
    panel = segment_panel(model, seed=seed, all_scores=True, **options)
    if not panel.model.vocabulary.lowercase:
        _check_case(texts)
    scores = panel.scores([text.lines for text in texts] if panel.settings.tokenized else _on_equal_terms(texts))
    is_ruled_out = _are_ruled_out(scores[OURS], bool(reference))
    statuses = [np.where(is_out, OK, one.status) for is_out, one in zip(is_ruled_out, scores[OURS], strict=True)]
    judged = usable(statuses, "segments", lambda at: _place(texts, statuses, at))
    facts, signatures = _overlaps(texts) if reference else ([{"name": text.name} for text in texts], {})
    shared = {"skipped": int((~judged).sum()), **signatures}
    contests = {name: Contest(one, panel.measures[name], is_ruled_out, bool(reference)) for name, one in scores.items()}
    results = {member: _summary(facts, contest.take(judged), seed) | shared for member, contest in contests.items()}
    return MtResult(panel.report(results), texts, contests, judged, panel)


def _are_ruled_out(scores: list[Scores], has_reference: bool) -> Array:
    """Under half or over twice as long as the reference. Else one fluent sentence would do for every segment.

    With no reference, the longest output sets the length, but not if it scores below 0 as a loop does.
    """
    words = np.array([one.words for one in scores])
    fluent = np.where([one.fluency >= 0 for one in scores], words, 0).max(axis=0)
    expected = words[0] if has_reference else np.where(fluent, fluent, words.max(axis=0))
    return (2 * words < expected) | (words > 2 * expected)


def _on_equal_terms(texts: list[Text]) -> list[Sequence[str]]:
    """Each text's lines, so spelled that none gains or loses by having been tokenised."""
    mended = [list(map(rejoined, lines)) if is_tokenised(lines) else lines for _, lines in texts]
    return list(zip(*map(spelled_alike, zip(*mended, strict=True)), strict=True)) or mended


def _overlaps(texts: list[Text]) -> tuple[list[Report], Report]:
    """Each text's name, a system's with sacreBLEU's BLEU and chrF over all its segments; and their signatures."""
    from sacrebleu.metrics import CHRF

    reference, *outputs = (list(map(detokenised, lines)) if is_tokenised(lines) else lines for _, lines in texts)
    metrics = {"bleu": bleu_for(reference), "chrf": CHRF()}
    overlaps = [
        {"name": text.name, **{name: one.corpus_score(output, [reference]).score for name, one in metrics.items()}}
        for text, output in zip(texts[1:], outputs, strict=True)
    ]
    signatures = {f"{name}_signature": str(metric.get_signature()) for name, metric in metrics.items()}
    return [{"name": texts[0].name}, *overlaps], signatures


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


def _summary(facts: list[Report], contest: Contest, seed: int) -> Report:
    """`facts` are what no member decides, such as the name, for each text."""
    by_rival = np.array([contest.rival_wins(at) for at in contest.systems])
    wins = by_rival.mean(axis=1)
    resampled = resampled_means(wins, seed)
    systems: list[Report] = []
    for at, won, means in zip(contest.systems, by_rival, resampled, strict=True):
        is_blank = contest.scores[at].status == EMPTY
        tallies = {
            "segments": len(is_blank),
            "ties": int((won == TIE).all(axis=0).sum()),
            "blank": int(is_blank.sum()),
            "wrong_length": int((contest.is_ruled_out[at] & ~is_blank).sum()),
            "accuracy": float(won.mean()),
            "interval": interval(means),
        }
        systems.append(facts[at] | tallies | _means(contest, at))
    comparisons = []
    for first, second in combinations(range(len(systems)), 2):
        difference, spread = float((wins[first] - wins[second]).mean()), resampled[first] - resampled[second]
        comparisons.append(
            {
                "first": systems[first]["name"],
                "second": systems[second]["name"],
                "difference": difference,
                "interval": interval(spread),
                "p_value": p_value(difference, spread),
            }
        )
    names = [system["name"] for system in systems]
    if len(systems) == 1:  # the reference loses whenever the system does not
        names, wins = [*names, facts[0]["name"]], np.vstack([wins, 1 - wins])
    return {
        "verdict": _verdict(names, wins, seed),
        "systems": systems,
        "comparisons": comparisons,
        "reference": facts[0] | _means(contest, 0) if contest.has_reference else None,
        "by": contest.by.value,
    }


def _verdict(names: list[str], losses: Array, seed: int) -> str:
    """Names the text that loses least. Its lead is significant only if that over each other text is."""
    resampled, means = resampled_means(losses, seed), losses.mean(axis=1)
    best, *others = np.argsort(means, kind="stable").tolist()
    p, closest = max((p_value(means[at] - means[best], resampled[at] - resampled[best]), at) for at in others)
    if np.isclose(means[others[0]], means[best]):
        return f"{names[best]} and {names[others[0]]} are equally fluent{', and lead the others' * (len(others) > 1)}."
    claim = f"{names[best]} is {'the most fluent' if len(others) > 1 else f'more fluent than {names[closest]}'}"
    lead = f"its lead over {names[closest]}" if len(others) > 1 else "the difference"
    if losses.shape[1] < _FEWEST_TESTED:
        return f"{claim}, but {lead} is not significant with so few segments."
    return f"{claim}, {f'and {lead} is' if p < _SIGNIFICANT else f'but {lead} is not'} significant (p = {p:.3f})."


def _means(contest: Contest, at: int) -> Report:
    scored = contest.scores[at].take(~contest.is_ruled_out[at])
    means = {
        f"mean_{name}": float(getattr(scored, name).mean()) if len(scored.status) else None
        for name in ("fluency", "slor", "log10_prob", contest.by.column)
    }
    return {**means, "oovs": int(contest.scores[at].oovs.sum())}
