import pytest

from app.runtime.extraction import Extractor
from tests.support.library import library_at, put


@pytest.fixture
def root(tmp_path):
    return put(tmp_path / "photos", {"1.jpg": 1, "2.jpg": 2, "3.jpg": 3})


@pytest.fixture
def library(sqlite_settings, root):
    """It has scanned `root`, whose photos have the ids 1, 2 and 3 in some order."""
    with library_at(sqlite_settings, root) as library:
        library.scan()
        yield library


@pytest.fixture
def decoded(monkeypatch):
    """The bytes of every file that is decoded from here on."""
    files, describe = [], Extractor.describe

    def counted(self, data, *arguments):
        files.append(data)
        return describe(self, data, *arguments)

    monkeypatch.setattr(Extractor, "describe", counted)
    return files
