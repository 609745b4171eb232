"""The OpenAPI document, from the route table and the types that validate requests."""

import inspect
import re
from collections.abc import Iterator, Sequence
from functools import cache
from http import HTTPStatus
from typing import Any

import falcon
import msgspec

from placement.api.bodies import Label, UpperName, Uuid
from placement.api.errors import Errors
from placement.api.operation import Call, Operation, Reply
from placement.api.parameters import Parameter
from placement.api.versions import LATEST, OLDEST, Feature

Json = dict[str, Any]

# Each field of a path, by the segment before it.
_PATH_FIELDS = {
    "resource_providers": (Uuid, "The provider's UUID."),
    "allocations": (Uuid, "The consumer's UUID."),
    "inventories": (UpperName, "The resource class."),
    "resource_classes": (UpperName, "The resource class. Only one that begins CUSTOM_ can be written."),
    "traits": (UpperName, "The trait. Only one that begins CUSTOM_ can be written."),
    "affinity_rules": (Label, "The rule's name."),
    "scopes": (Label, "The scope's name."),
    "consumers": (Uuid, "The consumer's UUID."),
}
# Operations are grouped by their handler's module, except for these.
_TAGS = dict.fromkeys(("root", "openapi", "monitoring"), "service") | {"claims": "allocations"}
_SUFFIX_NOTE = (
    f" With a suffix, it belongs to that group: a number from {Feature.GRANULAR_GROUPS.version},"
    f" or up to 64 letters, digits, _ and - from {Feature.NAMED_SUFFIXES.version}."
)


def with_own_route(others: Sequence[Operation]) -> tuple[Operation, ...]:
    """The operations, and GET /openapi.json, which describes both them and itself."""

    def show(call: Call) -> Reply:
        """Describe the latest microversion in OpenAPI 3.1."""
        return Reply({**described(), "servers": [{"url": call.href("") or "/"}]})

    operations = (*others, Operation("GET", "/openapi.json", show, None, answer=dict, needs_database=False))
    described = cache(lambda: document(operations))
    return operations


def document(operations: Sequence[Operation]) -> Json:
    shapes = [Errors, *(shape for op in operations for shape in (op.body, op.answer) if shape)]
    described, components = msgspec.json.schema_components(shapes, ref_template="#/components/schemas/{name}")
    schemas = dict(zip(shapes, described, strict=True))
    paths: dict[str, Json] = {}
    for operation in operations:
        paths.setdefault(operation.path, {})[operation.method.lower()] = _operation(operation, schemas)
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Butterfly Placement",
            "version": LATEST.text,
            "description": "x-since gives the microversion in which an operation, parameter or field appeared.",
        },
        "paths": paths,
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "apiKey", "in": "header", "name": "X-Auth-Token"}},
        },
    }


def _operation(operation: Operation, schemas: dict[Any, Json]) -> Json:
    handler = operation.handler
    subject = handler.__module__.rpartition(".")[2]
    responses: Json = {str(status): {"description": HTTPStatus(status).phrase} for status in operation.statuses}
    if operation.answer:
        for response in responses.values():
            response["content"] = {operation.answer_type: {"schema": schemas[operation.answer]}}
    refusal = {falcon.MEDIA_JSON: {"schema": schemas[Errors]}}
    responses["4XX"] = {"description": "The request is refused, and nothing is changed.", "content": refusal}
    responses["503"] = {"description": "The database is away, busy or behind.", "content": refusal}
    described: Json = {
        "operationId": f"{subject}_{handler.__name__}",
        "tags": [_TAGS.get(subject, subject)],
        "summary": operation.summary,
        "description": (inspect.getdoc(handler) or "").partition("\n")[2].strip(),
        "x-since": operation.since.version if operation.since else OLDEST.text,
        "security": [{"token": []}] if operation.rule else [],
        "parameters": [*_path_parameters(operation.path), *map(_query_parameter, operation.parameters)],
        "responses": responses,
    }
    if operation.rule:
        described["x-policy-rule"] = operation.rule
    if operation.needs_database:
        described["parameters"].append(_version_header())
    if operation.body:
        content = {falcon.MEDIA_JSON: {"schema": schemas[operation.body]}}
        described["requestBody"] = {"required": True, "content": content}
    return described


def _path_parameters(path: str) -> Iterator[Json]:
    for segment, name in re.findall(r"(\w+)/\{(\w+)\}", path):
        shape, description = _PATH_FIELDS[segment]
        schema = msgspec.json.schema(shape)
        yield {"name": name, "in": "path", "required": True, "description": description, "schema": schema}


def _query_parameter(parameter: Parameter) -> Json:
    schema = dict(parameter.schema)
    described = {
        "name": parameter.name,
        "in": "query",
        "required": parameter.is_required,
        "description": parameter.description + (_SUFFIX_NOTE if parameter.takes_suffix else ""),
        "schema": {"type": "array", "items": schema} if parameter.is_repeatable else schema,
    }
    return described | ({"x-since": parameter.since.version} if parameter.since else {})


def _version_header() -> Json:
    return {
        "name": "OpenStack-API-Version",
        "in": "header",
        "required": True,
        "description": f"Without it, a request is served at {OLDEST.text}, which this does not describe.",
        "schema": {"type": "string", "enum": [LATEST.header], "default": LATEST.header},
    }
