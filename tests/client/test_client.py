import os
import sqlite3
import threading
from contextlib import closing
from html.parser import HTMLParser

import lookalike
import numpy as np
import pytest

from tests.support.bulk import add_blends
from tests.support.pictures import photo, write_photos


def test_listings_and_rankings_page_by_themselves(client):
    first, *others = add_blends(client.service, photo(0), photo(1), np.linspace(0, 1, 1300))
    assert [image["id"] for image in client.images()] == [first, *others]
    assert len({image["id"] for image in client.images(order="taken")}) == 1300
    assert sorted(client.query(id=first, k=5000).ids) == others
    assert client.query(id=first, k=1100, offset=5).ids == client.query(id=first, k=1105).ids[5:]


def test_a_folder_is_uploaded_with_a_summary_and_can_be_repeated(client, tmp_path, capsys):
    folder = write_photos(tmp_path / "photos", range(3))
    write_photos(folder / os.fsdecode(b"caf\xe9"), [3])
    write_photos(folder / "@eaDir", [4])
    (folder / "half.jpg").write_bytes(photo(5)[:900])
    (folder / "notes.txt").write_text("not a picture")

    summary = client.add_folder(folder, tags="holiday")

    assert repr(summary) == "4 added, 0 known, 1 skipped, 1 failed"
    assert "damaged" in summary.failed[folder / "half.jpg"]
    assert {image["name"] for image in client.images(tag="holiday")} == {
        "0.jpg",
        "1.jpg",
        "2.jpg",
        "caf\ufffd/3.jpg",
    }
    assert capsys.readouterr().err.endswith("6/6\n")
    assert len(client.add_folder(folder, progress=False).known) == 4


def test_errors_carry_the_problems_detail(client, tmp_path):
    with pytest.raises(lookalike.Problem, match="No image has the id 99") as raised:
        client.image(99)
    assert (raised.value.status, raised.value.type) == (404, "not-found")
    with (
        lookalike.Client(str(client.http.base_url), "wrong") as stranger,
        pytest.raises(lookalike.Problem, match="key"),
    ):
        stranger.add_folder(write_photos(tmp_path / "photos", range(3)))


def test_a_write_that_gets_503_is_sent_again(client, tmp_path):
    image, statuses, refused = client.add(photo(1)), [], threading.Event()

    def note(response):
        statuses.append(response.status_code)
        refused.set()

    client.http.event_hooks["response"] = [note]
    with closing(sqlite3.connect(tmp_path / "data/lookalike.db", check_same_thread=False)) as holder:
        holder.execute("BEGIN IMMEDIATE")
        release = threading.Thread(target=lambda: refused.wait(60) and holder.rollback())
        release.start()
        assert client.edit(image["id"], tags=["late"])["tags"] == ["late"]
        release.join()
    assert (statuses[0], statuses[-1]) == (503, 200)


def test_a_ranking_shows_as_thumbnails_and_converts_to_rows(client):
    name = "<script>alert(1)</script>"
    query = client.add(photo(1))
    client.add(photo(2), name=name, metadata={"price": 5})
    ranking = client.query(id=query["id"])

    tags, texts, page = [], [], HTMLParser()
    page.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    page.handle_data = texts.append
    page.feed(ranking._repr_html_())
    assert [attributes["src"][:15] for tag, attributes in tags if tag == "img"] == ["data:image/jpeg"]
    assert name in "".join(texts) and "script" not in dict(tags)

    [row] = ranking.rows()
    assert (row["name"], row["metadata.price"], row["file.type"]) == (name, 5, "image/jpeg")
    assert sum(value for column, value in row.items() if column.startswith("parts.")) == pytest.approx(
        row["distance"] ** 2
    )
