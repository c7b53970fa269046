import numpy as np
import pytest

from retrieval.duplicates.keeper import Merits, keeper

GOOD = {"present": True, "pixels": 1000, "quality": 1, "file_pixels": 1000}


@pytest.mark.parametrize(
    "worse",
    [
        {"present": False, "pixels": 4000, "quality": 2},
        {"pixels": 900, "quality": 2},
        {"pixels": 1005, "quality": 0.8},
        {"pixels": 1005, "quality": 1.02, "file_pixels": 1200},
    ],
    ids=["absent", "smaller", "more compressed", "framed"],
)
def test_each_merit_outweighs_the_later_ones_and_the_oldest_wins_a_tie(worse):
    copies = [GOOD | worse, GOOD, GOOD]
    assert keeper(Merits(*(np.array([copy[merit] for copy in copies]) for merit in Merits._fields))) == 1
