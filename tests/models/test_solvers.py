"""Our own L-BFGS, and the SVM on top of it, against known answers."""

import numpy as np
import pytest
from scipy.optimize import rosen, rosen_der
from scipy.sparse import csr_array
from sklearn.svm import LinearSVC

from sentiment_lab.models.lbfgs import minimize
from sentiment_lab.models.nbsvm import linear_svm

pytestmark = pytest.mark.filterwarnings("error")


def test_it_follows_a_curved_valley_to_its_end():
    found = minimize(lambda x: (1 + rosen(x), rosen_der(x)), np.array([-1.2, 1.0]), 1e-14)
    assert found == pytest.approx([1, 1], abs=1e-5)


def test_it_steps_back_from_an_overflow():
    """Far to the left the function is nearly straight, which asks for an enormous step."""
    found = minimize(lambda x: (np.exp(x[0]) - x[0], np.exp(x) - 1), np.array([-20.0]), 1e-14)
    assert found == pytest.approx([0], abs=1e-5)


def test_it_stays_at_a_minimum():
    assert minimize(lambda x: (x @ x, 2 * x), np.zeros(3), 1e-9).tolist() == [0, 0, 0]


@pytest.mark.parametrize(("rows", "cost"), [(4, 0.01), (600, 0.001), (600, 0.01), (600, 1.0)])
def test_the_svm_is_that_of_scikit_learn(rows, cost):
    chance = np.random.default_rng(0)
    present = (chance.random((rows, 200)) < 1 / np.arange(2, 202)).astype(np.float32)
    scales = chance.normal(size=200)
    scores = present @ scales + chance.normal(size=rows)
    signs = np.where(scores > np.quantile(scores, 0.8), 1, -1)
    row_weights = np.where(signs > 0, 3.0, 0.5)
    theirs = LinearSVC(C=cost, dual=False, tol=1e-10).fit(present * scales, signs, row_weights)
    weights, bias = linear_svm(csr_array(present), scales, signs, cost * row_weights)
    expected = theirs.decision_function(present * scales)
    assert np.abs(present @ weights + bias - expected).mean() < 0.03 * np.abs(expected).mean()
