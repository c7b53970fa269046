"""Which images a request is about, and which page of them it wants."""

import re
from typing import Annotated

from pydantic import AfterValidator, Field

from app import limits
from app.services.inputs import NoNul, Strict, Tag
from retrieval.filters import Condition


def parse_condition(text: str) -> Condition:
    match = re.fullmatch(r"([^<>=!]+)(<=|>=|!=|<|>|=)(?!=)(.*)", text, re.DOTALL)
    if not match:
        raise ValueError("must be a field, one of = != < <= > >=, and a value, such as price<50")
    field, operator, choices = match.groups()
    return Condition(field.strip(), operator, tuple(choice.strip() for choice in choices.split("|")))


def _is_condition(text: str) -> str:
    parse_condition(text)
    return text


Where = Annotated[str, Field(max_length=4096, examples=["price<50"]), NoNul, AfterValidator(_is_condition)]
Phrase = Annotated[str, Field(max_length=limits.TEXT_LENGTH, examples=["boat"]), NoNul]
FieldName = Annotated[str, Field(min_length=1, max_length=limits.TEXT_LENGTH, examples=["product"]), NoNul]


class Filters(Strict):
    tag: list[Tag] = Field([], max_length=limits.FILTERS, description="Only images with all of these tags.")
    where: list[Where] = Field(
        [], max_length=limits.FILTERS, description="Conditions on metadata; all must hold."
    )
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
