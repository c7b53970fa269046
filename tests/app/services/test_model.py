"""Random histories of the whole service, held to a plain model of it."""

from contextlib import ExitStack

import numpy as np
from hypothesis import HealthCheck, Phase
from hypothesis import settings as budget
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from app.settings import Settings
from tests.support.pictures import photo
from tests.support.postgres import empty_database
from tests.support.servers import ids, serving

PHOTOS = [photo(seed) for seed in range(5)]
picks = st.integers(0, 99)
tags = st.sampled_from("xy")


class Service(RuleBasedStateMachine):
    def __init__(self, new_settings):
        super().__init__()
        self.database, self.server = ExitStack(), ExitStack()
        self.settings = new_settings(self.database)
        self.service = self.server.enter_context(serving(self.settings))
        self.images, self.highest = {}, 0
        self.sessions = {}  # id: (query image, the marks after each round)

    def teardown(self):
        self.server.close()
        self.database.close()

    def image(self, pick):
        return sorted(self.images)[pick % len(self.images)]

    def session(self, pick):
        return list(self.sessions)[pick % len(self.sessions)]

    @rule(picture=st.sampled_from(range(len(PHOTOS))), key=st.sampled_from(["", "", "a", "b"]))
    def add(self, picture, key):
        same = [
            i
            for i, image in self.images.items()
            if (image["key"] == key if key else image["picture"] == picture)
        ]
        reply = self.service.upload(PHOTOS[picture], key=key)
        image = reply.json()["id"]
        assert (reply.status_code, image) == (200, min(same)) if same else image > self.highest
        self.highest = max(self.highest, image)
        self.images.setdefault(image, {"key": key, "tags": set()})["picture"] = picture

    @precondition(lambda self: len(self.images) > 1)
    @rule(pick=picks)
    def delete(self, pick):
        self.service.call("DELETE", f"/images/{self.image(pick)}")
        del self.images[self.image(pick)]

    @precondition(lambda self: self.images)
    @rule(pick=picks, added=tags, removed=tags)
    def tag(self, pick, added, removed):
        self.service.call(
            "PATCH", f"/images/{self.image(pick)}", json={"add_tags": [added], "remove_tags": [removed]}
        )
        image = self.images[self.image(pick)]
        image["tags"] = (image["tags"] | {added}) - {removed}

    @precondition(lambda self: self.images)
    @rule(pick=picks)
    def open(self, pick):
        self.sessions[self.service.feedback(query_id=self.image(pick))["session_id"]] = (
            self.image(pick),
            [{}],
        )

    @precondition(lambda self: self.sessions)
    @rule(pick=picks, grades=st.dictionaries(picks, st.integers(-3, 3), min_size=1, max_size=3))
    def feedback(self, pick, grades):
        grades = {self.image(which): grade for which, grade in grades.items()}
        _, rounds = self.sessions[self.session(pick)]
        if (marks := {i: grade for i, grade in (rounds[-1] | grades).items() if grade}) != rounds[-1]:
            rounds.append(marks)
        self.service.feedback(session_id=self.session(pick), grades=grades)

    @precondition(lambda self: self.sessions)
    @rule(pick=picks)
    def undo(self, pick):
        _, rounds = self.sessions[self.session(pick)]
        assert self.service.post(f"/sessions/{self.session(pick)}/undo").is_success == (len(rounds) > 1)
        del rounds[max(1, len(rounds) - 1) :]

    @precondition(lambda self: len(self.images) > 1)
    @rule()
    def restart(self):
        self.server.close()
        self.service = self.server.enter_context(serving(self.settings))

    @invariant()
    def rankings_hold_the_models_images(self):
        if self.images:
            query = self.image(0)
            results = self.service.query(id=query, k=100)["results"]
            assert sorted(result["id"] for result in results) == sorted(self.images)[1:]
            for result in results:
                same_picture = self.images[result["id"]]["picture"] == self.images[query]["picture"]
                assert np.isclose(result["distance"], 0, atol=1e-5) == same_picture
            tagged = {i for i, image in self.images.items() if "x" in image["tags"]}
            assert set(self.service.nearest(id=query, tag="x", k=100)) == tagged - {query}

    @invariant()
    def sessions_hold_the_models_marks(self):
        for session, (query, rounds) in self.sessions.items():
            ranking = self.service.query(session=session, k=100)
            assert ranking["round"] == len(rounds) - 1
            assert set(ids(ranking)) == {i for i in self.images if i != query and rounds[-1].get(i, 0) >= 0}


def run(new_settings):
    quick = budget(
        max_examples=5,
        stateful_step_count=30,
        deadline=None,
        derandomize=True,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Service(new_settings), settings=quick)


def test_the_service_follows_the_model_on_sqlite(tmp_path_factory):
    run(lambda _: Settings(data=tmp_path_factory.mktemp("data")))


def test_the_service_follows_the_model_on_postgres(tmp_path_factory, postgres_server):
    run(
        lambda stack: Settings(
            data=tmp_path_factory.mktemp("data"),
            database=stack.enter_context(empty_database(postgres_server)),
        )
    )
