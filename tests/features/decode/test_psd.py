import numpy as np
import pytest
from PIL import Image

from features.decode import UnsupportedImage, decode
from tests.features.decode.sample_files import (
    DISPLAY_P3,
    difference,
    encode,
    in_profile,
    profile_with,
    psd,
    scene,
)

RGB = np.asarray(scene())


@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(
    "samples", [RGB, RGB.astype("u2") * 257, (RGB / 255).astype("f4") ** 2.2], ids=["8", "16", "32"]
)
def test_every_depth_and_layout(samples, packed, large):
    assert difference(decode(psd(samples, packed=packed, large=large, layer_count=2)).rgb, RGB) < 2


def test_grey_indexed_cmyk_and_lab():
    grey, indexed = scene().convert("L"), scene().quantize()
    palette = np.reshape(indexed.getpalette(), (256, 3)).T.astype(np.uint8).tobytes()
    assert difference(decode(psd(grey, mode=1)).rgb, grey.convert("RGB")) == 0
    assert difference(decode(psd(indexed, mode=2, palette=palette)).rgb, indexed.convert("RGB")) == 0
    assert difference(decode(psd(255 - np.asarray(scene().convert("CMYK")), mode=4)).rgb, RGB) == 0
    assert difference(decode(psd(np.dstack(scene().convert("LAB").split()), mode=9)).rgb, RGB) < 3


def test_a_profile_is_applied():
    wide = profile_with(DISPLAY_P3)
    assert (
        difference(decode(psd(in_profile(scene(), wide), resources={1000: b"odd", 1039: wide})).rgb, RGB) < 1
    )


def test_a_saved_selection_hides_nothing():
    assert np.array_equal(decode(psd(np.dstack([RGB, np.zeros((64, 96), np.uint8)]), layer_count=1)).rgb, RGB)


@pytest.mark.parametrize("art", [scene(), Image.new("RGB", (96, 64), "white")], ids=["colour", "white"])
def test_transparency_is_shown_as_in_a_png(art):
    alpha = Image.linear_gradient("L").resize(art.size)
    on_white = Image.composite(art, Image.new("RGB", art.size, "white"), alpha)
    twin = encode(Image.merge("RGBA", [*art.split(), alpha]))
    assert difference(decode(psd(np.dstack([on_white, alpha]), layer_count=-1)).rgb, decode(twin).rgb) < 1


def test_a_document_without_a_merged_picture_names_the_remedy():
    with pytest.raises(UnsupportedImage, match="Maximize Compatibility"):
        decode(psd(RGB, resources={1057: b"\0\0\0\1\0"}))
