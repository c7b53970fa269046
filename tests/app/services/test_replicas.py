import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import timedelta

import psutil
from prometheus_client.parser import text_string_to_metric_families

from app.services.search.pipeline import run_search
from app.services.search.request import Search
from app.store import images, revisions
from app.store.tables.columns import now
from tests.support.pictures import photo
from tests.support.servers import Client, ServerProcess, eventually, ids, opened, serving

COUNT = "lookalike_request_seconds_count"


def test_what_one_replica_acknowledges_the_next_query_to_another_finds(settings):
    with serving(settings) as one, serving(settings) as other:
        anchor = one.add(photo(0))

        def write_then_read(seed):
            writer, reader = (one, other) if seed % 2 else (other, one)
            image = writer.add(photo(seed), tag=str(seed))
            assert image in reader.nearest(id=anchor, k=100)
            assert reader.nearest(id=anchor, tag=str(seed)) == [image]
            return image

        with ThreadPoolExecutor(6) as pool:
            a, b, gone, *_ = pool.map(write_then_read, range(1, 19))
        one.call("DELETE", f"/images/{gone}")
        assert gone not in other.nearest(id=anchor, k=100)

        session = one.feedback(query_id=anchor, relevant=[a])["session_id"]
        assert other.feedback(session_id=session, irrelevant=[b]) == one.query(session=session)


def test_a_writer_that_began_first_and_commits_last_is_not_missed(postgres_settings):
    with serving(postgres_settings) as service:
        anchor = service.add(photo(0))
        with service.collection.database.writing() as db:
            original = images.get(db, anchor)
            overtaker = service.add(photo(1))
            assert service.nearest(id=anchor) == [
                overtaker
            ]  # the index has now moved past this transaction's start
            images.save(db, [original._replace(tags=["slow"])], revisions.advance(db).revision)
            waiting = threading.Thread(target=service.add, args=(photo(2),), kwargs={"tag": "slow"})
            waiting.start()
            assert service.nearest(id=overtaker, tag="slow") == []
        waiting.join()
        assert len(service.nearest(id=overtaker, tag="slow")) == 2


def test_a_replica_that_slept_past_the_tombstones_starts_again(settings):
    def nearest(**options):
        with sleeper.view() as view:
            ranking = run_search(view, runtime.extractor, Search(id=anchor, k=1, **options))
        return [result.image.id for result in ranking.results]

    with serving(settings) as service, opened(settings) as (sleeper, runtime):
        anchor, far = service.add_photos([0, 1], tag="t")
        twin = service.add(photo(0), "twin", tag="t")
        assert nearest(tag=["t"], collapse=True) == [twin]
        service.call("DELETE", f"/images/{twin}")
        with service.collection.changing() as change:
            revisions.clear_tombstones(change.db, now() + timedelta(days=1))
        assert nearest() == nearest(tag=["t"], collapse=True) == [far]
        assert service.call("GET", "/duplicates")["groups"] == []


def test_replicas_start_and_migrate_together(settings):
    servers = [ServerProcess(settings) for _ in range(3)]
    with ExitStack() as stack:
        for server in servers:
            server.launch()
            stack.callback(server.kill)
        clients = [stack.enter_context(server).client for server in servers]
        added = [client.add(photo(seed)) for seed, client in enumerate(clients)]
        assert sorted(clients[0].nearest(id=added[2])) == added[:2]


def test_workers_share_the_collection_and_their_metrics(sqlite_settings):
    def samples():
        families = text_string_to_metric_families(server.client.get("/metrics").text)
        return {(s.name, s.labels.get("route")): s.value for family in families for s in family.samples}

    with ServerProcess(sqlite_settings, "--workers", 2) as server:
        anchor = server.client.add(photo(0))
        for seed in range(1, 13):
            with Client(server.client.base_url) as fresh:  # a new connection may reach either worker
                assert ids(fresh.query(id=server.client.add(photo(seed)), k=99)).count(anchor) == 1
        assert {"lookalike_extraction_queue", "lookalike_index_images", "lookalike_index_lag"} <= {
            name for name, _ in samples()
        }
        # A worker counts a request just after answering it.
        eventually(lambda: [samples()[COUNT, route] for route in ("/images", "/query")] == [13, 12])
        assert len(psutil.Process(server.process.pid).children()) >= 2
