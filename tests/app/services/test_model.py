"""Random histories of the whole service, held to a plain model of it."""

import itertools
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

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

from app.services.indexes import vector_rows
from app.settings import Settings
from features.descriptor import Descriptor
from features.registry import BUILT_IN
from tests.support.chores import add_paths
from tests.support.pictures import photo
from tests.support.postgres import empty_database
from tests.support.servers import eventually, ids, serving

PHOTOS = [photo(seed) for seed in range(5)]
FOLDER_PHOTOS = [photo(seed) for seed in range(5, 25)]
GLOW = Descriptor(
    name="glow",
    version="1",
    label="Glow",
    size=1,
    components=("mean",),
    extract=lambda frame: np.float32([frame.grey.mean() / 255]),
)
INSTALLS = [
    BUILT_IN,
    [*BUILT_IN, GLOW],
    [*BUILT_IN, replace(GLOW, version="2", extract=lambda frame: 1 - GLOW.extract(frame))],
]
picks = st.integers(0, 99)
tags = st.sampled_from("xy")


class Service(RuleBasedStateMachine):
    def __init__(self, new_settings):
        super().__init__()
        self.database, self.server = ExitStack(), ExitStack()
        self.settings = new_settings(self.database)
        self.folder = Path(self.database.enter_context(TemporaryDirectory()))
        self.service = self.server.enter_context(serving(self.settings))
        self.images, self.highest = {}, 0
        self.sessions = {}  # id: (query image, the marks after each round)
        self.unused_photos, self.names = iter(FOLDER_PHOTOS), (f"{n}.jpg" for n in itertools.count())

    def teardown(self):
        self.server.close()
        self.database.close()

    def file(self, pick):
        files = sorted(self.folder.iterdir())
        return files[pick % len(files)]

    def scan(self):
        add_paths(self.service, [self.folder], in_place=True)
        return self.service.call("GET", "/images")["images"]

    def image(self, pick):
        return sorted(self.images)[pick % len(self.images)]

    def session(self, pick):
        return list(self.sessions)[pick % len(self.sessions)]

    @rule(picture=st.sampled_from(range(len(PHOTOS))), key=st.sampled_from(["", "", "a", "b"]))
    def add(self, picture, key):
        picture = PHOTOS[picture]
        same = [
            i
            for i, image in self.images.items()
            if (image["key"] == key if key else image["picture"] == picture)
        ]
        reply = self.service.upload(picture, key=key)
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

    @rule()
    def save_a_file_and_scan(self):
        if picture := next(self.unused_photos, None):
            name = next(self.names)
            (self.folder / name).write_bytes(picture)
            [new] = [image for image in self.scan() if image["id"] not in self.images]
            assert (new["name"], new["id"] > self.highest) == (name, True)
            self.highest = new["id"]
            self.images[new["id"]] = {"key": "", "tags": set(), "picture": picture}

    @precondition(lambda self: any(self.folder.iterdir()))
    @rule(one=picks, other=picks)
    def shift_names_and_scan(self, one, other):
        """One file takes a new name, and another takes the name that it leaves."""
        vacated = self.file(one)
        vacated.rename(self.folder / next(self.names))
        self.file(other).rename(vacated)
        for image in self.scan():
            if image["file"]["path"]:
                assert (self.folder / image["name"]).read_bytes() == self.images[image["id"]]["picture"]

    @rule()
    def write_a_snapshot(self):
        def all_rows_are_in_a_snapshot():
            self.service.collection.maintain_indexes(tidy=True)
            with self.service.collection.view() as view:
                return view.index.main.recent_rows == view.index.main.stale_rows == 0

        with patch.object(vector_rows, "FEW_ROWS", 0):
            eventually(all_rows_are_in_a_snapshot)  # A backfill may change rows meanwhile.

    @precondition(lambda self: len(self.images) > 1)
    @rule(install=st.sampled_from(range(len(INSTALLS))), wait=st.booleans())
    def restart(self, install, wait):
        """The next steps may run while features are filled in."""
        self.server.close()
        self.service = self.server.enter_context(serving(self.settings, features=INSTALLS[install]))
        if wait:
            eventually(lambda: not self.service.call("GET", "/status")["pending_features"])
            assert ("glow" in self.service.query(id=self.image(0))["weights"]) == (install > 0)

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
