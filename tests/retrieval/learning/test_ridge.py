import numpy as np
import pytest

from retrieval.learning.ridge import ridge


@pytest.mark.parametrize("shape", [(12, 40), (40, 12)], ids=["dual", "primal"])
def test_agrees_with_least_squares_on_the_augmented_system(shape):
    n, d = shape
    random = np.random.default_rng(0)
    rows, targets, weights = random.normal(size=shape), random.random(n), random.uniform(0.1, 3, n)
    design = np.vstack([np.c_[rows, np.ones(n)] * np.sqrt(weights)[:, None], np.sqrt(0.5) * np.eye(d, d + 1)])
    expected = np.linalg.lstsq(design, np.r_[targets * np.sqrt(weights), np.zeros(d)])[0][:d]
    np.testing.assert_allclose(ridge(rows.astype(np.float32), targets, weights, 0.5), expected, atol=1e-3)


def test_huge_repeated_rows_do_not_break_the_factorisation():
    rows = np.repeat(np.random.default_rng(0).normal(size=(3, 400)) * 1e6, 100, axis=0).astype(np.float32)
    assert np.isfinite(ridge(rows, np.arange(300) % 2, np.ones(300), 0.3)).all()
