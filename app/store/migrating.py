"""Bringing a database to the stored format of this version."""

from importlib.resources import files

import sqlalchemy
from sqlalchemy import Connection, text

from app.errors import Conflict
from app.store.database import Database

SCHEMA_VERSION = "0002"
"""The newest migration. Knowing it spares an ordinary start the import of Alembic."""


def migrate(database: Database, target: str = SCHEMA_VERSION) -> None:
    """Bring the schema up to `target` in one transaction, while other starters and writers wait."""
    with database.reading() as db:
        if _schema_version(db) == target:
            return
    from alembic import command, config

    alembic = config.Config()
    alembic.set_main_option("script_location", str(files("migrations")).replace("%", "%%"))
    with database.lock("migration"):
        database.prepare()
        with database.writing() as db:
            if version := _schema_version(db):
                if version > SCHEMA_VERSION:
                    raise Conflict(
                        f"This collection has format {version}, from a newer Lookalike. Upgrade to open it."
                    )
                db.execute(text("UPDATE collection SET revision = revision"))  # This takes the revision lock.
            alembic.attributes["connection"] = db
            command.upgrade(alembic, target)


def _schema_version(db: Connection) -> str | None:
    if not sqlalchemy.inspect(db).has_table("alembic_version"):
        return None
    return db.scalar(text("SELECT version_num FROM alembic_version"))  # type: ignore[no-any-return]
