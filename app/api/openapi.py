"""The parts of the OpenAPI schema that FastAPI cannot see: keys, errors, and the bodies that `Uploads` reads."""

from typing import Any

from fastapi import FastAPI
from pydantic import TypeAdapter

from app.api.schemas import ProblemOut

FILE = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}
FIELDS = {
    "name": {"type": "string"},
    "key": {"type": "string"},
    "tag": {"type": "array", "items": {"type": "string"}},
    "metadata": {"type": "string", "description": "A JSON object.", "examples": ['{"price": 49.5}']},
}


def documented_body(
    *fields: str, many: bool = False, required: bool = True, json: Any = None
) -> dict[str, Any]:
    """The `openapi_extra` of a route that takes files. `json` is the model of what it takes in their place."""
    properties: dict[str, Any] = {"file": {"type": "array", "items": FILE} if many else FILE}
    properties |= {name: FIELDS[name] for name in fields}
    content: dict[str, Any] = {
        "multipart/form-data": {"schema": {"type": "object", "properties": properties, "required": ["file"]}}
    }
    if not many:
        content["application/octet-stream"] = {"schema": FILE}
    if json is not None:
        content |= _json_content(TypeAdapter(json))
    return {"requestBody": {"required": required, "content": content}}


def documented_json(body: TypeAdapter[Any]) -> dict[str, Any]:
    """The `openapi_extra` of a route that takes only JSON."""
    return {"requestBody": {"required": True, "content": _json_content(body)}}


def _json_content(body: TypeAdapter[Any]) -> dict[str, Any]:
    schemas, definitions = TypeAdapter.json_schemas(
        [("body", "validation", body)], ref_template="#/components/schemas/{model}"
    )
    return {"application/json": {"schema": schemas["body", "validation"] | definitions}}


def complete_schema(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        schema = generate()
        models = schema["components"]["schemas"]
        body_models = _take_body_models(schema)
        if clashes := models.keys() & body_models.keys():
            raise TypeError(f"A body and a reply have the same name: {clashes}. Rename one of them.")
        models |= body_models
        models["ProblemOut"] = TypeAdapter(ProblemOut).json_schema()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"key": []}, {}]
        return schema

    app.openapi = openapi  # type: ignore[method-assign]


def _take_body_models(schema: dict[str, Any]) -> dict[str, Any]:
    """Each JSON body carries the models that it refers to, but they belong among the schema's components."""
    models: dict[str, Any] = {}
    for operations in schema["paths"].values():
        for operation in operations.values():
            for body in operation.get("requestBody", {}).get("content", {}).values():
                models |= body["schema"].pop("$defs", {})
    return models
