"""Which images a request is about, and which page of them it wants."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Annotated

from pydantic import AfterValidator, Field
from pydantic_core import PydanticCustomError

from app import limits
from app.services.inputs import NoNul, Strict, Tag
from retrieval.filters.conditions import Condition

TAKEN_AT = "file.taken_at"
PERIOD = re.compile(r"\d{4}([-/:T ]\d\d?){0,5}", re.ASCII)


def parse_condition(text: str) -> Condition:
    match = re.fullmatch(r"([^<>=!]+)(<=|>=|!=|<|>|=)(?!=)(.*)", text, re.DOTALL)
    if not match:
        raise ValueError("must be a field, one of = != < <= > >=, and a value, such as price<50")
    field, operator = match[1].strip(), match[2]
    choices = [choice.strip() for choice in match[3].split("|")]
    return Condition(field, operator, tuple(map(_period, choices) if field == TAKEN_AT else choices))


def _period(text: str) -> str:
    """A year, a month, a day or a time, as the start of its moments in ISO 8601."""
    if PERIOD.fullmatch(text):
        parts = [int(part) for part in re.findall(r"\d+", text)]
        year, month, day, hour, minute, second = parts + [1, 1, 1, 0, 0, 0][len(parts) :]
        with suppress(ValueError):
            start = datetime(year, month, day, hour, minute, second).isoformat()
            return start[: 1 + 3 * len(parts)]
    raise ValueError(
        f"must compare {TAKEN_AT} with a date that has no time zone, such as 2019, 2019-07 or 2019-07-04T10:30"
    )


def _is_condition(text: str) -> str:
    parse_condition(text)
    return text


def _within_choices(conditions: list[str]) -> list[str]:
    if sum(1 + condition.count("|") for condition in conditions) > limits.CHOICES:
        raise PydanticCustomError("too_long", f"must have at most {limits.CHOICES} choices in all")
    return conditions


Where = Annotated[str, Field(max_length=4096, examples=["price<50"]), NoNul, AfterValidator(_is_condition)]
Conditions = Annotated[list[Where], Field(max_length=limits.FILTERS), AfterValidator(_within_choices)]
Phrase = Annotated[str, Field(max_length=limits.TEXT_LENGTH, examples=["boat"]), NoNul]
FieldName = Annotated[str, Field(min_length=1, max_length=limits.TEXT_LENGTH, examples=["product"]), NoNul]


class Filters(Strict):
    tag: list[Tag] = Field([], max_length=limits.FILTERS, description="Only images with all of these tags.")
    where: Conditions = Field([], description="Conditions on metadata or on `file.*`. All must hold.")
    contains: Phrase | None = Field(
        None, description="Only images with this text in the name, the caption, a keyword or a tag."
    )

    def narrow_anything(self) -> bool:
        return any(getattr(self, name) for name in Filters.model_fields)


class Page(Filters):
    k: int = Field(20, ge=1, le=limits.PAGE, description="How many results.")
    offset: int = Field(0, ge=0, le=limits.OFFSET, description="How many results to skip.")


class GroupedPage(Page):
    group_by: FieldName | None = Field(None, description="Only the best image for each value of this field.")
