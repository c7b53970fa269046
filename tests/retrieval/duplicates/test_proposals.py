import numpy as np

from features.fingerprint import TURNS
from retrieval.duplicates.groups import CROWD, place
from retrieval.duplicates.proposals import Proposals

NEW = 5000


def filled(count, spread):
    """Pictures with the ids from 1, whose spectra lie around one point."""
    rng = np.random.default_rng(0)
    spectra = (rng.normal(0, 0.05, 64) + rng.normal(0, spread, (count, 2, 64))).astype(np.float32)
    proposals = Proposals(TURNS)
    for ids in np.array_split(np.arange(1, count + 1), 7):
        proposals.add(ids, spectra[ids - 1])
    return proposals, spectra


def test_a_turned_copy_is_proposed_with_its_turn_and_views():
    proposals, spectra = filled(3000, 0.15)
    noise = np.random.default_rng(1).normal(0, 0.02, (100, 64))
    for row in range(100):
        copy = TURNS[row % 8].T @ spectra[row, 1] + noise[row]
        [proposal] = proposals.near(np.float32([copy, copy]), 5)
        assert proposal[:4] == (row + 1, row % 8, 0, 1)


def test_a_removed_picture_is_not_proposed_even_after_the_tables_grow():
    proposals, spectra = filled(100, 0.15)
    proposals.remove(np.array([7]))
    assert proposals.near(spectra[6], 5) == []
    proposals.add(np.arange(101, 3101), np.full((3000, 2, 64), 2, np.float32))
    assert proposals.near(spectra[6], 5) == []
    assert [proposal.id for proposal in proposals.near(spectra[7], 5)] == [8]


def test_the_nearest_in_a_crowd_come_first():
    proposals, spectra = filled(1000, 0.002)
    query = spectra[500, 0] + 0.0005
    found = proposals.near(np.float32([query, query]), CROWD)
    exact = np.sort(np.linalg.norm(spectra - query, axis=2).min(axis=1))[:CROWD]
    assert found[0].id == 501
    np.testing.assert_allclose([proposal.distance for proposal in found], exact, atol=0.002)


class Unprovable:
    """Pictures that note which leaders were looked at."""

    def __init__(self):
        self.tried = []

    def thumbnail(self, id):
        if id == NEW:
            return object()
        self.tried.append(id)
        return None


def test_only_a_leader_that_stands_out_from_a_crowd_is_tried():
    proposals, spectra = filled(1000, 0.004)
    proposals.remove(np.array([1]))
    pictures = Unprovable()
    for another_frame_or_a_copy in (spectra[0], spectra[500] + 0.001):
        assert place(NEW, another_frame_or_a_copy, proposals, pictures) == (None, [])
    assert pictures.tried == [501]
