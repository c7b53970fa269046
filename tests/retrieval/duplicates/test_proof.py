import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

from features.decode import decode
from features.fingerprint import TURNS, fingerprint, unpack
from features.frame import Frame
from features.thumbnail import thumbnail
from retrieval.duplicates import proof
from retrieval.duplicates.boxes import Box
from retrieval.duplicates.proof import are_copies, fit
from retrieval.duplicates.proposals import Proposals
from retrieval.duplicates.thumbnails import Thumbnail
from tests.support.copies import form, jpeg, real_photo, scaled, shirt, trimmed, with_a_part_moved, written_on
from tests.support.pictures import encode


def seen(data, side):
    picture = decode(data, side=side)
    original, size = picture.rgb, (picture.width, picture.height)
    frame = Frame(original)
    boxes, spectra = unpack([fingerprint(frame)])
    return (
        original,
        Thumbnail(decode(thumbnail(frame)).rgb, Box(*boxes[0].tolist()), size),
        spectra,
    )


def proved(known, new, side=2000):
    """The fit of two files if they are copies, and otherwise None."""
    known_rgb, known_small, known_spectra = seen(known, side)
    new_rgb, new_small, new_spectra = seen(new, side)
    proposals = Proposals(TURNS)
    proposals.add(np.array([1]), known_spectra)
    for proposal in proposals.near(new_spectra[0], 1):
        found = fit(known_small, new_small, proposal)
        return found if found and are_copies(known_rgb, new_rgb, found) else None
    return None


def brightened(picture, gain):
    return ImageEnhance.Brightness(picture).enhance(gain)


COPIES = {
    "compressed": lambda photo: jpeg(photo, 20),
    "small": lambda photo: encode(scaled(photo, 0.3), "WEBP"),
    "squeezed": lambda photo: jpeg(photo.resize((224, 224))),
    "brighter": lambda photo: jpeg(brightened(photo, 1.3)),
    "darker": lambda photo: jpeg(brightened(photo, 0.8)),
    "trimmed": lambda photo: jpeg(trimmed(photo, 0.05, 0.05, 0.05, 0.05)),
    "trimmed on one side": lambda photo: jpeg(trimmed(photo, 0, 0, 0.04, 0)),
    "mirrored": lambda photo: jpeg(ImageOps.mirror(photo)),
    "turned": lambda photo: jpeg(photo.rotate(270, expand=True)),
    "letterboxed": lambda photo: jpeg(ImageOps.pad(photo, (500, 500))),
    "all at once": lambda photo: jpeg(scaled(ImageOps.expand(ImageOps.flip(photo), 30, "white"), 0.6), 60),
}
OTHERS = {
    "grey": lambda photo: photo.convert("L"),
    "signed": lambda photo: written_on(photo, "Ann", (0.8, 0.8)),
    "faintly watermarked": lambda photo: written_on(photo, "PROOF", size=50, ink=(255, 255, 255, 60)),
    "captioned": lambda photo: written_on(ImageOps.expand(photo, (0, 0, 0, 26)), "Sunday", (0.1, 0.945)),
    "another pose": with_a_part_moved,
    "another pose in more light": lambda photo: brightened(with_a_part_moved(photo), 1.15),
    "tilted": lambda photo: trimmed(photo.rotate(1, Image.BICUBIC), 0.02, 0.02, 0.02, 0.02),
    "cropped": lambda photo: trimmed(photo, 0.1, 0.1, 0.1, 0.1),
}


@pytest.fixture(params=["coffee", "chelsea"])
def photo(request):
    return real_photo(request.param)


@pytest.mark.parametrize("edit", COPIES)
def test_a_copy_is_proved_whichever_comes_first(photo, edit):
    original, copy = jpeg(photo, 92), COPIES[edit](photo)
    assert proved(original, copy)
    assert proved(copy, original)


@pytest.mark.parametrize("edit", OTHERS)
def test_a_picture_with_anything_of_its_own_is_no_copy(photo, edit):
    original, other = jpeg(photo, 92), jpeg(OTHERS[edit](photo))
    assert not proved(original, other)
    assert not proved(other, original)


def test_the_two_ends_of_a_pan_are_not_copies(photo):
    assert not proved(jpeg(trimmed(photo, 0.03, 0, 0, 0)), jpeg(trimmed(photo, 0, 0, 0.03, 0)))


def test_frames_are_packaging_unless_they_have_colour(photo):
    white, black, red = (jpeg(ImageOps.expand(photo, 20, colour)) for colour in ("white", "black", "red"))
    assert proved(white, black)
    assert not proved(white, red)


def test_large_pictures_in_unlike_frames_are_compared_clear_of_them():
    large = scaled(real_photo("rocket"), 3)
    for width in (61, 63, 65):
        assert proved(jpeg(ImageOps.expand(large, width, "white")), jpeg(ImageOps.expand(large, 90, "black")))


def test_a_frame_adds_no_pixels_to_the_picture(photo):
    framed = jpeg(ImageOps.expand(scaled(photo, 0.5), 40, "white"))
    assert proved(jpeg(photo), framed).pixel_ratio == pytest.approx(0.25, abs=0.01)


def test_burnt_out_highlights_are_no_part_of_the_picture():
    photo = real_photo("coffee")
    assert proved(jpeg(photo), jpeg(brightened(photo, 1.3))).pixel_ratio < 0.95


def test_a_trim_is_no_copy_of_the_captioned_picture(photo):
    assert not proved(jpeg(OTHERS["captioned"](photo)), COPIES["trimmed on one side"](photo))
    assert not proved(jpeg(OTHERS["captioned"](photo)), jpeg(trimmed(photo, 0.02, 0.02, 0.02, 0.02)))


def test_one_digit_tells_forms_apart():
    original = jpeg(form("138.50"), 90)
    assert proved(original, jpeg(scaled(form("138.50"), 0.7)))
    assert not proved(original, jpeg(form("133.50"), 90))
    assert not proved(original, jpeg(scaled(form("133.50"), 0.7)))


def on_a_desk(page):
    desk = real_photo().resize((1300, 1600))
    tilted = page.convert("RGBA").rotate(3, Image.BICUBIC, expand=True)
    desk.paste(tilted, (110, 70), tilted)
    return desk


def stamped(time):
    return written_on(real_photo("chelsea").resize((900, 600)), f"2024-05-11 {time}", (0.03, 0.03), size=22)


PRINTED = {
    "a form": form,
    "a sideways form": lambda amount: form(amount).rotate(90, expand=True),
    "a dark screen": lambda amount: ImageOps.invert(form(amount)),
    "a photographed page": lambda amount: on_a_desk(form(amount)),
    "a photo with a date": stamped,
}


@pytest.mark.parametrize("kind", PRINTED)
def test_print_that_is_too_small_to_read_is_no_copy_of_other_print(kind):
    one, other = PRINTED[kind]("18.50"), PRINTED[kind]("16.50")
    original = jpeg(one, 92)
    assert proved(original, jpeg(scaled(one, 0.7), 90))
    for factor in (0.35, 0.12):
        assert not proved(original, jpeg(scaled(other, factor)))
        assert not proved(jpeg(scaled(other, factor)), original)


def test_a_digit_counts_in_pages_that_are_too_large_to_compare_whole(monkeypatch):
    monkeypatch.setattr(proof, "MOST_PIXELS", 90_000)
    one, other = encode(form("18.50")), encode(form("16.50"))
    assert proved(one, encode(form("18.50"), "WEBP", lossless=True), side=355)
    assert not proved(one, other, side=355)


def test_a_drifting_cloud_is_not_taken_for_compression():
    picture = real_photo("rocket")
    y, x = np.indices(picture.size[::-1])
    cloud = 5 * np.exp(-np.square(np.hypot(x - 200, y - 90) / 50))
    clouded = Image.fromarray((np.asarray(picture) + cloud[..., None]).clip(0, 255).astype(np.uint8))
    assert proved(jpeg(picture, 95), jpeg(picture, 20))
    assert not proved(jpeg(picture, 95), jpeg(clouded, 92))


def test_a_strongly_coloured_ground_may_be_brightened():
    poster = Image.new("RGB", (600, 400), (255, 170, 0))
    poster.paste(real_photo().resize((360, 240)), (120, 80))
    assert proved(jpeg(poster), jpeg(brightened(poster, 1.2)))


@pytest.mark.parametrize("colours", [("gray", "silver"), ("navy", "blue"), ("#19191e", "#1a2040")])
@pytest.mark.parametrize("motif", [None, "astronaut"])
def test_shades_of_a_product_are_not_brightened_copies(colours, motif):
    one, other = (shirt(colour, motif and real_photo(motif)) for colour in colours)
    assert proved(jpeg(one), jpeg(scaled(one, 0.5)))
    assert not proved(jpeg(one), jpeg(other))


def test_close_shades_of_a_shaded_product_stay_apart():
    folds = 0.8 + 0.2 * np.sin(np.arange(400) / 23)[None, :, None]
    cloth = np.asarray(shirt("black")) == 0
    one, other = (
        Image.fromarray(np.where(cloth, level * folds, 255).astype(np.uint8)) for level in (140, 160)
    )
    assert not proved(jpeg(one), jpeg(other))


def test_a_mirrored_sign_is_another_sign():
    arrow = Image.new("RGB", (200, 200), "white")
    ImageDraw.Draw(arrow).polygon([(40, 50), (160, 100), (40, 150)], "black")
    assert not proved(encode(arrow), encode(ImageOps.mirror(arrow)))


@pytest.mark.parametrize("size", [(1, 1), (1, 500), (3000, 7), (64, 64)])
def test_plain_pictures_of_any_shape_are_told_by_their_colour(size):
    white, grey = (Image.new("RGB", size, (level,) * 3) for level in (255, 240))
    assert proved(encode(white), jpeg(white))
    assert not proved(encode(white), encode(grey))


def test_a_small_copy_is_nearer_to_its_source_than_to_an_edit_of_it(photo):
    small = jpeg(scaled(photo, 0.4))
    source = proved(jpeg(photo), small).distance
    assert source < proved(COPIES["brighter"](photo), small).distance
    assert source < proved(COPIES["trimmed"](photo), small).distance
