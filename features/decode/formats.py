"""Which files are images. A file is recognised by its content, whatever it is called."""

import re
from collections.abc import Callable
from typing import NamedTuple

from features.decode.errors import RAW, UnsupportedImage
from features.decode.readers import heif, jpeg, jpeg_2000, jpeg_xl, pillow, png, psd, raw, tiff
from features.decode.readers.reader import Reader


class Format(NamedTuple):
    name: str
    media_type: str
    signature: bytes
    """A pattern for the first bytes of a file."""
    reader: Callable[[bytes], Reader]


TIFF = Format("TIFF", "image/tiff", rb"II[*+]\0|MM\0[*+]", tiff.reader)
FORMATS = (
    Format("JPEG", "image/jpeg", rb"\xff\xd8\xff", jpeg.JpegReader),
    Format("PNG", "image/png", rb"\x89PNG\r\n\x1a\n", png.PngReader),
    Format("WebP", "image/webp", rb"RIFF....WEBP", pillow.WebPReader),
    Format("GIF", "image/gif", rb"GIF8[79]a", pillow.GifReader),
    Format("BMP", "image/bmp", rb"BM.{12}[\x0c-\x7c]\0\0\0", pillow.BmpReader),
    Format("AVIF", "image/avif", rb"....ftyp(avi[fs]|(mif1|msf1)(....){1,8}avi[fs])", heif.AvifReader),
    Format("HEIC", "image/heic", rb"....ftyp(he[iv][cxms]|mif1|msf1)", heif.HeicReader),
    Format("JPEG XL", "image/jxl", rb"\xff\x0a|\0\0\0\x0cJXL \r\n\x87\n", jpeg_xl.JpegXlReader),
    Format("JPEG 2000", "image/jp2", rb"\xff\x4f\xff\x51|\0\0\0\x0cjP  \r\n\x87\n", jpeg_2000.Jpeg2000Reader),
    Format("PSD", "image/vnd.adobe.photoshop", rb"8BPS\0[\x01\x02]", psd.PsdReader),
    Format(RAW, "image/x-canon-cr2", rb"II\*\0....CR\x02", raw.RawReader),
    Format(RAW, "image/x-canon-cr3", rb"....ftypcrx ", raw.RawReader),
    Format(RAW, "image/x-canon-crw", rb"II\x1a\0\0\0HEAPCCDR", raw.RawReader),
    Format(RAW, "image/x-fuji-raf", rb"FUJIFILMCCD-RAW", raw.RawReader),
    Format(RAW, "image/x-minolta-mrw", rb"\0MRM", raw.RawReader),
    Format(RAW, "image/x-olympus-orf", rb"IIR[OS].\0\0\0|MMOR\0\0\0", raw.RawReader),
    Format(RAW, "image/x-panasonic-rw2", rb"IIU\0", raw.RawReader),
    Format(RAW, "image/x-phaseone-iiq", rb"II\*\0....IIII.waR", raw.RawReader),
    Format(RAW, "image/x-sigma-x3f", rb"FOVb.\0", raw.RawReader),
    TIFF,
)
RAW_TYPES_BY_MAKER = {
    "ADOBE": "image/x-adobe-dng",
    "NIKON": "image/x-nikon-nef",
    "PENTAX": "image/x-pentax-pef",
    "SONY": "image/x-sony-arw",
}
"""RAW files that begin as any TIFF does."""
OTHER_RAW_TYPE = "image/x-dcraw"
RAW_TYPES = {
    *(format.media_type for format in FORMATS if format.name == RAW),
    *RAW_TYPES_BY_MAKER.values(),
    OTHER_RAW_TYPE,
}

UNREAD_FORMATS = {
    "DDS": rb"DDS \x7c\0",
    "DICOM": rb".{128}DICM",
    "EXR": rb"\x76\x2f\x31\x01",
    "FITS": rb"SIMPLE  = ",
    "ICNS": rb"icns\0",
    "ICO": rb"\0\0\x01\0[^\0]\0...\0[\0\x01]\0",
    "JPEG XR": rb"II\xbc[\0\x01]",
    "Netpbm": rb"P[1-7Ff]\s+(#|\d+\s+\d|WIDTH)",
    "PCX": rb"\x0a[\0\x02-\x05]\x01[\x01\x02\x04\x08]",
    "QOI": rb"qoif\0",
    "Radiance HDR": rb"#\?(RADIANCE|RGBE)",
    "SVG": rb"(?!(?i:\W*<(!doctype html|html)))\W*(<.*)?<svg",
    "XCF": rb"gimp xcf ",
}
OTHER_FILES = {
    "is empty": rb"\Z",
    "is a PDF document": rb"%PDF",
    "is a PostScript document": rb"%!PS",
    "is a web page": rb"(?i)\W*<(!doctype html|html)",
    "is a video or another kind of media": rb"....ftyp|\x1a\x45\xdf\xa3|RIFF....AVI",
    "is text": rb"[^\0-\x08\x0e-\x1f]+\Z",
}
HEAD_SIZE = 1024


def identify(data: bytes) -> Format:
    """A file's format. Raises UnsupportedImage for any format that is not read.

    The first 1,024 bytes decide whether it raises. Telling RAW from TIFF can take the whole file.
    """
    head = data[:HEAD_SIZE]
    format = next((format for format in FORMATS if re.match(format.signature, head, re.DOTALL)), None)
    if format is None:
        raise _refusal(head)
    if format is TIFF and (maker := raw.maker_of_tiff(data)) is not None:
        return Format(RAW, RAW_TYPES_BY_MAKER.get(maker, OTHER_RAW_TYPE), TIFF.signature, raw.RawReader)
    return format


def is_raw(media_type: str) -> bool:
    """Whether a stored image is a camera's RAW file."""
    return media_type in RAW_TYPES


def _refusal(head: bytes) -> UnsupportedImage:
    name = _first_match(UNREAD_FORMATS, head)
    if name:
        cause = f"is an image in the {name} format, which cannot be read"
    else:
        cause = _first_match(OTHER_FILES, head) or "is not in a known image format"
    readable = ", ".join(dict.fromkeys(format.name for format in FORMATS))
    return UnsupportedImage(f"The file {cause}. Send an image in one of these formats: {readable}.", name)


def _first_match(patterns: dict[str, bytes], head: bytes) -> str | None:
    return next((name for name, pattern in patterns.items() if re.match(pattern, head, re.DOTALL)), None)
