"""How each refusal looks over HTTP: the one table of statuses and codes, and the error body."""

import html
from http import HTTPStatus
from typing import Annotated, NamedTuple

import falcon
import msgspec
from msgspec import UNSET, Struct, UnsetType

from placement.api import media
from placement.api.answers import drop_newer_fields
from placement.api.bodies import since
from placement.api.versions import LATEST, OLDEST, Feature, UnknownVersion, Version
from placement.objects import errors
from placement.objects.explain.explanation import Explanation, NoValidHost

_LONGEST_DETAIL = 2000
_RETRY_AFTER_SECONDS = 2
_UNDEFINED = "undefined_code"


class HttpError(errors.PlacementError):
    """A refusal that is about HTTP itself."""

    def __init__(self, status: int, detail: str, headers: dict[str, str] | None = None) -> None:
        super().__init__(detail)
        self.status, self.headers = status, headers or {}


class _Answer(NamedTuple):
    status: int
    code: str = _UNDEFINED
    meaning: str = "Any error that has no code of its own. `detail` names the cause."
    since: Feature | None = None  # earlier versions give the undefined code


# An error that is not listed gets the answer of its nearest base class that is.
_ANSWERS: dict[type[Exception], _Answer] = {
    Exception: _Answer(500),
    errors.BadInput: _Answer(400),
    errors.BadQueryValue: _Answer(400, "query.bad_value", "Parameters of a search contradict each other."),
    errors.MissingQueryValue: _Answer(400, "query.missing_value", "A search asks for no resources."),
    errors.RepeatedParameter: _Answer(400, "query.duplicate_key", "A parameter that takes one value is repeated."),
    errors.ProviderUnknown: _Answer(
        400, "resource_provider.not_found", "The body names a provider that does not exist."
    ),
    errors.SearchTooHard: _Answer(
        400, "query.too_hard", "A search would take more work than `[placement] max_search_steps` allows."
    ),
    errors.NotFound: _Answer(404),
    UnknownVersion: _Answer(406),
    errors.Conflict: _Answer(409),
    errors.StaleGeneration: _Answer(409, "concurrent_update", "A generation is stale. Read again, and send again."),
    errors.DuplicateProvider: _Answer(409, "duplicate_name", "Another provider has this name or UUID."),
    errors.ProviderInUse: _Answer(
        409, "resource_provider.inuse", "The provider has allocations, so it cannot be deleted."
    ),
    errors.ProviderHasChildren: _Answer(
        409, "resource_provider.cannot_delete_parent", "The provider has children, so it cannot be deleted."
    ),
    errors.InventoryInUse: _Answer(409, "inventory.inuse", "The inventory has allocations, so it cannot be removed."),
    errors.CapacityExceeded: _Answer(
        409, "capacity_exceeded", "A claim asks for more than is free.", Feature.EXPLANATIONS
    ),
    errors.UnitConstraint: _Answer(
        409, "unit_constraint", "A claim's amount breaks `min_unit`, `max_unit` or `step_size`.", Feature.EXPLANATIONS
    ),
    errors.InventoryMissing: _Answer(
        409, "inventory.missing", "A claim names a class that the provider does not have.", Feature.EXPLANATIONS
    ),
    errors.AffinityViolation: _Answer(409, "affinity_violation", "A claim would break a hard affinity rule."),
    NoValidHost: _Answer(
        409,
        "no_valid_host",
        "The consumers of a POST /placements do not all fit. `explanation` says why.",
        Feature.SCHEDULING,
    ),
    errors.Unavailable: _Answer(503),
    errors.BadSetup: _Answer(503),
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
    exact: Annotated[bool, since(Feature.BATCH_GROUPS, "Whether no layout holds the whole batch.")] | UnsetType = UNSET


class Errors(Struct):
    errors: list[Error]


def classify(error: Exception, version: Version = LATEST) -> tuple[int, str]:
    """The status and the code."""
    answer = next(_ANSWERS[kind] for kind in type(error).__mro__ if kind in _ANSWERS)
    code = answer.code if answer.since in version else _UNDEFINED
    return error.status if isinstance(error, HttpError) else answer.status, f"placement.{code}"


def list_codes() -> list[tuple[str, int | None, Feature, str]]:
    """For the API reference: each code, its status, the feature that brought it and its meaning."""
    codes: list[tuple[str, int | None, Feature, str]] = [
        (f"placement.{code}", status, feature or Feature.ERROR_CODES, meaning)
        for status, code, meaning, feature in _ANSWERS.values()
        if code != _UNDEFINED
    ]
    return [*codes, (f"placement.{_UNDEFINED}", None, Feature.ERROR_CODES, _ANSWERS[Exception].meaning)]


def render(
    error: Exception, request: falcon.Request, response: falcon.Response, version: Version, request_id: str
) -> None:
    status, code = classify(error, version)
    detail = one_line(str(error)) if status != 500 else f"An internal error occurred. It is logged as {request_id}."
    body = Error(status, HTTPStatus(status).phrase, detail, request_id, code)
    if isinstance(error, UnknownVersion):
        body.min_version, body.max_version = OLDEST.text, LATEST.text
    elif isinstance(error, NoValidHost):
        body.explanation, body.fitted, body.exact = error.explanation, error.fitted, error.is_exact
    elif isinstance(error, HttpError):
        response.set_headers(error.headers)
    if status == 503:
        response.retry_after = _RETRY_AFTER_SECONDS
    drop_newer_fields((body,), version)
    response.status = status
    response.content_type, response.data = _in_accepted_type(body, request)


def one_line(text: str) -> str:
    """Callers' text, made safe for a log or a terminal."""
    shown = text if len(text) <= _LONGEST_DETAIL else text[:_LONGEST_DETAIL] + "..."
    return shown if shown.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in shown)


def _in_accepted_type(body: Error, request: falcon.Request) -> tuple[str, bytes]:
    heading = f"{body.status} {body.title}"
    media_type = media.error_type(request)
    if media_type == media.JSON:
        # Upstream's 401 is not wrapped in `errors`, and has other fields.
        unwrapped = {"code": heading, "title": body.title, "message": body.detail}
        return media_type, msgspec.json.encode(unwrapped if body.status == 401 else Errors([body]))
    if media_type == media.HTML:
        text = f"<html><body><h1>{heading}</h1><p>{html.escape(body.detail)}</p></body></html>\n"
    else:
        text = f"{heading}\n\n{body.detail}\n"
    return f"{media_type}; charset=UTF-8", text.encode()
