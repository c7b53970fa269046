import shutil

import numpy as np
import pytest

from app.services.indexes.vector_rows import FEW_ROWS
from app.services.maintenance.background import tidy
from app.settings import Settings
from tests.support import dying
from tests.support.bulk import add_blends
from tests.support.pictures import photo
from tests.support.servers import ServerProcess, serving


def fill(service, towards=1):
    """Enough images for a snapshot. Returns the ranking of the first."""
    first, *_ = add_blends(service, photo(0), photo(towards), np.linspace(0, 1, FEW_ROWS + 50))
    service.collection.maintain_indexes()
    return service.query(id=first, k=5)


def snapshots(settings):
    return sorted(settings.data.glob(f"index/{'?' * 32}/*/"))


def snapshot_rows(service):
    with service.collection.view() as view:
        return len(view.index) + view.index.main.stale_rows - view.index.main.recent_rows


def test_a_restart_maps_the_snapshot_and_later_changes_do_not_rebuild_it(settings):
    with serving(settings) as service:
        expected = fill(service)
    [written] = snapshots(settings)
    with serving(settings) as service:
        assert service.query(id=1, k=5) == expected
        twin = service.add(photo(0))
        service.call("DELETE", "/images/2")
        assert service.nearest(id=1, k=2) == [twin, 3]
        assert (snapshot_rows(service), snapshots(settings)) == (FEW_ROWS + 50, [written])

        tidy(service.collection)
        assert len(snapshots(settings)) == 1
        assert 2 not in np.load(snapshots(settings)[0] / "ids.npy")


def flip_a_byte(folder):
    with (folder / "vectors.npy").open("r+b") as file:
        file.seek(5000)
        file.write(b"\x7f\x7f")


@pytest.mark.parametrize("harm", [shutil.rmtree, flip_a_byte])
def test_a_lost_or_damaged_snapshot_is_rebuilt(sqlite_settings, harm):
    with serving(sqlite_settings) as service:
        expected = fill(service)
    [harmed] = snapshots(sqlite_settings)
    harm(harmed)
    with serving(sqlite_settings) as service:
        assert service.query(id=1, k=5) == expected
        assert snapshot_rows(service) == FEW_ROWS + 50
    assert harmed not in snapshots(sqlite_settings)


def test_a_snapshot_from_another_history_of_the_database_is_not_trusted(sqlite_settings, tmp_path):
    """The copy has the same identity and reaches the same revision, with other images."""
    with serving(sqlite_settings):
        pass
    copy = Settings(data=shutil.copytree(sqlite_settings.data, tmp_path / "copy"))
    with serving(sqlite_settings) as service:
        fill(service, towards=1)
    with serving(copy) as service:
        expected = fill(service, towards=2)
    shutil.rmtree(copy.data / "index")
    shutil.copytree(sqlite_settings.data / "index", copy.data / "index")
    with serving(copy) as service:
        assert service.query(id=1, k=5) == expected


def test_a_kill_while_the_snapshot_is_written_costs_only_a_rebuild(sqlite_settings):
    with serving(sqlite_settings) as service:
        expected = fill(service)
    shutil.rmtree(sqlite_settings.data / "index")
    doomed = ServerProcess(sqlite_settings, command=dying.command("retrieval.scan.build:seal"))
    doomed.launch()
    assert doomed.process.wait(240) == -9
    assert [path.stem for path in snapshots(sqlite_settings)] == ["draft"]

    with serving(sqlite_settings) as service:
        assert service.query(id=1, k=5) == expected
    assert [path.stem for path in snapshots(sqlite_settings)] == [expected["metric_version"]]
