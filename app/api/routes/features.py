"""Routes for the features that rankings use."""

from fastapi import Response
from typing_extensions import TypedDict

from app.api.dependencies import Context
from app.api.replies import json_reply
from app.api.routing import new_router

router = new_router("service")


class Feature(TypedDict):
    name: str
    version: str
    label: str
    components: list[str]
    default_weight: float
    has_overlay: bool


class Features(TypedDict):
    features: list[Feature]
    metric_version: str


@router.get("/features", response_model=Features)
def list_features(context: Context) -> Response:
    """The features that rankings use."""
    with context.view() as view:
        space = view.space
    features: list[Feature] = [
        {
            "name": descriptor.name,
            "version": descriptor.version,
            "label": descriptor.label,
            "components": list(descriptor.components),
            "default_weight": weight,
            "has_overlay": descriptor.overlay is not None,
        }
        for descriptor, weight in zip(space.descriptors.values(), space.default_weights.tolist(), strict=True)
    ]
    return json_reply(Features(features=features, metric_version=space.version))
