"""The proof that two pictures are copies: a quick look at their thumbnails, then a close one at their originals."""

from typing import NamedTuple

import numpy as np

from retrieval.duplicates import layout
from retrieval.duplicates.alignment import at_one_scale, laid_over, refined
from retrieval.duplicates.boxes import WHOLE, Box, Pixels, grey_of, turned
from retrieval.duplicates.difference import differences, faint_difference, print_difference
from retrieval.duplicates.lettering import lettering_of
from retrieval.duplicates.proposals import Proposal
from retrieval.duplicates.styles import Style
from retrieval.duplicates.thumbnails import Thumbnail
from retrieval.duplicates.tones import LitPair, in_one_light, unclipped_share

COARSE_STEPS = ((1000, 0.15), (8000, 0.06))
"""The pixels at which pictures are first aligned, and the share of variance that may then be left unexplained."""
LEAST_OVERLAP = 0.05
"""An alignment that leaves less of either picture in common has gone astray."""
MOST_PIXELS = 4_000_000
"""Larger originals are compared at this size, at which small print on a scanned page is still legible."""
THUMBNAIL_ALLOWANCE = 1.3
"""Thumbnails are compressed once more, and only need to turn away what is plainly different."""
BLENDED_EDGE = 2
"""So many of a copy's outermost pixels are blended with its frame, or with what was trimmed off."""
MOST_STRETCH = {Style.PHOTO: 1.8, Style.CUTOUT: 1.03, Style.DOCUMENT: 1.03, Style.SYMBOL: 1.02}


class Fit(NamedTuple):
    """How a new picture, once turned, lies on a known one. Boxes are in fractions of the known one."""

    turn: int
    place: Box
    compared: Box
    style: Style
    pixel_ratio: float
    """The new picture's pixels over the known one's, without frames or what brightening has burnt out."""
    least_pixels: float
    """How many the coarser file has for the whole of the known picture."""
    distance: float
    """Of several pictures that fit, the likeliest source of a copy has the least."""


def fit(known: Thumbnail, new: Thumbnail, proposal: Proposal) -> Fit | None:
    """How the pictures lie on each other, or None if their thumbnails already show that they are not copies."""
    new = new.turned(proposal.turn)
    place = _place(known, new, proposal)
    if place is None:
        return None
    new_content = new.content.outside(place)
    style = min(known.style, new.style)
    across, down = (new.size[0] / place.width / known.size[0], new.size[1] / place.height / known.size[1])
    rounding = 1.5 / min(*new.size, *known.size)
    if abs(np.log(across / down)) > np.log(MOST_STRETCH[style]) + rounding:
        return None
    if style is Style.SYMBOL and (proposal.turn or place.departure > layout.SLIVER):
        return None
    if not layout.is_trim_or_frame(known.content, new_content, place):
        return None
    if layout.has_caption(known.grey, new_content) or layout.has_caption(
        new.grey, known.content.within(place)
    ):
        return None

    first, second = at_one_scale(known.rgb, new.rgb, place, MOST_PIXELS)
    second = laid_over(first, second, place)
    compared = layout.inside_unlike_frames(
        first, second, place.overlap(WHOLE), known.content.hull(new_content)
    )
    lit = _cut_and_lit(first, second, compared, style)
    difference = _difference(lit, THUMBNAIL_ALLOWANCE)
    if difference > THUMBNAIL_ALLOWANCE:
        return None
    extent_ratio = layout.extent(new_content, compared) / layout.extent(known.content, compared)
    pixel_ratio = across * down * extent_ratio
    if lit.change:
        part = compared.slices(first.shape)
        pixel_ratio *= unclipped_share(second[part]) / unclipped_share(first[part])
    # Ten grey levels of relighting, or a tenth of the area trimmed, count as much as a typical copy's difference.
    # So does a frame of a third of a side.
    distance = difference + 0.03 * lit.change + 3 * abs(extent_ratio - 1) + place.departure
    least_pixels = known.size[0] * known.size[1] * min(across * down, 1)
    return Fit(proposal.turn, place, compared, style, pixel_ratio, least_pixels, distance)


def are_copies(known: Pixels, new: Pixels, fit: Fit) -> bool:
    """The verdict on two RGB originals, at the finest scale that both have."""
    new = turned(new, fit.turn)
    first, second = at_one_scale(known, new, fit.place, MOST_PIXELS)
    # The thumbnails give the place to a pixel or two. Unlike tones would bias the rest, so they are matched first.
    lit = _cut_and_lit(first, laid_over(first, second, fit.place), fit.compared, fit.style)
    shift, _ = refined(grey_of(lit.first), grey_of(lit.second), WHOLE, WHOLE)
    if shift != WHOLE:
        cut = fit.compared.on_pixels(first.shape, BLENDED_EDGE)
        place = fit.place.within(cut).outside(shift).outside(cut)
        fit = fit._replace(place=place, compared=fit.compared.overlap(place))
        lit = _cut_and_lit(first, laid_over(first, second, place), fit.compared, fit.style)
    limit = _allowance(fit, first.shape[0] * first.shape[1])
    if _difference(lit, limit) > limit:
        return False
    if fit.style < Style.DOCUMENT and faint_difference(*lit) > 1:
        return False

    # The finer original shows where there is print, which may be only a blur in the other.
    known_scale, new_scale = len(first) / len(known), len(second) / len(new)
    finer, finer_place = (known, WHOLE) if known_scale <= new_scale else (new, fit.place)
    lettering = lettering_of(grey_of(finer))
    if lettering is None:
        return True
    mask = laid_over(first, lettering.mask, finer_place)[fit.compared.slices(first.shape, BLENDED_EDGE)]
    return print_difference(lit.first, lit.second, mask) < lettering.least_change(min(known_scale, new_scale))


def _allowance(fit: Fit, pixels: int) -> float:
    if fit.style is Style.DOCUMENT:
        # A comma can matter here, so a badly compressed copy is left out sooner than that of a photo.
        # At half the size, little is left of that comma.
        allowance = 0.7 if 0.4 < fit.pixel_ratio < 2.5 else 0.55
        # Where both files had to be reduced, their finest print has faded, and so has their noise.
        return allowance * float(min(pixels / fit.least_pixels, 1) ** 0.33)
    # The more blocks there are, the worse the worst one is by chance: up to 1.3 at the largest size.
    return 1 + 0.075 * max(float(np.log2(pixels / 250_000)), 0)


def _place(known: Thumbnail, new: Thumbnail, proposal: Proposal) -> Box | None:
    """Starts by laying the views that agreed on each other, and refines that from coarse to fine."""
    known_view = known.content if proposal.other_view else WHOLE
    new_view = new.content if proposal.own_view else WHOLE
    place = WHOLE.within(new_view).outside(known_view)
    if place.departure < 0.03 and abs(new.brightness - known.brightness) > 0.06 * known.brightness:
        # Clipped highlights move the edges that they touch, unless both pictures have them.
        if known.brightness < new.brightness:
            known = known.lit_like(new)
        else:
            new = new.lit_like(known)
    for pixels, most_unexplained in COARSE_STEPS:
        pair = at_one_scale(known.coarse, new.coarse, place, pixels / known_view.area)
        place, unexplained = refined(*pair, place, known_view.overlap(new_view.outside(place)))
        if unexplained > most_unexplained or place.overlap(WHOLE).area < LEAST_OVERLAP * max(place.area, 1):
            return None
    if place == WHOLE:
        return place
    pair = at_one_scale(known.grey, new.grey, place, MOST_PIXELS)
    place, _ = refined(*pair, place, known_view.overlap(new_view.outside(place)))
    # Most copies show the whole picture. That is a better guess than one that is under a pixel from it.
    return WHOLE if place.departure < 0.002 else place


def _cut_and_lit(first: Pixels, second: Pixels, compared: Box, style: Style) -> LitPair:
    rows, columns = compared.slices(first.shape, BLENDED_EDGE)
    return in_one_light(first[rows, columns], second[rows, columns], style)


def _difference(pair: LitPair, limit: float) -> float:
    """The worst difference, or the first that is found past `limit`."""
    worst = 0.0
    for difference in differences(*pair):
        worst = max(worst, difference)
        if worst > limit:
            break
    return worst
