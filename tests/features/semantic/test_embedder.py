"""The real models, beside stored outputs of transformers and on pictures with a known order."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from skimage import data

from features.frame import Frame
from features.reference import reference, to_vectors
from features.semantic import MODELS, Embedder, ModelUnavailable
from features.semantic.download import published_files
from features.semantic.embedder import run, squeezed
from features.semantic.models import SIGLIP
from features.semantic.towers import siglip_image

with np.load(Path(__file__).with_name("references.npz")) as stored:
    REFERENCES = dict(stored)
PICTURES = {name: getattr(data, name)() for name in ("astronaut", "coffee", "chelsea")}


@pytest.fixture(params=["dinov2", "siglip"])
def embedder(request):
    return request.getfixturevalue(request.param)


def values_of(embedder, pictures):
    return np.array([embedder.descriptor.extract(Frame(picture)) for picture in pictures])


def test_pictures_agree_with_transformers(embedder):
    least = 0.97 if embedder.model.merges else 0.985
    for name, values in zip(PICTURES, values_of(embedder, PICTURES.values()), strict=True):
        assert values @ REFERENCES[f"{embedder.model.family} {name}"] > least


def test_without_merging_siglip_differs_from_transformers_only_by_rounding(siglip):
    whole = onnxruntime.InferenceSession(
        siglip_image(replace(SIGLIP, merges={}), published_files(SIGLIP, None))
    )
    for name, picture in PICTURES.items():
        assert run(whole, squeezed(picture, SIGLIP)) @ REFERENCES[f"siglip {name}"] > 0.995


@pytest.mark.parametrize("sentence", ["a photo of a cat", "Two RED buses, in snow!"])
def test_sentences_agree_with_transformers(siglip, sentence):
    assert siglip.embed_sentence(sentence) @ REFERENCES[sentence] > 0.995


def test_a_mirrored_grey_crop_is_nearest_to_its_original(embedder):
    altered = [picture[30:, :40:-1, [1, 1, 1]] for picture in PICTURES.values()]
    originals, copies = (
        to_vectors(embedder.descriptor, values_of(embedder, each)) for each in (PICTURES.values(), altered)
    )
    assert (copies @ originals.T).argmax(axis=1).tolist() == [0, 1, 2]


def test_words_find_their_picture(siglip):
    pictures = to_vectors(siglip.descriptor, values_of(siglip, PICTURES.values()))
    words = np.array([siglip.embed_text(each) for each in ("an astronaut", "coffee", "a cat")])
    distances = np.linalg.norm(to_vectors(siglip.descriptor, words)[:, None] - pictures, axis=-1)
    assert distances.argmin(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "words",
    ["", "?!", "{0} {x}", "猫 ❤️", "a\0b", "\ud800", "</s>", "bus " * 5000],
    ids=lambda words: ascii(words[:8]),
)
def test_any_words_give_finite_values(siglip, words):
    values = siglip.embed_text(words)
    assert values.shape == (768,)
    assert np.isfinite(values).all()


def test_a_model_without_text_names_one_with(dinov2):
    assert not dinov2.understands_text
    with pytest.raises(ModelUnavailable, match=SIGLIP.repository):
        dinov2.embed_text("a cat")


def test_odd_pictures_give_unit_vectors(embedder):
    shapes = [(1, 1, 3), (1, 500, 3), (200, 4000, 3)]
    values = values_of(embedder, [np.full(shape, 127 * n, np.uint8) for n, shape in enumerate(shapes)])
    assert values.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(values, axis=1), 1, atol=1e-5)


def test_a_vector_depends_on_no_other_picture_or_thread(embedder):
    pictures = [*PICTURES.values()] * 2
    with ThreadPoolExecutor(4) as pool:
        together = np.array(list(pool.map(embedder.descriptor.extract, map(Frame, pictures))))
    alone = [to_vectors(embedder.descriptor, values_of(embedder, [each]))[0] for each in pictures]
    np.testing.assert_array_equal(to_vectors(embedder.descriptor, together), alone)


@pytest.mark.parametrize("name", MODELS)
def test_each_model_ships_calibrated_and_ranks_without_being_loaded(name, tmp_path):
    descriptor = Embedder(name, tmp_path, tmp_path).descriptor
    assert reference(descriptor).weight > 1
    assert reference(descriptor).variance.sum() == pytest.approx(1, abs=1e-3)
    vectors = to_vectors(descriptor, np.eye(2, descriptor.size, dtype=np.float32))
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=0.02)
