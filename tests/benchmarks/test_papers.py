import numpy as np

from app.evaluation.bench import Bench
from app.evaluation.labelled import Labelled
from benchmarks import papers
from features.descriptor import Descriptor


def plain(name):
    return Descriptor(name=name, version="drawn", label="", size=2, components=("x", "y"), extract=None)


def images():
    """Thirty horses among 300 images; `telling` separates them and `noise` hides that."""
    random, labels = np.random.default_rng(0), (np.arange(300) % 10 > 0).astype(int)
    telling = labels[:, None] * 0.1 + random.normal(0, 0.01, (300, 2))
    values = {"telling": np.float32(telling), "noise": np.float32(random.normal(size=(300, 2)))}
    return Labelled([], [], labels, ["horses", "others"], values, 0)


def test_the_query_counts_as_a_hit():
    assert papers.mean_hits(images(), "horses", plain("telling"), (1, 40)).tolist() == [1, 30]


def test_rounds_move_weight_to_the_telling_feature_and_find_more():
    mostly_noise = Bench(images(), [plain("telling"), plain("noise")], np.array([0.0003, 0.9997]))
    hits, weights = papers.converge(mostly_noise, "horses", "opl")
    assert hits[0] < hits[1] < hits[2]
    assert weights[0] > 0.5
