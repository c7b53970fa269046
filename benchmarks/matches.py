"""Matching as a collection grows: recall, the time of a whole POST /matches beside SIFT's, and the index's size.

    python -m benchmarks.matches ORIGINALS OTHERS... --sizes 10000 100000 1000000

Some pictures of ORIGINALS are stored, and edited copies of them are the queries. As many again are not stored, and
their copies must match nothing. The rest of the collection is mosaics of the OTHERS, which share no picture with
ORIGINALS. The timed queries are 1,024 pixels long, and OpenCV's SIFT only describes the same pixels, on one thread.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

from app.cli.process import prepare_process
from app.evaluation.edits import EDITS, Copy, fitted, is_placed
from app.services.ingest.walking import files_in
from app.store import images, revisions
from benchmarks.mosaics import Mosaics
from benchmarks.serving import Http, new_settings, private_mb
from benchmarks.timing import interleaved, machine, seconds
from features.decode import decode
from features.keypoints import KEYPOINTS
from features.keypoints.detection import greyscale
from retrieval.matching.match import Match
from tests.support.bulk import insert_images
from tests.support.servers import ServerProcess, opened

CHUNK, TIMED = 5000, 40
COLUMNS = (
    *("Images", "Recall", "Weakest edit", "False alarms", "POST /matches", "SIFT", "Ratio"),
    *("Index an image", "Indexing", "Private memory"),
)


def pictures_in(folders):
    files = [file.path for folder in folders for file in files_in(folder)]
    return [files[n] for n in np.random.default_rng(0).permutation(len(files))]


def edited(files, background):
    """Each edit of each file, as (the file's number, the edit's name, the copy)."""
    rng = np.random.default_rng(0)
    pictures = [decode(file.read_bytes()).rgb for file in files]
    return [
        (n, name, edit(picture, background, rng))
        for n, picture in enumerate(pictures)
        for name, edit in EDITS.items()
    ]


def add_mosaics(collection, mosaics, first, end):
    for start in range(first, end, CHUNK):
        records = mosaics.records(min(CHUNK, end - start), np.random.default_rng(start))
        insert_images(collection, {KEYPOINTS.name: records}, mosaics.thumbnails, [{}] * len(records))


def add_original(collection, extractor, file):
    described = extractor.describe(file.read_bytes(), [KEYPOINTS])
    _, record = described.values[KEYPOINTS.name]
    return insert_images(collection, {KEYPOINTS.name: [record]}, [described.thumbnail], [{"key": str(file)}])[
        0
    ]


def grow(settings, mosaics, size, originals):
    """Store the originals afresh amid new mosaics, since the earliest images in a list are the surest to be read.

    Returns their ids, the seconds that the index took to follow, and its bytes an image.
    """
    with opened(settings, declared=True) as (collection, runtime):
        with collection.changing() as change:
            for image in images.by_keys(change.db, [str(file) for file in originals]).values():
                images.remove(change.db, image, change.revision)
            first = len(revisions.all_image_ids(change.db)) + len(originals)
        middle = (first + size) // 2
        add_mosaics(collection, mosaics, first, middle)
        ids = [add_original(collection, runtime.extractor, file) for file in originals]
        add_mosaics(collection, mosaics, middle, size)
        with collection.database.reading() as db:
            taken = seconds(
                lambda: collection.indexes.keypoints.maintain(db, collection.catalogue(), tidy=True)
            )
        collection.maintain_indexes()
        with collection.view() as view:
            index = view.indexes.keypoints.at(view.db, view.head, view.catalogue)
        return ids, taken, index.resident_bytes / len(index)


def recall(call, copies, ids):
    """The copies that found their original, by edit, and how many of the other copies matched something."""
    found, alarms = Counter(), 0
    for n, name, copy in copies:
        results = call.json("POST", "/matches", copy.file())["results"]
        if n >= len(ids):
            alarms += bool(results)
            continue
        for result in results:
            match = Match(result["id"], 0, np.array(result["transform"]), None, np.array(result["outline"]))
            found[name] += match.image == ids[n] and is_placed(match, copy.transform)
    return found, alarms


def milliseconds(call, copies):
    large = [Copy(fitted(copy.rgb, 1024), copy.transform) for _, _, copy in copies[: TIMED + 1]]
    files, greys = [copy.file() for copy in large], [greyscale(copy.rgb) for copy in large]
    sift = cv2.SIFT_create()
    rivals = {
        "matches": lambda n: call("POST", "/matches", files[n]),
        "sift": lambda n: sift.detectAndCompute(greys[n], None),
    }
    return interleaved(rivals, len(large) - 1)


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("originals", type=Path)
    parser.add_argument("others", type=Path, nargs="+")
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--stored", type=int, default=30, help="how many originals to store and edit")
    parser.add_argument(
        "--tiles", type=int, default=5000, help="how many edited pictures to make mosaics from"
    )
    parser.add_argument("--scratch", type=Path, help="where to build. A million images need about 25 GB")
    options = parser.parse_args(arguments)

    originals, others = pictures_in([options.originals]), pictures_in(options.others)
    strangers = max(1, options.stored // 6)
    prepare_process()  # SIFT gets the allocator's settings that the service has.
    copies = edited(originals[: options.stored + strangers], decode(originals[-1].read_bytes()).rgb)
    mosaics = Mosaics(others, options.tiles)
    print(f"{machine()}. Recall is over {options.stored * len(EDITS)} copies.\n")
    print(f"| {' | '.join(COLUMNS)} |\n{'| --- ' * len(COLUMNS)}|")
    with (
        tempfile.TemporaryDirectory(dir=options.scratch) as folder,
        new_settings("sqlite", Path(folder)) as settings,
    ):
        for size in sorted(options.sizes):
            ids, indexing, index_bytes = grow(settings, mosaics, size, originals[: options.stored])
            with ServerProcess(settings) as server:
                found, alarms = recall(Http(server), copies, ids)
                times, memory = milliseconds(Http(server), copies), private_mb(server)
            weakest = min(EDITS, key=lambda name: found[name])
            row = (
                f"{size:,}",
                f"{found.total() / len(ids) / len(EDITS):.3f}",
                f"{weakest} {found[weakest] / len(ids):.2f}",
                f"{alarms} of {strangers * len(EDITS)}",
                f"{times['matches']:.0f} ms",
                f"{times['sift']:.0f} ms",
                f"{times['matches'] / times['sift']:.2f}",
                f"{index_bytes:,.0f} B",
                f"{indexing:.0f} s",
                f"{memory} MB",
            )
            print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
