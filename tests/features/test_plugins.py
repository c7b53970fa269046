import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

from features.extract import describe
from features.plugins import find_plugins
from tests.support.pictures import photo
from tests.support.servers import eventually, serving

GUIDE = Path(__file__).parents[2] / "docs" / "own-features.md"
FAULTY = """
from features.descriptor import Descriptor, FeatureUnavailable
def refuse(frame): raise FeatureUnavailable("no licence")
def named(name): return Descriptor(name=name, version="1", label="", size=1, extract=refuse)
REFUSING, TAKEN, TWIN, OTHER_TWIN = map(named, ["refusing", "palette", "twin", "twin"])
"""


def write_model(path):
    """The mean colour, mixed into 8 values."""
    text = """<ir_version: 8, opset_import: ["": 13]>
        mix (float[1, 3, 64, 64] pixels) => (float[1, 8] values) {
            means = ReduceMean <axes = [2, 3], keepdims = 0> (pixels)
            values = MatMul (means, mixing)
        }"""
    model = onnx.parser.parse_model(text)
    mixing = np.random.default_rng(0).normal(size=(3, 8)).astype(np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(mixing, "mixing"))
    onnx.save(model, path)


def test_the_guides_plug_in_ranks_and_keeps_its_values_while_uninstalled(
    sqlite_settings, tmp_path, monkeypatch
):
    blocks = dict(re.findall(r"```(toml|python)\n(.*?)```", GUIDE.read_text(), re.DOTALL))
    package = tmp_path / "source" / "my_feature"
    package.mkdir(parents=True)
    (package.parent / "pyproject.toml").write_text(blocks["toml"])
    (package / "__init__.py").write_text(blocks["python"])
    write_model(package / "model.onnx")
    install = [
        "install",
        "-q",
        "--no-deps",
        "--no-build-isolation",
        "--target",
        tmp_path / "site",
        package.parent,
    ]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)

    with monkeypatch.context() as installed:
        installed.syspath_prepend(tmp_path / "site")
        with serving(sqlite_settings) as service:
            red, blue, also_red = (
                service.add(photo(seed, color)) for seed, color in enumerate(["red", "blue", "red"])
            )
            assert service.query(id=red)["weights"]["my_model"] == pytest.approx(0.3)
            assert service.nearest(id=red, features="my_model") == [also_red, blue]
            eventually(lambda: service.collection.catalogue().space.calibrations["my_model"].count)
    with serving(sqlite_settings) as service:
        assert service.call("GET", "/status")["unavailable_features"] == ["my_model"]
        assert len(service.nearest(id=red)) == 2
    monkeypatch.syspath_prepend(tmp_path / "site")
    with serving(sqlite_settings) as service:
        assert service.nearest(id=red, features="my_model") == [also_red, blue]


def test_faulty_plug_ins_are_named_and_stop_nothing(tmp_path, monkeypatch):
    (tmp_path / "faulty.py").write_text(FAULTY)
    (tmp_path / "quitting.py").write_text("raise SystemExit(1)")
    (tmp_path / "faulty-1.dist-info").mkdir()
    targets = [
        "faulty:REFUSING",
        "faulty:TAKEN",
        "faulty:TWIN",
        "faulty:OTHER_TWIN",
        "faulty:named",
        "quitting:X",
    ]
    listed = "".join(f"p{number} = {target}\n" for number, target in enumerate(targets))
    (tmp_path / "faulty-1.dist-info" / "entry_points.txt").write_text(f"[lookalike.features]\n{listed}")
    monkeypatch.syspath_prepend(tmp_path)

    plugins, faults = find_plugins(reserved={"palette"})

    assert sorted(fault.split()[2].rstrip(":") for fault in faults) == sorted(targets[1:])
    as_on_a_worker = pickle.loads(pickle.dumps(plugins))
    assert "no licence" in describe(photo(1), None, as_on_a_worker).failures["refusing"]
