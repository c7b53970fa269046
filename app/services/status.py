"""What the collection holds, and what is being done to it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from app.services.collection import Collection
from app.services.progress import FAILURES_LISTED
from app.store import jobs, values
from app.store.tables import now
from features.fingerprint import FINGERPRINT

JOBS_LISTED = 10
SILENCE = timedelta(minutes=2)
"""A job that has not reported for this long was killed."""


@dataclass(frozen=True)
class Failure:
    id: int
    name: str
    reason: str
    retry_at: datetime


@dataclass(frozen=True)
class JobReport:
    id: str
    kind: str
    subject: str
    state: str
    done: int
    total: int
    counts: dict[str, int]
    reasons: dict[str, int]
    failures: list[dict[str, str]]
    updated_at: datetime


@dataclass(frozen=True)
class Status:
    images: int
    model: str | None
    text_search: bool
    pending_features: list[str]
    jobs: list[JobReport]
    failure_count: int
    failures: list[Failure]


def status(collection: Collection) -> Status:
    with collection.view() as view:
        embedder = collection.features.embedder(view.head)
        serving = {*view.space.keys, *{FINGERPRINT.key}.intersection(view.head.active)}
        return Status(
            images=len(view.index),
            model=view.head.model,
            text_search=bool(embedder and embedder.understands_text and embedder.descriptor.key in serving),
            pending_features=[d.name for d in collection.features.wanted(view.head) if d.key not in serving],
            jobs=[
                _report(progress, updated_at) for _, progress, updated_at in jobs.latest(view.db, JOBS_LISTED)
            ],
            failure_count=values.count_failures(view.db),
            failures=[Failure(*row) for row in values.first_failures(view.db, FAILURES_LISTED)],
        )


def _report(progress: dict[str, Any], updated_at: datetime) -> JobReport:
    if progress["state"] == "running" and now() - updated_at > SILENCE:
        progress["state"] = "stopped"
    return JobReport(**progress, updated_at=updated_at)
