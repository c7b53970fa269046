"""Runs decoding and feature extraction on workers, within one memory budget."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Protocol, Self, TypeVar

from app import limits, metrics
from app.errors import Damaged, Problem, TooLarge, Unavailable, Unsupported
from app.settings import cores
from features.decode import DamagedImage, ImageTooLarge, Region, UnsupportedImage, memory_needed
from features.descriptor import Feature, FeatureUnavailable, Pixels
from features.extract import Description, describe, draw, reduce
from features.frame import Frame

Result = TypeVar("Result")
PROBLEMS: dict[type[Exception], type[Problem]] = {
    UnsupportedImage: Unsupported,
    DamagedImage: Damaged,
    ImageTooLarge: TooLarge,
    FeatureUnavailable: Unavailable,
}


@contextmanager
def feature_errors() -> Iterator[None]:
    """Turn the errors of decoding and of models into problems that callers can be shown."""
    try:
        yield
    except tuple(PROBLEMS) as error:
        problem = next(problem for kind, problem in PROBLEMS.items() if isinstance(error, kind))
        raise problem(str(error)) from error


def require_file_size(size: int) -> None:
    if size > limits.FILE_BYTES:
        raise TooLarge(f"The file is larger than {limits.FILE_BYTES >> 20} MB. Reduce it and send it again.")


class Budget:
    """Bytes that are lent in turn, so that a large need is not starved by small ones."""

    def __init__(self, size: int) -> None:
        self._size = self._free = size
        self._turn = threading.Lock()
        self._returned = threading.Condition()

    @contextmanager
    def lend(self, need: int) -> Iterator[None]:
        if need > self._size:
            raise TooLarge(
                f"Decoding this image could take {need >> 20} MB, and the budget is {self._size >> 20} MB. "
                "Reduce the image, or raise LOOKALIKE_MEMORY_BUDGET_MB."
            )
        with self._turn, self._returned:
            self._returned.wait_for(lambda: self._free >= need)
            self._free -= need
        try:
            yield
        finally:
            with self._returned:
                self._free += need
                self._returned.notify()


def _give_way() -> None:
    """Let queries go before this thread. Only Linux gives each thread a priority of its own.

    The priority also counts against every other program, so it is only a little lower: this one gets a third
    of a contested core, where the customary 10 would get a tenth.
    """
    if sys.platform == "linux":
        os.nice(3)


class Workers(Protocol):
    count: int

    def perform(self, work: Callable[[], Result]) -> Result: ...

    def close(self) -> None: ...


class LocalWorkers:
    def __init__(self) -> None:
        self.count = cores()
        self._pool = ThreadPoolExecutor(self.count, "extract", _give_way)

    def perform(self, work: Callable[[], Result]) -> Result:
        return self._pool.submit(work).result()

    def close(self) -> None:
        self._pool.shutdown()


class Extractor:
    def __init__(self, workers: Workers, budget_bytes: int) -> None:
        self._workers = workers
        self._budget = Budget(budget_bytes)
        self.feeders = 2 * workers.count
        """How many callers keep every worker busy, given that each also waits for disks."""

    @classmethod
    def local(cls, budget_bytes: int) -> Self:
        return cls(LocalWorkers(), budget_bytes)

    def close(self) -> None:
        self._workers.close()

    def describe(self, data: bytes, features: Sequence[Feature], region: Region | None = None) -> Description:
        description = self.run(partial(describe, data, region, features), [data], region)
        metrics.EXTRACTION_SECONDS.observe(description.seconds)
        return description

    def draw(self, data: bytes, overlay: Callable[[Frame], Pixels]) -> bytes:
        return self.run(partial(draw, data, overlay), [data])

    def reduce(self, data: bytes, side: int) -> bytes:
        return self.run(partial(reduce, data, side), [data], side=side)

    def run(
        self,
        work: Callable[[], Result],
        files: Sequence[bytes],
        region: Region | None = None,
        side: int | None = None,
    ) -> Result:
        """Do work that decodes these files, one at a time, once there is a worker and the memory for it."""
        for data in files:
            require_file_size(len(data))
        with feature_errors(), metrics.EXTRACTION_QUEUE.track_inprogress():
            need = max(memory_needed(data, region, side) for data in files)
            with self._budget.lend(need):
                return self._workers.perform(work)
