"""Thresholds, the bootstrap and the line search, against brute force."""

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from treelet_lm.evaluation.statistics import (
    area_under_curve,
    best_threshold,
    interval,
    matthews,
    outcomes,
    p_value,
    resampled_means,
    threshold_accuracy,
)
from treelet_lm.evaluation.tuning import Bleu, Envelope, best_weight, bleu_at, cross_validated_bleu, winners

small_scores = st.lists(st.integers(-5, 5), min_size=1, max_size=12).map(np.array)


def test_a_difference_of_rounding_is_a_tie():
    assert outcomes(np.array([-30, -30, -30.001]), np.array([-30.001, -30.000004, -30])).tolist() == [1, 0.5, 0]


@given(small_scores, small_scores)
def test_no_threshold_beats_the_tuned_one(good, bad):
    best = max(threshold_accuracy(good, bad, cut) for cut in np.arange(-6, 6, 0.5))
    assert threshold_accuracy(good, bad, best_threshold(good, bad)) == best


def test_the_interval_is_the_binomial_one():
    # 400 tosses of a fair coin: 0.5 +- 1.96 * 0.025.
    [means] = resampled_means(np.array([[0.0, 1.0] * 200]), seed=0)
    assert interval(means) == pytest.approx([0.451, 0.549], abs=0.008)


def test_the_paired_test_uses_the_pairing():
    # Two systems agree on 380 of 400 segments. Of the other 20, 15 favour the first: the difference is
    # 0.025 with a standard error of sqrt((0.05 - 0.025^2) / 400) = 0.0111, so p is near 0.03.
    shared = [0.0, 1.0] * 190
    first, second = resampled_means(np.array([shared + [1] * 15 + [0] * 5, shared + [0] * 15 + [1] * 5]), 0)
    assert p_value(0.025, first - second) == pytest.approx(0.03, abs=0.015)
    assert p_value(0.0, first - first) == 1


@given(st.lists(st.tuples(st.integers(-4, 4), st.integers(-4, 4)), min_size=1, max_size=8))
def test_the_envelope_holds_the_best_line_at_every_weight(lines):
    totals, features = np.array(lines, float).T
    weights, best = winners(totals, features)
    envelope = Envelope(np.array(weights), np.array(best))
    for weight in [0, *np.arange(0.013, 10, 0.1)]:
        scores = totals + weight * features
        assert scores[envelope.at(weight)] == scores.max()


@pytest.mark.parametrize("seed", range(3))
def test_no_weight_gives_a_better_sacrebleu_than_the_tuned_one(seed):
    rng, bleu = np.random.default_rng(seed), Bleu(lowercase=False)
    texts = [[" ".join(rng.choice(list("abc"), rng.integers(4, 9))) for _ in range(6)] for _ in range(8)]
    references = [listed.pop() for listed in texts]
    totals, features = rng.normal(size=(2, 8, 5))
    envelopes = []
    for listed, reference, total, feature in zip(texts, references, totals, features, strict=True):
        weights, best = winners(total, feature)
        statistics = [bleu.statistics(listed[at], [reference]) for at in best]
        envelopes.append(Envelope(np.array(weights), np.array(statistics)))

    def chosen(weight):
        return [listed[at] for listed, at in zip(texts, (totals + weight * features).argmax(1), strict=True)]

    def true_bleu(hypotheses):
        return sacrebleu.corpus_bleu(hypotheses, [references]).score

    tuned = best_weight(envelopes, bleu)
    assert bleu_at(envelopes, tuned, bleu) == pytest.approx(true_bleu(chosen(tuned)))
    assert true_bleu(chosen(tuned)) >= max(true_bleu(chosen(weight)) for weight in np.geomspace(1e-3, 100, 60))
    left_out = [chosen(best_weight(envelopes[:at] + envelopes[at + 1 :], bleu))[at] for at in range(8)]
    assert cross_validated_bleu(envelopes, bleu) == pytest.approx(true_bleu(left_out))


def test_moses_escapes_do_not_cost_bleu():
    bleu = Bleu(lowercase=True)
    statistics = bleu.statistics("&quot; we don &apos;t hoot , &quot; it said .", ['"We don\'t hoot," it said.'])
    assert bleu.score(np.array(statistics)) == pytest.approx(100)


def test_auc_and_mcc_against_counting():
    rng = np.random.default_rng(0)
    good, bad = rng.integers(2, 9, 30).astype(float), rng.integers(0, 7, 12).astype(float)
    assert area_under_curve(good, bad) == pytest.approx(outcomes(good[:, None], bad).mean())
    is_good, scores = np.arange(42) < 30, np.concatenate((good, bad))
    counted = [np.corrcoef(is_good, scores > cut)[0, 1] for cut in np.unique(scores)[:-1]]
    assert matthews(good, bad, np.unique(scores)) == pytest.approx([*counted, 0])
    assert matthews(good, bad, best_threshold(good, bad, by_matthews=True)) == pytest.approx(max(counted))
