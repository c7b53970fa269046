from importlib.resources import files

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text

from app.errors import Conflict, Invalid, Unavailable
from app.settings import Settings
from app.store.database import Database
from app.store.migrating import SCHEMA_VERSION
from app.store.tables import schema
from tests.support.servers import opened


def test_the_migrations_make_exactly_the_models(settings):
    with opened(settings) as (collection, _), collection.database.reading() as db:
        assert compare_metadata(MigrationContext.configure(db), schema) == []
    assert ScriptDirectory(str(files("migrations"))).get_current_head() == SCHEMA_VERSION


def test_data_from_a_newer_version_is_refused(settings):
    with opened(settings) as (collection, _), collection.database.writing() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Conflict, match="newer Lookalike"), opened(settings):
        pass


@pytest.mark.parametrize("url", ["mysql://me:hunter2@localhost/x", "me:hunter2@nonsense", "sqlite://"])
def test_a_wrong_address_is_refused_without_repeating_it(url):
    with pytest.raises(Invalid, match="postgresql://") as raised:
        Database(url)
    assert "hunter2" not in str(raised.value)


def test_a_data_folder_may_have_any_name(tmp_path):
    settings = Settings(data=tmp_path / "what? 100%25 of my #1 фото")
    with opened(settings):
        assert settings.sqlite_file.exists()


def test_a_file_that_is_no_database_is_named_as_the_cause(tmp_path):
    settings = Settings(data=tmp_path)
    settings.sqlite_file.write_bytes(b"something else" * 100)
    with pytest.raises(Unavailable, match="not a database"), opened(settings):
        pass
