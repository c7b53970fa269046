"""How often a backfill commits and rewrites snapshots, and how a command takes it over from a service."""

import json
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from app.errors import Conflict
from app.services.indexes import backfilling, keypoints, vector_rows
from app.services.indexes.fields import indexer as fields
from app.services.indexes.snapshots import Snapshots
from app.services.maintenance import backfill as backfills
from app.store import gaps, images, values
from features.color.grey_histogram import HISTOGRAM
from features.facts import FACTS
from features.keypoints import KEYPOINTS
from features.registry import BUILT_IN
from tests.support.chores import add_paths, backfill
from tests.support.pictures import write_photos
from tests.support.servers import eventually, flags, lookalike, opened, serving

COUNT = 12
FORMER = [feature for feature in BUILT_IN if feature not in (HISTOGRAM, FACTS, KEYPOINTS)]


def stock(settings, tmp_path, features):
    with opened(settings, declared=True, features=features) as command:
        add_paths(command, [write_photos(tmp_path / "photos", range(COUNT))], in_place=True)


@pytest.fixture
def published(monkeypatch):
    """Counts the snapshots of each index. One is due after any change, and each image has a commit to itself."""
    monkeypatch.setattr(vector_rows, "FEW_ROWS", 0)
    monkeypatch.setattr(keypoints, "FEW_ROWS", 0)
    monkeypatch.setattr(fields, "FEW_IMAGES", 0)
    monkeypatch.setattr(backfills, "BATCH", 1)
    counts, publish = Counter(), Snapshots.publish

    def counted(snapshots, *arguments):
        counts[snapshots.folder.name.partition("-")[2] or "vectors"] += 1
        publish(snapshots, *arguments)

    monkeypatch.setattr(Snapshots, "publish", counted)
    return counts


def backfill_beside(service, command, monkeypatch):
    """The service looks after its indexes between any two commits, as it would in a long backfill."""
    count = backfills._count

    def count_and_maintain(*arguments):
        count(*arguments)
        service.collection.maintain_indexes(tidy=True)

    monkeypatch.setattr(backfills, "_count", count_and_maintain)
    backfill(command)
    service.collection.maintain_indexes()


def test_an_upgrade_rewrites_each_snapshot_once(settings, tmp_path, published, monkeypatch):
    stock(settings, tmp_path, FORMER)
    with opened(settings, declared=True) as service, opened(settings) as command:
        service.collection.maintain_indexes()
        published.clear()
        backfill_beside(service, command, monkeypatch)
    assert published == {"vectors": 1, "fields": 1, "keypoints": 1}


def test_a_new_feature_rewrites_only_its_own_index(sqlite_settings, tmp_path, published, monkeypatch):
    stock(sqlite_settings, tmp_path, [feature for feature in BUILT_IN if feature is not KEYPOINTS])
    with opened(sqlite_settings, declared=True) as service, opened(sqlite_settings) as command:
        service.collection.maintain_indexes()
        published.clear()
        backfill_beside(service, command, monkeypatch)
    assert published == {"keypoints": 1}


def test_gaps_in_features_that_are_in_use_rewrite_each_snapshot_once(
    sqlite_settings, tmp_path, published, monkeypatch
):
    stock(sqlite_settings, tmp_path, BUILT_IN)
    with opened(sqlite_settings) as service, opened(sqlite_settings) as command:
        with command.collection.changing() as change:
            for feature in (HISTOGRAM, FACTS, KEYPOINTS):
                values.clear_feature(change.db, feature.name, range(1, COUNT + 1))
                gaps.open_for_feature(change.db, feature.name, feature.version)
        service.collection.maintain_indexes()
        published.clear()
        backfill_beside(service, command, monkeypatch)
    assert published == {"vectors": 1, "fields": 1, "keypoints": 1}


def test_a_backfill_does_not_keep_a_deleted_image_in_the_snapshots(sqlite_settings, tmp_path, published):
    stock(sqlite_settings, tmp_path, BUILT_IN)
    with opened(sqlite_settings) as (collection, _):
        collection.maintain_indexes()
        published.clear()
        with collection.removing() as change:
            images.remove(change.db, images.get(change.db, 1), change.revision)
        with collection.database.lock(backfilling.WORK_LOCK):
            collection.maintain_indexes(tidy=True)
    assert published == {"vectors": 1, "fields": 1, "keypoints": 1}


def test_images_are_committed_together(sqlite_settings, tmp_path, monkeypatch):
    stock(sqlite_settings, tmp_path, FORMER)
    monkeypatch.setattr(backfills, "BATCH_SECONDS", 600)
    with opened(sqlite_settings, declared=True) as command:
        before = command.collection.head().revision
        backfill(command)
        assert command.collection.head().revision - before == 2  # The second makes the features ready.


def test_a_command_takes_over_from_a_service_and_no_second_one_starts(settings, tmp_path, monkeypatch):
    stock(settings, tmp_path, FORMER)
    monkeypatch.setattr(backfills, "BATCH", 1)
    monkeypatch.setattr(backfills, "COMMAND_LOCK_WAIT_SECONDS", 0.2)
    has_begun, may_go_on = threading.Event(), threading.Event()

    def held_up(frame):
        has_begun.set()
        may_go_on.wait()
        return HISTOGRAM.extract(frame)

    features = [*FORMER, replace(HISTOGRAM, extract=held_up)]
    with (
        serving(settings, features=features) as service,
        opened(settings) as (collection, runtime),
        ThreadPoolExecutor() as pool,
    ):
        try:
            eventually(has_begun.is_set)
            command = pool.submit(backfills.backfill_by_command, collection, runtime.extractor, runtime.jobs)
            eventually(lambda: backfilling.is_left_to_a_command(collection.database))
            with pytest.raises(Conflict, match="Another"):
                backfills.backfill_by_command(collection, runtime.extractor, runtime.jobs)
        finally:
            may_go_on.set()
        assert command.result().counts == {"filled": COUNT - 1}
        eventually(lambda: "histogram" in service.query(id=1)["weights"])


def test_the_command_names_what_fails_and_tries_it_again(sqlite_settings, tmp_path):
    stock(sqlite_settings, tmp_path, FORMER)
    (tmp_path / "photos/3.jpg").rename(tmp_path / "away.jpg")
    done = lookalike("backfill", *flags(sqlite_settings), check=False)
    assert (done.returncode, done.stdout) == (3, f"{COUNT - 1} filled, 1 failed.\n")
    assert "3.jpg" in done.stderr

    (tmp_path / "away.jpg").rename(tmp_path / "photos/3.jpg")
    done = lookalike("backfill", "--json", *flags(sqlite_settings))
    assert json.loads(done.stdout) == {"filled": 1, "failed": 0, "failures": []}
