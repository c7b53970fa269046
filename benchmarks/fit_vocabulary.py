"""Fit the keypoints' vocabulary on folders of pictures, and write it where the package reads it.

    python -m benchmarks.fit_vocabulary FOLDER...

Each picture is paired with a warped and degraded copy. Keypoints that land on one another show which differences
between histograms mean nothing, and the projection is the one that best ignores them (Mikolajczyk and Matas 2007).
Raise `VERSION` first if a release holds the present file, since stored keypoints depend on it.
"""

import argparse
from dataclasses import asdict
from pathlib import Path

import cv2
import numpy as np
from scipy.linalg import eigh
from scipy.spatial import KDTree
from scipy.stats import ortho_group

from features.decode import decode
from features.keypoints import STORED
from features.keypoints.detection import detect
from features.keypoints.vocabulary import CENTRES, FILE, WIDTH, Vocabulary

KMEANS_ROWS, KMEANS_ROUNDS = 150_000, 20


def degraded(grey, rng):
    """A copy as a camera or an editor might make it, and the affine map to it in pixels."""
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1)[:, :2]
    linear = np.diag([1, rng.uniform(0.68, 1)]) @ turn
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * grey.shape[::-1] @ linear.T
    warp = np.column_stack([linear, -corners.min(axis=0)])
    size = np.ceil(np.ptp(corners, axis=0)).astype(int)
    copy = cv2.warpAffine(grey, warp, size, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    scale = rng.uniform(0.4, 1)
    copy = cv2.resize(copy, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    copy = cv2.GaussianBlur(copy, (0, 0), rng.uniform(0.1, 1.1))
    copy = 255 * (copy / 255) ** rng.uniform(0.6, 1.6) * rng.uniform(0.5, 1)
    copy = (copy + rng.normal(0, rng.uniform(0, 4), copy.shape)).clip(0, 255).astype(np.uint8)
    _, file = cv2.imencode(".jpg", copy, (cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 90))))
    return cv2.imdecode(file, cv2.IMREAD_GRAYSCALE), warp * scale


def same_keypoints(grey, rng):
    """The histograms of a picture's keypoints, and their differences from the same keypoints in a copy."""
    copy, warp = degraded(grey, rng)
    ours, theirs = detect(grey, STORED), detect(copy, STORED._replace(blobs=2 * STORED.blobs, rival=0.7))
    if not len(theirs.places):
        return ours.histograms, theirs.histograms
    linear = warp[:, :2]
    points = ours.places[:, :2] * max(grey.shape) @ linear.T + warp[:, 2]
    sizes = ours.places[:, 2] * max(grey.shape) * np.sqrt(np.linalg.det(linear))
    slopes = np.column_stack([np.cos(ours.places[:, 3]), np.sin(ours.places[:, 3])]) @ np.linalg.inv(linear)
    gaps, near = KDTree(theirs.places[:, :2] * max(copy.shape)).query(points, k=3, distance_upper_bound=50)
    near = near % len(theirs.places)
    ratios = theirs.places[near, 2] * max(copy.shape) / sizes[:, None]
    aligned = np.cos(theirs.places[near, 3] - np.arctan2(slopes[:, 1], slopes[:, 0])[:, None]) > 0.93
    rows, ranks = np.nonzero((gaps < np.abs(sizes)[:, None]) & (ratios > 0.75) & (ratios < 1.33) & aligned)
    return ours.histograms, ours.histograms[rows] - theirs.histograms[near[rows, ranks]]


def fit_projection(histograms, differences, rng):
    """The directions of most variety for their noise, dealt out to two halves, and mixed evenly within each."""
    noise = differences.T.astype(float) @ differences / len(differences)
    _, directions = eigh(np.cov(histograms.T), noise + 1e-6 * np.eye(len(noise)))
    best = directions[:, ::-1][:, :WIDTH]
    is_first = np.isin(np.arange(WIDTH) % 4, (0, 3))
    halves = [best[:, half] @ ortho_group.rvs(WIDTH // 2, random_state=rng) for half in (is_first, ~is_first)]
    return np.ascontiguousarray(np.hstack(halves), np.float32)


def fit_centres(rows):
    """The centres of k-means and the spread about each, both (CENTRES, components)."""
    stop = (cv2.TERM_CRITERIA_MAX_ITER, KMEANS_ROUNDS, 0)
    _, labels, centres = cv2.kmeans(np.ascontiguousarray(rows), CENTRES, None, stop, 1, cv2.KMEANS_PP_CENTERS)
    spreads = [np.abs(rows[labels[:, 0] == n] - centre).mean(axis=0) for n, centre in enumerate(centres)]
    return centres, np.array(spreads)


def fit(files):
    rng = np.random.default_rng(0)
    cv2.setRNGSeed(0)
    greys = (cv2.cvtColor(decode(file.read_bytes()).rgb, cv2.COLOR_RGB2GRAY) for file in files)
    histograms, differences = map(np.concatenate, zip(*(same_keypoints(g, rng) for g in greys), strict=True))
    print(f"{len(files)} pictures, {len(histograms)} keypoints, {len(differences)} found again")
    mean, projection = histograms.mean(axis=0), fit_projection(histograms, differences, rng)
    sample = histograms[rng.permutation(len(histograms))[:KMEANS_ROWS]]
    vectors = Vocabulary(mean, projection, None, None).vectors(sample)
    centres, spreads = zip(*map(fit_centres, np.hsplit(vectors, 2)), strict=True)
    return Vocabulary(mean, projection, np.stack(centres), np.stack(spreads))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--each", type=int, default=250, help="the most pictures to take from a folder")
    options = parser.parse_args()
    files = []
    for folder in options.folders:
        found = sorted(folder.rglob("*.jpg"))
        files += [found[n] for n in np.random.default_rng(0).permutation(len(found))[: options.each]]
    np.savez(FILE, **asdict(fit(files)))


if __name__ == "__main__":
    main()
