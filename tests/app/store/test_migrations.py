from importlib.resources import files

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text

from app.errors import Conflict, Invalid
from app.services.collection import Collection
from app.store.database import SCHEMA_VERSION, Database
from app.store.tables import schema


def test_the_migrations_make_exactly_the_models(settings):
    with Collection(settings) as collection, collection.database.reading() as db:
        assert compare_metadata(MigrationContext.configure(db), schema) == []
    assert ScriptDirectory(str(files("migrations"))).get_current_head() == SCHEMA_VERSION


def test_data_from_a_newer_version_is_refused(settings):
    with Collection(settings) as collection, collection.database.writing() as db:
        db.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(Conflict, match="newer Lookalike"):
        Collection(settings)


@pytest.mark.parametrize("url", ["mysql://me:hunter2@localhost/x", "me:hunter2@nonsense", "sqlite://"])
def test_a_wrong_address_is_refused_without_repeating_it(url):
    with pytest.raises(Invalid, match="postgresql://") as raised:
        Database(url)
    assert "hunter2" not in str(raised.value)
