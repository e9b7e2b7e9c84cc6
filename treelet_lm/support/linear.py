"""The linear learner of the tokeniser and the restorer, whose cases each have the same number of features."""

import numpy as np

from treelet_lm.support.arrays import Array

_RATE = 0.01
_LEAST_PASSES, _MOST_PASSES, _ENOUGH_STEPS = 3, 40, 100_000
_FIXED = 1e6  # a weight this large, on values as small, is one that learning does not move


def linear_weights(features: Array, labels: Array, start: Array | float = 0) -> tuple[Array, Array]:
    """The distinct `features` (cases, features), sorted, and float32 weights (distinct features, labels) for them.

    Labels count from 0, and there are two or more. A case's weights are to sum to at least 1 for its own label, and to
    at most -1 for the others. Where there are two, `start` is added to the sum for the second.
    """
    from scipy.sparse import csr_array
    from sklearn.linear_model import SGDClassifier

    distinct, column = np.unique(features, return_inverse=True)
    columns = np.insert(column.reshape(features.shape).astype(np.int32) + 1, 0, 0, axis=1)  # the first is for `start`
    values = np.ones(columns.shape, np.float32)
    values[:, 0] = start / _FIXED
    starts = np.arange(0, columns.size + 1, features.shape[1] + 1, dtype=np.int32)
    rows = csr_array((values.ravel(), columns.ravel(), starts))
    initial = np.zeros((labels.max() + (labels.max() > 1), rows.shape[1]), np.float32)
    initial[:, 0] = _FIXED
    passes = min(max(_ENOUGH_STEPS // len(labels), _LEAST_PASSES), _MOST_PASSES)
    learner = SGDClassifier(
        "modified_huber", penalty=None, fit_intercept=False, max_iter=passes, tol=None, random_state=0
    ).set_params(learning_rate="constant", eta0=_RATE)
    weights = learner.fit(rows, labels, initial).coef_[:, 1:].T
    return distinct, np.hstack([-weights, weights]) if labels.max() == 1 else weights
