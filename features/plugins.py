"""Features from other installed packages. Whatever one of them does wrong, the rest goes on without it."""

import math
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any, get_args

from features import names
from features.descriptor import Descriptor, Distance, FeatureUnavailable

GROUP = "lookalike.features"


def find_plugins(reserved: Collection[str]) -> tuple[list[Descriptor], list[str]]:
    """The sound plug-ins, and a message for each of the others."""
    found, faults = {}, []
    for target in sorted({entry_point.value for entry_point in entry_points(group=GROUP)}):
        try:
            found[target] = _checked(_load(target), reserved)
        except (Exception, SystemExit) as error:  # A plug-in may be anyone's code.
            faults.append(f"The plug-in {target} is not used: {error!r:.300}. Mend it, or uninstall it.")
    # Neither of two namesakes is used, since the wrong one would overwrite the other's values.
    uses = Counter(descriptor.name for descriptor in found.values())
    faults += [
        f"The plug-in {target} is not used, since another is also named {descriptor.name!r}. Uninstall one."
        for target, descriptor in found.items()
        if uses[descriptor.name] > 1
    ]
    return [_by_reference(target, each) for target, each in found.items() if uses[each.name] == 1], faults


@cache
def _load(target: str) -> Any:
    return EntryPoint(name=target, value=target, group=GROUP).load()


def _checked(loaded: object, reserved: Collection[str]) -> Descriptor:
    if not isinstance(loaded, Descriptor) or loaded.kind != "vector":
        raise TypeError("The entry point must name a features.descriptor.Descriptor")
    if loaded.name in reserved:
        raise ValueError(f"The name {loaded.name} is reserved")
    if not all(re.fullmatch(names.PATTERN, word) for word in (loaded.name, loaded.version)):
        raise ValueError(f"Its name or its version is not allowed. {names.RULE}")
    if (
        not 1
        <= min(loaded.size, len(loaded.components))
        <= max(loaded.size, len(loaded.components))
        <= names.MOST_VALUES
    ):
        raise ValueError(f"It must have from 1 to {names.MOST_VALUES} values")
    if loaded.distance not in get_args(Distance) or not 0 <= loaded.weight < math.inf:
        raise ValueError("Its distance must be cosine or euclidean, and its weight at least 0")
    return loaded


def _by_reference(target: str, descriptor: Descriptor) -> Descriptor:
    calls = {part: _Call(target, descriptor.version, part) for part in ("extract", "transform", "overlay")}
    overlay = calls["overlay"] if descriptor.overlay else None
    return replace(descriptor, extract=calls["extract"], transform=calls["transform"], overlay=overlay)


@dataclass(frozen=True)
class _Call:
    """One of a plug-in's functions, by name.

    So no model is ever pickled for a cluster's worker. A worker that lacks the plug-in fails on that feature alone.
    """

    target: str
    version: str
    part: str

    def __call__(self, argument: Any) -> Any:
        try:
            descriptor = _load(self.target)
            if descriptor.version != self.version:
                raise RuntimeError(f"This machine has version {descriptor.version}, not {self.version}")
            return getattr(descriptor, self.part)(argument)
        except (FeatureUnavailable, SystemExit) as error:  # These would stop more than the one feature.
            raise RuntimeError(str(error)) from error
