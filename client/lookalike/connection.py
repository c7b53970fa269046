"""Sending requests, and sending them again while the service is busy."""

import json
import os
import random
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self
from urllib.parse import quote

import httpx

from lookalike.errors import Problem

Picture = bytes | str | os.PathLike[str]
"""The bytes of an image file, or its path."""
LONGEST_PAUSE = 10.0


class Connection:
    def __init__(
        self,
        url: str = "http://localhost:8000",
        key: str | None = None,
        *,
        timeout: float = 120,
        retry_for: float = 60,
    ) -> None:
        """`url` may end in the prefix that a proxy serves. A 503 is tried again for up to `retry_for` seconds."""
        headers = {"authorization": f"Bearer {key}"} if key else {}
        self.http = httpx.Client(base_url=url, headers=headers, timeout=timeout)
        self._retry_for = retry_for

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.http.close()

    def _send(
        self, method: str, path: str, parameters: Mapping[str, Any] | None = None, **body: Any
    ) -> httpx.Response:
        query = {
            name: _in_url(name, value) for name, value in (parameters or {}).items() if value is not None
        }
        deadline, backoff = time.monotonic() + self._retry_for, 0.5
        while True:
            response = self.http.request(method, path, params=query, **body)
            if response.is_success:
                return response
            asked = response.headers.get("retry-after", "")
            # A random share keeps parallel uploads from all coming back at the same moment.
            pause = max(backoff, int(asked) if asked.isdecimal() else 0) * random.uniform(1, 1.25)
            if response.status_code != 503 or time.monotonic() + pause > deadline:
                raise Problem.from_response(response)
            time.sleep(pause)
            backoff = min(2 * backoff, LONGEST_PAUSE)

    def _call(
        self, method: str, path: str, parameters: Mapping[str, Any] | None = None, body: object = None
    ) -> Any:
        """The reply's JSON. `body` is sent as it is if it is bytes, and otherwise as JSON."""
        content = body if body is None or isinstance(body, bytes) else to_json(body).encode()
        response = self._send(method, path, parameters, content=content)
        return response.json() if response.content else None

    def _pages(self, path: str, field: str, parameters: Mapping[str, Any]) -> Iterator[Any]:
        """The items of every page of a listing. The next page is fetched only when it is needed."""
        page = self._call("GET", path, parameters)
        yield from page[field]
        while page["next_cursor"] is not None:
            page = self._call("GET", path, {**parameters, "cursor": page["next_cursor"]})
            yield from page[field]


def read(picture: Picture) -> bytes:
    return picture if isinstance(picture, bytes) else Path(picture).read_bytes()


def segment(name: str) -> str:
    """A name as one part of a path."""
    return quote(name, safe="").replace(".", "%2E")


def to_json(value: object) -> str:
    """Arrays and numbers from NumPy and its like are sent as plain lists and numbers."""
    return json.dumps(value, default=_plain, allow_nan=False, separators=(",", ":"))


def _plain(value: Any) -> object:
    if not hasattr(value, "tolist"):
        raise TypeError(f"A {type(value).__name__} cannot be sent as JSON.")
    return value.tolist()


def _in_url(name: str, value: Any) -> Any:
    """Proportions become `a:2,b:1`, and a region or a choice of features `a,b`. Any other list is repeated."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return ",".join(f"{item}:{share}" for item, share in value.items())
    if name in ("features", "region") and not isinstance(value, str):
        return ",".join(map(str, value))
    return value
