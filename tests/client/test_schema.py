"""The client is held to the OpenAPI schema of a running service."""

import re
import typing

import numpy as np
import pytest
from lookalike import options, replies

from tests.support.chores import add_paths
from tests.support.pictures import photo, write_photos

PLAIN_TYPES = {
    "string": str,
    "integer": int,
    "number": float,
    "boolean": bool,
    "null": type(None),
    None: typing.Any,
}
PAGING = {"limit", "cursor", "offset"}


@pytest.fixture
def schema(client):
    return client.service.call("GET", "/openapi.json")


def type_of(schema):
    if "$ref" in schema:
        return getattr(replies, schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return typing.Union[tuple(map(type_of, schema["anyOf"]))]  # noqa: UP007
    if "enum" in schema:
        return typing.Literal[tuple(schema["enum"])]
    if schema.get("type") == "array":
        return list[type_of(schema["items"])]
    if schema.get("type") == "object":
        values = schema.get("additionalProperties")
        return dict[str, type_of(values if isinstance(values, dict) else {})]
    return PLAIN_TYPES[schema.get("type")]


def test_replies_have_the_schemas_fields_and_types(schema):
    declared = {name: value for name, value in vars(replies).items() if typing.is_typeddict(value)}
    assert len(declared) > 20
    for name, reply in declared.items():
        documented = schema["components"]["schemas"][name]
        assert typing.get_type_hints(reply) == {
            key: type_of(each) for key, each in documented["properties"].items()
        }
        assert reply.__required_keys__ == set(documented["required"])


@pytest.mark.parametrize(
    ("keywords", "path", "own_arguments"),
    [
        (options.Search, "/query", {"session"}),
        (options.MatchOptions, "/matches", {"id", "key"}),
        (options.Listing, "/images", PAGING),
        (options.Filters, "/duplicates", PAGING),
        (options.Filters, "/facets", {"field", "limit"}),
        (options.Page, "/tags/suggestions", {"name"}),
        (options.GroupedPage, "/classifiers/{name}/images", {"name", "label", "labelled"}),
    ],
)
def test_keywords_are_the_routes_parameters(schema, keywords, path, own_arguments):
    parameters = {parameter["name"] for parameter in schema["paths"][path]["get"]["parameters"]}
    assert set(typing.get_type_hints(keywords)) == parameters - own_arguments


def test_every_route_has_a_method_that_works(client, schema, tmp_path):
    sent = []
    client.http.event_hooks["request"] = [lambda request: sent.append(f"{request.method} {request.url.path}")]
    add_paths(client.service, [write_photos(tmp_path / "archive", [9])], in_place=True)

    a = client.add(photo(1, "red"), name="a/红.jpg", key="a", tags=["red"], metadata={"price": 5})["id"]
    b, c, d, copy = (
        item["image"]["id"]
        for item in client.add_batch([photo(2, "red"), photo(3), photo(4), photo(1, "red")])
    )
    use_images(client, a, b, copy)
    use_search(client, a, b, c)
    use_learning(client, a, b, c)
    use_features(client, a, b)
    [folder] = client.folders()
    assert client.scan_folder(folder["id"])["id"] == folder["id"]
    client.delete(c)
    assert client.delete_many([d], ["a"]) == 2
    assert (client.health()["status"], client.status()["images"], client.access()) == (
        "ok",
        2,
        {"read_only": False},
    )
    assert "lookalike_request_seconds" in client.metrics()

    for path, operations in schema["paths"].items():
        pattern = re.sub(r"\{\w+\}", "[^/]+", path)
        for method in operations:
            assert any(re.fullmatch(f"{method.upper()} /pictures{pattern}", each) for each in sent), (
                method,
                path,
            )


def use_images(client, a, b, copy):
    assert client.edit(b, add_tags=["red"])["tags"] == ["red"]
    assert client.edit_many([{"key": "a", "metadata": {"price": 7}}]) == [client.image(a)]
    assert [image["id"] for image in client.images(tag="red", where="price>6")] == [a]
    assert (client.count(tag=["red"]), client.tags()) == (2, {"red": 2})
    assert client.facets("price") == {"price": [{"value": 7, "count": 1}]}
    assert client.file(a) == photo(1, "red")
    assert client.preview(a)[:2] == client.thumbnail(a)[:2] == b"\xff\xd8"
    assert client.preview_of(photo(1, "red")) == client.preview(a)
    assert photo(1, "red") in client.export([a])
    assert client.overlay(a, "structure")[1:4] == b"PNG"
    assert copy in client.matches(id=a).ids and a in client.matches(photo(1, "red"), k=5).ids
    [group] = client.duplicates()
    assert client.merge(a, group["ids"])["id"] == a


def use_search(client, a, b, c):
    assert client.query(key="a", k=1, features="palette").ids == [b]
    assert client.query(photo(3), region=(0, 0, 1, 1), features=["gabor", "palette"]).ids[0] == c
    assert client.query(id=np.int64(a), weights={"gabor": 3, "palette": 1}).weights["gabor"] == pytest.approx(
        0.75
    )
    first = client.open_session(color={"ff0000": 1})
    marked = client.feedback(first, relevant=np.array([a]), grades={c: -2})
    assert client.session(marked)["marks"] == {str(a): 1, str(c): -2}
    assert client.save_session(marked, "saved")["tagged"] == 1
    assert client.undo(marked).ids == first.ids
    client.end_session(first)


def use_learning(client, a, b, c):
    assert c not in client.teach("mine", relevant=[a], irrelevant=[c]).ids
    assert (b in client.suggestions("mine").ids, client.doubts("mine").ids) == (True, [a])
    assert client.rename_tag("mine", "saved")["name"] == "saved"
    client.delete_tag("saved")

    name = "red? 100% #1"
    assert client.put_classifier(name, {"red": [a], "other": [c]}) == client.classifier(name)
    assert [classifier["name"] for classifier in client.classifiers()] == ["buildings", name]
    assert client.classify_image(name, a)["label"] == client.classify(name, photo(1, "red"))["label"] == "red"
    assert client.best_matches(name, "other", k=1).ids == [c]
    client.delete_classifier(name)


def use_features(client, a, b):
    assert client.put_feature("mine", 2)["name"] in [feature["name"] for feature in client.features()]
    client.put_values("mine", ["a", b], np.float32([[1, 0], [0, 1]]))
    assert client.image_features(b)["mine"]["values"] == [0, 1]
    assert client.query(vectors={"mine": np.array([0.1, 2])}).ids == [b, a]
    client.delete_feature("mine")
    assert client.models() and client.put_model(None)["model"] is None
