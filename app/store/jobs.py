"""The progress of imports and backfills, kept where every process can read it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Row, delete, select

from app.store.database import upsert
from app.store.tables.collection import jobs
from app.store.tables.columns import now


def put(db: Connection, job_id: str, progress: dict[str, Any]) -> None:
    db.execute(upsert(db, jobs), {"id": job_id, "progress": progress, "updated_at": now()})


def find(db: Connection, job_id: str) -> dict[str, Any] | None:
    progress: dict[str, Any] | None = db.scalar(select(jobs.c.progress).where(jobs.c.id == job_id))
    return progress


def remove(db: Connection, job_id: str) -> None:
    db.execute(delete(jobs).where(jobs.c.id == job_id))


def latest(db: Connection, limit: int) -> Sequence[Row[str, dict[str, Any], datetime]]:
    return db.execute(select(jobs).order_by(jobs.c.updated_at.desc()).limit(limit)).all()


def clear(db: Connection, before: datetime) -> None:
    db.execute(delete(jobs).where(jobs.c.updated_at < before))
