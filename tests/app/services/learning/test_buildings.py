import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from skimage import data

from app.errors import Unavailable
from app.services.catalogue.space import Space
from app.services.learning.buildings import CLASSICAL_FIT, PARAMETERS, built_in
from benchmarks.variations import grey, shelves
from features.frame import Frame
from features.registry import CLASSICAL
from features.semantic import MODELS, Embedder

SEMANTIC = [Embedder(model, Path("unused")).descriptor for model in MODELS]


def towers():
    """Three blocks with windows, against the sky."""
    rgb = np.full((256, 384, 3), (150, 190, 240), np.uint8)
    for left, top, shade in [(20, 60, 170), (140, 15, 90), (260, 90, 130)]:
        rgb[top:, left : left + 100] = (shade + 20, shade, shade - 20)
        for y in range(top + 8, 250, 20):
            for x in range(left + 8, left + 90, 18):
                rgb[y : y + 12, x : x + 10] = 30
    return rgb


def scores(descriptors, *pictures):
    space, frames = Space(descriptors), [Frame(picture) for picture in pictures]
    rows = space.vectors(
        {d.name: np.array([d.extract(f) for f in frames]) for d in descriptors if d in CLASSICAL}
    )
    return built_in(space).scores(rows)


def test_drawn_towers_are_a_building_and_a_cat_is_not():
    labels = built_in(Space(CLASSICAL)).labels
    assert [labels[n] for n in scores(CLASSICAL, towers(), data.chelsea()).argmax(axis=1)] == [
        "building",
        "non-building",
    ]


def test_grey_copies_get_the_same_labels():
    copies = [grey(picture, None) for picture in (towers(), data.chelsea())]
    assert scores(CLASSICAL, *copies).argmax(axis=1).tolist() == [0, 2]


def test_things_with_straight_edges_are_not_buildings():
    random = np.random.default_rng(1)
    packages = [data.coffee(), data.astronaut(), data.colorwheel(), data.rocket()]
    stacked = [shelves(packages, random) for _ in range(10)]
    said = scores(CLASSICAL, data.logo()[..., :3].copy(), data.coffee(), *stacked).argmax(axis=1)
    assert np.mean(said == 2) > 0.9


def test_a_feature_of_another_version_counts_as_absent():
    others = [descriptor for descriptor in CLASSICAL if descriptor.name != "structure"]
    [newer] = [replace(descriptor, version="next") for descriptor in CLASSICAL if descriptor not in others]
    without = scores(others, towers(), data.chelsea())
    np.testing.assert_allclose(scores([*others, newer], towers(), data.chelsea()), without)
    assert without.argmax(axis=1).tolist() == [0, 2]


@pytest.mark.parametrize("semantic", SEMANTIC, ids=lambda descriptor: descriptor.key)
def test_each_model_has_its_own_fit_which_copes_with_an_image_that_it_has_not_read(semantic):
    space = Space([*CLASSICAL, semantic])
    np.testing.assert_allclose(scores([*CLASSICAL, semantic], towers()), scores(CLASSICAL, towers()))
    _, own = built_in(space).fits
    read = np.zeros((1, space.layout.width), np.float32)
    np.testing.assert_allclose(built_in(space).scores(read), own.scores(read))


def test_with_no_feature_to_read_it_says_so():
    with pytest.raises(Unavailable, match="filled in"):
        built_in(Space([replace(descriptor, version="next") for descriptor in CLASSICAL]))


def test_the_parameters_were_fitted_on_the_features_as_they_are():
    fits = json.loads(PARAMETERS.read_text())
    current = {descriptor.key: Space([descriptor]).version for descriptor in (*CLASSICAL, *SEMANTIC)}
    stale = {
        key
        for fit in fits.values()
        for key, term in fit["features"].items()
        if term["calibration"] != current.get(key)
    }
    assert not stale, "Run python -m benchmarks.fit_buildings."
    assert next(iter(fits)) == CLASSICAL_FIT
    assert fits.keys() == {CLASSICAL_FIT, *(descriptor.key for descriptor in SEMANTIC)}
