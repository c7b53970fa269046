"""What the service says when it refuses a request."""

from typing import Self

import httpx


class Problem(Exception):
    """`detail` names the cause and the remedy. `type` is a stable name, such as `not-found`."""

    def __init__(self, status: int, type: str, detail: str) -> None:
        super().__init__(status, type, detail)
        self.status = status
        self.type = type
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.detail} ({self.status} {self.type})"

    @classmethod
    def from_response(cls, response: httpx.Response) -> Self:
        if response.headers.get("content-type") != "application/problem+json":
            detail = (
                f"A proxy, or some other service, answered {response.reason_phrase!r}. Check the address."
            )
            return cls(response.status_code, "unknown", detail)
        body = response.json()
        return cls(response.status_code, body["type"].removeprefix("urn:lookalike:"), body["detail"])
