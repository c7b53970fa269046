import pytest

from features.decode import decode
from tests.features.decode.sample_files import (
    DISPLAY_P3,
    box,
    difference,
    encode,
    in_profile,
    profile_with,
    scene,
)


@pytest.mark.parametrize("options", [{}, {"no_jp2": True}, {"tile_size": (1024, 64)}], ids=str)
@pytest.mark.parametrize(("resolutions", "width"), [(6, 388), (3, 775), (1, 517)])
def test_the_smallest_stored_resolution_that_will_do_is_read(options, resolutions, width):
    image = scene(3097, 129)
    picture = decode(encode(image, "JPEG2000", num_resolutions=resolutions, **options))
    assert (picture.width, picture.height, picture.rgb.shape[1]) == (3097, 129, width)
    assert difference(picture.rgb, image.resize(picture.rgb.shape[1::-1])) < 5


def test_a_profile_is_applied():
    wide = profile_with(DISPLAY_P3)
    data = encode(in_profile(scene(), wide), "JPEG2000")
    header, colours, codestream = (data.index(type) - 4 for type in (b"jp2h", b"colr", b"jp2c"))
    new_header = box(b"jp2h", data[header + 8 : colours] + box(b"colr", b"\2\0\0" + wide))
    assert difference(decode(data[:header] + new_header + data[codestream:]).rgb, scene()) < 1
