import numpy as np
import pytest
from PIL import Image
from skimage import data

from tests.support.bulk import add_blends
from tests.support.pictures import encode, photo, scene
from tests.support.servers import ids, refusal


def test_the_ranking_is_the_two_level_distance_of_the_published_vectors(service):
    query, *others = service.add_photos(range(12))
    ranking = service.query(id=query, weights="gabor:1,color_histogram:3")
    vectors = {i: service.call("GET", f"/images/{i}/features")["features"] for i in [query, *others]}

    assert ranking["weights"] == {"gabor": 0.25, "color_histogram": 0.75}
    assert sorted(ids(ranking)) == others
    for result in ranking["results"]:
        gaps = {
            f: np.subtract(vectors[result["id"]][f]["vector"], vectors[query][f]["vector"])
            for f in ranking["weights"]
        }
        parts = {f: u * gaps[f] @ gaps[f] for f, u in ranking["weights"].items()}
        assert result["parts"] == pytest.approx(parts, rel=1e-4)
        assert result["distance"] == pytest.approx(sum(parts.values()) ** 0.5, rel=1e-4)
    distances = [result["distance"] for result in ranking["results"]]
    assert distances == sorted(distances)


def test_an_id_a_key_and_an_upload_rank_alike_and_write_nothing(service):
    query = service.add(photo(0), key="k")
    service.add_photos(range(1, 8))
    by_id = service.nearest(id=query)
    assert service.nearest(key="k") == by_id
    assert ids(service.call("POST", "/query", files={"file": ("q", photo(0))})) == [query, *by_id]
    assert ids(service.call("POST", "/query?k=2&offset=1", content=photo(0))) == by_id[:2]
    assert service.total() == len(set(service.collection.files.storage.names())) == 8


def test_features_keep_their_default_proportions(service):
    query = service.add(photo(0))
    default = {each["name"]: each["default_weight"] for each in service.call("GET", "/features")["features"]}
    chosen = service.query(id=query, features="gabor,wavelet")["weights"]
    assert chosen["gabor"] / chosen["wavelet"] == pytest.approx(default["gabor"] / default["wavelet"])
    assert sum(chosen.values()) == pytest.approx(1)


def test_default_weights_suit_the_query_in_a_search_and_in_a_session(service):
    thing, texture = (service.add(encode(Image.fromarray(each))) for each in (data.horse(), data.gravel()))
    weights = service.query(id=thing)["weights"]
    assert weights["outline"] > 4 * service.query(id=texture)["weights"]["outline"]
    assert service.call("POST", f"/sessions?id={thing}")["weights"] == pytest.approx(weights)


def test_ties_appear_once_each_across_pages(service):
    query = service.add(photo(0))
    tied = [service.add(photo(1), str(n)) for n in range(25)]
    assert [i for offset in (0, 10, 20) for i in service.nearest(id=query, k=10, offset=offset)] == tied


def test_a_filter_applies_before_the_cut(service):
    query = service.add(photo(0))
    labels = [{"tags": ["far"] * (n >= 4990), "metadata": {"n": n}} for n in range(5000)]
    added = add_blends(service, photo(0), photo(1), np.linspace(0, 1, 5000), labels)
    service.collection.maintain_indexes()
    assert service.nearest(id=query, tag="far", features="color_histogram") == added[-10:]
    assert (
        service.nearest(id=query, where=["n>=3000", "n<3002"], features="color_histogram") == added[3000:3002]
    )


def test_a_flood_of_copies_collapses_to_one_result(service):
    query, *others = service.add_photos(range(6))
    same_bytes = {"sha256": service.call("GET", f"/images/{query}")["sha256"]}
    copies = add_blends(service, photo(0), photo(0), np.zeros(3000), [same_bytes] * 3000)
    collapsed = service.nearest(id=query, collapse=True)
    assert (collapsed[0], sorted(collapsed[1:])) == (copies[0], others)
    assert service.nearest(id=query, collapse=True, offset=2, k=2) == collapsed[2:4]
    [group] = service.call("GET", "/duplicates")["groups"]
    assert (group["size"], len(group["ids"])) == (3001, 1000)


def test_max_distance_keeps_an_unrelated_query_from_finding_anything(service):
    first, *_ = service.add_photos(range(8), "red", "discs")
    reach = service.query(id=first)["results"][2]["distance"]
    assert len(service.nearest(id=first, max_distance=reach)) == 3
    assert service.nearest(id=service.add(photo(9, "blue", "bars")), max_distance=reach) == []


def test_regions_and_colours_find_their_own(service):
    reds, blues = (
        service.add_photos(range(4), "red", "discs"),
        service.add_photos(range(4, 8), "blue", "discs"),
    )
    halves = Image.new("RGB", (384, 128))
    halves.paste(scene(20, "red", "discs"), (0, 0))
    halves.paste(scene(21, "blue", "discs"), (192, 0))
    uploaded = service.call("POST", "/query?region=0.5,0,0.5,1&k=4", content=encode(halves))
    assert sorted(ids(uploaded)) == sorted(service.nearest(color="2846d2", k=4)) == blues

    both = service.add(encode(halves))
    assert sorted(service.nearest(id=both, region="0,0,0.5,1", k=4)) == reds
    mixed = service.query(color="d22828:0.5,#2846d2:0.5")
    assert (ids(mixed)[0], mixed["weights"]) == (both, {"color_histogram": 1})


def test_bad_options_name_their_cause(service):
    query = service.add(photo(0))
    for options, cause in [
        ("feature=gabor", "'feature' is not known"),
        ("features=nothing", "No feature 'nothing'"),
        ("weights=gabor:nan", "weights.gabor"),
        ("weights=gabor:-1", "weights.gabor"),
        ("weights=gabor:0", "No feature has any weight"),
        ("weights=gabor:1,gabor:2", "once"),
        ("k=1001", "`k`"),
        ("offset=100001", "`offset`"),
        ("region=0,0,1", "x,y,w,h"),
        ("region=0.5,0,0.6,1", "inside the picture"),
        ("region=nan,0,1,1", "region"),
        ("where=price", "such as price<50"),
        ("where=price==5", "such as price<50"),
        ("color=red", "hex colours"),
        ("color=ff0000", "exactly one"),
        ("max_distance=inf", "max_distance"),
    ]:
        status, detail = refusal(service.get(f"/query?id={query}&{options}"))
        assert (status, cause in detail) == (422, True), detail
    assert "exactly one" in refusal(service.get("/query"))[1]
    assert "--semantic" in refusal(service.get("/query?text=a+bus"))[1]
    assert refusal(service.get("/query?key=unknown"))[0] == refusal(service.get("/nowhere"))[0] == 404
    assert refusal(service.put("/query"))[0] == 405
