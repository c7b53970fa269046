import numpy as np

from features.fingerprint import TURNS
from retrieval.duplicates.groups import CROWD, place
from retrieval.duplicates.proposals import Proposals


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


def test_a_new_picture_is_compared_with_one_of_a_crowd():
    class Pictures:
        asked = []

        def thumbnail(self, id):
            self.asked.append(id)
            return id == 5000 or None

    proposals, spectra = filled(1000, 0.002)
    proposals.remove(np.array([1]))
    assert place(5000, spectra[0], proposals, Pictures()) == (None, [])
    assert len(Pictures.asked) == 2
