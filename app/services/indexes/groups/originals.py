"""An original's pixels, as a proof must see them."""

import numpy as np
from PIL import Image

from features.decode import decode, has_more_frames, identify
from features.decode.errors import refusing
from features.decode.reduction import reduced
from features.descriptor import Pixels

BACKDROP = (60, 150, 110)
"""Unlike white and black, this is seldom the colour of an ink or of a ground."""


def pixels_to_compare(data: bytes, side: int) -> Pixels | None:
    """None for an animation or a file of many pages, whose first frame proves nothing about the rest.

    A viewer lays a picture on white, where white ink vanishes and a cut-out looks like its flattened copy. So what
    is transparent gets a colour of its own.
    """
    if has_more_frames(data):
        return None
    rgb = decode(data, side=side).rgb
    alpha = _alpha(data, side)
    if alpha is None:
        return rgb
    picture = Image.fromarray(rgb)
    backdrop = Image.new("RGB", picture.size, BACKDROP)
    return np.asarray(Image.composite(picture, backdrop, alpha.resize(picture.size)))


def _alpha(data: bytes, side: int) -> Image.Image | None:
    format = identify(data)
    if format.media_type == "image/jpeg":
        return None
    with refusing(format.name):
        reader = format.reader(data)
        image = reader.load(max(reader.size) / side)
        if not image.has_transparency_data:
            return None
        alpha = reduced(image, (0, 0, *image.size), side).getchannel("A")
    return alpha if reader.orientation.turn is None else alpha.transpose(reader.orientation.turn)
