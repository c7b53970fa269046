import numpy as np
import pytest

from tests.support.servers import ids, serving


@pytest.fixture
def shop(sqlite_settings):
    with serving(sqlite_settings) as service:
        service.red = service.add_photos(range(14), "red", "discs")
        service.blue = service.add_photos(range(20, 34), "blue", "bars", tag="cold")
        service.green = service.add_photos(range(40, 52), "green", tag="cold")
        yield service


def ask(service, what, **params):
    return service.call("GET", f"/tags/{what}", params=params)


def test_a_tag_suggests_doubts_and_filters_before_the_cut(shop):
    first = shop.call("POST", "/tags/suggestions?name=red&k=5", json={"relevant": shop.red[:3]})
    assert set(ids(first)) < set(shop.red[3:])
    assert first["results"][0]["probability"] > 0.5
    assert first["remaining"] is None
    assert ids(ask(shop, "suggestions", name="red", k=2, offset=3)) == ids(first)[3:]
    cold = ask(shop, "suggestions", name="red", k=5, tag="cold")["results"]
    assert len(cold) == 5
    assert all("cold" in each["tags"] and each["probability"] < 0.5 for each in cold)

    marks = {"relevant": [*shop.red, shop.blue[0]], "irrelevant": shop.blue[1:8] + shop.green[:6]}
    assert shop.call("POST", "/tags/suggestions?name=red", json=marks)["remaining"] < 2
    doubted = ask(shop, "doubts", name="red")
    assert ids(doubted)[0] == shop.blue[0]
    assert sorted(ids(doubted)) == sorted(marks["relevant"])
    assert ids(ask(shop, "doubts", name="red", tag="cold")) == shop.blue[:1]


def test_a_supplied_feature_with_no_weight_is_used_where_it_tells(shop):
    everything = shop.red + shop.blue + shop.green
    rng = np.random.default_rng(0)
    shop.call("PUT", "/features/parity", json={"size": 2, "distance": "euclidean"})
    values = [{"id": i, "values": (i % 2 + rng.normal(0, 0.05, 2)).tolist()} for i in everything[:-2]]
    shop.call("PUT", "/features/parity/values", json=values)
    found = shop.call("POST", "/tags/suggestions?name=odd&k=8", json={"relevant": everything[:-2:4]})
    assert all(i % 2 for i in ids(found))


def test_a_sessions_ranking_says_how_many_remain(shop):
    first = shop.feedback(query_id=shop.red[0], relevant=shop.red[1:10])
    assert first["remaining"] is shop.query(id=1)["remaining"] is None
    session = first["session_id"]
    second = shop.feedback(session_id=session, relevant=shop.red[10:], irrelevant=shop.blue[:10])
    third = shop.feedback(session_id=session, irrelevant=shop.blue[10:] + shop.green[:10])
    assert second["remaining"] > 2 >= third["remaining"]
    assert shop.query(session=session)["remaining"] == third["remaining"]
    assert shop.call("POST", f"/sessions/{session}/undo")["remaining"] == second["remaining"]
