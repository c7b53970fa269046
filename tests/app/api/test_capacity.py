import asyncio
import time
from contextlib import ExitStack, suppress

from app.api.capacity import Places, WorkQueue
from app.errors import Overloaded


def test_each_kind_takes_half_of_what_the_others_leave():
    places = Places(256)
    taken = dict.fromkeys(["uploads", "changes", "searches", "downloads"], 0)
    with ExitStack() as held:
        for kind in taken:
            with suppress(Overloaded):
                while True:
                    held.enter_context(places.hold(kind))
                    taken[kind] += 1
    assert list(taken.values()) == [128, 64, 32, 16]


def test_a_queue_that_moves_turns_no_one_away_however_long_it_is():
    async def wait_longer_than_the_patience():
        queue = WorkQueue("uploads", threads=1, patience=1)
        return await asyncio.gather(*(queue.run(lambda: time.sleep(0.05)) for _ in range(30)))

    assert len(asyncio.run(wait_longer_than_the_patience())) == 30
