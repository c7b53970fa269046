"""Names for files that have the same bytes and the same path below two folders."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from app import limits
from app.services.collection import Change
from app.services.shapes import path_as_text
from app.store import images, sources
from app.store.sources import Source


def fitted(name: str) -> str:
    return name[-limits.NAME_LENGTH :]


def tell_apart(change: Change, hashes: Collection[str], names: Collection[str] | None = None) -> None:
    """Such files gain their folder's name, and lose it when only one is left. A name that a user gave stays."""
    rows = [row for row in sources.with_bytes(change.db, hashes, names) if row.state == "present"]
    stored = images.by_ids(change.db, [row.image_id for row in rows if row.image_id])
    namesakes: dict[tuple[str, str], dict[int, Source]] = defaultdict(dict)
    for row in rows:
        image = stored.get(row.image_id or 0)
        if image and image.path in (row.path, None):
            namesakes[row.sha256, row.name].setdefault(image.id, row)

    renamed = []
    for (_, plain_name), group in namesakes.items():
        paths = [path_as_text(row.path) for row in group.values()]
        for image_id, path, name in zip(group, paths, distinct_names(plain_name, paths), strict=True):
            image = stored[image_id]
            is_from_path = path.endswith(f"/{image.name}") and f"/{image.name}".endswith(f"/{plain_name}")
            if is_from_path and image.name != name:
                renamed.append(image._replace(name=name))
    images.save(change.db, renamed, change.revision)


def distinct_names(name: str, paths: Sequence[str]) -> list[str]:
    """The shortest ends of the paths that differ, and that are no shorter than the name."""
    parts = [path.lstrip("/").split("/") for path in paths]
    names = [name] * len(paths)
    for length in range(name.count("/") + 2, max(map(len, parts)) + 1):
        if len(set(names)) < len(names):
            names = ["/".join(each[-length:]) for each in parts]
    return [fitted(name) for name in names]
