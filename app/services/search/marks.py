"""The marks that a caller gives to results."""

from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import Field, model_validator

from app import limits
from app.errors import TooLarge
from app.services.collection import View
from app.services.inputs import ImageId, Strict
from app.services.search.request import Method, SessionId

Marked = Annotated[list[ImageId], Field(max_length=limits.MARKS)]
Grade = Annotated[int, Field(ge=-3, le=3)]


class Feedback(Strict):
    """Marks for a session, or for a new one on `query_id`."""

    model_config = Strict.model_config | {
        "json_schema_extra": {"examples": [{"query_id": 1, "relevant": [4, 9], "irrelevant": [2]}]}
    }

    session_id: SessionId | None = None
    query_id: ImageId | None = None
    method: Method | None = None
    relevant: Marked = []
    irrelevant: Marked = []
    grades: dict[ImageId, Grade] = Field(
        {},
        max_length=limits.MARKS,
        description="By id. Relevant is 1, irrelevant -1, and 0 withdraws a mark.",
    )

    @model_validator(mode="after")
    def _merge_into_grades(self) -> Self:
        if (self.session_id is None) == (self.query_id is None):
            raise ValueError("give either `session_id`, or `query_id` to open a new session")
        for sign, ids in ((1, self.relevant), (-1, self.irrelevant)):
            for image_id in ids:
                grade = self.grades.setdefault(image_id, sign)
                if grade * sign <= 0:
                    raise ValueError(f"image {image_id} has marks that contradict each other; send only one")
        return self


def changed_marks(view: View, marks: Mapping[int, int], grades: Mapping[int, int]) -> dict[int, int]:
    """Those of the grades that differ from the marks. A mark may be changed even if its image is gone."""
    view.require([image_id for image_id in grades if image_id not in marks])
    return {image_id: grade for image_id, grade in grades.items() if marks.get(image_id, 0) != grade}


def with_changes(marks: Mapping[int, int], changes: Mapping[int, int]) -> dict[int, int]:
    standing = {image_id: grade for image_id, grade in {**marks, **changes}.items() if grade}
    if len(standing) > limits.MARKS:
        raise TooLarge(f"A session holds at most {limits.MARKS} marks. Withdraw some, or open a new session.")
    return standing
