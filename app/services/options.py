"""What a search asks for, and the text forms in which URLs and the command line say it."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from app import limits
from app.services.details import ImageId, Key, NoNul, Strict, Tag
from features.decode import Region
from retrieval.filters import Condition


def _text_form(description: str, example: str) -> WithJsonSchema:
    return WithJsonSchema({"type": "string", "description": description, "examples": [example]})


def _items(given: Any) -> Any:
    """`a,b` and a repeated parameter alike."""
    pieces = [given] if isinstance(given, str) else given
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


def parse_condition(text: str) -> Condition:
    match = re.fullmatch(r"([^<>=!]+)(<=|>=|!=|<|>|=)(?!=)(.*)", text, re.DOTALL)
    if not match:
        raise ValueError("must be a field, one of = != < <= > >=, and a value, such as price<50")
    field, operator, choices = match.groups()
    return Condition(field.strip(), operator, tuple(choice.strip() for choice in choices.split("|")))


def _is_condition(text: str) -> str:
    parse_condition(text)
    return text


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
Words = Annotated[str, Field(max_length=limits.TEXT_LENGTH, pattern=r"\S", examples=["a red bus"]), NoNul]
Where = Annotated[str, Field(max_length=4096, examples=["price<50"]), NoNul, AfterValidator(_is_condition)]


class Filters(Strict):
    tag: list[Tag] = Field([], max_length=limits.FILTERS, description="Only images with all of these tags.")
    where: list[Where] = Field(
        [], max_length=limits.FILTERS, description="Conditions on metadata; all must hold."
    )


class Page(Filters):
    k: int = Field(20, ge=1, le=limits.PAGE, description="How many results.")
    offset: int = Field(0, ge=0, le=limits.OFFSET, description="How many results to skip.")


class Options(Page):
    """The options of every ranking."""

    features: Features | None = None
    weights: Weights | None = None
    region: Box | None = None
    max_distance: float | None = Field(None, ge=0, description="Nothing farther than this.")
    collapse: bool = Field(False, description="Only the nearest of each group of near-duplicates.")
    unseen: bool = Field(False, description="Leave out all that the session has judged.")


class Query(Strict):
    """What to look for: one of these, or an uploaded picture."""

    id: ImageId | None = Field(None, description="A stored image.")
    key: Key | None = Field(None, description="A stored image, by its key.")
    color: Colors | None = None
    text: Words | None = Field(None, description="Words. Needs the `semantic` feature.")

    @property
    def kinds(self) -> int:
        """How many of them are given."""
        return sum(each is not None for each in (self.id, self.key, self.color, self.text))
