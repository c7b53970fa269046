"""What the collection holds, and what is being done to it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from app.runtime.jobs import FAILURES_LISTED
from app.services.catalogue import switching
from app.services.catalogue.catalogue import RANKED_KINDS
from app.services.collection import View
from app.store import gaps, jobs
from app.store.tables.columns import now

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
    revision: int
    """It grows with every change to the images or the features."""
    model: str | None
    model_change: switching.ModelChange | None
    """The model that was asked for, while it is being prepared or if that failed."""
    text_search: bool
    pending_features: list[str]
    """Those that are being filled in, and are not in use yet."""
    unavailable_features: list[str]
    """Those that the collection has, but this install cannot compute. Their values are kept."""
    plugin_faults: list[str]
    """Why each installed plug-in that is not used is not."""
    jobs: list[JobReport]
    failure_count: int
    failures: list[Failure]


def status(view: View) -> Status:
    catalogue, embedder = view.catalogue, view.catalogue.embedder
    available = {*(feature.name for feature in catalogue.computed), *catalogue.supplied_names()}
    latest_jobs = jobs.latest(view.db, JOBS_LISTED)
    return Status(
        images=len(view.index),
        revision=view.head.revision,
        model=catalogue.model,
        model_change=switching.model_change(view.db),
        plugin_faults=catalogue.plugin_faults,
        text_search=bool(
            embedder and embedder.understands_text and embedder.descriptor.key in view.space.keys
        ),
        pending_features=[name for name in catalogue.features if not _is_in_use(view, name)],
        unavailable_features=[name for name in catalogue.entries if name not in available],
        jobs=[
            _report(progress, updated_at)
            for job_id, progress, updated_at in latest_jobs
            if job_id != switching.JOB
        ],
        failure_count=gaps.count_failed_images(view.db),
        failures=[Failure(*failure) for failure in gaps.first_failures(view.db, FAILURES_LISTED)],
    )


def _is_in_use(view: View, name: str) -> bool:
    if view.catalogue.entries[name].kind in RANKED_KINDS:
        return name in view.space.descriptors
    return view.catalogue.is_ready(name)


def _report(progress: dict[str, Any], updated_at: datetime) -> JobReport:
    if progress["state"] == "running" and now() - updated_at > SILENCE:
        progress["state"] = "stopped"
    return JobReport(**progress, updated_at=updated_at)
