"""What a file system says of a file, by which a change is noticed without reading it."""

import os
from typing import NamedTuple

STORABLE = 2**63 - 1
"""Shares invent inode numbers, and broken clocks times, that a database's integers cannot hold."""


class Stamp(NamedTuple):
    size: int
    modified_ns: int
    changed_ns: int
    """Unlike the time of modification, no program can set it back. It is 0 if it was not recorded."""
    inode: int

    def shows_no_change(self, later: "Stamp") -> bool:
        """The inode is left out, since FAT and many shares number their files anew at each mount."""
        return (
            self.size == later.size
            and self.modified_ns == later.modified_ns
            and self.changed_ns in (later.changed_ns, 0)
        )

    @property
    def kept_by_renaming(self) -> tuple[int, int]:
        return self.inode, self.modified_ns


def stamp_of(status: os.stat_result) -> Stamp:
    return Stamp(
        status.st_size,
        status.st_mtime_ns & STORABLE,
        status.st_ctime_ns & STORABLE,
        status.st_ino & STORABLE,
    )
