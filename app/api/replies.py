"""From what services return to what clients see."""

from typing import Annotated

import orjson
from fastapi import Depends, Request, Response

from app.api import schemas
from app.api.access import Access
from app.services.search.pipeline import Ranking
from app.services.search.shapes import ranking_fields
from app.services.shapes import image_fields
from app.store.images import Image


def json_reply(content: object, status: int = 200) -> Response:
    return Response(orjson.dumps(content, option=orjson.OPT_UTC_Z), status, media_type="application/json")


class Presenter:
    """Shapes images for one caller, whose key decides what is shown and which addresses are signed."""

    def __init__(self, request: Request) -> None:
        self._access: Access = request.app.state.access
        self._is_owner = request.state.role == "owner"

    def image(self, image: Image) -> schemas.Image:
        path, version = f"/images/{image.id}", image.sha256[:10]
        return {
            **image_fields(image, read_only=not self._is_owner),
            "thumbnail_url": self._access.address(f"{path}/thumbnail", version),
            "preview_url": self._access.address(f"{path}/preview", version, signed=self._is_owner),
            "file_url": self._access.address(f"{path}/file", version, signed=self._is_owner),
        }

    def ranking(self, ranking: Ranking) -> Response:
        return json_reply(ranking_fields(ranking, self.image))


async def _presenter(request: Request) -> Presenter:
    return Presenter(request)


Present = Annotated[Presenter, Depends(_presenter)]
