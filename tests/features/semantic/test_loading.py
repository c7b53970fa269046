"""Downloads, the cache of converted models, and what each failure says."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from skimage import data

from features.frame import Frame
from features.semantic import Embedder, ModelUnavailable
from features.semantic.cache import cached, copies
from features.semantic.download import from_hub
from features.semantic.models import DINOV2, WEIGHTS

NAME = DINOV2.repository
CONVERTED = f"{DINOV2.version}-image"


def load_in_new_process(cache, hub, after=""):
    """What an offline process with its own hub cache prints."""
    script = f"""
import pathlib, sys
from features.semantic import Embedder, ModelUnavailable
try:
    Embedder({NAME!r}, pathlib.Path(sys.argv[1])).load()
except ModelUnavailable as error:
    print(error)
{after}
"""
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(hub)}
    return subprocess.check_output([sys.executable, "-c", script, cache], env=environment, text=True)


def damaged_copy(embedder, folder):
    sound = copies(embedder.cache / "models", CONVERTED)[0]
    content = bytearray(sound.read_bytes())
    content[len(content) // 2] ^= 1
    folder.mkdir()
    (folder / sound.name).write_bytes(content)


def test_construction_touches_nothing(tmp_path):
    embedder = Embedder(NAME, tmp_path / "cache", tmp_path / "absent")
    assert (embedder.descriptor.name, embedder.descriptor.size) == ("semantic", 384)
    assert not list(tmp_path.iterdir())


def test_an_unknown_model_lists_the_known(tmp_path):
    with pytest.raises(ModelUnavailable, match=f"Choose .*{NAME}"):
        Embedder("someone/else", tmp_path)


def test_a_converted_model_needs_neither_the_network_nor_the_converter(dinov2, tmp_path):
    imported = "print({'huggingface_hub', 'onnx', 'safetensors', 'tokenizers'} & set(sys.modules))"
    assert load_in_new_process(dinov2.cache, tmp_path, after=imported) == "set()\n"


def test_the_runtime_keeps_no_telemetry(dinov2, tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert load_in_new_process(dinov2.cache, tmp_path) == ""
    assert not list(tmp_path.iterdir())


def test_without_a_network_the_message_gives_the_offline_route(tmp_path):
    message = load_in_new_process(tmp_path, tmp_path)
    assert "Check the network" in message
    assert f"hf download {NAME} {WEIGHTS} --revision {DINOV2.revision}" in message


def test_a_damaged_download_is_never_converted(tmp_path):
    snapshot = tmp_path / "models--facebook--dinov2-small" / "snapshots" / DINOV2.revision
    snapshot.mkdir(parents=True)
    (snapshot / WEIGHTS).write_bytes(b"cut short")
    assert "cached copy is damaged" in load_in_new_process(tmp_path, tmp_path)


def test_a_wrong_folder_is_named(tmp_path):
    embedder = Embedder(NAME, tmp_path / "cache", tmp_path)
    with pytest.raises(ModelUnavailable, match=f"Cannot read .*{WEIGHTS}.*hf download"):
        embedder.load()
    (tmp_path / WEIGHTS).write_bytes(b"another model")
    with pytest.raises(ModelUnavailable, match=f"is not from {NAME}"):
        embedder.load()


def test_one_flipped_bit_is_noticed_and_mended_from_a_folder(dinov2, tmp_path):
    damaged_copy(dinov2, tmp_path / "models")
    embedder = Embedder(NAME, tmp_path, tmp_path)
    with pytest.raises(ModelUnavailable, match="is damaged and must be converted again"):
        embedder.load()
    shutil.copy(from_hub(DINOV2, WEIGHTS), tmp_path / WEIGHTS)
    frame = Frame(data.coffee())
    assert embedder.descriptor.extract(frame) @ dinov2.descriptor.extract(frame) > 0.99
    assert len(copies(tmp_path / "models", CONVERTED)) == 1


def test_a_cache_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ModelUnavailable, match="choose another cache folder"):
        Embedder(NAME, tmp_path / "file" / "cache").load()


def test_rivals_convert_once_and_clear_what_a_kill_left(tmp_path):
    (tmp_path / "tower.partial").write_bytes(b"half a mo")
    conversions = []

    def convert():
        conversions.append(1)
        return b"model" * 1_000_000

    with ThreadPoolExecutor(4) as pool:
        paths = set(pool.map(lambda _: cached(tmp_path, "tower", convert), range(4)))
    assert len(conversions) == 1
    assert [path.read_bytes() for path in paths] == [convert()]
    assert not (tmp_path / "tower.partial").exists()
