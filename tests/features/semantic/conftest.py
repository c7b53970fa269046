import platformdirs
import pytest

from features.semantic import DEFAULT_MODEL, Embedder, ModelUnavailable

CACHE = platformdirs.user_cache_path("lookalike")


@pytest.fixture(scope="session")
def dinov2():
    embedder = Embedder("facebook/dinov2-small", CACHE)
    embedder.load()
    return embedder


@pytest.fixture(scope="session")
def siglip():
    embedder = Embedder(DEFAULT_MODEL, CACHE)
    try:
        embedder.load()
        embedder.embed_text("ready")
    except ModelUnavailable as error:
        if "Cannot download" not in str(error):
            raise
        pytest.skip(f"{DEFAULT_MODEL} cannot be downloaded here, so it is not tested.")
    return embedder
