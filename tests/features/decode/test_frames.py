import numpy as np
import pytest
from PIL import Image

from features.decode import decode
from tests.features.decode.sample_files import animation, difference, scene

BLACK, WHITE = (Image.new("RGB", (96, 64), colour) for colour in ("black", "white"))
OTHER = scene().rotate(180)
every_format = pytest.mark.parametrize("format", ["GIF", "WEBP", "AVIF", "PNG", "TIFF", "JPEG XL"])


@every_format
def test_blank_frames_are_passed_over(format):
    assert difference(decode(animation([BLACK, WHITE, scene(), OTHER], format)).rgb, scene()) < 7


@every_format
@pytest.mark.parametrize("blank", [BLACK, WHITE], ids=["black", "white"])
def test_a_fade_is_followed_to_its_end(format, blank):
    fade = [Image.blend(blank, scene(), share) for share in np.linspace(0, 1, 6)]
    assert difference(decode(animation([*fade, fade[3], OTHER], format)).rgb, scene()) < 7


@every_format
def test_a_file_of_blank_frames_shows_its_first(format):
    assert difference(decode(animation([WHITE, BLACK], format)).rgb, WHITE) < 2


def test_a_transparent_frame_is_blank():
    frames = [Image.new("RGBA", (96, 64)), scene().convert("RGBA")]
    assert difference(decode(animation(frames, "PNG")).rgb, scene()) == 0


def test_a_page_brings_its_own_size_and_mode():
    picture = decode(animation([Image.new("1", (96, 64), 1), scene(64, 100)], "TIFF"))
    assert (picture.width, picture.height) == (64, 100)
    assert difference(picture.rgb, scene(64, 100)) == 0


def test_a_page_too_large_for_the_reserved_memory_is_not_read():
    assert decode(animation([WHITE, scene(960, 640)], "TIFF")).width == 96


def test_damage_after_a_good_frame_is_harmless():
    data = animation([BLACK, scene(), OTHER], "GIF")
    assert difference(decode(data[:-500]).rgb, scene()) < 7
