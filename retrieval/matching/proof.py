"""Whether a proposed match is one.

Either the pictures agree over much of the smaller one, or they share one solid piece, as two collages may. A frame,
a caption or a watermark in common is neither.
"""

import math

import cv2
import numpy as np

from retrieval.matching import geometry
from retrieval.matching.alignment import Picture
from retrieval.matching.consensus import Proposal
from retrieval.matching.evidence import blank_share, centres, own_edges
from retrieval.matching.fitting import Fit, fitted
from retrieval.matching.match import Match
from retrieval.matching.query import Query
from retrieval.matching.windows import PITCH
from retrieval.metric import Doubles, Floats

LEAST_PROOF = 6.0
"""In windows. A simple shape that two pictures both happen to hold gives fewer."""

WHOLE_AGREEMENT = {3.0: 0.56, 10.0: 0.37}
"""The least, by the weight of the proposal. Two things of much the same outline agree about as well as a copy that
is partly covered, but far fewer of their keypoints do."""
PLAIN_DETAIL = 0.8
PLAIN_AGREEMENT, PLAIN_AGREEMENT_ON_PATTERN = 0.47, 0.65
"""A frame can outweigh the plain things inside it, so a middle with little detail must agree by itself too."""
PLAIN_GROUND, PATTERNED_GROUND = 0.25, 0.35
"""A ground says nothing if this share of the windows is blank, or if what agrees is less rare than this."""
OWN_EDGES, CLEAR_AGREEMENT = 0.002, 0.8
"""On such a ground, a caption adds edges to one picture only. If each has its own, to this share of the support,
they are two things under one caption, unless the rest agrees clearly."""
PATTERN_RARITY = 0.12
PATTERN_SHARE = 0.8
"""Pictures that are nothing but a pattern match only if this much of each is shared."""

PIECE_WINDOW = 0.35
"""The least support of a window that is part of a piece."""
PIECE_GATHERS = 0.6
"""The least share of all the proof that lies in a piece. That of a tiled watermark is scattered."""
PIECE_AGREEMENT = 0.82
PIECE_RARITY = 0.75
PIECE_SHAPE = 0.42
"""The least ratio of a piece's sides. A line or two of lettering is thinner."""
PHOTO_TONES = 2.9
"""A photo has at least so many bits of grey, and a logo or a drawing has fewer."""
PHOTO_SHARE = 0.09
DRAWING_SHARE = 0.5
"""The least that a piece of each kind covers of either picture. A block of text is a drawing too."""


def proved(query: Query, stored: Picture, proposal: Proposal) -> Match | None:
    if not abs(np.linalg.det(proposal.transform)) > 1e-6:  # The map is flat, or is not a number.
        return None
    to_query, is_negative = geometry.inverse(proposal.transform), proposal.is_negative
    whole = fitted(query, stored, to_query, is_negative, geometry.rectangle(stored.size))
    if whole is None:
        return None
    if _is_whole(whole, proposal.weight):
        return _match(proposal.image, query, stored, whole)
    outline = _best_piece(whole)
    if outline is None:
        return None
    piece = fitted(query, stored, whole.to_query, is_negative, outline)
    return _match(proposal.image, query, stored, piece) if piece and _is_piece(piece) else None


def _is_beyond_chance(fit: Fit) -> bool:
    return bool(fit.evidence.proof.sum() * fit.comparison.sharpness * fit.evidence.agreement >= LEAST_PROOF)


def _is_whole(fit: Fit, weight: float) -> bool:
    if fit.rarity < PATTERN_RARITY and min(fit.shares) < PATTERN_SHARE:
        return False
    if _are_two_plain_things(fit):
        return False
    needed = np.interp(weight, list(WHOLE_AGREEMENT), list(WHOLE_AGREEMENT.values()))
    return _is_beyond_chance(fit) and bool(fit.evidence.agreement * max(fit.shares) ** 1.5 >= needed)


def _are_two_plain_things(fit: Fit) -> bool:
    """Whether it is only their frame, watermark or wording that agrees."""
    detail, agreement = fit.evidence.in_the_middle()
    is_on_pattern = fit.rarity < PATTERNED_GROUND
    needed = PLAIN_AGREEMENT_ON_PATTERN if is_on_pattern else PLAIN_AGREEMENT
    if detail < PLAIN_DETAIL and agreement < needed:
        return True
    if fit.evidence.agreement >= CLEAR_AGREEMENT:
        return False
    has_ground = is_on_pattern or blank_share(fit.comparison) > PLAIN_GROUND
    return has_ground and own_edges(fit.comparison) > OWN_EDGES * float(fit.evidence.support.sum())


def _best_piece(fit: Fit) -> Doubles | None:
    """The convex outline, in the stored picture, of the connected windows that hold the most proof."""
    worth = fit.evidence.proof * fit.evidence.rarity**2
    agrees = (fit.evidence.support > PIECE_WINDOW).astype(np.uint8)
    pieces = cv2.connectedComponents(agrees, connectivity=4)[1].ravel()
    proofs = np.bincount(pieces, (worth * agrees).ravel())
    if proofs.max() < max(LEAST_PROOF, PIECE_GATHERS * worth.sum()):
        return None
    pitch = np.diag(fit.comparison.canvas)[:2] * PITCH
    corners = centres(fit.comparison)[pieces == proofs.argmax(), None] + geometry.rectangle(pitch) - pitch / 2
    return np.asarray(cv2.convexHull(corners.reshape(-1, 2).astype(np.float32))[:, 0], np.float64)


def _is_piece(fit: Fit) -> bool:
    sides = cv2.minAreaRect(fit.comparison.overlap.astype(np.float32))[1]
    is_photo = min(map(_tones, fit.comparison.greys)) >= PHOTO_TONES
    return (
        _is_beyond_chance(fit)
        and fit.evidence.agreement >= PIECE_AGREEMENT
        and fit.rarity >= PIECE_RARITY
        and min(sides) >= PIECE_SHAPE * max(sides)
        and max(fit.shares) >= (PHOTO_SHARE if is_photo else DRAWING_SHARE)
    )


def _tones(greys: Floats) -> float:
    """The entropy in bits of the grey levels, in 16 steps between the darkest and the lightest."""
    counts = np.histogram(greys, 16, tuple(np.percentile(greys, (2, 98))))[0]
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum())


def _match(image: int, query: Query, stored: Picture, fit: Fit) -> Match:
    to_query = geometry.scaling(*1 / query.picture.size) @ fit.to_query @ geometry.scaling(*stored.size)
    outline = (fit.comparison.overlap / stored.size).clip(0, 1)
    query_outline = geometry.moved(outline, to_query).clip(0, 1)
    score = min(1.0, math.sqrt(fit.evidence.agreement * math.prod(fit.shares)))
    return Match(image, round(score, 3), geometry.inverse(to_query), query_outline, outline)
