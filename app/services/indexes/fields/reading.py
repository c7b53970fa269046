"""The fields as one caller may use them."""

from collections.abc import Iterator
from dataclasses import dataclass

from app.errors import Forbidden, Invalid
from app.services.filters import TAKEN_AT, Filters, GroupedPage, parse_condition
from app.services.indexes.fields.naming import BUILT_IN, PUBLIC, SEARCHED, metadata_field, metadata_key
from retrieval.filters.conditions import Condition, period_spans, value_spans
from retrieval.filters.index import TermIndex
from retrieval.filters.terms import span_of_values
from retrieval.metric import Mask


@dataclass(frozen=True)
class Fields:
    index: TermIndex
    read_only: bool

    def find(self, name: str) -> bytes:
        """The index's name for a field. Every use of a field passes here, or is refused."""
        if name in BUILT_IN:
            if not self._may_use(name):
                raise Forbidden(f"The read-only key cannot use `{name}`. Use the full key.")
            return BUILT_IN[name]
        field = metadata_field(metadata_key(name))
        if name.startswith("file.") and not self.index.having([span_of_values(field)], self.index.size).any():
            known = ", ".join(filter(self._may_use, BUILT_IN))
            raise Invalid(f"There is no field {name[:60]!r}. Choose a metadata field, or one of {known}.")
        return field

    def require_usable(self, page: GroupedPage) -> None:
        for condition in page.where:
            self.find(parse_condition(condition).field)
        if page.group_by:
            self.find(page.group_by)

    def narrow(self, allowed: Mask, filters: Filters) -> Mask:
        """By id, those of the allowed images that pass the filters."""
        for passing in self._masks(filters, len(allowed)):
            passing &= allowed
            allowed = passing
        return allowed

    def _masks(self, filters: Filters, size: int) -> Iterator[Mask]:
        for tag in filters.tag:
            yield self.index.having(value_spans(BUILT_IN["tags"], Condition("tags", "=", (tag,))), size)
        for condition in map(parse_condition, filters.where):
            yield self._meeting(condition, size)
        if filters.contains:
            searched = [BUILT_IN[name] for name in SEARCHED if self._may_use(name)]
            yield self.index.containing(searched, filters.contains, size)

    def _meeting(self, condition: Condition, size: int) -> Mask:
        spans_of = period_spans if condition.field == TAKEN_AT else value_spans
        spans = list(spans_of(self.find(condition.field), condition))
        if condition.field in BUILT_IN:  # A condition on a metadata field of the same name holds too.
            spans += value_spans(metadata_field(condition.field), condition)
        mask = self.index.having(spans, size)
        if condition.operator == "!=":
            known = mask[: self.index.size]  # An image that was added just now may have any value.
            known ^= True
        return mask

    def _may_use(self, name: str) -> bool:
        return not self.read_only or name in PUBLIC
