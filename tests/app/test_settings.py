import pytest

from app.settings import Settings
from tests.support.servers import lookalike

KEY = "a-key-that-is-long-enough"


def test_the_port_variable_that_kubernetes_sets_is_ignored(monkeypatch):
    monkeypatch.setenv("LOOKALIKE_PORT", "tcp://10.96.0.7:80")
    assert Settings().port == 8000
    assert Settings(port=9000).port == 9000
    monkeypatch.setenv("LOOKALIKE_PORT", "eighty")
    with pytest.raises(ValueError, match="port"):
        Settings()


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"api_key": "guessable"}, "16 characters"),
        ({"read_key": f"{KEY}-é"}, "ASCII"),
        ({"api_key": f"{KEY}\n{KEY}"}, "ASCII"),
        ({"api_key": KEY, "read_key": KEY}, "must differ"),
        ({"root_path": "https://example.org/lookalike"}, "such as /lookalike"),
        ({"root_path": '/a"b'}, "such as /lookalike"),
        ({"root_path": "/a/../b"}, "such as /lookalike"),
    ],
)
def test_a_setting_that_could_never_work_is_refused(given, cause):
    with pytest.raises(ValueError, match=cause):
        Settings(**given)


def test_a_key_with_an_accent_stops_the_start_with_one_line_that_hides_it(monkeypatch):
    monkeypatch.setenv("LOOKALIKE_API_KEY", f"{KEY}-é")
    done = lookalike("serve", check=False)
    assert done.returncode == 2
    assert len(done.stderr.splitlines()) == 1
    assert "accents" in done.stderr
    assert KEY not in done.stderr


def test_a_key_may_end_in_a_line_break():
    assert Settings(api_key=f"{KEY}\n").api_key.get_secret_value() == KEY


@pytest.mark.parametrize(("given", "prefix"), [("/", ""), ("photos", "/photos"), ("/a/b/", "/a/b")])
def test_the_root_path_may_be_written_with_or_without_slashes(given, prefix):
    assert Settings(root_path=given).root_path == prefix
