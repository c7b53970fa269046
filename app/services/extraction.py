"""Runs decoding and feature extraction on an executor, within one memory budget."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Self, TypeVar

from app import limits, metrics
from app.errors import Damaged, TooLarge, Unavailable, Unsupported
from app.settings import cores
from features.decode import DamagedImage, ImageTooLarge, Region, UnsupportedImage, memory_needed
from features.descriptor import Descriptor, Pixels
from features.extract import Description, describe, draw
from features.frame import Frame
from features.semantic import ModelUnavailable

Task = TypeVar("Task")
Result = TypeVar("Result")
PROBLEMS = {
    UnsupportedImage: Unsupported,
    DamagedImage: Damaged,
    ImageTooLarge: TooLarge,
    ModelUnavailable: Unavailable,
}


@contextmanager
def feature_errors() -> Iterator[None]:
    try:
        yield
    except tuple(PROBLEMS) as error:
        raise PROBLEMS[type(error)](str(error)) from error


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
    """Let queries go before this thread. Only Linux gives each thread a priority of its own."""
    if sys.platform == "linux":
        os.nice(10)


class Extractor:
    def __init__(self, executor: Executor, workers: int, budget_bytes: int) -> None:
        self._executor = executor
        self._budget = Budget(budget_bytes)
        self.feeders = 2 * workers
        """How many callers keep every worker busy, given that each also waits for disks."""

    @classmethod
    def local(cls, budget_bytes: int) -> Self:
        return cls(ThreadPoolExecutor(cores(), "extract", _give_way), cores(), budget_bytes)

    def close(self) -> None:
        self._executor.shutdown()

    def describe(
        self, data: bytes, descriptors: Sequence[Descriptor], region: Region | None = None
    ) -> Description:
        description = self._run(describe, data, region, descriptors)
        metrics.EXTRACTION_SECONDS.observe(description.seconds)
        return description

    def draw(self, data: bytes, overlay: Callable[[Frame], Pixels]) -> bytes:
        return self._run(draw, data, None, overlay)

    def _run(
        self,
        work: Callable[[bytes, Region | None, Task], Result],
        data: bytes,
        region: Region | None,
        task: Task,
    ) -> Result:
        require_file_size(len(data))
        with (
            feature_errors(),
            metrics.EXTRACTION_QUEUE.track_inprogress(),
            self._budget.lend(memory_needed(data, region)),
        ):
            return self._executor.submit(work, data, region, task).result()
