import numpy as np
import pytest
from PIL import Image
from skimage import data

from benchmarks import calibrate
from features.decode import decode
from features.frame import Frame
from features.reference import reference, to_vectors
from features.registry import CLASSICAL


def test_written_calibration_scales_its_images_to_unit_variance(tmp_path, monkeypatch, capsys):
    rng = np.random.default_rng(0)
    kinds = {"brick": "scenes", "grass": "scenes", "chelsea": "things", "immunohistochemistry": "things"}
    for name, kind in kinds.items():
        (tmp_path / kind / name).mkdir(parents=True)
        for n, (y, x) in enumerate(rng.integers(0, 150, (4, 2))):
            crop = getattr(data, name)()[y : y + 128, x : x + 128]
            Image.fromarray(crop).save(tmp_path / kind / name / f"{n}.png")
    monkeypatch.setattr(calibrate, "PAGE", 3)
    calibrate.main(
        [f"{tmp_path}/scenes", "--objects", f"{tmp_path}/things", "--output", f"{tmp_path}/fitted"]
    )
    assert "1.000 fitted" in capsys.readouterr().out

    monkeypatch.setattr("features.reference.CALIBRATION", tmp_path / "fitted")
    monkeypatch.setattr("features.reference.reference", uncached := reference.__wrapped__)
    frames = [Frame(decode(path.read_bytes()).rgb) for path in tmp_path.glob("*/*/*.png")]
    for descriptor in CLASSICAL:
        vectors = to_vectors(descriptor, np.array([descriptor.extract(frame) for frame in frames]))
        assert vectors.var(axis=0).sum() == pytest.approx(1, abs=0.01)
        np.testing.assert_allclose(vectors.mean(axis=0), uncached(descriptor).mean, atol=0.01)
    assert sum(uncached(descriptor).weight for descriptor in CLASSICAL) == pytest.approx(1)


def test_a_folder_without_classes_is_refused(tmp_path):
    with pytest.raises(SystemExit, match="one subfolder for each class"):
        calibrate.main([str(tmp_path), "--objects", str(tmp_path), "--output", str(tmp_path)])
