"""Jobs whose progress every process of the collection can see."""

from contextlib import suppress

from app.errors import Problem
from app.runtime.jobs import Jobs, Progress
from app.store import jobs as stored_jobs
from app.store.database import Database


def recorded(jobs: Jobs, database: Database) -> Jobs:
    def record(progress: Progress) -> None:
        # A job must not fail merely because its progress cannot be written.
        with suppress(Problem), database.writing() as db:
            stored_jobs.put(db, progress.id, vars(progress))

    return jobs.also_watched_by(record)
