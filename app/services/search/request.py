"""A search as one value, and the text forms in which URLs and the command line state its parts."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from app import limits
from app.services.filters import Filters, GroupedPage
from app.services.inputs import ImageId, Key, NoNul, Strict, Tag
from features.decode import Region

FIXED_BY_SESSION = ("features", "weights", "region")
"""The options that cannot change once a session has opened."""


def _text_form(description: str, example: str) -> WithJsonSchema:
    return WithJsonSchema({"type": "string", "description": description, "examples": [example]})


def _items(given: Any) -> Any:
    """`a,b` and a repeated parameter alike."""
    pieces = [given] if isinstance(given, str) else given
    if not isinstance(pieces, list | tuple):
        raise ValueError("must be text, with commas between the items, or a list")
    return [item.strip() for piece in pieces for item in str(piece).split(",")]


def _proportions(given: Any) -> Any:
    """`a:2,b` as {a: 2, b: 1}."""
    if isinstance(given, dict):
        return given
    pairs = [item.partition(":") for item in _items(given)]
    proportions = {name.strip(): share if colon else 1 for name, colon, share in pairs}
    if len(proportions) < len(pairs):
        raise ValueError("must name each item once")
    return proportions


def _four_numbers(given: Any) -> Any:
    if len(numbers := _items(given)) != 4:
        raise ValueError("must be x,y,w,h in fractions of the picture, such as 0,0,0.5,1")
    return numbers


def _inside_picture(region: Region) -> Region:
    x, y, width, height = region
    if not (min(x, y) >= 0 and min(width, height) > 0 and x + width <= 1.001 and y + height <= 1.001):
        raise ValueError("must have an area and lie inside the picture, which spans 0 to 1 both ways")
    return region


def _hex_colors(mix: dict[str, float]) -> dict[str, float]:
    if not all(re.fullmatch("#?[0-9a-fA-F]{6}", color) for color in mix) or not any(mix.values()):
        raise ValueError("must be hex colours with shares above 0, such as ff0000:0.7,0000ff:0.3")
    return mix


Share = Annotated[float, Field(ge=0, le=1e12)]
Method = Literal["default", "mars", "opl"]
Features = Annotated[
    tuple[str, ...],
    BeforeValidator(_items),
    AfterValidator(lambda names: tuple(sorted(set(names)))),
    _text_form("Use only these features.", "gabor,structure"),
]
Weights = Annotated[
    dict[str, Share],
    BeforeValidator(_proportions),
    _text_form("Use only these features, in this proportion.", "gabor:2,structure:1"),
]
Box = Annotated[
    Region,
    BeforeValidator(_four_numbers),
    AfterValidator(_inside_picture),
    _text_form("Search by a crop of the query: x,y,w,h in fractions of its size.", "0,0,0.5,1"),
]
Colors = Annotated[
    dict[str, Share],
    Field(max_length=limits.COLORS),
    BeforeValidator(_proportions),
    AfterValidator(_hex_colors),
    _text_form("A mix of colours.", "ff0000:0.7,0000ff:0.3"),
]
ImageIds = Annotated[
    list[ImageId],
    Field(max_length=limits.QUERY_EXAMPLES),
    BeforeValidator(lambda given: given if isinstance(given, list) else [given]),
]
SessionId = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
Words = Annotated[str, Field(max_length=limits.TEXT_LENGTH, pattern=r"\S", examples=["a red bus"]), NoNul]
Vector = Annotated[
    list[Annotated[float, Field(strict=True)]], Field(min_length=1, max_length=limits.VECTOR_SIZE)
]
Vectors = Annotated[
    dict[Tag, Vector],
    Field(min_length=1, max_length=limits.QUERY_VECTORS, examples=[{"embedding": [0.1, 0.7, -0.2]}]),
]


class Options(GroupedPage):
    """The options of every ranking."""

    features: Features | None = None
    weights: Weights | None = None
    region: Box | None = None
    max_distance: float | None = Field(None, ge=0, description="Nothing farther than this.")
    collapse: bool = Field(False, description="Only the nearest of each group of near-duplicates.")
    unseen: bool = Field(False, description="Leave out all that the session has judged.")


class Query(Strict):
    """What to look for, in the ways that fit in a URL."""

    id: ImageIds = Field([], description="A stored image. Repeat it to search by several examples at once.")
    key: Key | None = Field(None, description="A stored image, by its key.")
    color: Colors | None = None
    text: Words | None = Field(None, description="Words. Needs the `semantic` feature.")


class BodyQuery(Query):
    """What to look for, in the ways that fit in a JSON body."""

    vectors: Vectors | None = Field(None, description="The values to look for, by the name of their feature.")


class Search(BodyQuery, Options):
    """A whole search. The API, the command line, sessions and evaluation all build one."""

    picture: bytes | None = Field(None, repr=False)
    """A file to look for, which is not stored."""

    @classmethod
    def of(cls, *parts: Strict, **more: Any) -> Self:
        """The search that is made of the given fields of other values, such as a route's parameters."""
        given = {
            name: getattr(part, name)
            for part in parts
            for name in part.model_fields_set & {*cls.model_fields}
        }
        return cls(**given | more)

    @property
    def query_count(self) -> int:
        """In how many ways it says what to look for. A search needs exactly one."""
        ways = (self.id, self.key, self.color, self.text, self.vectors, self.picture is not None)
        return sum(map(bool, ways))

    @property
    def ranked_features(self) -> tuple[str, ...] | None:
        """The features that it chooses. A query by vectors chooses those that it gives, unless it names others."""
        if self.vectors and not (self.features or self.weights):
            return tuple(sorted(self.vectors))
        return self.features

    def lasting_part(self) -> dict[str, Any]:
        """What a session keeps of the search that opened it, as JSON from which a `Search` can be made."""
        lasting = self.model_copy(update={"features": self.ranked_features})
        return lasting.model_dump(mode="json", include={*Filters.model_fields, "group_by", *FIXED_BY_SESSION})
