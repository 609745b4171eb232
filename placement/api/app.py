"""The WSGI application: from a request to its operation, and from a reply or a refusal to a response."""

import logging
from collections.abc import Iterable
from datetime import UTC, datetime
from email.utils import format_datetime
from functools import partial
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

import falcon
import msgspec
from more_itertools import sliced
from oslo_config import cfg

from placement import metrics
from placement.api import errors, media
from placement.api.answers import drop_newer_fields
from placement.api.auth.identity import CONTEXT, IS_IDENTIFIED, authenticating
from placement.api.auth.policy import list_rules
from placement.api.errors import HttpError
from placement.api.handlers import monitoring, providers
from placement.api.middleware import ROUTE, VERSION, observing, with_configured_extras
from placement.api.operation import Call, Operation, Reply
from placement.api.routes import OPERATIONS
from placement.api.service import Service
from placement.api.versions import OLDEST, Feature, Version, negotiate
from placement.objects.errors import BadInput, ClaimRefused, PlacementError

LOG = logging.getLogger(__name__)
_PIECES_PER_WRITE = 512
PUBLIC_PATHS = {"", *(operation.path for operation in OPERATIONS if operation.rule is None)}


class Application:
    def __init__(self, conf: cfg.ConfigOpts, service: Service) -> None:
        self.service = service
        router = falcon.App(media_type=None)  # type: ignore[call-overload]
        for path in dict.fromkeys(operation.path for operation in OPERATIONS):
            router.add_route(path, _Resource(service, [op for op in OPERATIONS if op.path == path]))
        router.add_sink(_Resource(service, []).respond, "")
        for kind in (Exception, falcon.HTTPError):
            router.add_error_handler(kind, _refuse)
        identifying = authenticating(router, conf, partial(_is_open, service))
        self._stack = observing(with_configured_extras(identifying, conf))

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        return self._stack(environ, start_response)

    def close(self) -> None:
        self.service.database.close()


def build_application(conf: cfg.ConfigOpts, seed: int | None = None) -> Application:
    """`seed` makes ranking's and selection's random choices repeatable."""
    application = Application(conf, Service(conf, list_rules(), seed))
    application.service.start()
    return application


def _is_open(service: Service, environ: WSGIEnvironment) -> bool:
    path = environ.get("PATH_INFO", "")
    return path in PUBLIC_PATHS or (path == "/metrics" and service.policy.is_open(monitoring.METRICS_RULE))


class _Resource:
    """The operations on one path."""

    def __init__(self, service: Service, operations: list[Operation]) -> None:
        self._service = service
        self._operations = {operation.method: operation for operation in operations}
        for method in falcon.COMBINED_METHODS:
            setattr(self, f"on_{method.lower()}", self.respond)

    def respond(self, request: falcon.Request, response: falcon.Response, **fields: str) -> None:
        environ = request.env
        if operation := self._operations.get(request.method):
            environ[ROUTE] = operation.method, operation.path
        if not environ.get(IS_IDENTIFIED) and not _is_open(self._service, environ):
            raise HttpError(401, "This request needs a token in X-Auth-Token.")
        version = environ[VERSION] = negotiate(environ.get("HTTP_OPENSTACK_API_VERSION"))
        response.set_headers({"openstack-api-version": version.header, "vary": "openstack-api-version"})
        if request.content_length and not request.content_type:
            raise BadInput("A content-type header is required when there is a body.")
        call = Call(self._service, self._find(request, version), request, version)
        _check_media_types(call)
        if call.operation.rule:
            call.authorise(call.operation.rule)
        if call.operation.needs_database:
            self._service.ensure_ready()
        # No database takes NUL. With U+FFFD in its place, the name is simply not found.
        fields = {name: value.replace("\0", "\ufffd") for name, value in fields.items()}
        _send(_handle(call, fields), call, response)

    def _find(self, request: falcon.Request, version: Version) -> Operation:
        # Falcon lets a {field} be empty, and would take /allocations/ for a consumer with no UUID.
        has_empty_part = request.path != "/" and "" in request.path.split("/")[1:]
        if has_empty_part or not self._operations:
            raise HttpError(404, f"There is no resource at {request.path}.")
        operation = self._operations.get(request.method)
        if operation and operation.since in version:
            return operation
        allow = {"allow": ", ".join(self._operations)}
        if operation and operation.since:
            detail = f"{request.method} {operation.path} needs microversion {operation.since.version}."
            if operation.since is Feature.DELETE_ALL_INVENTORIES:  # upstream makes this one exception
                raise HttpError(405, detail, allow)
            raise HttpError(404, detail)
        raise HttpError(405, f"The method {request.method} is not allowed for this resource.", allow)


def _check_media_types(call: Call) -> None:
    operation, request = call.operation, call.request
    answers_json = operation.method == "GET" and operation.answer and operation.needs_database
    if operation.body or operation.body_until not in call.version:
        media_type = (request.content_type or "").partition(";")[0].strip().lower()
        if media_type != falcon.MEDIA_JSON:
            raise HttpError(415, f"The media type {media_type or None} is not supported, use application/json.")
    elif answers_json and not media.accepts_json(request):
        raise HttpError(406, "Only application/json is provided.")


def _handle(call: Call, fields: dict[str, str]) -> Reply:
    try:
        return call.operation.handler(call, **fields)
    except BadInput:
        # If the provider does not exist, the protocol answers 404 even when the body is bad too, except on /traits.
        if "uuid" in fields and not call.operation.path.endswith("/traits"):
            providers.show(call, fields["uuid"])
        raise


def _send(reply: Reply, call: Call, response: falcon.Response) -> None:
    response.status = reply.status
    if reply.body is not None:
        response.content_type = call.operation.answer_type
        if isinstance(reply.body, tuple):
            # Joined whole, the answer for a large fleet would double a worker's memory for a moment.
            response.content_length = sum(map(len, reply.body))
            response.stream = map(b"".join, sliced(reply.body, _PIECES_PER_WRITE))
        elif isinstance(reply.body, bytes):
            response.data = reply.body
        else:
            drop_newer_fields((reply.body,), call.version)
            response.data = msgspec.json.encode(reply.body)
    if reply.location:
        request = call.request
        response.location = f"{request.scheme}://{request.netloc}{call.href(reply.location)}"
    if Feature.CACHE_HEADERS in call.version and (reply.body is not None or reply.changed_at):
        changed_at = reply.changed_at.replace(tzinfo=UTC) if reply.changed_at else datetime.now(UTC)
        response.set_headers({"cache-control": "no-cache", "last-modified": format_datetime(changed_at, usegmt=True)})


def _refuse(request: falcon.Request, response: falcon.Response, error: Exception, _fields: Any) -> None:
    if isinstance(error, falcon.HTTPError):
        error = HttpError(error.status_code, error.description or error.title)
    elif isinstance(error, ClaimRefused):
        _, code = errors.classify(error)
        metrics.REFUSED_CLAIMS.labels(code.removeprefix("placement.")).inc()
    elif not isinstance(error, PlacementError):
        LOG.error("An unexpected error.", exc_info=error)
    errors.render(error, request, response, request.env.get(VERSION, OLDEST), request.env[CONTEXT].request_id)
