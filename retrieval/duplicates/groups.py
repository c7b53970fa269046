"""Finding a new picture's group.

Each group has a leader, its best copy, and every other member is proved against that leader. Members are never
compared with each other, so similar pictures cannot chain, and a small copy that fits two forms cannot join them.
"""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from retrieval.duplicates.keeper import is_better
from retrieval.duplicates.proof import Fit, fit
from retrieval.duplicates.proposals import Proposal, Proposals
from retrieval.duplicates.thumbnails import Thumbnail
from retrieval.metric import Floats

CROWD = 48
"""With this many leaders within reach, as among the frames of a webcam, only those that stand out are tried."""
STANDING_OUT, NEAREST_STANDING_OUT = 0.35, 0.75
"""A leader stands out within this share of the crowd's distance, and the nearest within this of the second's."""
MOST_FITS, MOST_FITS_IN_A_CROWD = 16, 4
ALWAYS_TRIED, CLOSE, AS_NEAR = 3, 0.3, 1.2
"""Past the first few, a leader is tried if it is close, or about as near as the nearest, as variants are."""
MOST_FAILED_PROOFS = 4


class Pictures(Protocol):
    """Where pictures come from, by id."""

    def thumbnail(self, id: int) -> Thumbnail | None:
        """None for a picture that must not be grouped by its looks."""

    def quality(self, id: int) -> float: ...

    def are_copies(self, known: int, new: int, fit: Fit) -> bool:
        """The verdict on their originals."""


class Copy(NamedTuple):
    id: int
    pixel_ratio: float
    """The new picture's pixels over this one's."""


class Placing(NamedTuple):
    leader: Copy | None
    """The leader that the new picture follows, or None if it leads."""
    displaced: list[Copy]
    """Former leaders that now follow the new picture. Their members have to be placed again."""


def place(
    new: int, spectra: Floats, leaders: Proposals, pictures: Pictures, *, may_displace: bool = True
) -> Placing:
    """Compare a picture with a bounded number of leaders. Nothing is changed."""
    copies = _copies(new, _worth_trying(leaders.near(spectra, CROWD)), pictures)
    closest = next(copies, None)
    if closest is None:
        return Placing(None, [])
    quality = pictures.quality(new)

    def may_follow(copy: Copy) -> bool:
        return not is_better(1 / copy.pixel_ratio, pictures.quality(copy.id), quality)

    if not may_displace or not may_follow(closest):
        return Placing(closest, [])
    # The new picture may be what several groups were lacking, as the whole is to two trims or two frames.
    others = [copy for copy in copies if may_follow(copy)]
    if others or is_better(closest.pixel_ratio, quality, pictures.quality(closest.id)):
        return Placing(None, [closest, *others])
    return Placing(closest, [])


def _worth_trying(proposals: list[Proposal]) -> list[Proposal]:
    if len(proposals) <= ALWAYS_TRIED:
        return proposals
    if len(proposals) < CROWD:
        reach = max(CLOSE, AS_NEAR * proposals[0].distance)
        further = [proposal for proposal in proposals[ALWAYS_TRIED:MOST_FITS] if proposal.distance < reach]
        return proposals[:ALWAYS_TRIED] + further
    nearest, second, *_, farthest = proposals
    near = [proposal for proposal in proposals if proposal.distance <= STANDING_OUT * farthest.distance]
    if not near and nearest.distance <= NEAREST_STANDING_OUT * second.distance:
        return [nearest]
    return near[:MOST_FITS_IN_A_CROWD]


def _copies(new: int, proposals: list[Proposal], pictures: Pictures) -> Iterator[Copy]:
    """The proved copies, beginning with the one whose thumbnail is most like the new picture's."""
    thumbnail = pictures.thumbnail(new) if proposals else None
    if thumbnail is None:
        return
    fits = {}
    for proposal in proposals:
        known = pictures.thumbnail(proposal.id)
        if known and (found := fit(known, thumbnail, proposal)):
            fits[proposal.id] = found
    failures = 0
    for id in sorted(fits, key=lambda id: fits[id].distance):
        if pictures.are_copies(id, new, fits[id]):
            yield Copy(id, fits[id].pixel_ratio)
        else:
            failures += 1
        if failures == MOST_FAILED_PROOFS:
            return
