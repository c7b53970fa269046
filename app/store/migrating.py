"""Bringing a database to the stored format of this version."""

import math
import re
from importlib.resources import files

import sqlalchemy
from sqlalchemy import Connection, text

from app.errors import Conflict
from app.store.database import Database
from app.store.tables import schema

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
    with database.lock("migration", wait=math.inf):
        database.prepare()
        with database.writing(long=True) as db:
            if version := _schema_version(db):
                if version > SCHEMA_VERSION:
                    raise Conflict(
                        f"This collection has format {version}, from a newer Lookalike. Upgrade to open it."
                    )
                db.execute(text("UPDATE collection SET revision = revision"))  # This takes the revision lock.
            alembic.attributes["connection"] = db
            command.upgrade(alembic, target)


def _schema_version(db: Connection) -> str | None:
    """None for a database with no collection. Raises Conflict if it holds another program's tables instead."""
    tables = set(sqlalchemy.inspect(db).get_table_names())
    if "alembic_version" in tables and "collection" in tables:
        version: str = db.scalar(text("SELECT max(version_num) FROM alembic_version")) or ""
        if re.fullmatch(r"\d{4}", version):
            return version
    if taken := sorted(tables & {"alembic_version", *schema.tables}):
        raise Conflict(
            f"This database has another program's table `{taken[0]}`. Give Lookalike a database of its own."
        )
    return None
