import zlib

import numpy as np
import pytest

from features.decode import DamagedImage, decode
from tests.features.decode.sample_files import encode, png_chunk, png_with, scene


def with_bad_checksum(chunk):
    return chunk[:-1] + bytes([chunk[-1] ^ 1])


ODD_CHUNKS = {
    "long XMP": png_chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + zlib.compress(b" " * 3_000_000)),
    "long text": png_chunk(b"zTXt", b"Comment\0\0" + zlib.compress(b" " * 3_000_000)),
    "long profile": png_chunk(b"iCCP", b"icc\0\0" + zlib.compress(bytes(3_000_000))),
    "junk profile": png_chunk(b"iCCP", b"icc\0\7junk"),
    "short resolution": png_chunk(b"pHYs", b"\0"),
    "bad text": with_bad_checksum(png_chunk(b"tEXt", b"Comment\0hello")),
    "bad colours": with_bad_checksum(png_chunk(b"cICP", b"\x09\x10\0\1")),
    "bad transparency": with_bad_checksum(png_chunk(b"tRNS", b"\0\xf0" * 3)),
}


@pytest.mark.parametrize("name", ODD_CHUNKS)
def test_a_fault_in_an_ancillary_chunk_is_passed_over(name):
    plain = encode(scene())
    for data in (png_with(ODD_CHUNKS[name]), plain[:-12] + ODD_CHUNKS[name] + plain[-12:]):
        assert np.array_equal(decode(data).rgb, scene())


def test_a_fault_in_the_header_is_damage():
    data = encode(scene())
    with pytest.raises(DamagedImage):
        decode(with_bad_checksum(data[:33]) + data[33:])
