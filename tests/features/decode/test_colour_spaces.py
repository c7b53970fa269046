import numpy as np
import pytest
from PIL import Image

from features.decode import decode
from tests.features.decode.sample_files import (
    DISPLAY_P3,
    difference,
    encode,
    hdr,
    in_profile,
    profile,
    profile_with,
    scene,
    with_codes,
)

FORMATS = ["AVIF", "HEIF", "PNG"]
PQ, HLG, SRGB_CURVE = 16, 18, 13


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("transfer", [PQ, HLG])
def test_hdr_is_shown_as_its_ordinary_twin(format, transfer):
    stored = hdr(scene(), transfer)
    assert difference(stored, scene()) > 25
    assert difference(decode(with_codes(stored, format, 9, transfer)).rgb, scene()) < (
        2 if format == "PNG" else 6
    )


@pytest.mark.parametrize("format", FORMATS)
def test_a_wide_gamut_stated_by_codes_becomes_srgb(format):
    stored = in_profile(scene(), profile_with(DISPLAY_P3))
    assert difference(stored, scene()) > 8
    assert difference(decode(with_codes(stored, format, 12, SRGB_CURVE)).rgb, scene()) < 4


@pytest.mark.parametrize("codes", [(1, 13), (1, 1), (2, 2), (6, 6), (200, 200)])
def test_ordinary_and_unknown_codes_change_nothing(codes):
    assert np.array_equal(decode(with_codes(scene(), "PNG", *codes)).rgb, scene())


def test_highlights_keep_their_hue():
    orange = Image.new("RGB", (8, 8), (255, 128, 0))
    shown = decode(with_codes(hdr(orange, PQ, gain=5), "PNG", 9, PQ)).rgb
    assert np.abs(shown[0, 0, :2].astype(int) - (255, 128)).max() <= 3


def test_a_profile_may_state_hdr():
    icc = profile("sRGB") + b"cicp\0\0\0\0\x09\x10\0\1"
    assert difference(decode(encode(hdr(scene(), PQ), icc_profile=icc)).rgb, scene()) < 2
