import lookalike
import pytest

from app.settings import Settings
from tests.support.servers import serving

KEY = "a-key-of-sixteen-characters"


@pytest.fixture
def client(tmp_path):
    """A client of a service that needs a key and is served under a prefix. `client.service` is the tests' own."""
    with serving(Settings(data=tmp_path / "data", api_key=KEY, root_path="/pictures")) as service:
        service.headers["authorization"] = f"Bearer {KEY}"
        with lookalike.Client(str(service.base_url.join("/pictures")), KEY) as client:
            client.service = service
            yield client
