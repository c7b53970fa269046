"""The replies, as plain dictionaries. Each has the name and the fields that the service's OpenAPI schema gives it."""

from typing import Any, Literal, NotRequired, TypedDict


class FileFacts(TypedDict):
    bytes: int | None
    type: str
    folder: str
    taken_at: NotRequired[str | None]
    camera: NotRequired[str | None]
    lens: NotRequired[str | None]
    creator: NotRequired[str | None]
    caption: NotRequired[str | None]
    keywords: NotRequired[list[str] | None]
    path: NotRequired[str | None]
    missing: NotRequired[bool]


class Image(TypedDict):
    id: int
    key: str | None
    name: str
    sha256: str
    width: int
    height: int
    tags: list[str]
    metadata: dict[str, Any]
    created_at: str
    file: FileFacts
    thumbnail_url: str
    preview_url: str
    file_url: str


class Result(Image):
    distance: float
    parts: dict[str, float]


class PictureMatch(Image):
    score: float
    transform: list[list[float]]
    query_outline: list[list[float]]
    outline: list[list[float]]
    query_share: float
    share: float
    mirrored: bool


class Match(Image):
    score: float


class JudgedImage(Image):
    probability: float


class ProblemOut(TypedDict):
    type: str
    title: str
    status: int
    detail: str


class BatchItem(TypedDict):
    name: str
    status: int
    image: NotRequired[Image]
    error: NotRequired[ProblemOut]


class Facet(TypedDict):
    value: str | int | float | bool
    count: int


class GroupFields(TypedDict):
    size: int
    ids: list[int]
    keep: int
    identical: bool
    spare_bytes: int


class Round(TypedDict):
    round: int
    weights: dict[str, float]
    relevant: int
    irrelevant: int


class Session(TypedDict):
    session_id: str
    round: int
    expires_at: str
    method: str
    query_id: int | None
    query_ids: list[int]
    marks: dict[str, int]
    weights: dict[str, float]
    component_weights: dict[str, list[float]]
    point: dict[str, list[float]]
    history: list[Round]
    metric_version: str


class Saved(TypedDict):
    tag: str
    tagged: int
    refused: int


class Renamed(TypedDict):
    name: str
    images: int


class Classifier(TypedDict):
    name: str
    labels: list[str]
    built_in: bool
    method: str
    features: list[str] | None
    space: str
    examples: dict[str, list[int]]


class Classification(TypedDict):
    label: str
    scores: dict[str, float]


class Feature(TypedDict):
    name: str
    version: str
    label: str
    kind: Literal["built-in", "supplied", "plug-in"]
    size: int
    distance: Literal["cosine", "euclidean"]
    components: list[str]
    default_weight: float
    has_overlay: bool


class FeatureValues(TypedDict):
    values: list[float]
    vector: list[float]


class OfferedModel(TypedDict):
    name: str
    size: int
    reads_words: bool
    languages: str | None
    download_bytes: int
    milliseconds_per_image: float
    is_cached: bool
    in_use: bool


class ModelChange(TypedDict):
    model: str
    state: Literal["preparing", "failed"]
    reason: NotRequired[str | None]


class ModelState(TypedDict):
    model: str | None
    model_change: ModelChange | None


class FolderReport(TypedDict):
    id: int
    path: str
    exclude: list[str]
    counts: dict[str, int]
    last_scan: str | None
    failures: list[dict[str, str]]


class JobReport(TypedDict):
    id: str
    kind: str
    subject: str
    state: str
    done: int
    total: int
    counts: dict[str, int]
    reasons: dict[str, int]
    failures: list[dict[str, str]]
    updated_at: str


class Failure(TypedDict):
    id: int
    name: str
    reason: str
    retry_at: str


class Status(TypedDict):
    images: int
    revision: int
    model: str | None
    model_change: ModelChange | None
    text_search: bool
    pending_features: list[str]
    unavailable_features: list[str]
    plugin_faults: list[str]
    jobs: list[JobReport]
    failure_count: int
    failures: list[Failure]


class Rights(TypedDict):
    read_only: bool


class Health(TypedDict):
    status: str
    version: str
