"""Routes for classifiers."""

from typing import Annotated

from fastapi import Depends, Path, Query, Request, Response
from pydantic import Field, with_config
from typing_extensions import TypedDict

from app.api import schemas
from app.api.access import OWNER_ONLY
from app.api.dependencies import Context
from app.api.replies import Present, json_reply
from app.api.routing import new_router
from app.api.uploads import documented_body, uploads
from app.services.filters import GroupedPage
from app.services.inputs import ImageId, NoNul, Tag
from app.services.learning import classifiers, classifying
from app.services.learning.best_matches import best_of_class
from app.services.learning.classifiers import BUILT_IN, Definition

router = new_router("classifiers")


async def _fits(request: Request) -> classifying.Fits:
    return request.app.state.fits  # type: ignore[no-any-return]


Fits = Annotated[classifying.Fits, Depends(_fits)]
Name = Annotated[str, Path(max_length=200, examples=[BUILT_IN]), NoNul]


class ClassPage(GroupedPage):
    label: Tag
    labelled: bool = Field(False, description="Only the images whose best label is this one.")


class Classifier(TypedDict):
    name: str
    labels: list[str]
    built_in: bool
    method: str
    features: list[str] | None
    space: str
    examples: dict[str, list[int]]


class Classifiers(TypedDict):
    classifiers: list[Classifier]


class Classification(TypedDict):
    label: str
    scores: dict[str, float]


@with_config(json_schema_extra={"examples": [schemas.IMAGE | {"score": -0.1}]})
class Match(schemas.Image):
    score: float


class Matches(TypedDict):
    results: list[Match]


@router.get("/classifiers", response_model=Classifiers)
def list_classifiers(context: Context) -> Response:
    with context.view() as view:
        listed = [_described(name, definition) for name, definition in classifiers.definitions(view).items()]
    return json_reply(Classifiers(classifiers=listed))


@router.get("/classifiers/{name}", response_model=Classifier)
def get_classifier(name: Name, context: Context) -> Response:
    with context.view() as view:
        return json_reply(_described(name, classifiers.definition_of(view, name)))


@router.put("/classifiers/{name}", response_model=Classifier, dependencies=OWNER_ONLY)
def put_classifier(name: Name, definition: Definition, context: Context) -> Response:
    """Make or replace a classifier, from a few example images for each label."""
    with context.view() as view:
        classifiers.put_classifier(view, context.database, name, definition)
    return json_reply(_described(name, definition))


@router.delete("/classifiers/{name}", status_code=204, dependencies=OWNER_ONLY)
def delete_classifier(name: Name, context: Context) -> None:
    classifiers.delete_classifier(context.database, name)


@router.get("/classifiers/{name}/images", response_model=Matches)
def best_matches(
    name: Name, page: Annotated[ClassPage, Query()], context: Context, fits: Fits, present: Present
) -> Response:
    """The images that fit one label best, over the whole collection."""
    with context.view() as view:
        best = best_of_class(view, fits.of(view, name), page.label, page, labelled=page.labelled)
    return json_reply(Matches(results=[{**present.image(image), "score": score} for image, score in best]))


@router.get("/classifiers/{name}/images/{id}", response_model=Classification)
def classify_image(name: Name, id: ImageId, context: Context, fits: Fits) -> Response:
    with context.view() as view:
        return _verdict(classifying.classify_image(view, fits.of(view, name), id))


@router.post("/classifiers/{name}/classify", response_model=Classification, openapi_extra=documented_body())
async def classify_upload(request: Request, name: Name, context: Context, fits: Fits) -> Response:
    """Classify a picture, which is not stored."""

    def work(data: bytes | None) -> dict[str, float]:
        with context.view() as view:
            return classifying.classify_picture(view, context.extractor, fits.of(view, name), data or b"")

    return _verdict(await uploads(request).with_bytes(request, work))


def _described(name: str, definition: Definition) -> Classifier:
    return {
        "name": name,
        "labels": list(definition.examples),
        "built_in": name == BUILT_IN,
        "method": definition.method,
        "features": definition.features,
        "space": definition.space,
        "examples": definition.examples,
    }


def _verdict(scores: dict[str, float]) -> Response:
    return json_reply(Classification(label=max(scores, key=scores.__getitem__), scores=scores))
