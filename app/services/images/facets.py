"""Counting the images that have each value of a field."""

from typing import cast

from pydantic import Field

from app import limits
from app.services.collection import View
from app.services.filters import FieldName, Filters
from retrieval.filters.terms import Value
from retrieval.filters.values import commonest


class FacetRequest(Filters):
    field: list[FieldName] = Field(
        min_length=1,
        max_length=limits.FACET_FIELDS,
        description="A metadata field, `tags` or a `file.*` field. Repeat it for several.",
    )
    limit: int = Field(100, ge=1, le=limits.PAGE, description="The most values for each field.")


def facet_counts(view: View, request: FacetRequest) -> dict[str, list[tuple[Value, int]]]:
    """Each field's commonest values among the images that pass the filters, by count and then by value."""
    fields = view.fields
    found = {name: fields.find(name) for name in request.field}
    allowed = view.allowed(request)
    return {name: commonest(fields.index, field, allowed, request.limit) for name, field in found.items()}


def tag_counts(view: View) -> dict[str, int]:
    """Commonest first."""
    fields = view.fields
    return cast(dict[str, int], dict(commonest(fields.index, fields.find("tags"), view.index.present, None)))
