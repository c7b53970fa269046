import json

import pytest
from PIL import Image
from skimage import data

from app.store import gaps
from features.semantic import DEFAULT_MODEL, Embedder, ModelUnavailable
from tests.support import dying
from tests.support.pictures import encode, photo, write_photos
from tests.support.servers import ServerProcess, eventually, flags, ids, lookalike, opened, refusal, serving

DINO = "facebook/dinov2-small"


def with_model(settings, model):
    return settings.model_copy(update={"semantic": True, "model": model})


def test_turning_a_model_on_resumes_after_a_kill_and_is_remembered(settings):
    with serving(settings) as service:
        query, good, *rest = service.add_photos(range(10))
        session = service.feedback(query_id=query, relevant=[good])["session_id"]
    in_second_batch = dying.command("app.services.maintenance.backfill:store", 2, BATCH=3, BATCH_SECONDS=600)
    doomed = ServerProcess(settings, "--semantic", "--model", DINO, command=in_second_batch)
    doomed.launch()
    try:
        assert doomed.process.wait(120) == -9
    finally:
        doomed.kill()
    with opened(settings) as (collection, _), collection.database.reading() as db:
        assert len(gaps.due_images(db, ["semantic"])) == 7

    with serving(settings) as service:
        eventually(lambda: "semantic" in service.query(id=query)["weights"])
        status = service.call("GET", "/status")
        assert (status["model"], status["text_search"], status["jobs"][0]["total"]) == (DINO, False, 7)
        assert sorted(service.nearest(id=query, features="semantic")) == [good, *rest]
        assert "semantic" in service.query(session=session)["weights"]
        assert "siglip" in refusal(service.get("/query?text=a+cat"))[1]
    assert '"semantic"' in lookalike("search", query, "--json", *flags(settings)).stdout

    with serving(settings.model_copy(update={"semantic": False})) as service:
        assert "semantic" not in service.query(session=session)["weights"]


def test_evaluate_uses_the_model_that_the_collection_remembers(sqlite_settings, tmp_path):
    with opened(with_model(sqlite_settings, DINO), declared=True):
        pass
    for color in ("red", "blue"):
        write_photos(tmp_path / "labelled" / color, range(3), color)
    done = lookalike("evaluate", tmp_path / "labelled", "--json", *flags(sqlite_settings))
    assert "semantic" in json.loads(done.stdout)["weights"]


def test_a_model_that_cannot_be_loaded_is_not_recorded(sqlite_settings, tmp_path, monkeypatch):
    monkeypatch.setenv("LOOKALIKE_CACHE", str(tmp_path / "cache"))
    done = lookalike(
        "serve", "--semantic", "--model-folder", tmp_path, "--port", 0, *flags(sqlite_settings), check=False
    )
    assert (done.returncode, "Traceback" in done.stderr, str(tmp_path) in done.stderr) == (1, False, True)
    with opened(sqlite_settings) as (collection, _):
        assert collection.catalogue().model is None


def test_words_find_pictures_and_marks_refine_them_even_after_a_change_of_model(sqlite_settings):
    try:
        Embedder(DEFAULT_MODEL, sqlite_settings.cache).load()
    except ModelUnavailable as error:
        pytest.skip(f"SigLIP cannot be downloaded here: {error}")
    with serving(with_model(sqlite_settings, DEFAULT_MODEL)) as service:
        cat, coffee, rocket = (
            service.add(encode(Image.fromarray(load()))) for load in (data.chelsea, data.coffee, data.rocket)
        )
        service.add(photo(1))
        for words, image in [("a cat", cat), ("a cup of coffee", coffee), ("a rocket", rocket)]:
            assert service.nearest(text=words)[0] == image
        first = service.call("POST", "/sessions?text=a+cat")
        refined = service.feedback(session_id=first["session_id"], relevant=[cat], irrelevant=[rocket])
        assert (first["weights"], ids(refined)[0]) == ({"semantic": 1}, cat)
        assert refined["weights"].keys() == service.query(id=cat)["weights"].keys()

    with serving(with_model(sqlite_settings, DINO)) as service:
        eventually(lambda: "semantic" in service.query(id=cat)["weights"])
        assert service.nearest(session=first["session_id"])[0] == cat
