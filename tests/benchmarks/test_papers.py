import numpy as np

from app.evaluation.labelled import Labelled
from benchmarks import papers
from features.descriptor import Descriptor


def plain(name):
    return Descriptor(name=name, version="drawn", label="", size=2, components=("x", "y"), extract=None)


def images(spread=0.01):
    """Thirty horses among 300 images; `telling` separates them and twenty features of noise hide that."""
    random, labels = np.random.default_rng(0), (np.arange(300) % 10 > 0).astype(int)
    telling = labels[:, None] * 0.1 + random.normal(0, spread, (300, 2))
    noise = {f"noise{number}": np.float32(random.normal(size=(300, 2))) for number in range(20)}
    values = {"telling": np.float32(telling), **noise}
    return Labelled([], [], labels, ["horses", "others"], values, 0)


def test_the_query_counts_as_a_hit():
    assert papers.mean_hits(images(), "horses", plain("telling"), (1, 40)).tolist() == [1, 30]


def test_rounds_move_weight_to_the_telling_feature_and_find_more():
    labelled = images(spread=0.02)
    hits, weights = papers.converge(papers.equally(labelled, [*map(plain, labelled.values)]), "horses", "opl")
    assert hits[0] < hits[1] < hits[2]
    assert weights[0] > 1.5 / len(weights)
