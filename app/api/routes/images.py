"""Routes that read, change and remove stored images."""

from typing import Annotated

from fastapi import Body, Response
from pydantic import Field
from typing_extensions import TypedDict

from app import limits
from app.api import schemas
from app.api.access import OWNER_ONLY
from app.api.dependencies import Context
from app.api.replies import Present, json_reply
from app.api.routing import new_router
from app.services.images.details import AddressedPatch, Patch
from app.services.images.editing import edit
from app.services.images.inspecting import feature_values
from app.services.images.removing import remove
from app.services.inputs import ImageId, Key, Strict
from app.store import images

router = new_router("images")


class Removal(Strict):
    ids: list[ImageId] = Field([], max_length=limits.PATCHES)
    keys: list[Key] = Field([], max_length=limits.PATCHES)


class Removed(TypedDict):
    removed: int


class FeatureValues(TypedDict):
    values: list[float]
    vector: list[float]


class ImageFeatures(TypedDict):
    features: dict[str, FeatureValues]


@router.patch("/images", response_model=schemas.Images, dependencies=OWNER_ONLY)
def edit_images(
    patches: Annotated[list[AddressedPatch], Body(max_length=limits.PATCHES)],
    context: Context,
    present: Present,
) -> Response:
    """Apply every patch, or none."""
    with context.collection.changing() as change:
        edited = edit(change, [(patch.address, patch) for patch in patches])
    return json_reply(schemas.Images(images=[*map(present.image, edited)]))


@router.post("/images/delete", response_model=Removed, dependencies=OWNER_ONLY)
def delete_images(removal: Removal, context: Context) -> Response:
    """Remove every one of these images, or none. In-place originals are left alone."""
    return json_reply(Removed(removed=remove(context.collection, [*removal.ids, *removal.keys])))


@router.get("/images/{id}", response_model=schemas.Image)
def get_image(id: ImageId, context: Context, present: Present) -> Response:
    with context.database.reading() as db:
        return json_reply(present.image(images.get(db, id)))


@router.patch("/images/{id}", response_model=schemas.Image, dependencies=OWNER_ONLY)
def edit_image(id: ImageId, patch: Patch, context: Context, present: Present) -> Response:
    """Change the name, key, tags or metadata, atomically."""
    with context.collection.changing() as change:
        [edited] = edit(change, [(id, patch)])
    return json_reply(present.image(edited))


@router.delete("/images/{id}", status_code=204, dependencies=OWNER_ONLY)
def delete_image(id: ImageId, context: Context) -> None:
    """Remove the image from every result and from the store. An in-place original is left alone."""
    remove(context.collection, [id])


@router.get("/images/{id}/features", response_model=ImageFeatures)
def get_image_features(id: ImageId, context: Context) -> Response:
    """Each feature's values as its method defines them, and the scaled vector that ranking uses."""
    with context.view() as view:
        found = feature_values(view, id)
    features = {
        name: FeatureValues(values=values.tolist(), vector=vector.tolist())
        for name, (values, vector) in found.items()
    }
    return json_reply(ImageFeatures(features=features))
