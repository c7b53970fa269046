from dataclasses import replace

import numpy as np
import pytest

from features.reference import Whitening, reference, to_vectors
from features.texture.gabor import GABOR


def test_a_feature_without_calibration_ranks_unscaled():
    new = replace(GABOR, name="new")
    values = np.full((1, 16), 0.25, np.float32)
    np.testing.assert_array_equal(to_vectors(new, values), np.full((1, 16), 0.5))
    assert reference(new).variance.sum() == pytest.approx(1)
    assert 0 < reference(new).weight < 0.1


def test_a_calibration_of_other_components_is_refused():
    with pytest.raises(ValueError, match="has 16 components, not 2"):
        reference(replace(GABOR, components=("a", "b")))


def test_whitening_keeps_direction_and_evens_out_length():
    whitening = Whitening(centre=np.ones(2), matrix=np.eye(2))
    average, faint, strong, wild = whitening(np.array([[1, 1], [1.001, 1], [2, 1], [1e9, 1]], np.float32))
    np.testing.assert_array_equal(average, 0)
    np.testing.assert_allclose(faint, [0.01, 0], atol=1e-4)
    np.testing.assert_allclose([strong, wild], [[2**0.5, 0]] * 2, atol=0.03)
