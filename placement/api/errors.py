"""How each refusal looks over HTTP: the one table of statuses and codes, and the error body."""

import html
from http import HTTPStatus
from typing import Annotated, Any

import falcon
import msgspec
from msgspec import UNSET, Struct, UnsetType

from placement.api import media
from placement.api.bodies import since
from placement.api.versions import LATEST, OLDEST, Feature, UnknownVersion, Version
from placement.objects import errors
from placement.objects.explanation import Explanation, NoValidHost

_LONGEST_DETAIL = 2000
_RETRY_AFTER_SECONDS = 2


class HttpError(errors.PlacementError):
    """A refusal that is about HTTP itself."""

    def __init__(self, status: int, detail: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(detail)
        self.status, self.headers = status, headers or {}


# The nearest base class decides. A feature marks a code that earlier versions do not give.
_ANSWERS: dict[type[Exception], tuple[int, str | None, Feature | None]] = {
    Exception: (500, None, None),
    errors.BadInput: (400, None, None),
    errors.BadQueryValue: (400, "query.bad_value", None),
    errors.MissingQueryValue: (400, "query.missing_value", None),
    errors.RepeatedParameter: (400, "query.duplicate_key", None),
    errors.ProviderUnknown: (400, "resource_provider.not_found", None),
    errors.SearchTooHard: (400, "query.too_hard", None),
    errors.NotFound: (404, None, None),
    UnknownVersion: (406, None, None),
    errors.Conflict: (409, None, None),
    errors.StaleGeneration: (409, "concurrent_update", None),
    errors.DuplicateProvider: (409, "duplicate_name", None),
    errors.ProviderInUse: (409, "resource_provider.inuse", None),
    errors.ProviderHasChildren: (409, "resource_provider.cannot_delete_parent", None),
    errors.InventoryInUse: (409, "inventory.inuse", None),
    errors.CapacityExceeded: (409, "capacity_exceeded", Feature.EXPLANATIONS),
    errors.UnitConstraint: (409, "unit_constraint", Feature.EXPLANATIONS),
    errors.InventoryMissing: (409, "inventory.missing", Feature.EXPLANATIONS),
    errors.AffinityViolation: (409, "affinity_violation", None),
    NoValidHost: (409, "no_valid_host", Feature.SCHEDULING),
    errors.Unavailable: (503, None, None),
    errors.BadSetup: (503, None, None),
}

_MEANINGS = {
    "undefined_code": "Any error that has no code of its own. `detail` names the cause.",
    "query.bad_value": "Parameters of a search contradict each other.",
    "query.missing_value": "A search asks for no resources.",
    "query.duplicate_key": "A parameter that takes one value is repeated.",
    "query.too_hard": "A search would take more work than `[placement] max_search_steps` allows.",
    "resource_provider.not_found": "The body names a provider that does not exist.",
    "concurrent_update": "A generation is stale. Read again, and send again.",
    "duplicate_name": "Another provider has this name or UUID.",
    "resource_provider.inuse": "The provider has allocations, so it cannot be deleted.",
    "resource_provider.cannot_delete_parent": "The provider has children, so it cannot be deleted.",
    "inventory.inuse": "The inventory has allocations, so it cannot be removed.",
    "capacity_exceeded": "A claim asks for more than is free.",
    "unit_constraint": "A claim's amount breaks `min_unit`, `max_unit` or `step_size`.",
    "inventory.missing": "A claim names a class that the provider does not have.",
    "affinity_violation": "A claim would break a hard affinity rule.",
    "no_valid_host": "The consumers of a POST /placements do not all fit. `explanation` says why.",
}


class Error(Struct):
    status: int
    title: str
    detail: str
    request_id: str
    code: Annotated[str, since(Feature.ERROR_CODES)] | UnsetType = UNSET
    min_version: str | UnsetType = UNSET
    max_version: str | UnsetType = UNSET
    explanation: Annotated[Explanation, since(Feature.SCHEDULING)] | UnsetType = UNSET
    fitted: Annotated[int, since(Feature.SCHEDULING, "How many of a batch would have fitted.")] | UnsetType = UNSET


class Errors(Struct):
    errors: list[Error]


def classify(error: Exception, version: Version = LATEST) -> tuple[int, str]:
    """The status and the code."""
    status, code, feature = next(_ANSWERS[kind] for kind in type(error).__mro__ if kind in _ANSWERS)
    code = code if code and feature in version else "undefined_code"
    return error.status if isinstance(error, HttpError) else status, f"placement.{code}"


def list_codes() -> list[tuple[str, int | None, Feature, str]]:
    """For the API reference: each code, its status, the feature that brought it and its meaning."""
    answers = [*(answer for answer in _ANSWERS.values() if answer[1]), (None, "undefined_code", None)]
    return [
        (f"placement.{code}", status, feature or Feature.ERROR_CODES, _MEANINGS[str(code)])
        for status, code, feature in answers
    ]


def render(
    error: Exception, request: falcon.Request, response: falcon.Response, version: Version, request_id: str
) -> None:
    status, code = classify(error, version)
    detail = one_line(str(error)) if status != 500 else f"An internal error occurred. It is logged as {request_id}."
    body = Error(status, HTTPStatus(status).phrase, detail, request_id, version.shows(Feature.ERROR_CODES, code))
    if isinstance(error, UnknownVersion):
        body.min_version, body.max_version = OLDEST.text, LATEST.text
    elif isinstance(error, NoValidHost):
        body.explanation, body.fitted = error.explanation, error.fitted
    elif isinstance(error, HttpError):
        response.set_headers(error.headers)
    if status == 503:
        response.retry_after = _RETRY_AFTER_SECONDS
    response.status = status
    response.content_type, response.data = _in_accepted_type(body, request)


def one_line(text: str) -> str:
    """Callers' text, made safe for a log or a terminal."""
    shown = text if len(text) <= _LONGEST_DETAIL else text[:_LONGEST_DETAIL] + "..."
    return shown if shown.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in shown)


def _in_accepted_type(body: Error, request: falcon.Request) -> tuple[str, Any]:
    heading = f"{body.status} {body.title}"
    media_type = media.error_type(request)
    if media_type == media.JSON:
        # The protocol gives a refusal for want of a token a shape of its own.
        unwrapped = {"code": heading, "title": body.title, "message": body.detail}
        return media_type, msgspec.json.encode(unwrapped if body.status == 401 else Errors([body]))
    if media_type == media.HTML:
        text = f"<html><body><h1>{heading}</h1><p>{html.escape(body.detail)}</p></body></html>\n"
    else:
        text = f"{heading}\n\n{body.detail}\n"
    return f"{media_type}; charset=UTF-8", text.encode()
