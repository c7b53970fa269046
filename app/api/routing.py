"""What all routes share: strict query parameters, and threads of their own for those that write."""

import inspect
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from pydantic import TypeAdapter

from app.api.json_text import parse_json
from app.api.openapi import documented_json
from app.api.problems import DOCUMENTED
from app.api.signatures import body_parameter, query_parameters
from app.api.uploads import uploads
from app.errors import Invalid


def new_router(tag: str) -> APIRouter:
    return APIRouter(
        tags=[tag],
        route_class=StrictRoute,
        responses=DOCUMENTED,
        generate_unique_id_function=lambda route: route.name,
    )


class StrictRoute(APIRoute):
    """A plain function under any method but GET is taken to write. An `async` one calls `Uploads` itself."""

    def __init__(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        self._repeatable = query_parameters(endpoint)
        if inspect.iscoroutinefunction(endpoint):
            if body_parameter(endpoint):
                raise TypeError(f"{endpoint.__name__} takes a JSON body, so it must not be `async`.")
        elif set(options["methods"] or ["GET"]) != {"GET"}:
            endpoint, documented = _as_edit(endpoint)
            options["openapi_extra"] = documented | (options["openapi_extra"] or {})
        super().__init__(path, endpoint, **options)

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def strictly(request: Request) -> Response:
            self._check_query(request)
            return await handler(request)

        return strictly

    def _check_query(self, request: Request) -> None:
        seen = set()
        for name, _ in request.query_params.multi_items():
            if name not in self._repeatable:
                known = ", ".join(self._repeatable) or "none"
                raise Invalid(f"The parameter {name[:60]!r} is not known. This route takes: {known}.")
            if name in seen and not self._repeatable[name]:
                raise Invalid(f"The parameter {name!r} is given more than once. Give it once.")
            seen.add(name)


def _as_edit(endpoint: Callable[..., Any]) -> tuple[Callable[..., Any], dict[str, Any]]:
    """The endpoint as it runs on the threads for edits, and the description of its body.

    FastAPI would read a body of any size, and parse and validate it on the event loop. So it is shown a
    signature that asks for the request in place of the body.
    """
    body = body_parameter(endpoint)
    body_type: TypeAdapter[Any] | None = TypeAdapter(body.annotation) if body else None

    @wraps(endpoint)
    async def edit(*, edit_request: Request, **arguments: Any) -> Any:
        def work(data: bytes) -> Any:
            if body and body_type:
                arguments[body.name] = body_type.validate_python(parse_json(data, "The body"))
            return endpoint(**arguments)

        return await uploads(edit_request).edit(edit_request, work)

    signature = inspect.signature(endpoint)
    others = [parameter for parameter in signature.parameters.values() if parameter != body]
    edit.__signature__ = signature.replace(parameters=[*others, _EDIT_REQUEST])  # type: ignore[attr-defined]
    return edit, documented_json(body_type) if body_type else {}


async def _request(request: Request) -> Request:
    return request


# It comes through a dependency because the endpoint may ask for the request too, and FastAPI passes it only once.
_EDIT_REQUEST = inspect.Parameter(
    "edit_request", inspect.Parameter.KEYWORD_ONLY, annotation=Annotated[Request, Depends(_request)]
)
