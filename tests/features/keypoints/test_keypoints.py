import cv2
import numpy as np
import pytest
from scipy.spatial import KDTree
from skimage import data

from features.frame import Frame
from features.keypoints import FORMAT, KEYPOINTS, STORED, vocabulary
from features.keypoints.detection import Effort, detect
from features.keypoints.patches import MIRRORED
from features.keypoints.sought import views

AS_IT_IS = Effort(least_pixels=0, most_pixels=10**9, blobs=300, rival=np.inf)
CAMERA = cv2.resize(data.camera(), (257, 257), interpolation=cv2.INTER_AREA)


def likeness(expected_points, histograms, other):
    """The median cosine between histograms and those of the keypoints of `other` at the expected points."""
    gaps, nearest = KDTree(other.places[:, :2]).query(expected_points)
    assert np.mean(gaps < 0.003) > 0.75
    return np.median((histograms * other.histograms[nearest]).sum(axis=1)[gaps < 0.003])


@pytest.mark.parametrize("size", [2.0, 5.0, 11.0])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_gaussian_spot_is_found_at_its_place_and_size(size, sign):
    y, x = np.mgrid[:200, :300] + 0.5
    spot = np.exp(-((x - 120.3) ** 2 + (y - 90.8) ** 2) / (2 * size**2))
    grey = np.rint(128 + sign * 100 * spot).astype(np.uint8)
    ((x, y, found_size, _),) = detect(grey, AS_IT_IS._replace(blobs=1)).places * 300
    assert (x, y) == pytest.approx((120.3, 90.8), abs=0.1 * size)
    assert found_size == pytest.approx(sign * size, rel=0.1)


def test_histograms_survive_a_turn_and_a_negative_and_are_reordered_by_a_mirror():
    places, histograms = detect(CAMERA, AS_IT_IS)
    x, y = places[:, 0], places[:, 1]
    assert likeness(np.c_[y, 1 - x], histograms, detect(np.rot90(CAMERA).copy(), AS_IT_IS)) > 0.999
    assert likeness(np.c_[x, y], histograms, detect(255 - CAMERA, AS_IT_IS)) > 0.999
    mirror = detect(CAMERA[:, ::-1].copy(), AS_IT_IS)
    assert likeness(np.c_[1 - x, y], histograms[:, MIRRORED], mirror) > 0.999
    assert likeness(np.c_[1 - x, y], histograms, mirror) < 0.95


def test_text_does_not_take_all_the_keypoints_of_a_page():
    page = np.tile(cv2.resize(data.page(), (256, 128), interpolation=cv2.INTER_AREA), (4, 2))
    page[:170, :170] = 100 + cv2.resize(CAMERA, (170, 170)) // 3
    on_the_faint_picture = (detect(page, STORED).places[:, :2] < 1 / 3).all(axis=1)
    assert on_the_faint_picture.sum() >= 25


def test_a_record_is_ten_bytes_for_each_keypoint_and_under_six_thousand():
    record = KEYPOINTS.encode(Frame(data.astronaut()))
    assert FORMAT.itemsize == 10
    assert 5500 < len(record) < 6000
    assert len(set(np.frombuffer(record, FORMAT)["word"])) > 500


def test_a_word_names_the_nearest_centres_and_a_code_the_sides():
    words = vocabulary.shipped()
    vectors = words.vectors(detect(CAMERA, AS_IT_IS).histograms)[:20]
    for vector, word, code in zip(vectors, *words.encode(vectors), strict=True):
        first, second = (np.linalg.norm(words.centres - vector.reshape(2, 1, 16), axis=2)).argmin(axis=1)
        centre = np.append(words.centres[0, first], words.centres[1, second])
        assert word == 256 * first + second
        assert code == sum(1 << bit for bit in range(32) if vector[bit] > centre[bit])


@pytest.mark.parametrize("shape", [(1, 1), (1, 900), (900, 2), (7, 7), (20, 1000), (200, 300)])
@pytest.mark.parametrize("highest", [1, 256])
def test_any_picture_can_be_described_and_drawn(shape, highest):
    rgb = np.random.default_rng(0).integers(highest, size=(*shape, 3), dtype=np.uint8)
    record = KEYPOINTS.encode(Frame(rgb))
    assert bool(record) == (highest > 1 and min(shape) > 2)
    assert all(np.isfinite(view.vectors).all() for view in views(rgb[..., 0].copy()))
    assert KEYPOINTS.overlay(Frame(rgb)).ndim == 3
