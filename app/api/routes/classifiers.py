"""Routes for classifiers."""

from typing import Annotated

from fastapi import Depends, Path, Query, Request, Response

from app.api import schemas
from app.api.access import OWNER_ONLY
from app.api.replies import Present, json_reply
from app.api.routing import new_router
from app.api.uploads import documented_body, uploads
from app.services.classify import BUILT_IN, Classifiers, Definition
from app.services.details import ImageId, NoNul, Tag
from app.services.options import Page

router = new_router("classifiers")


async def _classifiers(request: Request) -> Classifiers:
    return request.app.state.classifiers  # type: ignore[no-any-return]


TheClassifiers = Annotated[Classifiers, Depends(_classifiers)]
Name = Annotated[str, Path(max_length=200, examples=[BUILT_IN]), NoNul]


class ClassPage(Page):
    label: Tag


@router.get("/classifiers", response_model=schemas.Classifiers)
def list_classifiers(classifiers: TheClassifiers) -> Response:
    listed = [_described(name, definition) for name, definition in classifiers.definitions().items()]
    return json_reply(schemas.Classifiers(classifiers=listed))


@router.get("/classifiers/{name}", response_model=schemas.Classifier)
def get_classifier(name: Name, classifiers: TheClassifiers) -> Response:
    return json_reply(_described(name, classifiers.definition(name)))


@router.put("/classifiers/{name}", response_model=schemas.Classifier, dependencies=OWNER_ONLY)
def put_classifier(name: Name, definition: Definition, classifiers: TheClassifiers) -> Response:
    """Make or replace a classifier, from a few example images for each label."""
    classifiers.put(name, definition)
    return json_reply(_described(name, definition))


@router.delete("/classifiers/{name}", status_code=204, dependencies=OWNER_ONLY)
def delete_classifier(name: Name, classifiers: TheClassifiers) -> None:
    classifiers.delete(name)


@router.get("/classifiers/{name}/images", response_model=schemas.Matches)
def best_matches(
    name: Name, page: Annotated[ClassPage, Query()], classifiers: TheClassifiers, present: Present
) -> Response:
    """The images that fit one label best, over the whole collection."""
    matches = classifiers.best_matches(name, page.label, page)
    return json_reply(
        schemas.Matches(results=[{**present.image(image), "score": score} for image, score in matches])
    )


@router.get("/classifiers/{name}/images/{id}", response_model=schemas.Classification)
def classify_image(name: Name, id: ImageId, classifiers: TheClassifiers) -> Response:
    return _verdict(classifiers.classify(name, id))


@router.post(
    "/classifiers/{name}/classify", response_model=schemas.Classification, openapi_extra=documented_body()
)
async def classify_upload(request: Request, name: Name, classifiers: TheClassifiers) -> Response:
    """Classify a picture, which is not stored."""
    return _verdict(
        await uploads(request).with_bytes(request, lambda data: classifiers.classify(name, data or b""))
    )


def _described(name: str, definition: Definition) -> schemas.Classifier:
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
    return json_reply(schemas.Classification(label=max(scores, key=scores.__getitem__), scores=scores))
