import random

import numpy as np
import pytest

from retrieval.grouping import Grouping, best_of_groups
from retrieval.scan.index import Neighbours

SIZE = 400


def grouping_of(groups, left_out=()):
    def members(taken):
        return np.array([i for i in groups if not set(groups[i]).isdisjoint(taken)], np.int64)

    return Grouping(lambda ids: {i: groups[i] for i in ids.tolist()}, members, left_out=left_out)


def retriever(order, passes):
    def retrieve(count, allowed):
        passes.append(count)
        ids = np.array([i for i in order if allowed[i]][:count], np.int64)
        return Neighbours(ids, ids / 2)

    return retrieve


@pytest.mark.parametrize("seed", range(30))
def test_batches_give_what_one_walk_down_the_whole_ranking_does(seed):
    rng = random.Random(seed)
    order, query = rng.sample(range(SIZE), SIZE), rng.randrange(SIZE)
    kinds = rng.choice([3, 30, 300])
    values = {i: rng.sample(range(kinds), rng.choice([0, 2] + [1] * 20)) for i in order}
    copies = {i: [rng.randrange(SIZE // 2)] for i in order}
    allowed = np.array([rng.random() < 0.8 for _ in order])

    expected = []
    for i in order:
        shares_value = any(set(values[i]) & set(values[other]) for other in [query, *expected])
        if allowed[i] and not shares_value and all(copies[i] != copies[other] for other in expected):
            expected.append(i)
    groupings = [grouping_of(values, [query]), grouping_of(copies)]
    for count in (1, 7, 40, 500):
        found = best_of_groups(retriever(order, []), count, allowed.copy(), groupings)
        assert found.ids.tolist() == (2 * found.distances).tolist() == expected[:count]


def test_a_huge_group_costs_one_more_pass():
    groups, passes = {i: [max(i, SIZE - 10)] for i in range(SIZE)}, []
    found = best_of_groups(retriever(range(SIZE), passes), 3, np.ones(SIZE, bool), [grouping_of(groups)])
    assert (found.ids.tolist(), len(passes)) == ([0, SIZE - 9, SIZE - 8], 2)
