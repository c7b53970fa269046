"""Thousands of images at once, written straight to the database."""

import numpy as np

from benchmarks.synthetic import insert_images


def add_blends(collection, one, other, shares, labels=None):
    """An image for each share, whose values lie that far from those of one picture towards the other's."""
    descriptors = collection.features.wanted(collection.head())
    start, end = (collection.extractor.describe(data, descriptors) for data in (one, other))
    shares = np.asarray(shares, np.float32)[:, None]
    values = {key: first + shares * (end.values[key] - first) for key, first in start.values.items()}
    return insert_images(collection, values, [start.thumbnail], labels or [{}] * len(shares))
