import os

import pytest

from app.settings import Settings
from tests.support import postgres
from tests.support.servers import serving


def pytest_configure():
    """A developer's own collection and keys must never reach the tests."""
    for name in Settings.model_fields.keys() - {"cache"}:
        os.environ.pop(f"LOOKALIKE_{name.upper()}", None)


@pytest.fixture(scope="session", autouse=True)
def _scratch_default_collection(tmp_path_factory):
    os.environ["LOOKALIKE_DATA"] = str(tmp_path_factory.mktemp("default") / "data")


@pytest.fixture(scope="session")
def postgres_programs():
    if not postgres.programs():
        missing = "Postgres's programs (initdb, pg_ctl) are not installed, so the Postgres half cannot run."
        pytest.fail(missing) if os.environ.get("LOOKALIKE_TEST_EVERYTHING") else pytest.skip(missing)


@pytest.fixture(scope="session")
def postgres_server(request):
    if url := os.environ.get("LOOKALIKE_TEST_DATABASE"):
        yield url
        return
    request.getfixturevalue("postgres_programs")
    with postgres.Postgres() as server:
        yield server.url


@pytest.fixture
def sqlite_settings(tmp_path):
    return Settings(data=tmp_path / "on-sqlite")


@pytest.fixture
def postgres_settings(tmp_path, postgres_server):
    with postgres.empty_database(postgres_server) as url:
        yield Settings(data=tmp_path / "on-postgres", database=url)


@pytest.fixture(params=["sqlite", "postgres"])
def settings(request):
    """An empty collection, on each database in turn."""
    return request.getfixturevalue(f"{request.param}_settings")


@pytest.fixture
def service(settings):
    with serving(settings) as client:
        yield client
