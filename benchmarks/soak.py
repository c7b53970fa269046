"""Mixed traffic from many clients, for errors, memory and damage. Prints JSON, and fails on any error but 503."""

import argparse
import json
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import psutil

from benchmarks.serving import Http, new_settings
from tests.support.servers import ServerProcess, flags, lookalike

LASTING, OWN_IMAGES = 200, 100


class User:
    """Marks only the lasting images and deletes only its own, so that no request is at fault."""

    def __init__(self, number: int, server: ServerProcess, photos: list[bytes]) -> None:
        self._random, self._http, self._photos = random.Random(number), Http(server), photos
        self._images: list[int] = []
        self._session = self._http.json("POST", "/sessions?id=1")["session_id"]
        self.statuses: Counter[int] = Counter()

    def run(self, until: float) -> None:
        acts = {
            self._query: 8,
            self._browse: 4,
            self._upload: 3,
            self._feedback: 3,
            self._edit: 2,
            self._rare: 1,
            self._match: 1,
            self._remove_several: 0.05,
        }
        while time.monotonic() < until:
            self._random.choices(list(acts), list(acts.values()))[0]()

    def _send(self, method: str, path: str, body: Any = None) -> Any:
        status, content = self._http.send(method, path, body)
        if status >= 400:
            print(method, path, content.decode(), file=sys.stderr)
        self.statuses[status] += 1
        return json.loads(content) if status < 300 and content[:1] == b"{" else None

    def _lasting(self) -> int:
        return self._random.randint(1, LASTING)

    def _query(self) -> None:
        options = self._random.choice(
            [
                "",
                "&tag=a",
                "&where=n%3C5",
                "&collapse=true",
                f"&session={self._session}",
                "&group_by=n",
                "&contains=lasting",
                f"&id={self._lasting()}",
            ]
        )
        self._send("GET", f"/query?id={self._lasting()}{options}")

    def _browse(self) -> None:
        self._send(
            "GET",
            self._random.choice(
                [
                    "/images?order=newest",
                    "/images?order=taken",
                    "/facets?field=tags&field=n",
                    "/status",
                    f"/images/{self._lasting()}/thumbnail",
                    f"/images/{self._lasting()}/preview",
                ]
            ),
        )

    def _upload(self) -> None:
        name = self._random.getrandbits(64)
        if image := self._send("POST", f"/images?name={name}&tag=a", self._random.choice(self._photos)):
            self._images.append(image["id"])
        if len(self._images) > OWN_IMAGES:
            self._send("DELETE", f"/images/{self._images.pop(0)}")

    def _feedback(self) -> None:
        self._send(
            "POST",
            "/feedback",
            {"session_id": self._session, "grades": {self._lasting(): self._random.randint(-3, 3)}},
        )

    def _edit(self) -> None:
        self._send("PATCH", f"/images/{self._lasting()}", {"metadata": {"n": self._random.randrange(10)}})

    def _match(self) -> None:
        self._send("GET", f"/matches?id={self._lasting()}")

    def _remove_several(self) -> None:
        if len(self._images) >= 4:
            keep, merged, *removed = self._images[:4]
            del self._images[1:4]
            self._send("POST", "/images/merge", {"keep": keep, "remove": [merged]})
            self._send("POST", "/images/delete", {"ids": removed})

    def _rare(self) -> None:
        self._send(
            "GET", self._random.choice(["/duplicates", "/classifiers/buildings/images?label=building"])
        )
        self._send("POST", "/query", self._random.choice(self._photos))


def all_private_mb(server: ServerProcess) -> int:
    """The memory of the server and its workers, without mapped files."""
    parent = psutil.Process(server.process.pid)
    memories = [process.memory_info() for process in (parent, *parent.children())]
    return sum(memory.rss - memory.shared for memory in memories) >> 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed-images", type=Path, required=True)
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--workers", type=int, default=1)
    arguments = parser.parse_args()
    photos = [path.read_bytes() for path in sorted(arguments.seed_images.rglob("*.jpg"))]
    with new_settings(arguments.database) as settings:
        with (
            ServerProcess(settings, "--workers", arguments.workers) as server,
            ThreadPoolExecutor(arguments.clients) as pool,
        ):
            for n in range(LASTING):
                server.client.add(photos[n % len(photos)], f"lasting {n}")
            users = [User(number, server, photos) for number in range(arguments.clients)]
            running, memory = (
                [pool.submit(user.run, time.monotonic() + arguments.seconds) for user in users],
                [],
            )
            while wait(running, arguments.seconds / 10).not_done:
                memory.append(all_private_mb(server))
            for each in running:
                each.result()
            warnings = [line for line in server.output.splitlines() if " ERROR" in line or " WARNING" in line]
        findings = json.loads(lookalike("verify", "--json", *flags(settings), check=False).stdout)["findings"]
    statuses = sum((user.statuses for user in users), Counter())
    print(
        json.dumps(
            {
                "statuses": statuses,
                "memory_mb": memory,
                "logged_warnings": len(warnings),
                "first_warnings": warnings[:5],
                "findings": findings,
            }
        )
    )
    sys.exit(bool(findings) or any(status >= 400 and status != 503 for status in statuses))


if __name__ == "__main__":
    main()
