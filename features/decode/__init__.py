"""Image files to pixels, as a viewer would show them."""

from features.decode.errors import DamagedImage, ImageError, ImageTooLarge, UnsupportedImage
from features.decode.formats import identify, is_raw
from features.decode.geometry import Region
from features.decode.picture import Picture, decode, has_more_frames, memory_needed

__all__ = [
    "READING",
    "DamagedImage",
    "ImageError",
    "ImageTooLarge",
    "Picture",
    "Region",
    "UnsupportedImage",
    "decode",
    "has_more_frames",
    "identify",
    "is_raw",
    "memory_needed",
]

READING = "2"
"""Changes whenever some file is decoded differently, so that stored images are read again."""
