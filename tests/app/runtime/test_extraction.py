import os
import sys
from contextlib import closing

import pytest

from app.runtime.extraction import LocalWorkers


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux gives each thread a priority.")
def test_extraction_gives_way_to_queries_but_only_a_little():
    own = os.nice(0)
    with closing(LocalWorkers()) as workers:
        assert min(own + 1, 19) <= workers.perform(lambda: os.nice(0)) <= own + 3
    assert os.nice(0) == own
