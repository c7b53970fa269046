"""Fit the constants of the semantic feature, and write them to features/calibration.

    python -m benchmarks.calibrate_semantic corel1k corel-cds

Each folder holds one subfolder of pictures per class.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from app.evaluation.labelled import read_folder
from features.descriptor import Floats
from features.reference import calibration_file
from features.semantic import MODELS, Embedder
from features.semantic.centring import Centring, centring_file
from features.semantic.embedder import PROMPT

DAMPED = 32
TOLERATED = 10
"""A direction with this many times the average variance within classes has its variance halved."""
WEIGHTS = {"siglip": 9.0, "dinov2": 6.0}
"""Beside the classical features' 1. Scenes do best with 2, but objects then rank worse than by the model alone."""
EVERYDAY_WORDS = (
    "dog, city, tree, people, car, sky, table, river, toy, bird, room, pattern, "
    "boat, fruit, night, sport, book, machine, garden, painting, fish, road, child, tool"
)


def embed_classes(embedder: Embedder, folder: Path) -> list[Floats]:
    images = read_folder(folder, [embedder.descriptor])
    return [images.values["semantic"][images.labels == label] for label in range(len(images.classes))]


def damping(classes: list[Floats]) -> Floats:
    """Mild whitening of the variation within classes, kept to its strongest directions."""
    residuals = np.vstack([each - each.mean(axis=0) for each in classes])
    variances, directions = np.linalg.eigh(np.cov(residuals.T))
    kept = (1 + variances[-DAMPED:] / (TOLERATED * variances.mean())) ** -0.5
    return (directions[:, -DAMPED:] * np.sqrt(1 - kept)).T.astype(np.float32)


def text_mean(embedder: Embedder) -> Floats:
    if not embedder.understands_text:
        return np.zeros(embedder.model.size, np.float32)
    return np.mean(
        [embedder.embed_sentence(PROMPT.format(word)) for word in EVERYDAY_WORDS.split(", ")], axis=0
    )


def calibrate(embedder: Embedder, classes: list[Floats]) -> None:
    values = np.vstack(classes)
    centring = Centring(values.mean(axis=0), text_mean(embedder), damping(classes))
    np.savez(centring_file(embedder.model.version), **asdict(centring))
    vectors = centring.vectors(values).astype(np.float64)
    scale = np.full(embedder.model.size, np.sqrt(vectors.var(axis=0).sum()))
    columns = {
        "scale": scale,
        "mean": vectors.mean(axis=0) / scale,
        "variance": vectors.var(axis=0) / scale**2,
    }
    rounded = {name: [float(f"{x:.5g}") for x in column] for name, column in columns.items()}
    stored = {"weight": WEIGHTS[embedder.model.family], **rounded}
    calibration_file(embedder.descriptor).write_text(json.dumps(stored) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--model", choices=MODELS, action="append", help="default: all")
    args = parser.parse_args()
    for name in args.model or MODELS:
        embedder = Embedder(name, user_cache_path("lookalike"))
        calibrate(embedder, [each for folder in args.folders for each in embed_classes(embedder, folder)])
        print(f"Wrote {calibration_file(embedder.descriptor)} and {centring_file(embedder.model.version)}")


if __name__ == "__main__":
    main()
