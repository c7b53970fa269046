"""What the read-only key can learn, and what it can make the service keep."""

import numpy as np
import pytest
from PIL import Image

from app import limits
from app.settings import Settings
from tests.support.pictures import encode, photo
from tests.support.servers import Client, refusal, serving

OWNER, READER = "the-full-key-0123456789", "the-read-only-key-0123456789"


@pytest.fixture
def owner(tmp_path):
    with serving(Settings(data=tmp_path, api_key=OWNER, read_key=READER)) as service:
        service.headers["authorization"] = f"Bearer {OWNER}"
        yield service


@pytest.fixture
def reader(owner):
    with Client(owner.base_url, headers={"authorization": f"Bearer {READER}"}) as client:
        yield client


def test_a_region_tells_no_more_than_the_thumbnail(owner, reader):
    def point(client, image):
        session = client.call("POST", f"/sessions?id={image}&region=0,0,{1 / 2048},{1 / 2048}")["session_id"]
        return client.call("GET", f"/sessions/{session}")["point"]

    # The two pictures differ in every pixel, but average to the same thumbnail.
    checks = (np.indices((2048, 2048)).sum(axis=0) % 2 * 255).astype(np.uint8)
    one, other = (owner.add(encode(Image.fromarray(pixels))) for pixels in (checks, 255 - checks))
    assert point(owner, one) != point(owner, other)
    assert point(reader, one) == point(reader, other)


def test_its_sessions_have_a_budget_that_never_evicts_the_owners(owner, reader, monkeypatch):
    monkeypatch.setattr(limits, "READ_ONLY_SESSION_BYTES", 50_000)
    image = owner.add(photo(1))
    owners = owner.feedback(query_id=image)["session_id"]
    readers = [reader.feedback(query_id=image)["session_id"] for _ in range(12)]

    alive = [reader.get(f"/sessions/{session}").is_success for session in readers]
    assert alive == sorted(alive) and 1 <= sum(alive) <= 4
    assert owner.get(f"/sessions/{owners}").is_success


def test_it_sees_only_the_plain_facts_of_a_file_and_no_preview(owner, reader):
    image = owner.add(photo(1), "2019/boat.jpg")
    seen = reader.call("GET", f"/images/{image}")
    assert seen["file"] == {"bytes": len(photo(1)), "type": "image/jpeg", "folder": "2019"}
    assert refusal(reader.get(seen["preview_url"]))[0] == 403
    assert "camera" in owner.call("GET", f"/images/{image}")["file"]
