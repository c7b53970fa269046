"""The affine map on which most pairs of keypoints agree.

One pair already gives a shift, a turn and a zoom. So each of the best pairs is tried as a seed, and the map is
then fitted to those that agree with it (Philbin et al. 2007).
"""

from typing import NamedTuple

import numpy as np

from retrieval.compiled import compiled
from retrieval.matching.votes import COS, QUERY_X, QUERY_Y, SIN, SIZE, WEIGHT, Votes, X, Y
from retrieval.metric import Doubles, Floats, Ids

SEEDS = 32
DRIFTS = (0.3, 0.18, 0.1, 0.1)
"""How far a pair may lie from where the map puts it, as a share of its distance from the map's centre: for a seed,
and then after each fit."""
PLACE = 0.012
"""What is allowed besides, for the rounding of stored places."""
TURN = 0.45
"""How far a pair's own turn and zoom may lie from the map's, as a share of the latter."""
WAYS = 2
"""Maps to find for each ballot. The first may be that of a shared watermark, and the second that of the picture."""
FAINTEST = 0.5
"""The least weight of a proposal that is worth a look."""


class Proposal(NamedTuple):
    """A guess at how the query lies on a stored image."""

    image: int
    weight: float
    transform: Doubles
    """3×3, in fractions of each picture's longer side."""
    is_negative: bool


class _Map(NamedTuple):
    """It takes the query's point (u, v) to (x, y), and a step from there through the matrix [[a, b], [c, d]]."""

    u: np.float32
    v: np.float32
    x: np.float32
    y: np.float32
    a: np.float32
    b: np.float32
    c: np.float32
    d: np.float32


def proposals(votes: Votes, views: Doubles, most: int) -> list[Proposal]:
    """The strongest first, and then the oldest. `views` take the query to each of its views."""
    weights, maps = _agreements(votes.starts, votes.pairs)
    order = np.lexsort((votes.images.repeat(WAYS), -weights.ravel()))
    best = order[weights.flat[order] >= FAINTEST][:most]
    ballots, ways = np.divmod(best, WAYS)
    transforms = maps[ballots, ways] @ views[votes.views[ballots]]
    negatives = votes.negatives[ballots].astype(bool).tolist()
    return list(
        map(Proposal, votes.images[ballots].tolist(), weights.flat[best].tolist(), transforms, negatives)
    )


@compiled
def _agreements(starts: Ids, pairs: Floats) -> tuple[Doubles, Doubles]:
    """A weight and a matrix for each ballot and way."""
    totals, matrices = np.zeros((len(starts) - 1, WAYS)), np.zeros((len(starts) - 1, WAYS, 3, 3))
    free, agreeing = _shared(starts, pairs), np.empty(pairs.shape[1], np.float32)
    counted = np.zeros((256, 256), np.int32)
    for n in range(len(starts) - 1):
        first, end = starts[n], starts[n + 1]
        for way in range(WAYS):
            best, best_weight = _seeded(pairs, first), 0.0
            stride = (end - first + SEEDS - 1) // SEEDS
            for run in range(first, end, stride):
                seed = run
                for i in range(run, min(run + stride, end)):
                    seed = i if free[i] > free[seed] else seed
                weight = _support(pairs, free, first, end, _seeded(pairs, seed), DRIFTS[0], agreeing)
                if weight > max(best_weight, 1.01 * free[seed]):  # one pair alone shows nothing
                    best, best_weight = _seeded(pairs, seed), weight
            if best_weight < FAINTEST:
                break
            for fit, drift in enumerate(DRIFTS):
                best = _fitted(pairs, agreeing, first, end) if fit else best
                _support(pairs, free, first, end, best, drift, agreeing)
            last = first - 1
            for i in range(first, end):
                if agreeing[i] > 0:  # a point of either picture counts once
                    free[i], spot = 0, (int(pairs[Y, i] * 256), int(pairs[X, i] * 256))
                    if counted[spot] != n + 1 and (last < first or pairs[QUERY_X, i] != pairs[QUERY_X, last]):
                        totals[n, way] += agreeing[i]
                        counted[spot], last = n + 1, i
            u, v, x, y, a, b, c, d = best
            for i, value in enumerate((a, b, x - a * u - b * v, c, d, y - c * u - d * v)):
                matrices[n, way, i // 3, i % 3] = value
            matrices[n, way, 2, 2] = 1
    return totals, matrices


@compiled
def _shared(starts: Ids, pairs: Floats) -> Floats:
    """The weights, with a keypoint that has several partners in one image sharing its weight among them."""
    weights: Floats = pairs[WEIGHT].copy()
    for n in range(len(starts) - 1):
        first, total = starts[n], np.float32(0)
        for i in range(starts[n], starts[n + 1]):
            total += weights[i]
            if i + 1 == starts[n + 1] or pairs[QUERY_X, i + 1] != pairs[QUERY_X, i]:
                for partner in range(first, i + 1):
                    weights[partner] *= weights[partner] / total
                first, total = i + 1, np.float32(0)
    return weights


@compiled
def _seeded(pairs: Floats, i: int) -> _Map:
    cos, sin = pairs[COS, i], pairs[SIN, i]
    return _Map(pairs[QUERY_X, i], pairs[QUERY_Y, i], pairs[X, i], pairs[Y, i], cos, -sin, sin, cos)


@compiled
def _support(
    pairs: Floats, free: Floats, first: int, end: int, map: _Map, drift: float, agreeing: Floats
) -> float:
    """Fill `agreeing` with each pair's free weight, times how well it agrees with a map. Returns their sum."""
    half, slack = np.float32(0.5), np.float32(drift * drift)
    cos, sin = half * (map.a + map.d), half * (map.c - map.b)
    turn, total = np.float32(TURN * TURN) * (cos * cos + sin * sin), np.float32(0)
    for i in range(np.uint64(first), np.uint64(end)):
        u, v = pairs[QUERY_X, i] - map.u, pairs[QUERY_Y, i] - map.v
        x, y = pairs[X, i] - map.x, pairs[Y, i] - map.y
        dx, dy = map.a * u + map.b * v - x, map.c * u + map.d * v - y
        dcos, dsin, near = pairs[COS, i] - cos, pairs[SIN, i] - sin, np.float32(PLACE) + pairs[SIZE, i]
        closeness = np.float32(1) - (dx * dx + dy * dy) / (near * near + slack * (x * x + y * y))
        is_close = (closeness > 0) & (dcos * dcos + dsin * dsin < turn)
        agreeing[i] = free[i] * closeness * closeness if is_close else np.float32(0)
        total += agreeing[i]
    return float(total)


@compiled
def _fitted(pairs: Floats, weights: Floats, first: int, end: int) -> _Map:
    """Weighted least squares.

    Each pair also stands for a small turned cross, so that a few pairs, or some along a line, still fix the map.
    """
    total = mean_u = mean_v = mean_x = mean_y = np.float32(0)
    for i in range(np.uint64(first), np.uint64(end)):
        weight = weights[i]
        total += weight
        mean_u, mean_v = mean_u + weight * pairs[QUERY_X, i], mean_v + weight * pairs[QUERY_Y, i]
        mean_x, mean_y = mean_x + weight * pairs[X, i], mean_y + weight * pairs[Y, i]
    mean_u, mean_v, mean_x, mean_y = mean_u / total, mean_v / total, mean_x / total, mean_y / total
    uu = uv = vv = xu = xv = yu = yv = np.float32(0)
    for i in range(np.uint64(first), np.uint64(end)):
        weight, cos, sin = weights[i], pairs[COS, i], pairs[SIN, i]
        u, v = pairs[QUERY_X, i] - mean_u, pairs[QUERY_Y, i] - mean_v
        x, y = pairs[X, i] - mean_x, pairs[Y, i] - mean_y
        arm = np.float32(4) * pairs[SIZE, i] * pairs[SIZE, i] / (cos * cos + sin * sin)
        uu, uv, vv = uu + weight * (u * u + arm), uv + weight * u * v, vv + weight * (v * v + arm)
        xu, xv = xu + weight * (x * u + arm * cos), xv + weight * (x * v - arm * sin)
        yu, yv = yu + weight * (y * u + arm * sin), yv + weight * (y * v + arm * cos)
    determinant = uu * vv - uv * uv
    a, b = (xu * vv - xv * uv) / determinant, (xv * uu - xu * uv) / determinant
    c, d = (yu * vv - yv * uv) / determinant, (yv * uu - yu * uv) / determinant
    return _Map(mean_u, mean_v, mean_x, mean_y, a, b, c, d)
