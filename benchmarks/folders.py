"""The cost of scanning a large folder in which nothing has changed, and how soon a change is searchable.

    python -m benchmarks.folders [--files 100000]

The folder's files are tiny, and their images are written straight to the database. An unchanged scan opens no file.
"""

import argparse
import hashlib
import os
import resource
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil

from app.services.collection import Collection
from app.services.ingest.walking import look_at
from app.settings import Settings
from app.store import sources
from app.store.sources import Source
from benchmarks.timing import machine
from tests.support import bulk
from tests.support.chores import add_paths
from tests.support.pictures import photo
from tests.support.servers import ServerProcess, eventually, flags, lookalike, opened
