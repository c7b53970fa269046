"""Routes that add images."""

from typing import Annotated, Any

from fastapi import Query, Request, Response
from pydantic import Field, ValidationError
from starlette.datastructures import FormData, UploadFile

from app.api import schemas
from app.api.access import OWNER_ONLY
from app.api.problems import problem_body
from app.api.replies import Present, json_reply
from app.api.routing import TheCollection, new_router, parse_json
from app.api.uploads import FIELDS, documented_body, read, uploads
from app.errors import Invalid, Problem
from app.services import ingest
from app.services.details import Details, Key, Name, Strict, Tags
from app.services.progress import in_parallel

router = new_router("images")
NO_FILE = (
    "The request has no file. Send one as `curl -F file=@photo.jpg` or `curl --data-binary @photo.jpg` does."
)


class Labels(Strict):
    tag: Tags = []
    metadata: str | None = Field(None, description="A JSON object.", examples=['{"price": 49.5}'])


class UploadParameters(Labels):
    name: Name | None = None
    key: Key | None = None


@router.post(
    "/images",
    status_code=201,
    response_model=schemas.Image,
    responses={
        200: {"model": schemas.Image, "description": "The image was known by its key, or its bytes and name."}
    },
    dependencies=OWNER_ONLY,
    openapi_extra=documented_body(*FIELDS),
)
async def add_image(
    request: Request,
    parameters: Annotated[UploadParameters, Query()],
    collection: TheCollection,
    present: Present,
) -> Response:
    """Add an image, which is durable and searchable before the reply. Retries are safe."""

    def work(files: list[UploadFile], form: FormData) -> Response:
        if not files:
            raise Invalid(NO_FILE)
        details = Details(**{"name": files[0].filename or None} | _given(parameters, form))
        arrival = ingest.add(collection, read(files[0]), details)
        return json_reply(present.image(arrival.image), _status(arrival))

    return await uploads(request).handle(request, work, FIELDS)


@router.post(
    "/images/batch",
    response_model=schemas.Batch,
    dependencies=OWNER_ONLY,
    openapi_extra=documented_body("tag", "metadata", many=True),
)
async def add_images(
    request: Request, labels: Annotated[Labels, Query()], collection: TheCollection, present: Present
) -> Response:
    """Add many images, each with the same tags and metadata. One bad file never stops the rest."""

    def work(files: list[UploadFile], form: FormData) -> Response:
        if not files:
            raise Invalid(NO_FILE)
        shared = Details(**_given(labels, form)).model_dump()

        def add(file: UploadFile) -> schemas.BatchItem:
            try:
                arrival = ingest.add(
                    collection, read(file), Details(**shared | {"name": file.filename or None})
                )
            except (Problem, ValidationError) as error:
                problem = problem_body(error)
                return {"name": file.filename or "", "status": problem["status"], "error": problem}
            return {
                "name": file.filename or "",
                "status": _status(arrival),
                "image": present.image(arrival.image),
            }

        return json_reply(schemas.Batch(results=list(in_parallel(add, files, collection.extractor.feeders))))

    return await uploads(request).handle(request, work, ("tag", "metadata"), many=True)


def _given(parameters: Labels, form: FormData) -> dict[str, Any]:
    """The details in the query string and the form. An empty field, as browsers send, counts as left out."""
    given = parameters.model_dump(exclude_none=True, exclude={"tag"})
    given |= {field: form[field] for field in ("name", "key", "metadata") if form.get(field)}
    if "metadata" in given:
        given["metadata"] = parse_json(given["metadata"].encode(), "`metadata`")
    return given | {"tags": [*parameters.tag, *filter(None, form.getlist("tag"))]}


def _status(arrival: ingest.Arrival) -> int:
    return 201 if arrival.outcome == "added" else 200
