"""Whether a proposed match is one: align the two pictures, and see how much of them agrees.

Either the pictures agree over most of where they overlap, or they share one solid piece, as two collages may. A
frame, a caption or a watermark in common is neither.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from retrieval.matching import geometry
from retrieval.matching.alignment import Comparison, Picture, compare, improved
from retrieval.matching.consensus import Proposal
from retrieval.matching.evidence import Evidence, centres, evidence
from retrieval.matching.match import Match
from retrieval.matching.query import Query
from retrieval.matching.windows import PITCH
from retrieval.metric import Doubles, Floats

PIXELS = 160 * 128
ROUNDS = 8
SETTLED = 1.0
"""An alignment that moves by fewer pixels than this is done."""

PROOF = 6.0
"""The least windows of proof, times the agreement. A simple shape that two pictures both happen to hold gives fewer."""
WEIGHTS, WHOLE = (3.0, 10.0), (0.56, 0.37)
"""The least agreement over the smaller picture, for a weak proposal and a strong one. Two things of much the same
outline agree about as well as a copy that is partly covered, but far fewer of their keypoints do."""
PATTERN, ALL = 0.12, 0.8
"""Pictures of less rarity than the first are a mere pattern, and must share the second of their areas."""
PIECE, SQUAT, PIECE_RARITY = 0.82, 0.42, 0.75
"""The least agreement within a piece, ratio of its sides and rarity. Lettering fails the last two."""
GATHERED = 0.6
"""The least share of all the proof that a piece holds. That of a tiled watermark is scattered."""
TONES, PHOTO, DRAWING = 2.9, 0.09, 0.25
"""A piece with so many bits of grey must cover the second of one picture. A flatter one, such as a logo, the third."""


class Aligned(NamedTuple):
    comparison: Comparison
    evidence: Evidence
    to_query: Doubles
    shares: tuple[float, float]
    """How much of the query, and of the stored picture, was compared."""

    @property
    def is_proved(self) -> bool:
        return bool(self.evidence.proof.sum() * self.comparison.sharpness * self.evidence.agreement >= PROOF)

    @property
    def rarity(self) -> float:
        return float(np.average(self.evidence.rarity, weights=self.evidence.proof))


def proved(query: Query, stored: Picture, proposal: Proposal) -> Match | None:
    if not abs(np.linalg.det(proposal.transform)) > 1e-6:
        return None
    to_query, is_negative = geometry.inverse(proposal.transform), proposal.is_negative
    whole = _aligned(query, stored, to_query, is_negative, geometry.rectangle(stored.size))
    if whole is None:
        return None
    if _is_whole(whole, proposal.weight):
        return _match(proposal.image, query, stored, whole)
    core = _core(whole)
    if core is None:
        return None
    piece = _aligned(query, stored, whole.to_query, is_negative, core)
    return _match(proposal.image, query, stored, piece) if piece and _is_piece(piece) else None


def _aligned(
    query: Query, stored: Picture, to_query: Doubles, is_negative: bool, within: Doubles
) -> Aligned | None:
    """Improve the fit for as long as more of the pictures comes to agree."""
    best, support = None, 0.0
    for _ in range(ROUNDS):
        comparison = compare(query.picture, stored, to_query, is_negative, PIXELS, within)
        if comparison is None:
            break
        found = evidence(comparison, query)
        before, support = support, float(found.support.sum())
        if found.proof.sum() < 1 or support < 0.9 * before:
            break
        to_query, movement = improved(comparison, (found.rarity / found.rarity.max()) ** 2)
        query_share = (
            geometry.area(geometry.moved(comparison.overlap, comparison.to_query)) / query.picture.size.prod()
        )
        shares = query_share, geometry.area(comparison.overlap) / stored.size.prod()
        best = Aligned(comparison, found, to_query if movement < SETTLED else comparison.to_query, shares)
        if movement < SETTLED or support < 1.03 * before:
            break
    return best


def _is_whole(found: Aligned, weight: float) -> bool:
    is_distinct = found.rarity >= PATTERN or min(found.shares) >= ALL
    agreement = found.evidence.agreement * max(found.shares) ** 1.5
    return found.is_proved and is_distinct and bool(agreement >= np.interp(weight, WEIGHTS, WHOLE))


def _core(found: Aligned) -> Doubles | None:
    """The convex outline, in the stored picture, of the connected windows that hold the most proof."""
    worth = found.evidence.proof * found.evidence.rarity**2
    agrees = (found.evidence.support > 0.35).astype(np.uint8)
    labels = cv2.connectedComponents(agrees, connectivity=4)[1].ravel()
    proofs = np.bincount(labels, (worth * agrees).ravel())
    if proofs.max() < max(PROOF, GATHERED * worth.sum()):
        return None
    half = np.diag(found.comparison.canvas)[:2] * PITCH / 2
    points = centres(found.comparison)[labels == proofs.argmax(), None] + geometry.rectangle(2 * half) - half
    return np.asarray(cv2.convexHull(points.reshape(-1, 2).astype(np.float32))[:, 0], np.float64)


def _is_piece(found: Aligned) -> bool:
    sides = cv2.minAreaRect(found.comparison.overlap.astype(np.float32))[1]
    is_photo = min(map(_tones, found.comparison.greys)) >= TONES
    return (
        found.is_proved
        and found.evidence.agreement >= PIECE
        and found.rarity >= PIECE_RARITY
        and min(sides) >= SQUAT * max(sides)
        and max(found.shares) >= (PHOTO if is_photo else DRAWING)
    )


def _tones(greys: Floats) -> float:
    """The entropy in bits of the grey levels, in 16 steps between the darkest and the lightest."""
    counts = np.histogram(greys, 16, tuple(np.percentile(greys, (2, 98))))[0]
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum())


def _match(image: int, query: Query, stored: Picture, found: Aligned) -> Match:
    to_query = geometry.scaling(*1 / query.picture.size) @ found.to_query @ geometry.scaling(*stored.size)
    outline = (found.comparison.overlap / stored.size).clip(0, 1)
    query_outline = geometry.moved(outline, to_query).clip(0, 1)
    score = round(min(1.0, math.sqrt(found.evidence.agreement * math.prod(found.shares))), 3)
    return Match(image, score, geometry.inverse(to_query), query_outline, outline)
