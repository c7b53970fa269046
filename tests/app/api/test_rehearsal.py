import asyncio

import pytest

from app.api.application import create_app
from app.api.rehearsal import requests_for, status_of
from app.services.images.details import Details
from app.services.ingest import one_image
from app.store import copies
from tests.support.pictures import photo
from tests.support.servers import ServerProcess, opened


@pytest.fixture
def filled(sqlite_settings):
    with opened(sqlite_settings, declared=True) as (collection, runtime):
        for seed in range(3):
            one_image.add(collection, runtime.extractor, photo(seed), Details())
        yield collection, runtime


def test_the_rehearsed_requests_reach_their_routes_and_change_nothing(sqlite_settings, filled):
    collection, runtime = filled
    collection.indexes.duplicates.maintain()
    app, before = create_app(sqlite_settings, collection, runtime), collection.head()

    async def statuses():
        return {request.address: await status_of(app, request) for request in requests_for(collection)}

    replies = asyncio.run(statuses())
    assert replies.pop("/feedback") == 404  # It names no session, so that nothing is written.
    assert set(replies.values()) == {200}
    assert any("collapse" in address for address in replies)
    assert collection.head() == before


def test_a_start_does_not_wait_for_pending_proofs(filled):
    collection, _ = filled
    with collection.view() as view:
        assert not copies.is_settled(view.db, view.head.revision)
    assert not any("collapse" in request.address for request in requests_for(collection))


def test_the_rehearsal_is_neither_logged_nor_counted(sqlite_settings, filled):
    with ServerProcess(sqlite_settings, env={"LOOKALIKE_ROOT_PATH": "/pictures"}) as server:
        assert 'route="/query"' not in server.client.get("/metrics").text
        assert "/query" not in server.output
        assert "ERROR" not in server.output
