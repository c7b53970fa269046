"""Compiling the kernels before they are needed, on several cores. Run as a program, it fills the cache."""

import io
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image

from app.runtime.jobs import Jobs
from app.services.search.matches import compile_matching
from app.settings import cores
from features.decode import decode
from features.fingerprint import FINGERPRINT, TURNS, unpack
from features.frame import Frame
from features.machine_code import is_cached
from features.registry import BUILT_IN
from retrieval.duplicates.alignment import refined
from retrieval.duplicates.boxes import Box
from retrieval.duplicates.proposals import Proposals
from retrieval.filters.values import compile_filters
from retrieval.learning import classifiers
from retrieval.scan.index import compile_scan

MOST_PROCESSES = 4
"""More would only wait for the longest exercise."""


@cache
def sample_file() -> bytes:
    """Noise that is as wide as a camera's photo, since those are decoded in their own way."""
    noise = np.random.default_rng(0).integers(256, size=(256, 3072, 3), dtype=np.uint8)
    file = io.BytesIO()
    Image.fromarray(noise).save(file, "JPEG")
    return file.getvalue()


@cache
def _sample_frame() -> Frame:
    return Frame(decode(sample_file()).rgb, sample_file())


def _extract(encode: Callable[[Frame], bytes]) -> None:
    encode(_sample_frame())


def _compare() -> None:
    frame, whole = _sample_frame(), Box(0, 0, 1, 1)
    _, spectra = unpack([FINGERPRINT.encode(frame)])
    proposals = Proposals(TURNS)
    proposals.add(np.array([1]), spectra)
    proposals.near(spectra[0], 1)
    refined(frame.grey, frame.grey, whole, whole)


def _classify() -> None:
    """The rows of a snapshot are read-only, which numba takes for another type."""
    rows = np.eye(4, dtype=np.float32)
    classifier = classifiers.fit("default", rows, np.array([0, 0, 1, 1]))
    rows.flags.writeable = False
    classifier.scores(rows)


EXERCISES: tuple[Callable[[], None], ...] = (
    compile_matching,
    compile_scan,
    compile_filters,
    *(partial(_extract, feature.encode) for feature in BUILT_IN),
    _compare,
    _classify,
)
"""Between them they run the kernels that requests need. The longest come first, so that all processes end together."""


def load_kernels(jobs: Jobs) -> None:
    """Have the kernels ready in this process. Those that the cache lacks are compiled first."""
    if not all(map(is_cached, EXERCISES)):
        _compile_together(jobs)


def compile_if_new(jobs: Jobs) -> None:
    """For a command that may need many kernels, or none. One small kernel tells whether the install is new."""
    if not is_cached(lambda: Frame(np.zeros((16, 16, 3), np.uint8)).edge_strength):
        _compile_together(jobs)


def _compile_together(jobs: Jobs) -> None:
    """numba compiles one kernel at a time, so the other cores need processes, which hand over through the cache."""
    with jobs.run("compile", "for this processor, which is done only once", len(EXERCISES)) as job:
        with tempfile.TemporaryDirectory(prefix="lookalike-compiling-") as claims, _helpers(claims):
            for number in range(len(EXERCISES)):
                _do_unless_claimed(number, Path(claims))
                job.advance()
        for exercise in EXERCISES:  # This loads the others' code, and makes up for any that failed.
            exercise()


@contextmanager
def _helpers(claims: str) -> Iterator[None]:
    command = [sys.executable, "-P", "-m", "app.services.maintenance.compiling", claims]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    helpers = [
        subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        for _ in range(min(cores(), MOST_PROCESSES) - 1)
    ]
    try:
        yield
        for helper in helpers:
            helper.wait()
    finally:
        for helper in helpers:
            helper.kill()
            helper.wait()


def _do_unless_claimed(number: int, claims: Path) -> None:
    try:
        (claims / str(number)).touch(exist_ok=False)
    except FileExistsError:
        return
    EXERCISES[number]()


def main(claims: str | None = None) -> None:
    """A helper is given the folder in which each process claims the exercises that it does."""
    if claims is None:
        load_kernels(Jobs(()))
        return
    for number in range(len(EXERCISES)):
        _do_unless_claimed(number, Path(claims))


if __name__ == "__main__":
    main(*sys.argv[1:])
