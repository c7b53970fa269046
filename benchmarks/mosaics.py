"""Any number of images' keypoints, as mosaics of edited real pictures.

Extracting a million images takes hours. So only the tiles are extracted, and a mosaic is put together from the
keypoints of four. Each tile is kept in several forms, with the noise that one more edit would give its vectors, and
every mosaic flips a few bits of its own. Words are then as crowded as they are in the real pictures.
"""

import cv2
import numpy as np

from app.evaluation import edits
from app.runtime.jobs import in_parallel
from app.settings import cores
from features.decode import decode
from features.keypoints import FORMAT, STORED, packed, vocabulary
from features.keypoints.detection import detect, greyscale

TILE_EDITS = (edits.cropped, edits.mirrored, edits.turned, edits.squashed, edits.captioned)
TILE = STORED._replace(least_pixels=0, most_pixels=STORED.least_pixels // 4, blobs=STORED.blobs // 4)
FORMS, NOISE = 24, 0.06
THUMBNAILS, THUMBNAIL_QUALITY = 200, 5
"""Mosaics share some thumbnails of the real size. They are coarse, so that a million fit on a disk."""


class Mosaics:
    def __init__(self, files, count):
        """Extract `count` tiles."""
        tiles = in_parallel(lambda n: _tile(files[n % len(files)], n), range(count), cores())
        forms, thumbnails = zip(*(tile for tile in tiles if tile), strict=True)
        self._tiles = np.concatenate(forms).view(np.uint8)
        self.thumbnails = thumbnails[:THUMBNAILS]

    def records(self, count, rng):
        chosen = self._tiles[rng.integers(len(self._tiles), size=(count, 4))].view(FORMAT)
        places = chosen["place"]
        places[:, 1::2, :, 0] += 128
        places[:, 2:, :, 1] += 128
        flips = rng.integers(2**32, size=(3, *chosen.shape), dtype=np.uint32)
        chosen["code"] ^= flips[0] & flips[1] & flips[2]
        return [mosaic.tobytes() for mosaic in chosen]


def _tile(file, seed):
    """A tile's forms and a thumbnail, or None if the picture is too plain to fill it."""
    rng, words = np.random.default_rng(seed), vocabulary.shipped()
    picture = edits.fitted(decode(file.read_bytes()).rgb, 384)
    copy = TILE_EDITS[rng.integers(len(TILE_EDITS))](picture, picture, rng)
    places, histograms = detect(greyscale(copy.rgb), TILE)
    if len(places) < TILE.blobs:
        return None
    places[:, :3] /= 2
    vectors = words.vectors(histograms) + NOISE * rng.standard_normal((FORMS, len(places), 32), np.float32)
    vectors = vectors.reshape(-1, vocabulary.WIDTH)
    forms = packed(np.tile(places, (FORMS, 1)), vectors / np.linalg.norm(vectors, axis=1, keepdims=True))
    thumbnail = cv2.imencode(".jpg", greyscale(picture), (cv2.IMWRITE_JPEG_QUALITY, THUMBNAIL_QUALITY))[1]
    return forms.reshape(FORMS, -1), thumbnail.tobytes()
