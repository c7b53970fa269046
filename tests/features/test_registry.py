import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from skimage import data

from features.frame import Frame
from features.reference import calibration_file, reference, to_vectors
from features.registry import CLASSICAL

STORED = json.loads(Path(__file__).with_name("stored_values.json").read_text())
STORED_VECTORS = json.loads(Path(__file__).with_name("stored_vectors.json").read_text())
PHOTO = data.astronaut()[:256, 64:448].copy()
RNG = np.random.default_rng(0)
DEGENERATE = {
    "white": np.full((64, 64, 3), 255, np.uint8),
    "black": np.zeros((64, 64, 3), np.uint8),
    "one pixel": np.array([[[255, 0, 0]]], np.uint8),
    "one column": RNG.integers(0, 256, (500, 1, 3), np.uint8),
    "odd sizes": RNG.integers(0, 256, (35, 384, 3), np.uint8),
    "hatching": np.tile(np.array([0, 255], np.uint8)[:, None], (384, 192, 3)),
}

every_feature = pytest.mark.parametrize("descriptor", CLASSICAL, ids=lambda d: d.name)


def distance(a, b):
    pair = Frame(a), Frame(b)
    vectors = {d: to_vectors(d, np.array([d.extract(frame) for frame in pair])) for d in CLASSICAL}
    return sum(reference(d).weight * np.square(x - y).sum() for d, (x, y) in vectors.items()) ** 0.5


def test_names_and_labels_are_distinct():
    assert len({d.name for d in CLASSICAL}) == len({d.label for d in CLASSICAL}) == len(CLASSICAL)
    assert all(len(set(d.components)) == len(d.components) for d in CLASSICAL)


def test_an_image_takes_at_most_565_components_of_index():
    assert sum(len(d.components) for d in CLASSICAL) <= 565


def test_calibrated_weights_sum_to_one():
    assert sum(reference(d).weight for d in CLASSICAL if calibration_file(d).exists()) == pytest.approx(1)


@every_feature
def test_variances_are_positive_and_total_one(descriptor):
    variance = reference(descriptor).variance
    assert variance.min() > 0
    assert variance.sum() == pytest.approx(1, abs=0.02)


@every_feature
def test_degenerate_pictures_give_finite_vectors(descriptor):
    values = np.array([descriptor.extract(Frame(picture)) for picture in DEGENERATE.values()])
    vectors = to_vectors(descriptor, values)
    assert values.shape == (len(DEGENERATE), descriptor.size)
    assert vectors.shape == (len(DEGENERATE), len(descriptor.components))
    assert values.dtype == vectors.dtype == np.float32
    assert np.isfinite(values).all() and np.isfinite(vectors).all()


@every_feature
def test_the_same_picture_gives_the_same_bits_wherever_it_lies_in_memory(descriptor):
    frames, clutter = [], []
    for n in range(12):
        clutter.append(np.empty(2000 + 16 * n, np.uint8))
        frames.append(Frame(PHOTO[:255, :383].copy()))
    assert len({descriptor.extract(frame).tobytes() for frame in frames}) == 1


@every_feature
def test_a_vector_does_not_depend_on_its_batch(descriptor):
    values = np.array([descriptor.extract(Frame(PHOTO[:, start:])) for start in range(0, 180, 20)])
    alone = np.vstack([to_vectors(descriptor, row[None]) for row in values])
    np.testing.assert_array_equal(to_vectors(descriptor, values), alone)


@pytest.mark.parametrize("descriptor", [d for d in CLASSICAL if d.overlay], ids=lambda d: d.name)
def test_overlays_are_rgb_pictures(descriptor):
    overlays = [descriptor.overlay(Frame(p)) for p in (PHOTO, DEGENERATE["black"], DEGENERATE["one column"])]
    assert all(overlay.dtype == np.uint8 and overlay.shape[2] == 3 for overlay in overlays)
    assert overlays[0].std() > 10


@pytest.mark.parametrize("key", STORED)
def test_values_change_only_with_the_version(key):
    (descriptor,) = (d for d in CLASSICAL if d.key == key)
    stored = np.array(STORED[key])
    np.testing.assert_allclose(descriptor.extract(Frame(PHOTO)), stored, atol=2e-3 * np.abs(stored).max())


@every_feature
def test_ranking_vectors_are_those_that_were_stored(descriptor):
    """A change here is allowed, but it changes every distance, so it belongs in the changelog."""
    vector = to_vectors(descriptor, descriptor.extract(Frame(PHOTO))[None])[0]
    np.testing.assert_allclose(vector, STORED_VECTORS[descriptor.key], atol=2e-3)


@pytest.mark.parametrize(
    ("copy", "within"),
    [
        (
            cv2.imdecode(cv2.imencode(".jpg", PHOTO, [cv2.IMWRITE_JPEG_QUALITY, 98])[1], cv2.IMREAD_COLOR),
            0.15,
        ),
        (cv2.resize(PHOTO, None, fx=1.7, fy=1.7, interpolation=cv2.INTER_LANCZOS4), 0.2),
        (cv2.resize(PHOTO, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 0.5),
        (PHOTO[:, ::-1].copy(), 0.25),
    ],
    ids=["re-encoded", "enlarged", "reduced", "mirrored"],
)
def test_a_copy_is_far_nearer_than_another_photo(copy, within):
    assert distance(PHOTO, copy) < within * distance(PHOTO, data.chelsea())
