"""`python -m tests.app.store.formats.record` keeps a small collection in today's format. Run it once a format."""

import json
import shutil
import tempfile
from pathlib import Path

from app.services.backup import backup
from app.settings import Settings
from app.store.database import SCHEMA_VERSION
from tests.support.servers import serving

if __name__ == "__main__":
    kept = Path(__file__).with_name(SCHEMA_VERSION)
    kept.mkdir()
    with tempfile.TemporaryDirectory() as data:
        with serving(Settings(data=data)) as service:
            query, red = service.add_photos([1, 2], "red", "discs", tag="红", metadata='{"price": 9.5}')
            [blue] = service.add_photos([3], "blue", "bars", key="sku")
            service.call("DELETE", f"/images/{service.add_photos([4])[0]}")
            session = service.feedback(query_id=query, relevant=[red], irrelevant=[blue])["session_id"]
            service.call("PUT", "/classifiers/c", json={"examples": {"red": [query], "blue": [blue]}})
            routes = ["/images", "/query?id=1", f"/query?session={session}", f"/sessions/{session}"]
            replies = {route: service.call("GET", route) for route in [*routes, "/classifiers/c/images/2"]}
            with service.collection.database.writing() as db:
                db.exec_driver_sql("UPDATE sessions SET expires_at = '2999-01-01 00:00:00.000000'")
            backup(service.collection, kept / "backup.zip")
        shutil.make_archive(str(kept / "data"), "zip", data)
    (kept / "replies.json").write_text(json.dumps(replies, ensure_ascii=False) + "\n")
