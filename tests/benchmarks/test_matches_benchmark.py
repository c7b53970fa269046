import numpy as np
from PIL import Image
from skimage import data

from benchmarks import fit_vocabulary
from benchmarks.mosaics import Mosaics
from features.keypoints import FORMAT, STORED
from features.keypoints.detection import detect


def photos(folder):
    for name in ("astronaut", "coffee", "camera"):
        Image.fromarray(getattr(data, name)()).save(folder / f"{name}.jpg")
    return sorted(folder.iterdir())


def test_mosaics_are_full_and_differ_from_one_another(tmp_path):
    records = Mosaics(photos(tmp_path), 3).records(20, np.random.default_rng(0))
    assert len(set(records)) == 20
    x, y = np.frombuffer(records[0], FORMAT)["place"].T[:2] // 128
    assert np.bincount(2 * y + x).tolist() == [STORED.blobs // 4] * 4


def test_a_fitted_vocabulary_keeps_a_keypoint_near_its_copy(tmp_path):
    words = fit_vocabulary.fit(photos(tmp_path))
    grey = np.asarray(Image.fromarray(data.chelsea()).convert("L"))
    plain, faded = (detect(each, STORED) for each in (grey, 60 + grey // 2))
    nearest = (words.vectors(plain.histograms) @ words.vectors(faded.histograms).T).argmax(axis=1)
    gaps = np.abs(plain.places[:, :2] - faded.places[nearest, :2]).max(axis=1)
    assert np.mean(gaps < 0.01) > 0.7
    assert len(set(words.encode(words.vectors(plain.histograms))[0])) > 400
