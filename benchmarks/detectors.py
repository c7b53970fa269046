"""Lookalike's matching beside OpenCV's SIFT and ORB, on the edited copies that `lookalike evaluate` makes.

    python -m benchmarks.detectors FOLDER

The peers get as many keypoints as Lookalike, from pictures of the same size, and also a mirrored query. They use no
index: each copy is matched with every stored picture by Lowe's ratio test and RANSAC.
"""

import argparse
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from app.evaluation.copies import measure_copies
from app.evaluation.edits import EDITS, is_placed
from app.evaluation.labelled import read_frame
from benchmarks.matches import pictures_in
from features.decode import decode
from features.keypoints import STORED
from features.keypoints.detection import greyscale, resized
from features.keypoints.sought import PLAIN, QUERY_SIDE
from retrieval.matching import geometry
from retrieval.matching.match import Match

RATIO = 0.8
LEAST_INLIERS = 10
TOLERANCE = 0.01
"""How far an inlier may lie from its place, as a share of the stored picture's sides."""


class Keypoints(NamedTuple):
    places: np.ndarray
    """In fractions of the width and height."""
    vectors: np.ndarray
    """Of unit length."""


def sift(grey, count):
    """RootSIFT (Arandjelović and Zisserman, 2012). The low threshold lets a faint picture fill its count too."""
    points, histograms = cv2.SIFT_create(count, contrastThreshold=0.01).detectAndCompute(grey, None)
    return points, np.sqrt(histograms) if points else np.empty((0, 128))


def orb(grey, count):
    """The bits become signs, so that nearness in angle is nearness in Hamming distance."""
    points, codes = cv2.ORB_create(count, fastThreshold=7).detectAndCompute(grey, None)
    return points, np.unpackbits(codes, axis=1) - 0.5 if points else np.empty((0, 256))


def keypoints(detector, grey, effort):
    grey = resized(grey, effort)
    points, vectors = detector(grey, effort.blobs)
    places = (np.reshape([point.pt for point in points], (-1, 2)) + 0.5) / grey.shape[::-1]
    return Keypoints(places, np.float32(vectors / np.linalg.norm(vectors, axis=1, keepdims=True)))


def query_views(detector, file):
    grey = greyscale(decode(file, side=QUERY_SIDE).rgb)
    places, vectors = keypoints(detector, grey[:, ::-1].copy(), PLAIN)
    return keypoints(detector, grey, PLAIN), Keypoints(places * (-1, 1) + (1, 0), vectors)


def matched(query, stored, image):
    """Pairs are each other's nearest, so that many keypoints cannot all agree on one spot."""
    if min(len(query.places), len(stored.places)) < LEAST_INLIERS:
        return None
    squares = 2 - 2 * query.vectors @ stored.vectors.T
    nearest, rows = squares.argmin(axis=1), np.arange(len(squares))
    is_mutual = squares.argmin(axis=0)[nearest] == rows
    best = squares[rows, nearest]
    squares[rows, nearest] = np.inf
    paired = is_mutual & (best < RATIO**2 * squares.min(axis=1))
    if paired.sum() < LEAST_INLIERS:
        return None
    sources, targets = query.places[paired], stored.places[nearest[paired]]
    transform, inliers = cv2.findHomography(sources, targets, cv2.RANSAC, TOLERANCE)
    if transform is None or inliers.sum() < LEAST_INLIERS:
        return None
    outline = targets[inliers.ravel() > 0]
    return Match(image, int(inliers.sum()), transform, geometry.rectangle(np.ones(2)), outline)


def measure_peer(detector, files, originals):
    """The recall of each edit, and the matches with other pictures. The copies are those of `measure_copies`."""
    *pictures, background = (read_frame(file).picture for file in files)
    stored = [keypoints(detector, greyscale(picture), STORED) for picture in pictures]
    found, others = dict.fromkeys(EDITS, 0), 0
    for row, picture in enumerate(pictures[:originals]):
        rng = np.random.default_rng(row)
        for name, edit in EDITS.items():
            copy = edit(picture, background, rng)
            views = query_views(detector, copy.file())
            tried = (matched(view, each, image) for view in views for image, each in enumerate(stored))
            matches = [match for match in tried if match]
            found[name] += any(match.image == row and is_placed(match, copy.transform) for match in matches)
            others += len({match.image for match in matches} - {row})
    return {name: count / originals for name, count in found.items()}, others


def print_row(name, recalls, others):
    cells = (f"{recall:.2f}" for recall in (np.mean(list(recalls.values())), *recalls.values()))
    print(f"| {name} | {' | '.join(cells)} | {others} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--stored", type=int, default=20, help="how many pictures to store and edit")
    options = parser.parse_args()
    files = pictures_in([options.folder])[: options.stored + 1]

    print(f"| | All | {' | '.join(EDITS)} | Other matches |\n{'| --- ' * (len(EDITS) + 3)}|")
    ours = measure_copies(files, options.stored, lambda items, **_: items).by_edit
    recalls = {name: edit.recall for name, edit in ours.items()}
    print_row("Lookalike", recalls, sum(edit.others for edit in ours.values()))
    for name, detector in (("SIFT", sift), ("ORB", orb)):
        print_row(name, *measure_peer(detector, files, options.stored))


if __name__ == "__main__":
    main()
