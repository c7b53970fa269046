"""How places and threads are shared among the kinds of request that can be slow, so that none stops searches."""

import asyncio
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from anyio import CapacityLimiter, to_thread

from app.errors import Overloaded, Unavailable

Result = TypeVar("Result")
PATIENCE_AFTER_A_FAILURE = 1


class Places:
    """One kind of request may hold half of the places that the other kinds leave, so some are always free."""

    def __init__(self, total: int) -> None:
        self._total = total
        self._held: Counter[str] = Counter()

    @contextmanager
    def hold(self, kind: str) -> Iterator[None]:
        free = self._total - self._held.total()
        if self._held[kind] >= free:
            raise Overloaded(f"Too many {kind} are in flight. Try again in a moment.")
        self._held[kind] += 1
        try:
            yield
        finally:
            self._held[kind] -= 1


class WorkQueue:
    """Threads for one kind of request, and the queue for them.

    A request may wait for as long as the queue moves. When nothing has finished for `patience` seconds, or the
    work ahead has found the database unavailable, all who wait get 503 together.
    """

    def __init__(self, kind: str, threads: int, patience: float) -> None:
        self.kind = kind
        self._patience = patience
        self._free_threads = asyncio.Semaphore(threads)
        self._own_threads = CapacityLimiter(threads)
        self._waiting: set[asyncio.Timeout] = set()
        self._alarm: asyncio.TimerHandle | None = None

    async def run(self, work: Callable[[], Result]) -> Result:
        await self._wait_for_a_thread()
        patience = self._patience
        try:
            return await to_thread.run_sync(work, limiter=self._own_threads)
        except Unavailable:
            patience = PATIENCE_AFTER_A_FAILURE
            raise
        finally:
            self._free_threads.release()
            if self._waiting:
                self._set_alarm(patience)

    async def _wait_for_a_thread(self) -> None:
        if not self._free_threads.locked():
            await self._free_threads.acquire()
            return
        if not self._waiting:
            self._set_alarm(self._patience)
        wait = asyncio.timeout(None)
        try:
            async with wait:
                self._waiting.add(wait)
                await self._free_threads.acquire()
        except TimeoutError:
            raise Overloaded(
                f"Earlier {self.kind} are held up, perhaps by another program that has locked the database. "
                "Nothing was changed. Try again in a moment."
            ) from None
        finally:
            self._waiting.discard(wait)

    def _set_alarm(self, seconds: float) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._alarm = asyncio.get_running_loop().call_later(seconds, self._turn_everyone_away)

    def _turn_everyone_away(self) -> None:
        while self._waiting:
            self._waiting.pop().reschedule(asyncio.get_running_loop().time())
