"""Routes for the features that rankings use: the list, those that callers supply, and the model."""

from typing import Annotated, Literal, Self

from fastapi import Path, Response
from pydantic import Field, model_validator
from typing_extensions import TypedDict

from app import limits
from app.api.access import OWNER_ONLY
from app.api.dependencies import Context
from app.api.replies import json_reply
from app.api.routing import new_router
from app.services.catalogue import switching
from app.services.catalogue.space import Space
from app.services.catalogue.switching import ModelChange
from app.services.images import supplying
from app.services.images.supplying import Declaration
from app.services.inputs import ImageId, Key, NoNul, Strict
from app.services.search.request import Vector
from features.descriptor import Distance
from features.semantic import DEFAULT_MODEL, MODELS

router = new_router("service")
Name = Annotated[str, Path(max_length=200, examples=["embedding"]), NoNul]


class Feature(TypedDict):
    name: str
    version: str
    label: str
    kind: Literal["built-in", "supplied", "plug-in"]
    size: int
    distance: Distance
    components: list[str]
    default_weight: float
    has_overlay: bool


class Features(TypedDict):
    features: list[Feature]
    metric_version: str


class ImageValues(Strict):
    id: ImageId | None = None
    key: Key | None = None
    values: Vector

    @model_validator(mode="after")
    def _names_one_image(self) -> Self:
        if (self.id is None) == (self.key is None):
            raise ValueError("each item needs either the `id` or the `key` of its image")
        return self


class Written(TypedDict):
    written: int


class OfferedModel(TypedDict):
    name: str
    size: int
    reads_words: bool
    languages: str | None
    download_bytes: int
    milliseconds_per_image: float
    is_cached: bool
    in_use: bool


class OfferedModels(TypedDict):
    models: list[OfferedModel]


class WantedModel(Strict):
    model: str | None = Field(
        description="One that GET /models lists, or null for none.", examples=[None, DEFAULT_MODEL]
    )


class ModelState(TypedDict):
    model: str | None
    model_change: ModelChange | None


@router.get("/features", response_model=Features)
def list_features(context: Context) -> Response:
    """The features that rankings use."""
    with context.view() as view:
        space = view.space
    features = [_described(space, name) for name in space.descriptors]
    return json_reply(Features(features=features, metric_version=space.version))


@router.put("/features/{name}", response_model=Feature, dependencies=OWNER_ONLY)
def put_feature(name: Name, declaration: Declaration, context: Context) -> Response:
    """Declare a feature whose values you supply, or change its distance and weight."""
    supplying.declare(context.collection, name, declaration)
    catalogue = context.collection.catalogue()
    return json_reply(_described(catalogue.space, supplying.supplied_feature(catalogue, name).name))


@router.put("/features/{name}/values", response_model=Written, dependencies=OWNER_ONLY)
def put_feature_values(
    name: Name, items: Annotated[list[ImageValues], Field(max_length=limits.PATCHES)], context: Context
) -> Response:
    """Give images their values of a supplied feature. All apply, or none."""
    rows = [(item.id or item.key or "", item.values) for item in items]
    return json_reply(Written(written=supplying.put_values(context.collection, name, rows)))


@router.delete("/features/{name}", status_code=204, dependencies=OWNER_ONLY)
def delete_feature(name: Name, context: Context) -> None:
    """Remove a supplied feature and its values."""
    supplying.remove(context.collection, name)


@router.get("/models", response_model=OfferedModels)
def list_models(context: Context) -> Response:
    """The models that the semantic feature can use."""
    in_use = context.collection.catalogue().model
    models: list[OfferedModel] = [
        {
            "name": name,
            "size": model.size,
            "reads_words": model.understands_text,
            "languages": model.languages,
            "download_bytes": model.download_bytes,
            "milliseconds_per_image": model.milliseconds_per_image,
            "is_cached": context.runtime.installed.has_converted(model),
            "in_use": name == in_use,
        }
        for name, model in MODELS.items()
    ]
    return json_reply(OfferedModels(models=models))


@router.put(
    "/model",
    response_model=ModelState,
    responses={202: {"model": ModelState, "description": "The model is being prepared. Follow GET /status."}},
    dependencies=OWNER_ONLY,
)
def put_model(wanted: WantedModel, context: Context) -> Response:
    """Turn the semantic feature on or off, or change its model."""
    switching.ask_for_model(context.database, wanted.model)
    with context.database.reading() as db:
        change = switching.model_change(db)
    state = ModelState(model=context.collection.catalogue().model, model_change=change)
    return json_reply(state, 202 if change else 200)


def _described(space: Space, name: str) -> Feature:
    descriptor = space.descriptors[name]
    own_kind: Literal["supplied", "plug-in"] = "supplied" if descriptor.kind == "supplied" else "plug-in"
    return {
        "name": name,
        "version": descriptor.version,
        "label": descriptor.label,
        "kind": own_kind if name in space.calibrations else "built-in",
        "size": descriptor.size,
        "distance": descriptor.distance,
        "components": list(descriptor.components),
        "default_weight": space.by_name(space.default_weights)[name],
        "has_overlay": descriptor.overlay is not None,
    }
