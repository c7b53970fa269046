import numpy as np
import pytest

from features.keypoints import FORMAT, vocabulary
from retrieval.matching import index as indexing
from retrieval.matching.index import KeypointIndex
from retrieval.matching.neighbours import FARTHEST
from retrieval.scan.snapshot import DamagedSnapshot

WORDS = vocabulary.shipped()


def vectors_of(seed, count=12):
    """Typical ones: a centre of each half, and some way from it."""
    rng = np.random.default_rng(seed)
    halves = [centres[rng.integers(256, size=count)] for centres in WORDS.centres]
    return (np.hstack(halves) + rng.normal(0, 0.08, (count, 32))).astype(np.float32)


def stored(vectors):
    keypoints = np.zeros(len(vectors), FORMAT)
    keypoints["word"], keypoints["code"] = WORDS.encode(vectors)
    keypoints["place"][:, 0] = np.arange(len(vectors))
    return keypoints


def with_images(index, seeds):
    """`seeds` is by id."""
    return index.updated(np.array(list(seeds)), [stored(vectors_of(seed)) for seed in seeds.values()])


def holders_of(index, seed, most=50, allowed=None):
    """The ids in which every keypoint of a seed finds itself, each as often as it does."""
    found = index.search(vectors_of(seed), WORDS.centres, WORDS.spreads, most, allowed)
    rows = [
        sorted(found.ids[n, :count][found.places[n, :count] == n]) for n, count in enumerate(found.counts)
    ]
    return [image for image in rows[0] if all(image in row for row in rows)]


def test_a_search_reports_the_distances_to_what_the_codes_stand_for():
    rng = np.random.default_rng(0)
    query = vectors_of(1, 1)
    keypoints = stored((query + rng.normal(0, 0.05, (200, 32))).astype(np.float32))
    first, second = np.divmod(keypoints["word"], 256)
    sides = 2.0 * (keypoints["code"][:, None] >> np.arange(32) & 1) - 1
    centres, spreads = (
        np.hstack([each[0, first], each[1, second]]) for each in (WORDS.centres, WORDS.spreads)
    )
    expected = 1000 * ((centres + sides * spreads - query) ** 2).sum(axis=1)
    index = KeypointIndex().updated(np.array([5]), [keypoints])

    found = index.search(query, WORDS.centres, WORDS.spreads, 200)
    which = found.places[0, : found.counts[0]]
    assert len(which) > 0.95 * np.count_nonzero(expected < FARTHEST)
    assert found.distances[0, : len(which)] == pytest.approx(expected[which], abs=12)

    few = index.search(query, WORDS.centres, WORDS.spreads, 10)
    nearest = np.sort(few.distances[0, : few.counts[0]])[:10]
    assert nearest.tolist() == np.sort(found.distances[0, : len(which)])[:10].tolist()


@pytest.mark.parametrize("seed", range(3))
def test_any_history_of_changes_and_snapshots_holds_what_a_dictionary_does(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(indexing, "MOST_ROWS", 16)
    rng, index, expected = np.random.default_rng(seed), KeypointIndex(), {}
    for step in range(40):
        ids, before = rng.choice(np.arange(1, 40), rng.integers(1, 6), replace=False), (index, dict(expected))
        if rng.random() < 0.3:
            index = index.without(ids)
            expected = {image: picture for image, picture in expected.items() if image not in ids}
        else:
            changed = {int(image): int(rng.integers(4)) for image in ids}
            index, expected = with_images(index, changed), expected | changed
        if rng.random() < 0.2:
            (folder := tmp_path / str(step)).mkdir()
            index.write(folder)
            index = KeypointIndex.read(folder)
            assert (index.recent_rows, index.stale_rows) == (0, 0)
        for version, held in ((index, expected), before):
            picture = step % 4
            assert len(version) == len(held)
            assert holders_of(version, picture) == sorted(image for image in held if held[image] == picture)


def test_single_writes_leave_few_segments():
    index = KeypointIndex()
    for image in range(1, 200):
        index = with_images(index, {image: image})
        assert len(index.segments) <= 5


def test_a_filter_reaches_past_a_flood_of_copies():
    index = with_images(KeypointIndex(), dict.fromkeys(range(1, 501), 7))
    assert holders_of(index, 7, most=10) == list(range(1, 11))
    assert holders_of(index, 7, most=10, allowed=np.arange(480) == 444) == [444]


def test_an_empty_index_and_an_image_without_keypoints_find_nothing(tmp_path):
    blank = KeypointIndex().updated(np.array([3]), [np.empty(0, FORMAT)])
    blank.write(tmp_path)
    for index in (KeypointIndex(), blank, KeypointIndex.read(tmp_path)):
        assert holders_of(index, 1) == []


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.unlink(),
        lambda file: file.write_bytes(b""),
        lambda file: file.write_bytes(file.read_bytes()[:-1]),
        lambda file: file.write_bytes(b"\x01" + file.read_bytes()[1:]),
    ],
)
@pytest.mark.parametrize("name", ["0.segment", "checksums.json"])
def test_a_damaged_snapshot_is_refused(tmp_path, name, damage):
    with_images(KeypointIndex(), {1: 1, 2: 2}).write(tmp_path)
    damage(tmp_path / name)
    with pytest.raises(DamagedSnapshot):
        KeypointIndex.read(tmp_path)


def test_a_crowded_word_is_read_only_so_far_unless_a_filter_narrows_the_search(monkeypatch):
    monkeypatch.setattr(indexing, "CODES_READ", 100)
    monkeypatch.setattr(indexing, "LEAST_READ", 100)
    index = with_images(KeypointIndex(), dict.fromkeys(range(1, 501), 7))
    assert holders_of(index, 7, most=500) == list(range(1, 101))
    assert holders_of(index, 7, allowed=np.arange(501) == 500) == [500]
    assert 501 in holders_of(with_images(index, {501: 7}), 7, most=500)
