"""Routes that add images."""

from typing import Annotated, Any, NotRequired

from fastapi import Query, Request, Response
from pydantic import Field, ValidationError
from starlette.datastructures import FormData, UploadFile
from typing_extensions import TypedDict

from app.api import schemas
from app.api.access import OWNER_ONLY
from app.api.dependencies import Context
from app.api.json_text import parse_json
from app.api.problems import problem_body
from app.api.replies import Present, json_reply
from app.api.routing import new_router
from app.api.uploads import FIELDS, documented_body, read, uploads
from app.errors import Invalid, Problem, Unavailable
from app.runtime.jobs import in_parallel
from app.services.images.details import Details
from app.services.ingest import one_image
from app.services.inputs import Key, Name, Strict, Tags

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


class BatchItem(TypedDict):
    name: str
    status: int
    image: NotRequired[schemas.Image]
    error: NotRequired[schemas.ProblemOut]


class Batch(TypedDict):
    results: list[BatchItem]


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
    context: Context,
    present: Present,
) -> Response:
    """Add an image, which is durable and searchable before the reply. Retries are safe."""

    def work(files: list[UploadFile], form: FormData) -> Response:
        if not files:
            raise Invalid(NO_FILE)
        details = Details(**{"name": files[0].filename or None} | _given(parameters, form))
        arrival = one_image.add(context.collection, context.extractor, read(files[0]), details)
        return json_reply(present.image(arrival.image), _status(arrival))

    return await uploads(request).handle(request, work, FIELDS)


@router.post(
    "/images/batch",
    response_model=Batch,
    dependencies=OWNER_ONLY,
    openapi_extra=documented_body("tag", "metadata", many=True),
)
async def add_images(
    request: Request, labels: Annotated[Labels, Query()], context: Context, present: Present
) -> Response:
    """Add many images, each with the same tags and metadata. One bad file never stops the rest."""

    def work(files: list[UploadFile], form: FormData) -> Response:
        if not files:
            raise Invalid(NO_FILE)
        shared = Details(**_given(labels, form)).model_dump()

        outages: list[Unavailable] = []

        def add(file: UploadFile) -> BatchItem:
            name = file.filename or ""
            if outages:  # Each further file would wait as long, only to fail in the same way.
                return _refused(name, outages[0])
            try:
                details = Details(**shared | {"name": name or None})
                arrival = one_image.add(context.collection, context.extractor, read(file), details)
            except Unavailable as outage:
                outages.append(outage)
                return _refused(name, outage)
            except (Problem, ValidationError) as error:
                return _refused(name, error)
            return {"name": name, "status": _status(arrival), "image": present.image(arrival.image)}

        return json_reply(Batch(results=list(in_parallel(add, files, context.extractor.feeders))))

    return await uploads(request).handle(request, work, ("tag", "metadata"), many=True)


def _given(parameters: Labels, form: FormData) -> dict[str, Any]:
    """The details in the query string and the form. An empty field, as browsers send, counts as left out."""
    given = parameters.model_dump(exclude_none=True, exclude={"tag"})
    given |= {field: form[field] for field in ("name", "key", "metadata") if form.get(field)}
    if "metadata" in given:
        given["metadata"] = parse_json(given["metadata"].encode(), "`metadata`")
    return given | {"tags": [*parameters.tag, *filter(None, form.getlist("tag"))]}


def _refused(name: str, error: Exception) -> BatchItem:
    problem = problem_body(error)
    return {"name": name, "status": problem["status"], "error": problem}


def _status(arrival: one_image.Arrival) -> int:
    return 201 if arrival.outcome == "added" else 200
