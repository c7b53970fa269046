"""`python -m tests.app.store.formats.record` keeps a small collection in today's format, for both databases.

Run it when a format is new, and never again once that format has been released.
"""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from app.settings import Settings
from app.store.migrating import SCHEMA_VERSION
from tests.support.chores import backup
from tests.support.pictures import photo
from tests.support.postgres import Postgres, programs
from tests.support.servers import serving


def fill(service):
    """Use every kind of stored thing, and return the replies that later versions must give too."""
    query, red = service.add_photos([1, 2], "red", "discs", tag="红", metadata='{"price": 9.5}')
    [blue] = service.add_photos([3], "blue", "bars", key="sku")
    service.call("DELETE", f"/images/{service.add_photos([4])[0]}")
    service.call("PUT", "/classifiers/c", json={"examples": {"red": [query], "blue": [blue]}})
    marked = service.feedback(query_id=query, relevant=[red, blue])
    service.feedback(session_id=marked["session_id"], irrelevant=[blue])
    of_upload = service.call("POST", "/sessions?weights=gabor:1,palette:2", content=photo(2, "red", "discs"))

    service.call("PUT", "/features/mine", json={"size": 2, "distance": "euclidean"})
    service.call(
        "PUT", "/features/mine/values", json=[{"id": i, "values": [i % 2, i]} for i in (query, red, blue)]
    )
    service.call("POST", "/tags/suggestions?name=红", json={"irrelevant": [blue]})

    routes = ["/images", "/query?id=1", "/query?id=1&features=mine", "/classifiers/c/images/2"]
    routes.append("/tags/suggestions?name=红")
    for ranking in (marked, of_upload):
        routes += [f"/query?session={ranking['session_id']}", f"/sessions/{ranking['session_id']}"]
    replies = {route: service.call("GET", route) for route in routes}
    with service.collection.database.writing() as db:
        db.exec_driver_sql("UPDATE sessions SET expires_at = '2999-01-01 00:00:00.000000'")
    return json.dumps(replies, ensure_ascii=False) + "\n"


def record_sqlite(kept, data):
    with serving(Settings(data=data)) as service:
        (kept / "replies.json").write_text(fill(service))
        backup(service, kept / "backup.zip")
    shutil.make_archive(str(kept / "data"), "zip", data)


def record_postgres(kept, data):
    with Postgres() as postgres:
        with serving(Settings(data=data, database=postgres.url)) as service:
            (data / "replies.json").write_text(fill(service))
        command = [programs() / "pg_dump", "--inserts", "--no-owner", "--no-privileges", postgres.url]
        lines = subprocess.check_output(command, text=True).splitlines(keepends=True)
    # Lines that begin with a backslash are commands of psql, and not SQL.
    (data / "dump.sql").write_text("".join(line for line in lines if not line.startswith("\\")))
    shutil.make_archive(str(kept / "postgres"), "zip", data)


if __name__ == "__main__":
    kept = Path(__file__).with_name(SCHEMA_VERSION)
    kept.mkdir()
    for record in (record_sqlite, record_postgres):
        with tempfile.TemporaryDirectory() as data:
            record(kept, Path(data))
