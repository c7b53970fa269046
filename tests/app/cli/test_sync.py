import json

from tests.support.pictures import write_photos
from tests.support.servers import flags, lookalike

FEED = """key,file,tags,product,price,added,in_stock
boot-front,photos/1.jpg,shoes|new,0412,89.90,2024-03-15,yes
boot-side,photos/2.jpg,shoes|new,0412,89.90,2024-03-15,yes
hat,photos/3.jpg,hats,0977,19.50,2024-01-02,no
"""
SUMMARY = """Fields: product (text), price (number), added (date), in_stock (boolean).
3 added, 0 changed, 0 removed, 0 unchanged, 0 refused.
"""


def test_a_feed_is_synced_and_exported(sqlite_settings, tmp_path):
    def run(*arguments, **options):
        return lookalike(*arguments, *flags(sqlite_settings), cwd=tmp_path, **options)

    write_photos(tmp_path / "photos", range(1, 4))
    (tmp_path / "feed.csv").write_text(FEED)
    assert run("sync", "feed.csv").stdout == SUMMARY

    (tmp_path / "feed.csv").write_text(FEED.replace("photos/2", "photos/9"))
    refused = run("sync", "feed.csv", "--json", "--dry-run", "--decimal", ".", check=False)
    summary = json.loads(refused.stdout)
    assert (refused.returncode, summary["unchanged"], summary["failures"][0]["line"]) == (3, 2, 3)

    exported = run("export", "out.jsonl", "--where", "price<50", "--files", "copies", "--json")
    assert json.loads(exported.stdout) == {"exported": 1, "copied": 1, "failures": []}
    assert json.loads((tmp_path / "out.jsonl").read_text()) == {
        "key": "hat",
        "file": "copies/photos_3.jpg",
        "file.name": "photos/3.jpg",
        "tags": ["hats"],
        "product": "0977",
        "price": 19.5,
        "added": "2024-01-02",
        "in_stock": False,
    }
