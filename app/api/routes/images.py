"""Routes that read, change and remove stored images."""

from typing import Annotated, Any

from fastapi import Body, Query, Response
from pydantic import Field

from app import limits
from app.api import schemas
from app.api.access import OWNER_ONLY
from app.api.replies import Present, json_reply, picture_reply
from app.api.routing import TheCollection, new_router
from app.services import library
from app.services.details import AddressedPatch, ImageId, Patch, Strict

router = new_router("images")


class Link(Strict):
    """The opaque parts of `thumbnail_url` and `file_url`."""

    v: str | None = None
    expires: str | None = None
    signature: str | None = None


class GroupPage(Strict):
    limit: int = Field(100, ge=1, le=limits.PAGE)
    cursor: ImageId | None = Field(None, description="The `next_cursor` of the page before.")


def _picture(media_type: str) -> dict[str, Any]:
    content = {media_type: {"schema": {"type": "string", "format": "binary"}}}
    return {"response_class": Response, "responses": {200: {"content": content}}}


@router.get("/images", response_model=schemas.ImagePage)
def list_images(
    listing: Annotated[library.Listing, Query()], collection: TheCollection, present: Present
) -> Response:
    """List images in the order of their ids."""
    images, total, next_cursor = library.page(collection, listing)
    return json_reply(
        schemas.ImagePage(images=[*map(present.image, images)], total=total, next_cursor=next_cursor)
    )


@router.patch("/images", response_model=schemas.Images, dependencies=OWNER_ONLY)
def edit_images(
    patches: Annotated[list[AddressedPatch], Body(max_length=limits.PATCHES)],
    collection: TheCollection,
    present: Present,
) -> Response:
    """Apply every patch, or none."""
    edited = library.edit(collection, [(patch.address, patch) for patch in patches])
    return json_reply(schemas.Images(images=[*map(present.image, edited)]))


@router.get("/images/{id}", response_model=schemas.Image)
def get_image(id: ImageId, collection: TheCollection, present: Present) -> Response:
    return json_reply(present.image(library.get(collection, id)))


@router.patch("/images/{id}", response_model=schemas.Image, dependencies=OWNER_ONLY)
def edit_image(id: ImageId, patch: Patch, collection: TheCollection, present: Present) -> Response:
    """Change the name, key, tags or metadata, atomically."""
    return json_reply(present.image(library.edit(collection, [(id, patch)])[0]))


@router.delete("/images/{id}", status_code=204, dependencies=OWNER_ONLY)
def delete_image(id: ImageId, collection: TheCollection) -> None:
    """Remove the image from every result and from the store. An in-place original is left alone."""
    library.delete(collection, [id])


@router.get("/images/{id}/file", dependencies=OWNER_ONLY, **_picture("image/*"))
def get_file(id: ImageId, link: Annotated[Link, Query()], collection: TheCollection) -> Response:
    """The bytes that were added."""
    image, data = library.original(collection, id)
    return picture_reply(data, image.media_type, lasting=bool(link.v), name=image.name.rpartition("/")[2])


@router.get("/images/{id}/thumbnail", **_picture("image/jpeg"))
def get_thumbnail(id: ImageId, link: Annotated[Link, Query()], collection: TheCollection) -> Response:
    """A small picture with no metadata."""
    return picture_reply(library.thumbnail(collection, id), "image/jpeg", lasting=bool(link.v))


@router.get("/images/{id}/overlay/{name}", **_picture("image/png"))
def get_overlay(id: ImageId, name: str, collection: TheCollection) -> Response:
    """A picture of what one feature saw."""
    return picture_reply(library.overlay(collection, id, name), "image/png", lasting=False)


@router.get("/images/{id}/features", response_model=schemas.ImageFeatures)
def get_image_features(id: ImageId, collection: TheCollection) -> Response:
    """Each feature's values as its method defines them, and the scaled vector that ranking uses."""
    features = {
        name: schemas.FeatureValues(values=values.tolist(), vector=vector.tolist())
        for name, (values, vector) in library.features(collection, id).items()
    }
    return json_reply(schemas.ImageFeatures(features=features))


@router.get("/tags", response_model=schemas.Tags)
def list_tags(collection: TheCollection) -> Response:
    """Every tag with its number of images, commonest first."""
    return json_reply(schemas.Tags(tags=library.tag_counts(collection)))


@router.get("/duplicates", response_model=schemas.Groups)
def list_duplicates(page: Annotated[GroupPage, Query()], collection: TheCollection) -> Response:
    """Groups of near-identical images, each with its first 1000 ids."""
    found = library.duplicate_groups(collection, after=page.cursor or 0)
    groups = [schemas.Group(size=len(ids), ids=ids[: limits.PAGE].tolist()) for ids in found[: page.limit]]
    return json_reply(
        schemas.Groups(groups=groups, next_cursor=groups[-1]["ids"][0] if len(found) > page.limit else None)
    )
