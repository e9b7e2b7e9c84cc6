"""Learning a judge from examples of a good kind and of a bad one."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain, compress
from typing import IO, Any

import numpy as np

from treelet_lm.errors import InputError, SettingError
from treelet_lm.judge.features import FeatureSet, Weights, keys_of
from treelet_lm.judge.fitting import FOLDS, Calibration, Examples, cross_validated, folds_of
from treelet_lm.judge.judge import FEATURE_SETS, LINES_A_TASK, Judge, parsed_lines
from treelet_lm.judge.lsvm_features import LsvmFeatures
from treelet_lm.lines.sentences import Sentence, many
from treelet_lm.model.model import Model
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike
from treelet_lm.support.parallel import batched, ordered_map
from treelet_lm.support.progress import log, tracked

_LATENT_ROUNDS = 4
_PATTERNS_LISTED, _MEASURES_LISTED = 10, 2  # on either side

_Fit = tuple[Weights, Calibration, Array]  # lastly each measure's standard deviation


class _Spool:
    """Parsed lines, which wait in a nameless file between passes. `numbers` are their places in the input."""

    def __init__(self, file: IO[bytes], lines: Iterable[list[Any]], kind: str) -> None:
        self._file, is_kept = file, []
        for line in tracked(lines, f"Parsing the {kind} examples", "lines"):
            is_kept.append(bool(line))
            if line:
                pickle.dump(line, file)
        self.numbers = np.flatnonzero(is_kept)
        if len(self.numbers) < FOLDS:
            raise InputError(f"a judge needs at least {FOLDS} {kind} examples, and there are {len(self.numbers)}")
        if skipped := len(is_kept) - len(self.numbers):
            log.warning("Lines among the %s examples that are blank or too long, and are left out: %d.", kind, skipped)

    def __iter__(self) -> Iterator[list[Any]]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in self.numbers)


def learn_judge(
    model: Model | PathLike,
    good: Iterable[Sentence],
    bad: Iterable[Sentence],
    features: str = "treelet",
    *,
    jobs: int | None = None,
    **settings: Any,
) -> Judge:
    """Each kind is read once, as a stream. Of the settings, only `tokenized` and `split` play a part."""
    if features not in FEATURE_SETS:
        raise SettingError(f"there are no features {features!r}; choose from {', '.join(FEATURE_SETS)}")
    model = model if isinstance(model, Model) else Model(model)
    kind, chosen = FEATURE_SETS[features], model.settings.updated(**settings)

    def parsed(lines: Iterable[Sentence]) -> Iterator[list[Any]]:
        batches = batched(many(lines), LINES_A_TASK)
        return chain.from_iterable(ordered_map(lambda some: parsed_lines(model, kind, some, chosen), batches, jobs))

    with tempfile.TemporaryFile() as first, tempfile.TemporaryFile() as second:
        spools = _Spool(first, parsed(good), "good"), _Spool(second, parsed(bad), "bad")
        numbers = np.concatenate([spool.numbers for spool in spools])
        is_good = np.arange(len(numbers)) < len(spools[0].numbers)
        learned = kind.learned(model, chain.from_iterable(spools[0]))
        fit = _latent_fit if kind is LsvmFeatures else _fit
        weights, calibration, spreads = fit(learned, spools, is_good, numbers)
        weights = calibration.applied(weights)
        heaviest = _heaviest(learned, chain(*spools), weights, spreads)
    about = {"model": model.digest, "features": features, "bias": weights.bias, "accuracy": calibration.accuracy}
    arrays = {"keys": weights.keys, "weights": weights.values.astype(np.float32), **learned.stored}
    return Judge(model, about | {"heaviest": heaviest}, arrays)


def _fit(features: FeatureSet, spools: Iterable[_Spool], is_good: Array, numbers: Array) -> _Fit:
    lines = tracked(chain(*spools), "Finding features", "lines", len(is_good))
    examples = Examples(list(map(features.row, lines)), is_good, numbers)
    cost, calibration = cross_validated(examples)
    return examples.weights(cost), calibration, examples.spreads


def _latent_fit(features: FeatureSet, spools: Iterable[_Spool], is_good: Array, numbers: Array) -> _Fit:
    """Fit and parse in turn. A good line needs one tree that scores high, but all of a bad line's must score low.

    So a bad line stays an example with each tree that it has had. A fold is held out, to choose a round and calibrate.
    """
    is_held = folds_of(is_good) == 0
    good, bad = np.flatnonzero(is_good & ~is_held), np.flatnonzero(~is_good & ~is_held)
    rows, cost, fits, earlier = list(map(features.row, chain(*spools))), 0.0, [], []
    for copies in tracked(range(1, _LATENT_ROUNDS + 1), "Learning", "rounds", _LATENT_ROUNDS):
        earlier += [rows[at] for at in bad]
        lines = np.append(np.tile(good, copies), np.tile(bad, copies))  # so that the good lines keep their share
        examples = Examples([rows[at] for at in good] * copies + earlier, is_good[lines], numbers[lines])
        cost = cost or cross_validated(examples)[0]
        weights = examples.weights(cost / copies)
        rows = [features.row(line, weights) for line in chain(*spools)]
        margins = np.array([weights.total(row) for row in compress(rows, is_held)])
        fits.append((weights, Calibration.of(margins, is_good[is_held]), examples.spreads))
    return min(fits, key=lambda fit: fit[1].loss)


def _heaviest(
    features: FeatureSet, lines: Iterator[list[Any]], weights: Weights, spreads: Array
) -> list[dict[str, Any]]:
    """The features that weigh most for a line and against it. Weights have only keys, so the names are sought again."""
    first = next(lines)
    names = [*features.measures(first)]
    measures = zip(names, (weights.of(keys_of(names)) * spreads).tolist(), strict=True)
    found = {f"{name} (a standard deviation more)": weight for name, weight in _ends(measures, _MEASURES_LISTED)}
    is_pattern = ~np.isin(weights.keys, keys_of(names))
    patterns = zip(weights.keys[is_pattern].tolist(), weights.values[is_pattern].tolist(), strict=True)
    wanted = dict(_ends(patterns, _PATTERNS_LISTED))
    for sentence in chain(first, chain.from_iterable(lines)):
        names = [name for name, _ in features.patterns(sentence, weights)]
        for name, key in zip(names, keys_of(names).tolist(), strict=True):
            if key in wanted:
                found[name] = wanted.pop(key)
        if not wanted:
            break
    return [{"feature": name, "weight": found[name]} for name in sorted(found, key=found.__getitem__, reverse=True)]


def _ends(weighted: Iterable[tuple[Any, float]], count: int) -> list[tuple[Any, float]]:
    """So many of the lowest weights below 0, and of the highest above."""
    ranked = sorted(weighted, key=lambda pair: pair[1])
    return [pair for pair in ranked[:count] if pair[1] < 0] + [pair for pair in ranked[-count:] if pair[1] > 0]
