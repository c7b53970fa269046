"""A JPEG at an eighth of its size, from the mean of each block alone."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL.JpegImagePlugin import JpegImageFile

from features.decode.containers.jpeg_segments import (
    HUFFMAN_FRAMES,
    HUFFMAN_TABLES,
    PROGRESSIVE,
    QUANTISATION_TABLES,
    RESTART_INTERVAL,
    START_OF_SCAN,
    coding,
    huffman_tables,
    segments,
)
from features.decode.readers import jpeg_huffman as huffman


def block_means(image: JpegImageFile, data: bytes) -> NDArray[np.uint8] | None:
    """The mean RGB of every 8×8 block of an ordinary colour JPEG, for less work than libjpeg needs.

    None for a file that is unusual or damaged, which libjpeg then reads or refuses.
    """
    if not _is_ordinary(image, data) or (planes := _dc_planes(image, data)) is None:
        return None
    rows, columns = planes.shape[1:]
    _, unit_across, unit_down, _ = image.layer[0]
    channels = []
    for plane, (_, across, down, table) in zip(planes, image.layer, strict=True):
        coded = plane[: rows * down // unit_down, : columns * across // unit_across]
        levels = cv2.addWeighted(coded, image.quantization[table][0] / 8, coded, 0, 128, dtype=cv2.CV_8U)
        channels.append(cv2.resize(levels, (columns, rows)))
    luma, blue, red = channels
    rgb = cv2.cvtColor(cv2.merge([luma, red, blue]), cv2.COLOR_YCrCb2RGB)
    return np.asarray(rgb[: math.ceil(image.height / 8), : math.ceil(image.width / 8)], np.uint8)


def _is_ordinary(image: JpegImageFile, data: bytes) -> bool:
    """Huffman-coded YCbCr, with the colour planes at the same or a lower resolution."""
    names = bytes(name for name, *_ in image.layer)
    sampling = [(across, down) for _, across, down, _ in image.layer]
    return (
        coding(data).frame in HUFFMAN_FRAMES
        and names in (b"\1\2\3", b"\0\1\2")
        and image.info.get("adobe_transform", 1) == 1
        and all(table in image.quantization for *_, table in image.layer)
        and sampling[0] in ((1, 1), (2, 1), (1, 2), (2, 2))
        and sampling[1] == sampling[2] == (1, 1)
    )


def _dc_planes(image: JpegImageFile, data: bytes) -> NDArray[np.int16] | None:
    """Shape (3, rows, columns) in blocks, padded to whole units. A subsampled plane fills the top left."""
    frame, has_many_scans = coding(data)
    _, across, down, _ = image.layer[0]
    units = math.ceil(image.height / 8 / down), math.ceil(image.width / 8 / across)
    luma_blocks = math.ceil(image.height / 8), math.ceil(image.width / 8)
    planes = np.zeros((3, units[0] * down, units[1] * across), np.int16)
    full, quick = huffman.empty_tables()
    definitions: dict[int, bytes] = {}
    restart_interval = 0
    is_past_first_scan = False
    for marker, body, end in segments(data):
        if marker == HUFFMAN_TABLES:
            definitions.update(huffman_tables(body))
        elif marker == QUANTISATION_TABLES and is_past_first_scan:
            return None  # Pillow's header holds only the tables that come before the first scan.
        elif marker == RESTART_INTERVAL:
            restart_interval = int.from_bytes(body[:2])
        elif marker == START_OF_SCAN and (frame not in PROGRESSIVE or body[-3] == 0):
            while definitions:
                place, definition = definitions.popitem()
                huffman.fill_tables(np.frombuffer(definition, np.uint8), full[place], quick[place], place > 3)
            blocks = _unit_blocks(image, body)
            is_intact = len(blocks) > 0 and huffman.read_scan(
                huffman.unstuffed(np.frombuffer(data, np.uint8)[end:]),
                (full, quick),
                blocks,
                luma_blocks if len(blocks) == 1 and blocks[0, 0] == 0 else units,
                restart_interval,
                frame not in PROGRESSIVE,
                body[-1] if frame in PROGRESSIVE else 0,
                planes,
            )
            if not is_intact:
                return None
            if not has_many_scans:
                break
            is_past_first_scan = True
    return planes


def _unit_blocks(image: JpegImageFile, header: bytes) -> NDArray[np.int64]:
    """The blocks of one coded unit of a scan, as `read_scan` takes them."""
    places = dict(zip(header[1:-3:2], header[2:-3:2], strict=True))
    blocks = []
    for component, (name, across, down, _) in enumerate(image.layer):
        if name in places:
            shape = (down, across) if len(places) > 1 else (1, 1)
            dc, ac = places[name] >> 4 & 3, 4 | places[name] & 3
            blocks += [(component, *shape, *block, dc, ac) for block in np.ndindex(shape)]
    return np.array(blocks, np.int64)
