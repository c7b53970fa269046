import numpy as np
import pytest
from PIL import Image
from scipy.optimize import approx_fprime
from skimage import data

from benchmarks import calibrate
from features.decode import decode
from features.frame import Frame
from features.reference import reference, to_vectors
from features.registry import CLASSICAL


def test_written_calibration_scales_its_images_to_unit_variance(tmp_path, monkeypatch, capsys):
    rng = np.random.default_rng(0)
    for name in ("brick", "chelsea", "grass", "immunohistochemistry"):
        (tmp_path / "set" / name).mkdir(parents=True)
        for n, (y, x) in enumerate(rng.integers(0, 150, (4, 2))):
            crop = getattr(data, name)()[y : y + 128, x : x + 128]
            Image.fromarray(crop).save(tmp_path / "set" / name / f"{n}.png")
    monkeypatch.setattr(calibrate, "PAGE", 3)
    calibrate.main([str(tmp_path / "set"), "--output", str(tmp_path / "fitted")])
    assert "1.000 fitted" in capsys.readouterr().out

    monkeypatch.setattr("features.reference.CALIBRATION", tmp_path / "fitted")
    monkeypatch.setattr("features.reference.reference", uncached := reference.__wrapped__)
    frames = [Frame(decode(path.read_bytes()).rgb) for path in tmp_path.glob("set/*/*")]
    for descriptor in CLASSICAL:
        vectors = to_vectors(descriptor, np.array([descriptor.extract(frame) for frame in frames]))
        assert vectors.var(axis=0).sum() == pytest.approx(1, abs=0.01)
        np.testing.assert_allclose(vectors.mean(axis=0), uncached(descriptor).mean, atol=0.01)
    assert sum(uncached(descriptor).weight for descriptor in CLASSICAL) == pytest.approx(1)


def test_a_folder_without_classes_is_refused(tmp_path):
    with pytest.raises(SystemExit, match="one subfolder for each class"):
        calibrate.main([str(tmp_path), "--output", str(tmp_path)])


def test_the_feature_that_tells_classes_apart_gets_the_weight():
    rng = np.random.default_rng(0)
    labels = np.arange(200) % 5
    features = [np.float32(np.eye(5)[labels] * signal + rng.normal(size=(200, 5))) for signal in (0, 2)]
    references = [calibrate.fit_plain([rows]) for rows in features]
    noise, signal = calibrate.fit_weights([calibrate.Labelled(features, labels)], references)
    assert signal > 2 * noise


def test_the_loss_gradient_agrees_with_differences():
    rng = np.random.default_rng(0)
    parts = np.array([calibrate.squared_distances(rng.random((30, 4), np.float32)) for _ in range(2)])

    def loss(point):
        return calibrate.neighbour_loss(parts, np.arange(30) % 3, point[:2], point[2])

    point = np.array([0.3, 0.7, 5])
    np.testing.assert_allclose(loss(point)[1], approx_fprime(point, lambda p: loss(p)[0], 1e-3), atol=2e-3)
