import json
import re
from pathlib import Path

from tests.support.pictures import write_photos
from tests.support.servers import flags, lookalike

MANUAL = (Path(__file__).parents[3] / "docs/feeds.md").read_text()


def test_the_manuals_feed_is_synced_and_exported(sqlite_settings, tmp_path):
    def run(*arguments, **options):
        return lookalike(*arguments, *flags(sqlite_settings), cwd=tmp_path, **options)

    feed, reply = (re.search(f"```{kind}\n(.*?)```", MANUAL, re.DOTALL)[1] for kind in ("csv", "text"))
    write_photos(tmp_path / "photos", range(1, 4))
    (tmp_path / "feed.csv").write_text(feed)
    assert run("sync", "feed.csv").stdout == reply

    (tmp_path / "feed.csv").write_text(feed.replace("photos/2", "photos/9"))
    refused = run("sync", "feed.csv", "--json", "--dry-run", "--decimal", ".", check=False)
    summary = json.loads(refused.stdout)
    assert (refused.returncode, summary["unchanged"], summary["failures"][0]["line"]) == (3, 2, 3)

    exported = run("export", "out.jsonl", "--where", "price<50", "--files", "copies", "--json")
    assert json.loads(exported.stdout) == {"exported": 1, "copied": 1, "failures": []}
    assert (tmp_path / "out.jsonl").read_text() == re.search("```jsonl\n(.*?)```", MANUAL, re.DOTALL)[1]
