import numpy as np
import pytest
from scipy.spatial.distance import cdist

from features.structure.grouping import group
from features.structure.lines import end_points, longer_lines
from features.structure.proximity import near_pairs


def lines_between(*ends):
    start, stop = np.array(ends, float).reshape(-1, 2, 2).transpose(1, 0, 2)
    length = np.hypot(*(stop - start).T)[:, None]
    return np.hstack([(start + stop) / 2, (stop - start) / length, length])


def test_the_grid_finds_the_same_pairs_as_all_distances():
    rng = np.random.default_rng(0)
    centres, points = rng.uniform(-30, 430, (2, 300, 2))
    reach = rng.exponential(30, 300)
    expected = np.argwhere(cdist(centres, points) <= reach[:, None])
    assert sorted(near_pairs(centres, reach, points).tolist()) == expected.tolist()


def test_dashes_merge_into_one_line_whatever_their_order_and_direction():
    dashes = lines_between((50, 50, 56, 53), (76, 63, 66, 58), (58, 54, 64, 57))
    np.testing.assert_allclose(sorted(end_points(longer_lines(dashes)).tolist()), [[50, 50], [76, 63]])


@pytest.mark.parametrize(
    "other", [(56, 10, 90, 10), (52, 13, 90, 13), (52, 10, 62, 12)], ids=["gap", "offset", "angle"]
)
def test_segments_that_do_not_continue_each_other_stay_apart(other):
    assert len(longer_lines(lines_between((10, 10, 50, 10), other))) == 2


def test_hatching_does_not_chain_into_one_line():
    assert len(longer_lines(lines_between(*((10, y, 90, y) for y in range(30))))) >= 10


def test_short_lines_are_dropped():
    assert len(longer_lines(lines_between((10, 10, 16, 10)))) == 0


@pytest.mark.parametrize(
    ("other", "junctions"),
    [((51, 52, 56, 90), 1), ((51, 52, 80, 90), 0), ((50, 56, 50, 90), 0), ((70, 51, 70, 90), 0)],
    ids=["L", "acute", "apart", "T"],
)
def test_an_l_is_two_ends_that_meet_squarely(other, junctions):
    assert len(group(lines_between((50, 50, 90, 50), other)).l_junctions) == junctions


@pytest.mark.parametrize(("tip", "junctions"), [(90, [[1, 0, 2]]), (10, [])], ids=["U", "Z"])
def test_a_u_has_both_arms_on_one_side(tip, junctions):
    lines = lines_between((50, 50, 90, 50), (50, 50, 50, 90), (90, tip, 90, 50))
    assert group(lines).u_junctions.tolist() == junctions


@pytest.mark.parametrize(
    ("other", "parallel", "grouped"),
    [
        ((55, 45, 95, 85), True, True),
        ((90, 50, 130, 90), True, True),
        ((100, 105, 140, 145), True, False),
        ((55, 45, 65, 55), False, False),
        ((55, 45, 95, 75), False, False),
        ((250, 50, 290, 90), False, False),
    ],
    ids=["beside", "sheared", "no overlap", "short", "tilted", "far"],
)
def test_parallel_lines_group_when_they_overlap(other, parallel, grouped):
    grouping = group(lines_between((50, 50, 90, 90), other))
    assert len(grouping.parallels) == parallel
    assert (grouping.groups >= 0).tolist() == [grouped] * 2


def test_one_enclosed_member_makes_its_whole_group_significant():
    corner = [(10, 10, 110, 10), (10, 10, 10, 110)]
    reaching_in = [(x, 50, x, 70) for x in (100, 130, 160)]
    outside = [(x, 250, x, 270) for x in (100, 130)]
    grouping = group(lines_between(*corner, *reaching_in, *outside))
    assert np.flatnonzero(grouping.significant).tolist() == [2, 3, 4]
    assert grouping.groups[5] == grouping.groups[6] not in (-1, grouping.groups[2])
