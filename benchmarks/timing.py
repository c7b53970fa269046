"""Timing that is fair on a noisy machine: rivals take turns, and the median counts."""

import os
import platform
import statistics
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from app.settings import cores


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def interleaved(
    rivals: Mapping[str, Callable[[int], object]], repeats: int, pause: float = 0
) -> dict[str, float]:
    """Each rival's median milliseconds. A rival is called with the repeat's number, after one call to warm up.

    `pause` lets a rival's spinning threads go to sleep before the next one starts.
    """
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for repeat in range(repeats + 1):
        for name, rival in rivals.items():
            time.sleep(pause)
            times[name].append(seconds(lambda: rival(repeat)))  # noqa: B023
    return {name: 1000 * statistics.median(each[1:]) for name, each in times.items()}


def machine() -> str:
    described = Path("/proc/cpuinfo").read_text().splitlines() if os.path.exists("/proc/cpuinfo") else []  # noqa: PTH110
    name = next(
        (line.partition(": ")[2] for line in described if line.startswith("model name")), platform.processor()
    )
    return f"{cores()} cores of {name}"
