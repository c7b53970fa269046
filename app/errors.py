"""What can go wrong, each with its HTTP status and stable type. A message names the cause and the remedy."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar


class Problem(Exception):
    status: ClassVar[int]
    type: ClassVar[str]


class Malformed(Problem):
    status, type = 400, "malformed-request"


class Unauthorized(Problem):
    status, type = 401, "unauthorized"


class Forbidden(Problem):
    status, type = 403, "forbidden"


class NotFound(Problem):
    status, type = 404, "not-found"


class Stalled(Problem):
    status, type = 408, "stalled"


class Conflict(Problem):
    status, type = 409, "conflict"


class OriginalMissing(Problem):
    status, type = 410, "original-missing"


class TooLarge(Problem):
    status, type = 413, "too-large"


class Unsupported(Problem):
    status, type = 415, "unsupported-image"


class Damaged(Problem):
    status, type = 422, "damaged-image"


class Invalid(Problem):
    status, type = 422, "invalid-request"


class Overloaded(Problem):
    status, type = 503, "overloaded"


class Unavailable(Problem):
    status, type = 503, "unavailable"


class StorageFull(Problem):
    status, type = 507, "storage-full"


def unknown_image(address: int | str) -> NotFound:
    return unknown_images([address])


def unknown_images(addresses: Sequence[int | str]) -> NotFound:
    """`addresses` are ids and keys."""
    names = [f"the key {each!r}" if isinstance(each, str) else f"the id {each}" for each in addresses]
    return NotFound(f"No image has {' or '.join(names)}. List the images with GET /images.")


def invalid_input(errors: Sequence[Mapping[str, Any]]) -> Problem:
    """Pydantic's findings as one problem. The input itself is never repeated: it may be huge, or a secret."""

    def sentence(error: Mapping[str, Any]) -> str:
        place = ".".join(str(part)[:60] for part in error["loc"])
        message = "is not a known field" if error["type"] == "extra_forbidden" else error["msg"]
        return f"{place and f'`{place}`: '}{message.removeprefix('Value error, ')}."

    too_large = any(error["type"].endswith("too_long") for error in errors)
    return (TooLarge if too_large else Invalid)(" ".join(map(sentence, errors[:5])))
