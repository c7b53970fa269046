import cv2
import numpy as np
import pytest
from skimage import data

from app.services.catalogue.space import Space
from app.services.catalogue.suiting import suited_weights
from features.frame import Frame
from features.registry import CLASSICAL

SPACE = Space(CLASSICAL)


def weights_for(grey_or_rgb):
    frame = Frame(grey_or_rgb if grey_or_rgb.ndim == 3 else cv2.cvtColor(grey_or_rgb, cv2.COLOR_GRAY2RGB))
    [point] = SPACE.vectors({d.name: d.extract(frame)[None] for d in CLASSICAL})
    return SPACE.by_name(suited_weights(SPACE, point))


def test_outline_counts_for_a_thing_on_a_plain_background_and_not_for_a_texture():
    horse, gravel = weights_for(255 * data.horse().astype(np.uint8)), weights_for(data.gravel())
    assert horse["outline"] > 0.25 > 0.08 > gravel["outline"]
    assert horse["palette"] < gravel["palette"]
    assert sum(horse.values()) == pytest.approx(1)


@pytest.mark.parametrize("far", [-1e6, 1e6])
def test_no_feature_ever_loses_all_its_weight(far):
    assert suited_weights(SPACE, np.full(SPACE.layout.width, far)).min() > 0


def test_a_query_that_says_nothing_of_its_shape_gets_the_plain_defaults():
    unknown = np.full(SPACE.layout.width, np.nan)
    np.testing.assert_allclose(suited_weights(SPACE, unknown), SPACE.default_weights)
