"""The shapes of replies. Routes build them as plain dictionaries, which the type checker holds to these."""

from datetime import datetime
from typing import Any, NotRequired

from pydantic import with_config
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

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
    "thumbnail_url": "/images/4/thumbnail?v=9f86d08188",
    "file_url": "/images/4/file?v=9f86d08188",
}
RANKING: dict[str, Any] = {
    "results": [IMAGE | {"distance": 0.5, "parts": {"color_histogram": 0.16, "gabor": 0.09}}],
    "weights": {"color_histogram": 0.75, "gabor": 0.25},
    "session_id": "mJ1c0Zq8xVw3kR7tYb2NfA",
    "round": 1,
    "metric_version": "3c5e9a71b204",
}


class ProblemOut(TypedDict):
    type: str
    title: str
    status: int
    detail: str


@with_config(json_schema_extra={"examples": [IMAGE]})
class Image(TypedDict):
    id: int
    key: str | None
    name: str
    sha256: str
    width: int
    height: int
    tags: list[str]
    metadata: dict[str, Any]
    created_at: datetime
    thumbnail_url: str
    file_url: str


class Images(TypedDict):
    images: list[Image]


class ImagePage(Images):
    total: int
    next_cursor: int | None


class BatchItem(TypedDict):
    name: str
    status: int
    image: NotRequired[Image]
    error: NotRequired[ProblemOut]


class Batch(TypedDict):
    results: list[BatchItem]


class FeatureValues(TypedDict):
    values: list[float]
    vector: list[float]


class ImageFeatures(TypedDict):
    features: dict[str, FeatureValues]


class Feature(TypedDict):
    name: str
    version: str
    label: str
    components: list[str]
    default_weight: float
    has_overlay: bool


class Features(TypedDict):
    features: list[Feature]
    metric_version: str


class Tags(TypedDict):
    tags: dict[str, int]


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
    metric_version: str


class Round(TypedDict):
    round: int
    weights: dict[str, float]
    relevant: int
    irrelevant: int


class Session(TypedDict):
    session_id: str
    round: int
    expires_at: datetime
    method: str
    query_id: int | None
    marks: dict[str, int]
    weights: dict[str, float]
    component_weights: dict[str, list[float]]
    point: dict[str, list[float]]
    history: list[Round]
    metric_version: str


class Classifier(TypedDict):
    name: str
    labels: list[str]
    built_in: bool
    method: str
    features: list[str] | None
    space: str
    examples: dict[str, list[int]]


class Classifiers(TypedDict):
    classifiers: list[Classifier]


class Classification(TypedDict):
    label: str
    scores: dict[str, float]


@with_config(json_schema_extra={"examples": [IMAGE | {"score": -0.1}]})
class Match(Image):
    score: float


class Matches(TypedDict):
    results: list[Match]


class Group(TypedDict):
    size: int
    ids: list[int]


class Groups(TypedDict):
    groups: list[Group]
    next_cursor: int | None


class Rights(TypedDict):
    read_only: bool


class Health(TypedDict):
    status: str
    version: str
