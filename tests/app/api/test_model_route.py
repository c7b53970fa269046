"""Turning the semantic feature on and off while serving."""

from features.semantic.models import DINOV2
from tests.support.servers import eventually, serving


def status(service):
    return service.call("GET", "/status")


def test_a_model_is_turned_on_and_off(sqlite_settings):
    with serving(sqlite_settings) as service:
        query, _ = service.add_photos([1, 2])
        assert service.put("/model", json={"model": DINOV2.repository}).status_code == 202
        eventually(lambda: "semantic" in service.query(id=query)["weights"])
        assert status(service)["model_change"] is None
        in_use = [each for each in service.call("GET", "/models")["models"] if each["in_use"]]
        assert [(each["name"], each["is_cached"]) for each in in_use] == [(DINOV2.repository, True)]
        assert service.call("PUT", "/model", json={"model": None}) == {"model": None, "model_change": None}
        assert "semantic" not in service.query(id=query)["weights"]


def test_a_model_that_cannot_be_had_is_reported_and_changes_nothing(sqlite_settings, tmp_path):
    settings = sqlite_settings.model_copy(update={"cache": tmp_path / "cache", "model_folder": tmp_path})
    with serving(settings) as service:
        service.call("PUT", "/model", json={"model": DINOV2.repository})
        reason = eventually(lambda: status(service)["model_change"]["reason"])
        assert "model.safetensors" in reason
        assert status(service)["model"] is None
        service.add_photos([1])
