"""What a file says about itself: when it was taken, with what, by whom, and of what."""

import json

from features.decode import READING
from features.descriptor import Record
from features.facts.fields import Facts, read_facts
from features.frame import Frame

__all__ = ["FACTS", "Facts", "read_facts"]


def _extract(frame: Frame) -> bytes:
    return json.dumps(read_facts(frame.file), ensure_ascii=False).encode()


FACTS = Record(name="facts", kind="facts", version=f"1.{READING}", label="Facts", extract=_extract)
