"""Pixels of any colour space and opacity to the sRGB that a viewer shows."""

import io
import re
from functools import lru_cache

import numpy as np
from PIL import Image, ImageCms

from features.decode import colour_spaces
from features.decode.colour_spaces import ColourSpace

Colours = bytes | ColourSpace | None
"""An ICC profile, a colour space, or None for sRGB."""

NEARLY_WHITE = 215
CODES_IN_PROFILE = re.compile(rb"cicp\0{4}(.)([\x10\x12])\0", re.DOTALL)
"""The tag by which a profile says that it stands for PQ or HLG, which its curves cannot express."""


def blendable(tile: Image.Image) -> Image.Image:
    """The same pixels in a mode whose samples may be averaged."""
    if tile.mode in ("1", "L", "LA"):
        mode = "LA" if tile.has_transparency_data else "L"
    elif tile.mode in ("CMYK", "LAB"):
        mode = tile.mode
    else:
        mode = "RGBA" if tile.has_transparency_data else "RGB"
    return tile if tile.mode == mode else tile.convert(mode)


def displayed(image: Image.Image, colours: Colours) -> Image.Image:
    """A blendable image as opaque sRGB."""
    alpha = image.getchannel("A") if image.mode in ("LA", "RGBA") else None
    if alpha:
        image = image.convert(image.mode.removesuffix("A"))
    if isinstance(colours, bytes) and (codes := CODES_IN_PROFILE.search(colours)):
        colours = colour_spaces.from_codes(ord(codes[1]), ord(codes[2]))
    if isinstance(colours, ColourSpace) and colours != ColourSpace():
        image = Image.fromarray(colour_spaces.to_srgb(np.asarray(image.convert("RGB")), colours))
    elif isinstance(colours, bytes) and (transform := _transform_to_srgb(colours, image.mode)):
        image = transform.apply(image)
    elif image.mode != "RGB":
        image = image.convert("RGB")
    return _on_backdrop(image, alpha) if alpha else image


def _on_backdrop(image: Image.Image, alpha: Image.Image) -> Image.Image:
    """Lay the picture on white, or on black if most of what it shows would vanish on white."""
    red, green, blue = (np.asarray(band) > NEARLY_WHITE for band in image.split())
    opacity = np.asarray(alpha)
    vanishes = 2 * opacity[red & green & blue].sum() > opacity.sum()
    return Image.composite(image, Image.new("RGB", image.size, "black" if vanishes else "white"), alpha)


@lru_cache(maxsize=16)
def _transform_to_srgb(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None if the profile is damaged, does not fit the mode, or is sRGB under any name."""
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except ImageCms.PyCMSError:
        return None
    if mode != "RGB":
        return transform
    probe = np.ascontiguousarray(np.mgrid[:256:17, :256:17, :256:17].T.reshape(64, 64, 3), np.uint8)
    moved = np.asarray(transform.apply(Image.fromarray(probe)), np.int16) - probe
    return transform if np.abs(moved).mean() > 0.5 else None
