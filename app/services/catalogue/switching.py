"""Turning the semantic feature on or off while serving.

A request only notes the model that is wanted. Any process of the service then prepares it in the background, while
the former model goes on serving. So the last request wins, and a restart loses none.
"""

import logging
import threading
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection

from app.errors import Invalid, Problem
from app.runtime.extraction import feature_errors
from app.runtime.installed import Installed
from app.runtime.jobs import Stopping
from app.services.catalogue.catalogue import SEMANTIC
from app.services.catalogue.declaring import enter_model
from app.store import catalogue, jobs, revisions
from app.store.database import Database
from features.semantic import MODELS, Embedder

log = logging.getLogger(__name__)
JOB = "model"
"""The id under which the wanted model is kept among the jobs."""


@dataclass(frozen=True)
class ModelChange:
    model: str
    state: Literal["preparing", "failed"]
    reason: str | None = None


def model_change(db: Connection) -> ModelChange | None:
    noted = jobs.find(db, JOB)
    return ModelChange(**noted) if noted else None


def ask_for_model(database: Database, model: str | None) -> None:
    if model is not None and model not in MODELS:
        raise Invalid(
            f"The model {model[:80]!r} is not on offer. Choose from {', '.join(MODELS)}, or send null."
        )
    with database.writing() as db:
        revision = revisions.advance(db).revision
        entry = catalogue.entries(db).get(SEMANTIC)
        jobs.remove(db, JOB)
        if model is None:
            enter_model(db, None, revision)
        elif entry is None or entry.options["model"] != model:
            jobs.put(db, JOB, vars(ModelChange(model, "preparing")))


def prepare_wanted_model(database: Database, installed: Installed, stopping: threading.Event) -> None:
    with database.reading() as db:
        wanted = model_change(db)
    if wanted is None or wanted.state != "preparing":
        return
    with database.try_lock(JOB) as held:
        if not held:
            return
        embedder = installed.wanted_embedder(wanted.model)
        reason = _failure_to_load(embedder, stopping)
        with database.writing() as db:
            revision = revisions.advance(db).revision
            if model_change(db) != wanted:
                return  # A later request has overtaken this one.
            if reason:
                jobs.put(db, JOB, vars(ModelChange(wanted.model, "failed", reason)))
            else:
                jobs.remove(db, JOB)
                enter_model(db, embedder, revision)


def _failure_to_load(embedder: Embedder, stopping: threading.Event) -> str | None:
    """A download cannot be interrupted, so it runs on a thread that a shutdown does not wait for."""
    reasons = []

    def load() -> None:
        try:
            with feature_errors():
                embedder.load()
        except Problem as problem:
            reasons.append(str(problem))
        except Exception:
            log.exception("The model could not be prepared.")
            reasons.append("The model could not be prepared. See the service's log for the cause.")

    loading = threading.Thread(target=load, name="model loading", daemon=True)
    loading.start()
    while loading.is_alive():
        if stopping.is_set():
            raise Stopping
        loading.join(0.1)
    return next(iter(reasons), None)
