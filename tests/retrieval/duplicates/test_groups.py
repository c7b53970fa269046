import numpy as np
import pytest

from retrieval.duplicates.groups import Duplicates
from retrieval.duplicates.leaders import THRESHOLD, WIDTH


def scattered(rng, count, length=1.2):
    """Random fingerprints of about the given length."""
    return (rng.standard_normal((count, WIDTH)) * length / WIDTH**0.5).astype(np.float32)


def listed(duplicates):
    return [group.tolist() for group in duplicates.groups()]


def test_groups_and_labels():
    a, b, c = scattered(np.random.default_rng(0), 3)
    duplicates = Duplicates(np.array([9, 4, 2**40, 7, 5, 3]), np.array([a, b, a, c, b + 0.01, a]))
    assert listed(duplicates) == [[3, 9, 2**40], [4, 5]]
    assert duplicates.labels(np.array([2**40, 5, 7, 6, 2**41, 1])).tolist() == [3, 4, 7, 6, 2**41, 1]


def test_an_empty_collection():
    duplicates = Duplicates(np.array([], np.int64), np.empty((0, WIDTH), np.float32))
    duplicates.remove(1)
    assert duplicates.groups() == []
    assert duplicates.labels(np.array([4])).tolist() == [4]


def test_a_slow_drift_does_not_chain_into_one_group():
    rng = np.random.default_rng(0)
    prints = scattered(rng, 1) + np.linspace(0, 1, 200, dtype=np.float32)[:, None] * scattered(rng, 1, 3)
    ids = np.arange(200)
    labels = Duplicates(ids, prints).labels(ids)
    assert 4 <= len(set(labels)) <= 12
    assert np.linalg.norm(prints - prints[labels], axis=1).max() < THRESHOLD * 1.1


def test_copies_are_found_among_many_and_nothing_else_is():
    rng = np.random.default_rng(0)
    prints = scattered(rng, 30_000)
    prints[-1000:] = prints[:1000] + scattered(rng, 1000, 0.15)
    groups = Duplicates(np.arange(30_000), prints).groups()
    assert len(groups) > 990
    assert all(np.diff(group).tolist() == [29_000] for group in groups)


@pytest.mark.parametrize("noise", [0, 0.05])
def test_50_000_copies_are_one_group_that_outlives_its_leader(noise):
    rng = np.random.default_rng(0)
    ids = np.arange(50_000)
    duplicates = Duplicates(ids, scattered(rng, 1) + scattered(rng, 50_000, noise))
    assert np.array_equal(duplicates.groups(), [ids])
    duplicates.remove(0)
    assert (duplicates.labels(ids[1:]) == 1).all()


@pytest.mark.parametrize("changes_between_readings", [1, 8, 400])
def test_changes_give_the_groups_of_a_bulk_build(changes_between_readings):
    rng = np.random.default_rng(changes_between_readings)
    # Spread so that many pairs lie near the threshold, where the order of leaders matters most.
    pool = scattered(rng, 20).repeat(40, axis=0) + scattered(rng, 800, 0.35)
    held = dict(enumerate(pool[rng.integers(800, size=200)]))
    duplicates = Duplicates(np.array(list(held)), np.array(list(held.values())))
    for step in range(1, 2001):
        id = int(rng.integers(400))
        if rng.random() < 0.3:
            held.pop(id, None)
            duplicates.remove(id)
        else:
            held[id] = pool[rng.integers(800)]
            duplicates.put(id, held[id])
        if step % changes_between_readings == 0:
            ids = np.array(list(held))
            fresh = Duplicates(ids, np.array(list(held.values())))
            assert np.array_equal(duplicates.labels(ids), fresh.labels(ids))
    assert listed(duplicates) == listed(fresh) != []
