import numpy as np

from retrieval import measures

RANKING = np.array([1, 0, 1, 0, 0, 1], bool)


def test_hits_count_up_to_each_depth_even_past_the_end():
    assert measures.hits(RANKING, (1, 2, 3, 80)).tolist() == [1, 1, 2, 3]


def test_precision_is_taken_at_each_relevant_result():
    np.testing.assert_allclose(measures.precisions(RANKING), [1, 2 / 3, 1 / 2])
    np.testing.assert_allclose(measures.precision_at_recalls(RANKING), [1] * 6 + [2 / 3] * 7 + [1 / 2] * 7)


def test_recall_and_precision_come_from_the_confusion():
    confusion = measures.confusion(np.array([0, 0, 0, 1, 2]), np.array([0, 0, 1, 1, 0]), 3)
    assert confusion.tolist() == [[2, 1, 0], [0, 1, 0], [1, 0, 0]]
    np.testing.assert_allclose(measures.recall_and_precision(confusion), [[2 / 3, 1, 0], [2 / 3, 1 / 2, 0]])


def test_efficiency_looks_at_as_many_matches_as_the_class_has_images():
    scores = np.array([[9, 0], [1, 5], [8, 9], [0, 8], [7, 7]], float)
    np.testing.assert_allclose(measures.efficiency(np.array([0, 0, 1, 1, 1]), scores), [1 / 2, 1])
