import itertools

import numpy as np
import pytest

from treelet_lm.parsers.span_chart import best_bracketings


def all_bracketings(scores, rooted):
    """{phrases in preorder: score}, from every way to give each span a label or none."""
    words, _, labels = scores.shape
    spans = [(first, last) for first in range(words) for last in reversed(range(first, words))]
    found = [()]
    for first, last in spans:
        found += [
            (*phrases, (first, last, label))
            for phrases in found
            if not any(begin < first <= end < last for begin, end, _ in phrases)
            for label in range(1, labels)
        ]
    return {
        phrases: sum(float(scores[phrase]) for phrase in phrases)
        for phrases in found
        if not rooted or (phrases and phrases[0][:2] == (0, words - 1))
    }


@pytest.mark.parametrize(("words", "rooted"), list(itertools.product([1, 2, 3, 4], [False, True])))
def test_every_tree_comes_once_and_in_order(words, rooted):
    scores = np.random.default_rng(words).normal(size=(words, words, 3)).astype(np.float32)
    expected = all_bracketings(scores, rooted)
    ranked = best_bracketings(scores, rooted, 10**6)
    assert len(ranked) == len(expected)
    assert {tuple(map(tuple, phrases)): score for score, phrases in ranked} == pytest.approx(expected)
    assert [score for score, _ in ranked] == pytest.approx(sorted(expected.values(), reverse=True))
    assert best_bracketings(scores, rooted, 2) == ranked[:2]
