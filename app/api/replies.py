"""From what services return to what clients see."""

from collections.abc import Mapping
from typing import Annotated
from urllib.parse import quote

import orjson
from fastapi import Depends, Request, Response

from app.api import schemas
from app.api.access import Access
from app.services.search import Ranking
from app.store.images import Image


def json_reply(content: object, status: int = 200) -> Response:
    return Response(orjson.dumps(content, option=orjson.OPT_UTC_Z), status, media_type="application/json")


def picture_reply(data: bytes, media_type: str, *, lasting: bool, name: str = "") -> Response:
    headers: Mapping[str, str] = {
        "cache-control": "private, max-age=86400" if lasting else "private, no-cache"
    }
    if name:
        headers = {**headers, "content-disposition": f"inline; filename*=UTF-8''{quote(name, safe='')}"}
    return Response(data, headers=headers, media_type=media_type)


class Presenter:
    """Shapes images for one caller, whose key decides which addresses are signed."""

    def __init__(self, request: Request) -> None:
        self._access: Access = request.app.state.access
        self._sees_originals = request.state.role == "owner"

    def image(self, image: Image) -> schemas.Image:
        thumbnail, file = f"/images/{image.id}/thumbnail", f"/images/{image.id}/file"
        version = f"?v={image.sha256[:10]}"  # a new picture under the same id gets past caches
        return {
            "id": image.id,
            "key": image.key,
            "name": image.name,
            "sha256": image.sha256,
            "width": image.width,
            "height": image.height,
            "tags": image.tags,
            "metadata": image.metadata,
            "created_at": image.created_at,
            "thumbnail_url": thumbnail + version + self._access.signature(thumbnail),
            "file_url": file + version + (self._access.signature(file) if self._sees_originals else ""),
        }

    def ranking(self, ranking: Ranking, status: int = 200) -> Response:
        content: schemas.Ranking = {
            "results": [
                {**self.image(image), "distance": distance, "parts": parts}
                for image, distance, parts in ranking.results
            ],
            "weights": ranking.weights,
            "session_id": ranking.session_id,
            "round": ranking.round,
            "metric_version": ranking.metric_version,
        }
        return json_reply(content, status)


async def _presenter(request: Request) -> Presenter:
    return Presenter(request)


Present = Annotated[Presenter, Depends(_presenter)]
