import numpy as np
import pytest
from scipy import ndimage
from skimage import data
from skimage.measure import euler_number, label

from features.frame import Frame
from features.water_filling.edges import edge_map, thin


def frame_of(grey):
    return Frame(np.dstack([grey.astype(np.uint8)] * 3))


def test_strength_is_a_quarter_of_the_sobel_magnitude():
    frame = frame_of(data.camera())
    magnitude = np.hypot(*(ndimage.sobel(frame.grey.astype(float), axis) for axis in (0, 1)))
    expected = np.pad(np.minimum(magnitude // 4, 255)[1:-1, 1:-1], 1)
    np.testing.assert_array_equal(frame.edge_strength, expected)


def test_a_blurred_step_thins_to_its_steepest_column():
    profile = 128 + 100 * np.tanh((np.arange(384) - 200) / 3)
    edges = edge_map(frame_of(np.tile(profile, (256, 1))).edge_strength)
    assert np.argwhere(edges[10:-10]).tolist() == [[row, 200] for row in range(236)]


def test_faint_noise_has_no_edges():
    grey = np.random.default_rng(0).normal(128, 2, (256, 384))
    assert not edge_map(frame_of(grey).edge_strength).any()


def test_dense_stripes_keep_their_edges():
    stripes = np.tile(np.arange(384) // 3 % 2 * 255, (256, 1))
    assert label(edge_map(frame_of(stripes).edge_strength)).max() == 127


@pytest.mark.parametrize("seed", range(5))
def test_thinning_keeps_sets_and_holes_and_leaves_nothing_to_remove(seed):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(60, 80)), 2)
    strength = np.pad(np.clip(128 + 300 * field, 0, 255).astype(np.uint8), 1)
    thick, edges = strength >= 120, thin(strength, 120)
    assert label(edges).max() == label(thick).max()
    assert euler_number(edges) == euler_number(thick)
    assert edges.sum() == edges[thick].sum() < thick.sum() / 2
    np.testing.assert_array_equal(thin(edges, 1), edges)
