import numpy as np

from treelet_lm.restoring.classifier import Classifier
from treelet_lm.support.linear import linear_weights


def test_only_what_the_start_gets_wrong_leaves_weights():
    features, labels = np.array([[7], [8], [9]]), np.array([1, 0, 0])
    known, weights = linear_weights(features, labels, np.array([1.1, -1.1, 1]))
    assert known.tolist() == [7, 8, 9]
    assert weights[:2, 1].tolist() == [0, 0] and weights[2, 1] < -1


def test_a_case_chooses_among_the_labels_of_its_kind():
    kind, features = np.array([1, 1, 1, 2, 3]), np.array([[5], [6], [7], [5], [5]])
    classifier = Classifier(kind, features, ["", "NP", "VP", "PP", ""])
    labels, chance = classifier.predict(np.append(kind, 4), np.array([[5], [6], [7], [99], [5], [5]]))
    assert labels[1:] == ["NP", "VP", "PP", "", None]
    assert (chance > 0.5).tolist() == [False, True, True, True, False, False]
