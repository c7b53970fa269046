"""Each step of extraction on one thread, beside Pillow's decoding and OpenCV's line segment detector."""

import argparse
import io
import json
import statistics
from collections import defaultdict
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from benchmarks.timing import machine, seconds
from features.decode import decode
from features.fingerprint import FINGERPRINT
from features.frame import Frame
from features.keypoints import KEYPOINTS
from features.registry import CLASSICAL
from features.thumbnail import thumbnail

REPEATS = 7


def steps(data: bytes) -> dict[str, float]:
    """Seconds for one photo. A view that features share is charged to the first that asks for it."""
    times = {
        "Pillow's full decode": seconds(Image.open(io.BytesIO(data)).load),
        "decode": seconds(partial(decode, data)),
    }
    frame = Frame(decode(data).rgb)
    times["working image"] = seconds(lambda: frame.rgb)
    times |= {descriptor.name: seconds(partial(descriptor.extract, frame)) for descriptor in CLASSICAL}
    times["all classical features"] = times["working image"] + sum(times[d.name] for d in CLASSICAL)
    times["keypoints"] = seconds(partial(KEYPOINTS.extract, frame))
    times["fingerprint"] = seconds(partial(FINGERPRINT.extract, frame))
    times["thumbnail"] = seconds(partial(thumbnail, frame))
    grey = cv2.resize(
        cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_REDUCED_GRAYSCALE_2),
        (640, 480),
        interpolation=cv2.INTER_AREA,
    )
    return times | {
        "OpenCV's segment detector": seconds(partial(cv2.createLineSegmentDetector().detect, grey))
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    medians = defaultdict(list)
    for path in sorted(parser.parse_args().photos.iterdir()):
        with threadpool_limits(1):
            runs = [steps(path.read_bytes()) for _ in range(REPEATS)]
        for name in runs[0]:
            medians[name].append(1000 * statistics.median(run[name] for run in runs))
    means = {name: statistics.mean(times) for name, times in medians.items()}
    print(f"Milliseconds a photo, on one of {machine()}")
    for name, mean in means.items():
        print(f"{name:28}{mean:7.2f}")
    print(
        json.dumps(
            {
                "features_over_detector": round(
                    means["all classical features"] / means["OpenCV's segment detector"], 3
                )
            }
        )
    )


if __name__ == "__main__":
    main()
