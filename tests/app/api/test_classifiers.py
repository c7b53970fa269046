import pytest

from tests.support.pictures import photo
from tests.support.servers import ids, refusal, serving


@pytest.fixture
def colours(service):
    return {"red": service.add_photos(range(6), "red"), "blue": service.add_photos(range(6, 12), "blue")}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "bayes", "features": ["palette", "subject"]},
        {"method": "nearest", "features": ["color_histogram"], "space": "paper"},
    ],
    ids=["default", "bayes", "nearest on paper"],
)
def test_a_classifier_labels_images_and_uploads_and_finds_best_matches(service, colours, options):
    examples = {label: added[:4] for label, added in colours.items()}
    service.call("PUT", "/classifiers/colour", json={"examples": examples} | options)

    verdicts = {
        i: service.call("GET", f"/classifiers/colour/images/{i}") for added in colours.values() for i in added
    }
    assert [verdict["label"] for verdict in verdicts.values()] == ["red"] * 6 + ["blue"] * 6
    uploaded = service.call("POST", "/classifiers/colour/classify", content=photo(11, "blue"))
    assert uploaded["scores"] == pytest.approx(verdicts[colours["blue"][-1]]["scores"], rel=1e-3, abs=1e-3)
    best = service.call("GET", "/classifiers/colour/images?label=blue&k=6")
    assert sorted(ids(best)) == colours["blue"]
    scores = [match["score"] for match in best["results"]]
    assert scores == sorted(scores, reverse=True)
    assert scores == pytest.approx([verdicts[i]["scores"]["blue"] for i in ids(best)], rel=1e-3, abs=1e-3)


def test_deleting_an_example_refits(service, colours):
    stray, red, blue = colours["red"][0], colours["red"][1], colours["blue"][0]
    twin = service.add(photo(0, "red"), "twin")
    service.call(
        "PUT", "/classifiers/c", json={"examples": {"red": [red], "blue": [blue, stray]}, "method": "nearest"}
    )
    assert service.call("GET", f"/classifiers/c/images/{twin}")["label"] == "blue"
    service.call("DELETE", f"/images/{stray}")
    assert service.call("GET", f"/classifiers/c/images/{twin}")["label"] == "red"
    assert service.call("GET", "/classifiers/c")["examples"] == {"red": [red], "blue": [blue]}
    service.call("DELETE", f"/images/{blue}")
    assert refusal(service.get(f"/classifiers/c/images/{twin}"))[0] == 409


def test_classifiers_are_listed_kept_and_deleted(settings):
    def names(service):
        return [classifier["name"] for classifier in service.call("GET", "/classifiers")["classifiers"]]

    with serving(settings) as service:
        a, b = service.add_photos([1, 2])
        service.call("PUT", "/classifiers/mine", json={"examples": {"a": [a], "b": [b]}})
    with serving(settings) as service:
        assert names(service) == ["buildings", "mine"]
        service.call("DELETE", "/classifiers/mine")
        assert names(service) == ["buildings"]
        assert refusal(service.delete("/classifiers/mine"))[0] == 404


def test_the_built_in_classifier_needs_no_examples_and_cannot_be_changed(service):
    a, b = service.add(photo(1), tag="t"), service.add(photo(2))
    scores = service.call("GET", f"/classifiers/buildings/images/{a}")["scores"]
    assert scores.keys() == {"building", "intermediate", "non-building"}
    assert ids(service.call("GET", "/classifiers/buildings/images?label=building&tag=t")) == [a]
    assert refusal(service.put("/classifiers/buildings", json={"examples": {"a": [a], "b": [b]}}))[0] == 409
    assert refusal(service.delete("/classifiers/buildings"))[0] == 409
    assert "building" in refusal(service.get("/classifiers/buildings/images?label=house"))[1]


def test_bad_definitions_are_refused(service):
    a, b = service.add_photos([1, 2])
    for definition, status in [
        ({"examples": {"a": [a]}}, 422),
        ({"examples": {"a": [a], "b": []}}, 422),
        ({"examples": {"a": [a], "b": [a]}}, 422),
        ({"examples": {"a": [a], "b": [999]}}, 404),
        ({"examples": {"a": [a], "b": [b]}, "features": ["nothing"]}, 422),
    ]:
        assert refusal(service.put("/classifiers/c", json=definition))[0] == status
    assert refusal(service.get("/classifiers/c"))[0] == 404
