"""Time per image of each semantic model, beside the same model under transformers in float32.

    python -m benchmarks.semantic PHOTOS

Both sides start from the same decoded pictures, do their own preprocessing, and use the same number of
threads: Lookalike one per image, transformers all of them on a batch of that many images. It needs torch and
transformers; docs/semantic.md says how to install them.
"""

import argparse
import time
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from pathlib import Path
from statistics import median

import numpy as np
import torch
import transformers
from platformdirs import user_cache_path

from features.decode import decode
from features.descriptor import Floats, Pixels
from features.frame import Frame
from features.semantic import MODELS, Embedder, Model

Embed = Callable[[list[Pixels]], Floats]


def with_lookalike(model: Model, pool: Executor) -> Embed:
    embedder = Embedder(model.repository, user_cache_path("lookalike"))
    return lambda pictures: np.array(list(pool.map(embedder.descriptor.extract, map(Frame, pictures))))


def with_transformers(model: Model, batch: int) -> Embed:
    processor = transformers.AutoImageProcessor.from_pretrained(model.repository, revision=model.revision)
    network = transformers.AutoModel.from_pretrained(model.repository, revision=model.revision)
    tower = getattr(network, "vision_model", network)

    @torch.inference_mode()
    def embed(pictures: list[Pixels]) -> Floats:
        batches = (pictures[start : start + batch] for start in range(0, len(pictures), batch))
        outputs = [tower(**processor(images=each, return_tensors="pt")).pooler_output for each in batches]
        return torch.nn.functional.normalize(torch.cat(outputs)).numpy()

    return embed


def milliseconds_each(embed: Embed, pictures: list[Pixels]) -> float:
    start = time.perf_counter()
    embed(pictures)
    return 1000 * (time.perf_counter() - start) / len(pictures)


def compare(ours: Embed, theirs: Embed, pictures: list[Pixels], repeats: int) -> str:
    """One row's figures. The sides take turns, so that a slow spell of the machine hits both."""
    cosine = (ours(pictures) * theirs(pictures)).sum(axis=1).mean()  # also warms both up
    turns = [[milliseconds_each(side, pictures) for side in (ours, theirs)] for _ in range(repeats)]
    fast, slow = map(median, zip(*turns, strict=True))
    return f"{fast:.1f} ms | {slow:.1f} ms | {slow / fast:.1f}× | {cosine:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path, help="a folder with JPEG files, at any depth")
    parser.add_argument("--images", type=int, default=12)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    pictures = [decode(path.read_bytes()).rgb for path in sorted(args.photos.rglob("*.jpg"))[: args.images]]
    if not pictures:
        parser.error(f"There is no .jpg file under {args.photos}.")
    torch.set_num_threads(args.threads)
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    print(f"{len(pictures)} images, {args.threads} thread(s), median of {args.repeats}\n")
    print("| Model | Lookalike | transformers | Faster by | Mean cosine |\n| --- | --- | --- | --- | --- |")
    with ThreadPoolExecutor(args.threads) as pool:
        for name, model in MODELS.items():
            sides = with_lookalike(model, pool), with_transformers(model, args.threads)
            print(f"| `{name}` | {compare(*sides, pictures, args.repeats)} |")


if __name__ == "__main__":
    main()
