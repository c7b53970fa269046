import numpy as np
import pytest

from retrieval.scan import spool


@pytest.mark.parametrize("rows_in_a_run", [1, 7, 1000])
def test_groups_come_back_in_their_own_order(tmp_path, monkeypatch, rows_in_a_run):
    monkeypatch.setattr(spool, "RUN_BYTES", rows_in_a_run * 4 * 3)
    rng = np.random.default_rng(0)
    vectors = rng.random((100, 3), np.float32)
    groups = np.array_split(rng.permutation(100)[:90], 8)
    with (tmp_path / "spool").open("w+b") as file:
        waiting = spool.Spool(file, 3)
        for chunk in np.array_split(vectors, 6):
            waiting.append(chunk)
        for rows in (np.array([0, 1, 2, 50, 9, 10, 10]), np.arange(0)):
            np.testing.assert_array_equal(waiting.read(rows), vectors[rows])
        for rows, read in zip(groups, waiting.read_each(groups), strict=True):
            np.testing.assert_array_equal(read, vectors[rows])
