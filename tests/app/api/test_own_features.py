"""Supplied vectors, through the API and the command line."""

import numpy as np
import pytest

from app.errors import Invalid
from app.evaluation.run import evaluate_folder
from app.evaluation.supplied import read_supplied
from app.services.indexes import vector_rows
from app.services.ingest.vector_files import load_vectors, read_vector_file
from app.services.search.request import Search
from tests.support.bulk import add_blends
from tests.support.chores import backup, restore, verify
from tests.support.pictures import photo, write_photos
from tests.support.servers import ids, opened, refusal, serving


def images_of(service, count):
    return add_blends(service, photo(1), photo(2), np.linspace(0, 1, count))


def supply(service, images, values, **declared):
    service.call("PUT", "/features/mine", json={"size": values.shape[1], **declared})
    rows = [{"id": image, "values": row.tolist()} for image, row in zip(images, values, strict=False)]
    service.call("PUT", "/features/mine/values", json=rows)


def own_order(images, values, distance):
    points = values.astype(np.float64)
    if distance == "cosine":
        points /= np.linalg.norm(points, axis=1, keepdims=True)
    return [images[row] for row in np.argsort(np.square(points - points[0]).sum(axis=1), kind="stable")]


def test_values_of_any_scale_rank_exactly_and_mix_evenly(sqlite_settings):
    with serving(sqlite_settings) as service:
        images = images_of(service, 120)
        before = service.query(id=images[0], k=200)["results"]
        for distance in ("cosine", "euclidean"):
            for scale, offset in [(1e-6, 0), (1e6, 0), (1, 1e4)]:
                values = np.random.default_rng(0).normal(offset, scale, (100, 24)).astype(np.float32)
                values[7, 3] = 1e20
                supply(service, images, values, distance=distance)
                expected = own_order(images, values, distance)
                assert service.nearest(id=images[0], features="mine", k=200) == expected[1:]
                by_vector = service.call("POST", "/query", json={"vectors": {"mine": values[0].tolist()}})
                assert ids(by_vector) == expected[:20]
                mixed = service.query(id=images[0], features="mine,palette", k=200)
                assert mixed["weights"] == {"mine": 0.5, "palette": 0.5}
                assert len(mixed["results"]) == 119
                assert 0.3 < np.median([each["parts"]["mine"] for each in mixed["results"]]) < 3
        assert service.query(id=images[0], k=200)["results"] == before


def test_feedback_and_classifiers_learn_from_supplied_values(service):
    images = images_of(service, 200)
    values = np.random.default_rng(0).normal(1e4, 1, (200, 8)).astype(np.float32)
    values[::2, 0] += 4
    values[199] = 1e30
    supply(service, images, values, distance="euclidean")
    opening = service.call("POST", "/sessions", json={"vectors": {"mine": values[0].tolist()}})
    learned = service.feedback(
        session_id=opening["session_id"], relevant=images[:20:2], irrelevant=images[1:20:2]
    )
    assert learned["weights"] == {"mine": 1}
    assert set(ids(learned)) <= set(images[::2])
    assert len(service.call("GET", f"/sessions/{opening['session_id']}")["component_weights"]["mine"]) == 8

    examples = {"even": images[:20:2], "odd": [*images[1:20:2], images[199]]}
    service.call("PUT", "/classifiers/side", json={"examples": examples, "features": ["mine"]})
    best = service.call(
        "GET", "/classifiers/side/images", params={"label": "even", "labelled": True, "k": 200}
    )
    assert set(ids(best)[:20]) <= set(images[::2])
    assert 70 < len(ids(best)) < 130
    service.call("DELETE", "/features/mine")
    assert refusal(service.get(f"/sessions/{opening['session_id']}"))[0] == 409


def test_bad_requests_change_nothing(sqlite_settings):
    with serving(sqlite_settings) as service:
        images = images_of(service, 3)
        supply(service, images, np.float32([[1, 0], [1, 1], [0, 0]]), weight=1)
        good = {"id": images[2], "values": [1, 0]}
        for path, body, status in [
            ("/features/mine", {"size": 3}, 409),
            ("/features/palette", {"size": 3}, 409),
            ("/features/ids", {"size": 3}, 409),
            ("/features/a,b", {"size": 3}, 422),
            ("/features/wide", {"size": 4097}, 422),
            ("/features/other/values", [good], 404),
            ("/features/mine/values", [good, {"key": "absent", "values": [1, 0]}], 404),
            ("/features/mine/values", [good, {"id": images[0], "values": [1]}], 422),
            ("/features/mine/values", [good, {"id": images[0], "values": [1, 1e39]}], 422),
            ("/model", {"model": "someone/else"}, 422),
        ]:
            assert refusal(service.put(path, json=body))[0] == status, (path, body)
        assert refusal(service.post("/query", json={"vectors": {"mine": [0, 0]}}))[0] == 422
        assert service.nearest(id=images[0]) == [images[1]]
        assert "mine" not in service.query(color="ff0000")["weights"]


def test_a_file_loads_through_a_snapshot_and_survives_a_backup(sqlite_settings, tmp_path, monkeypatch):
    monkeypatch.setattr(vector_rows, "MOST_ROWS_IN_MEMORY", 50)
    values = np.random.default_rng(1).normal(size=(101, 16)).astype(np.float32)
    with serving(sqlite_settings) as service:
        images = images_of(service, 100)
        service.call("PUT", "/features/mine", json={"size": 16})
        assert service.call("POST", "/query", json={"vectors": {"mine": [1] * 16}})["results"] == []
        np.savez(
            tmp_path / "mine.npz", values=values, names=[*(f"{each}.jpg" for each in images), "absent.jpg"]
        )
        with opened(sqlite_settings) as command:
            done = load_vectors(
                command.collection, command.runtime.jobs, "mine", read_vector_file(tmp_path / "mine.npz")
            )
        assert done.counts == {"loaded": 100, "skipped": 1}
        expected = own_order(images, values[:100], "cosine")[1:21]
        assert service.nearest(id=images[0], features="mine") == expected
        with service.collection.view() as view:
            assert view.index.members["mine"].open().recent_rows == 0
        assert [each for each in verify(service) if each.kind == "index"] == []
        backup(service, tmp_path / "backup.zip")
    elsewhere = sqlite_settings.model_copy(update={"data": tmp_path / "restored"})
    with opened(elsewhere) as command:
        restore(command, tmp_path / "backup.zip")
    with serving(elsewhere) as service:
        assert service.nearest(id=images[0], features="mine") == expected


@pytest.mark.parametrize(
    "arrays", [{"values": [[1.0]]}, {"values": [1.0], "ids": [1]}, {"values": [[1, np.nan]], "ids": [1]}]
)
def test_a_bad_file_is_named(tmp_path, arrays):
    np.savez(tmp_path / "bad.npz", **arrays)
    with pytest.raises(Invalid, match=r"bad\.npz"):
        read_vector_file(tmp_path / "bad.npz")


def test_evaluation_measures_supplied_vectors(sqlite_settings, tmp_path):
    names = []
    for label, seeds in [("even", range(0, 8, 2)), ("odd", range(1, 8, 2))]:
        write_photos(tmp_path / "set" / label, seeds)
        names += [f"{label}/{path.name}" for path in (tmp_path / "set" / label).iterdir()]
    values = np.random.default_rng(0).normal(1e4, 1, (8, 3)) + np.repeat([[0], [50]], 4, axis=0)
    np.savez(tmp_path / "mine.npz", values=values, names=names)
    supplied = read_supplied(tmp_path / "mine.npz", "euclidean")
    _, result = evaluate_folder(tmp_path / "set", sqlite_settings, Search(), 8, supplied=supplied)
    assert result.weights["mine"] == pytest.approx(0.5)
    assert result.retrieval["mine"].overall.mean_average_precision == 1
