"""Thresholds, the bootstrap and tuning, against brute force."""

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from treelet_lm.evaluation.bleu import bleu_for, bleu_tokeniser
from treelet_lm.evaluation.statistics import (
    best_threshold,
    interval,
    matthews,
    outcomes,
    p_value,
    resampled_means,
    threshold_accuracy,
)
from treelet_lm.evaluation.tuning import Segment, tuned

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


def random_segments(seed, size):
    rng = np.random.default_rng(seed)
    texts = [[" ".join(rng.choice(list("abc"), rng.integers(4, 9))) for _ in range(6)] for _ in range(size)]
    return [
        Segment(listed, np.array([*rng.normal(size=(2, 5)), [len(text.split()) for text in listed]]), [reference])
        for reference, *listed in texts
    ]


def chosen(segments, weight, word_penalty, **_):
    return [texts[np.argmax([1, weight, word_penalty] @ terms)] for texts, terms, _ in segments]


def true_bleu(segments, hypotheses):
    return sacrebleu.corpus_bleu(hypotheses, [[segment.references[0] for segment in segments]]).score


@pytest.mark.parametrize("seed", range(3))
def test_the_tuned_settings_give_the_reported_bleu_and_beat_round_ones(seed):
    segments = random_segments(seed, 8)
    report = tuned(segments, bleu_for([]))
    assert report["bleu_before"] == pytest.approx(true_bleu(segments, chosen(segments, 0, 0)))
    assert report["bleu_tuned"] == pytest.approx(true_bleu(segments, chosen(segments, **report)))
    others = [chosen(segments, weight, penalty) for weight in (0, 0.3, 1, 3) for penalty in (-1, 0, 0.3, 1)]
    assert report["bleu_tuned"] >= max(true_bleu(segments, other) for other in others)


def test_cross_validation_tunes_on_the_other_segments():
    # The feature finds the reference in one list and misleads in the other, so each is spoiled by the other's weight.
    texts = ["a b c d e", "a b c d f"]
    segments = [Segment(texts, np.array([[0, -1], [0, 1], [5, 5]]), [reference]) for reference in texts]
    report = tuned(segments, bleu_for([]))
    assert report["bleu_cross_validated"] == pytest.approx(true_bleu(segments, texts[::-1]))
    assert (report["weight"], report["word_penalty"]) == (0, 0)


def test_features_that_hardly_differ_lead_to_no_huge_weight():
    texts = ["a b c d e", "a b c d f"]
    segments = [Segment(texts, np.array([[0, -1], [0, gain], [5, 5]]), texts[1:]) for gain in (0.7, 0.9, 1e-5)]
    assert 1 < tuned(segments, bleu_for([]))["weight"] < 2


def test_moses_escapes_do_not_cost_bleu():
    segment = Segment(
        ["&quot; we don &apos;t hoot , &quot; it said ."], np.zeros((3, 1)), ['"We don\'t hoot," it said.']
    )
    assert tuned([segment], bleu_for([], lowercase=True))["bleu_before"] == pytest.approx(100)


@pytest.mark.parametrize(
    ("line", "tokeniser"),
    [
        ("猫头鹰在 Yellowstone 捕捉老鼠。", "zh"),
        ("梟は夜に鼠を捕まえる。", "char"),
        ("นกฮูกล่าหนูตอนกลางคืน", "char"),
        ("부엉이는 밤에 쥐를 잡는다.", "13a"),
        ("The word 猫头鹰 means an owl.", "13a"),
    ],
)
def test_bleu_cuts_each_script_as_it_needs(line, tokeniser):
    assert bleu_tokeniser([line]) == tokeniser


def test_mcc_against_counting():
    rng = np.random.default_rng(0)
    good, bad = rng.integers(2, 9, 30).astype(float), rng.integers(0, 7, 12).astype(float)
    is_good, scores = np.arange(42) < 30, np.concatenate((good, bad))
    counted = [np.corrcoef(is_good, scores > cut)[0, 1] for cut in np.unique(scores)[:-1]]
    assert matthews(good, bad, np.unique(scores)) == pytest.approx([*counted, 0])
    assert matthews(good, bad, best_threshold(good, bad, by_matthews=True)) == pytest.approx(max(counted))
