"""The shapes of replies that several routes share. Routes build plain dictionaries of these types."""

from typing import Any

from pydantic import with_config
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from app.services.shapes import ImageFields

IMAGE: dict[str, Any] = {
    "id": 4,
    "key": "SKU-1042",
    "name": "boot.jpg",
    "sha256": "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
    "width": 1600,
    "height": 1200,
    "tags": ["shoes"],
    "metadata": {"price": 49.5},
    "created_at": "2027-01-02T10:00:00Z",
    "file": {"bytes": 482113, "type": "image/jpeg", "folder": "", "taken_at": "2026-05-14T09:30:00"},
    "preview_url": "/images/4/preview?v=9f86d08188",
    "thumbnail_url": "/images/4/thumbnail?v=9f86d08188",
    "file_url": "/images/4/file?v=9f86d08188",
}
RANKING: dict[str, Any] = {
    "results": [IMAGE | {"distance": 0.5, "parts": {"color_histogram": 0.16, "gabor": 0.09}}],
    "weights": {"color_histogram": 0.75, "gabor": 0.25},
    "session_id": "mJ1c0Zq8xVw3kR7tYb2NfA",
    "round": 1,
    "remaining": None,
    "metric_version": "3c5e9a71b204",
}


class ProblemOut(TypedDict):
    type: str
    title: str
    status: int
    detail: str


@with_config(json_schema_extra={"examples": [IMAGE]})
class Image(ImageFields):
    thumbnail_url: str
    preview_url: str
    file_url: str


class Images(TypedDict):
    images: list[Image]


@with_config(json_schema_extra={"examples": RANKING["results"]})
class Result(Image):
    distance: float
    parts: dict[str, float]


@with_config(json_schema_extra={"examples": [RANKING]})
class Ranking(TypedDict):
    results: list[Result]
    weights: dict[str, float]
    session_id: str | None
    round: int | None
    remaining: float | None
    metric_version: str


class Health(TypedDict):
    status: str
    version: str
