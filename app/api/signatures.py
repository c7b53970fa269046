"""What a route's function declares, read from its signature."""

import inspect
from collections.abc import Callable
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from fastapi import params
from pydantic import BaseModel


def query_parameters(endpoint: Callable[..., Any]) -> dict[str, bool]:
    """The name of each parameter in the route's `Query()` models, and whether it may be repeated."""
    repeatable = {}
    for parameter in inspect.signature(endpoint).parameters.values():
        model, *markers = _unpacked(parameter)
        if any(isinstance(marker, params.Query) for marker in markers):
            for name, field in model.model_fields.items():
                repeatable[field.alias or name] = _is_list(field.annotation)
    return repeatable


def body_parameter(endpoint: Callable[..., Any]) -> inspect.Parameter | None:
    """As in FastAPI, this is the one that is marked `Body()`, or is a model or a list with no other marker."""
    for parameter in inspect.signature(endpoint).parameters.values():
        kind, *markers = _unpacked(parameter)
        if any(isinstance(marker, params.Body) for marker in markers):
            return parameter
        comes_from_elsewhere = any(isinstance(marker, params.Param | params.Depends) for marker in markers)
        is_model = inspect.isclass(kind) and issubclass(kind, BaseModel)
        if (is_model or _is_list(kind)) and not comes_from_elsewhere:
            return parameter
    return None


def _unpacked(parameter: inspect.Parameter) -> tuple[Any, ...]:
    """The type, and then whatever it is annotated with."""
    annotation = parameter.annotation
    return get_args(annotation) if get_origin(annotation) is Annotated else (annotation,)


def _is_list(annotation: Any) -> bool:
    origin = get_origin(annotation)
    if origin in (Annotated, Union, UnionType):
        return any(_is_list(part) for part in get_args(annotation))
    return origin in (list, tuple, set, frozenset)
