from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import pytest
from sqlalchemy import func, select, update

from app.services.maintenance.background import tidy
from app.services.search import rounds
from app.store.tables import sessions as tables
from app.store.tables.columns import now
from retrieval.learning.feedback import learn
from tests.support.pictures import photo
from tests.support.servers import ids, refusal, serving


def state(service, session):
    return service.call("GET", f"/sessions/{session}")


def test_marks_teach_the_ranking_to_go_by_shape(service):
    kinds = [(color, shape) for shape in ("discs", "bars") for color in ("red", "green", "blue")]
    added = {kind: service.add_photos(range(n * 6, n * 6 + 6), *kind) for n, kind in enumerate(kinds)}
    query, wanted = added["red", "discs"][0], set(added["blue", "discs"])
    good, bad = added["green", "discs"], added["red", "bars"] + added["green", "bars"]
    unjudged = [i for i in service.nearest(id=query, k=99) if i not in good + bad]

    after = service.feedback({"unseen": True, "k": 11}, query_id=query, relevant=good, irrelevant=bad)

    assert len(wanted & set(ids(after))) >= max(5, len(wanted & set(unjudged[:11])))
    before = service.query(id=query)["weights"]
    assert (
        sum(after["weights"][name] - before[name] for name in ("palette", "color_histogram", "color_moments"))
        < 0
    )


@pytest.mark.parametrize("method", ["default", "mars", "opl"])
def test_a_sessions_ranking_is_exact_under_its_published_weights(service, method):
    query, *others = service.add_photos(range(10))
    ranking = service.feedback(query_id=query, method=method, relevant=others[:3], irrelevant=others[3:5])
    learned = state(service, ranking["session_id"])

    assert (learned["method"], ranking["round"]) == (method, 1)
    assert sorted(ids(ranking)) == others[:3] + others[5:]
    for result in ranking["results"]:
        features = service.call("GET", f"/images/{result['id']}/features")["features"]
        gaps = {f: np.subtract(features[f]["vector"], learned["point"][f]) for f in learned["weights"]}
        squared = sum(
            u * gaps[f] ** 2 @ learned["component_weights"][f] for f, u in learned["weights"].items()
        )
        assert result["distance"] == pytest.approx(squared**0.5, rel=1e-4)


def test_marks_add_up_replace_and_withdraw_and_retries_add_no_round(service):
    query, a, b, c = service.add_photos(range(4))
    session = service.feedback(query_id=query, relevant=[a], irrelevant=[b])["session_id"]
    assert service.feedback(session_id=session, relevant=[a])["round"] == 1
    ranking = service.feedback(session_id=session, grades={a: 0, b: 3, c: -2})

    assert (ranking["round"], sorted(ids(ranking))) == (2, [a, b])
    assert service.nearest(session=session, unseen=True) == [a]
    learned = state(service, session)
    assert learned["marks"] == {str(b): 3, str(c): -2}
    assert [(r["round"], r["relevant"], r["irrelevant"]) for r in learned["history"]] == [
        (0, 0, 0),
        (1, 1, 1),
        (2, 1, 1),
    ]


def test_undo_brings_back_the_round_before_and_is_safe_to_retry(service):
    query, a, b, *_ = service.add_photos(range(6))
    first = service.feedback(query_id=query, relevant=[a])
    session = first["session_id"]
    service.feedback(session_id=session, irrelevant=[b])

    assert service.call("POST", f"/sessions/{session}/undo?round=2") == first
    assert refusal(service.post(f"/sessions/{session}/undo?round=2"))[0] == 409
    assert ids(service.call("POST", f"/sessions/{session}/undo")) == service.nearest(id=query)
    assert refusal(service.post(f"/sessions/{session}/undo"))[0] == 409
    service.call("DELETE", f"/sessions/{session}")
    assert refusal(service.get(f"/query?session={session}"))[0] == 404


def test_a_refused_call_leaves_the_session_as_it_was(service):
    query, a, b = service.add_photos(range(3))
    session = service.feedback({"features": "gabor,wavelet"}, query_id=query, relevant=[a])["session_id"]
    before = state(service, session)
    for params, body, status in [
        ({}, {"relevant": [b], "irrelevant": [b]}, 422),
        ({}, {"relevant": [b], "grades": {b: 0}}, 422),
        ({}, {"relevant": [b, 999]}, 404),
        ({}, {"grades": {b: 4}}, 422),
        ({}, {"relevant": [b], "query_id": query}, 422),
        ({}, {"relevant": [b], "method": "opl"}, 422),
        ({"features": "gabor"}, {"relevant": [b]}, 422),
        ({"region": "0,0,1,1"}, {"relevant": [b]}, 422),
    ]:
        assert (
            refusal(service.post("/feedback", params=params, json={"session_id": session} | body))[0]
            == status
        )
    assert refusal(service.post("/feedback", content=b'{"query_id": NaN}'))[0] == 422
    assert refusal(service.post("/feedback", content=photo(1)))[0] == 422
    assert state(service, session) == before
    repeated = service.feedback({"features": "wavelet,gabor"}, session_id=session, relevant=[b])
    assert repeated["weights"].keys() <= {"gabor", "wavelet"}


@pytest.mark.parametrize("headers", [{}, {"content-type": "application/x-www-form-urlencoded"}])
def test_json_needs_no_content_type(service, headers):
    query = service.add(photo(1))
    assert (
        service.call("POST", "/feedback", content=b'{"query_id": %d}' % query, headers=headers)["round"] == 0
    )


def test_calls_at_the_same_moment_all_count(service):
    query, *others = service.add_photos(range(7))
    session = service.feedback(query_id=query)["session_id"]
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda image: service.feedback(session_id=session, relevant=[image]), others * 2))
    assert (state(service, session)["round"], len(state(service, session)["marks"])) == (6, 6)


def test_opening_filters_persist_and_later_ones_do_not(service):
    query, _ = service.add_photos([0, 1])
    a, both = service.add(photo(2), tag="a"), service.add(photo(3), tag=["a", "b"])
    session = service.call("POST", f"/sessions?id={query}&tag=a&k=1")["session_id"]
    assert ids(service.feedback({"tag": "b"}, session_id=session, relevant=[a])) == [both]
    assert sorted(service.nearest(session=session)) == [a, both]


def test_any_query_opens_a_session_that_then_uses_every_feature(service):
    query, a, b, *_ = service.add_photos(range(6))
    for opening, plain in [
        ({"params": {"id": query, "region": "0,0,0.5,1"}}, service.nearest(id=query, region="0,0,0.5,1")),
        (
            {"json": {"query_id": query, "weights": "gabor:1,wavelet:1"}},
            service.nearest(id=query, weights="gabor,wavelet"),
        ),
        ({"files": {"file": ("q", photo(9))}}, ids(service.call("POST", "/query", content=photo(9)))),
        ({"params": {"color": "ff0000"}}, service.nearest(color="ff0000")),
    ]:
        first = service.call("POST", "/sessions", **opening)
        assert (first["round"], ids(first)) == (0, plain)
        refined = service.feedback(session_id=first["session_id"], relevant=[a], irrelevant=[b])
        assert a in ids(refined)[:2]
    assert refined["weights"].keys() == service.query(id=query)["weights"].keys()


def test_learned_weights_serve_another_image(service):
    query, a, b, other, *_ = service.add_photos(range(7))
    learned = service.feedback(query_id=query, relevant=[a], irrelevant=[b])
    twin = service.add(photo(3), "twin")
    ranking = service.query(id=other, session=learned["session_id"])
    assert ranking["weights"] == pytest.approx(learned["weights"])
    assert (ids(ranking)[0], ranking["results"][0]["distance"]) == (twin, pytest.approx(0, abs=1e-5))
    assert query in ids(ranking)
    assert other not in ids(ranking)


def test_only_negative_marks_sink_their_neighbours(service):
    query, *reds = service.add_photos(range(5), "red", "discs")
    bad, *blues = service.add_photos(range(5, 10), "blue", "bars")
    ranked = ids(service.feedback(query_id=query, irrelevant=[bad]))
    assert (sorted(ranked[:4]), sorted(ranked[4:])) == (reds, blues)


def test_a_session_outlives_a_restart_and_its_images(settings):
    with serving(settings) as service:
        query, a, b, c, *_ = service.add_photos(range(6))
        before = service.feedback(query_id=query, relevant=[a], irrelevant=[b])
    with serving(settings) as service:
        assert service.query(session=before["session_id"]) == before
        for gone in (query, a):
            service.call("DELETE", f"/images/{gone}")
        after = service.feedback(session_id=before["session_id"], relevant=[c])
        assert (after["round"], len(ids(after)), ids(after)[0]) == (2, 3, c)


def test_an_expired_session_is_unknown_and_then_cleared(service):
    session = service.feedback(query_id=service.add(photo(1)))["session_id"]
    with service.collection.database.writing() as db:
        db.execute(update(tables.sessions).values(expires_at=now() - timedelta(seconds=1)))
    assert refusal(service.get(f"/sessions/{session}"))[0] == 404
    tidy(service.collection)
    with service.collection.database.reading() as db:
        assert db.scalar(select(func.count()).select_from(tables.rounds)) == 0


def test_a_round_stores_only_the_marks_that_it_changed(service):
    query, *others = service.add_photos(range(5))
    session = service.feedback(query_id=query, relevant=others)["session_id"]
    service.feedback(session_id=session, relevant=others[1:], grades={others[0]: 0})
    with service.collection.database.reading() as db:
        changes = select(tables.marks.c.image_id, tables.marks.c.grade).where(tables.marks.c.round == 2)
        assert db.execute(changes).all() == [(others[0], 0)]
    assert len(state(service, session)["marks"]) == 3
    service.call("POST", f"/sessions/{session}/undo")
    assert len(state(service, session)["marks"]) == 4


def test_other_writers_go_on_while_a_round_is_learned(sqlite_settings, monkeypatch):
    def learn_beside_a_write(*arguments):
        service.call("PATCH", f"/images/{good}", json={"add_tags": ["meanwhile"]})
        return learn(*arguments)

    monkeypatch.setattr(rounds, "learn", learn_beside_a_write)
    with serving(sqlite_settings) as service:
        query, good = service.add_photos([1, 2])
        session = service.feedback(query_id=query)["session_id"]
        assert service.feedback(session_id=session, relevant=[good])["results"][0]["tags"] == ["meanwhile"]


def test_several_examples_are_one_query_and_open_one_session(service):
    red, other_red = service.add_photos([1, 2], "red", "discs")
    blue, other_blue = service.add_photos([3, 4], "blue", "bars")
    green = service.add(photo(5, "green"))
    assert service.nearest(id=red)[0] == other_red
    both = service.nearest(id=[red, blue])
    assert (sorted(both[:2]), both[2:]) == ([other_red, other_blue], [green])

    opened = service.call("POST", "/sessions", json={"id": [red, blue]})
    assert (ids(opened), state(service, opened["session_id"])["query_ids"]) == (both, [red, blue])
    assert sorted(ids(service.feedback(session_id=opened["session_id"], irrelevant=[green]))) == sorted(
        both[:2]
    )
    assert refusal(service.get(f"/query?id={red}&id={blue}&region=0,0,1,1"))[0] == 422
