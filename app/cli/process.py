"""What has to be settled about this process before the libraries are imported."""

import atexit
import ctypes
import gc
import os
import sys
from pathlib import Path

GLIBC_TRIM_THRESHOLD, GLIBC_MMAP_THRESHOLD, GLIBC_ARENA_MAX = -1, -3, -8
OBJECTS_WHILE_LOADING, OBJECTS_WHILE_WORKING = 1_000_000, 50_000
"""How many new objects there may be before the garbage collector runs."""


def prepare_process() -> None:
    os.umask(0o077)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # work is shared out by image and by request
    if not os.access(Path(__file__).parent, os.W_OK):
        from app.settings import Settings

        os.environ.setdefault("NUMBA_CACHE_DIR", str(Settings().cache / "numba"))

    # The collector would walk the libraries' objects again and again while they load, and once more at the end.
    gc.set_threshold(OBJECTS_WHILE_LOADING)
    atexit.register(gc.freeze)

    sys.setswitchinterval(0.0005)  # a query takes the GIL a dozen times, and must not wait 5 ms for each

    # Left alone, glibc hands each image's buffers back to the system, and faults them in again for the next.
    if tune := getattr(ctypes.CDLL(None), "mallopt", None):
        tune(GLIBC_MMAP_THRESHOLD, 4 << 20)
        tune(GLIBC_TRIM_THRESHOLD, 16 << 20)
        tune(GLIBC_ARENA_MAX, os.cpu_count() or 1)  # and with a heap for each thread, what it keeps creeps up


def libraries_are_loaded() -> None:
    """Put the libraries' objects out of the collector's sight, and let it run as often as long work needs."""
    gc.freeze()
    gc.set_threshold(OBJECTS_WHILE_WORKING)
