"""What a handler is given and gives back, and how the route table describes it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from operator import itemgetter
from typing import Any, TypeVar
from urllib.parse import quote

import falcon
from msgspec import Struct

from placement.api import bodies
from placement.api.auth.identity import CONTEXT
from placement.api.errors import HttpError
from placement.api.parameters import Arguments, Parameter
from placement.api.service import Service
from placement.api.versions import Feature, Version
from placement.objects.errors import BadInput

T = TypeVar("T")
MAX_BODY_BYTES = 16_000_000


class Reply(Struct):
    body: Any = None  # a value for msgspec to encode, or bytes, or a tuple of bytes to send in turn
    status: int = 200
    location: str | None = None  # a path within the service
    changed_at: datetime | None = None  # for Last-Modified; a reply with a body has the present by default


NO_CONTENT = Reply(status=204)


def latest_change(rows: Iterable[Sequence[Any]]) -> datetime | None:
    """The latest time in the rows' last column, for Last-Modified."""
    return max(map(itemgetter(-1), rows), default=None)


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    handler: Callable[..., Reply]  # takes a Call, and the path's fields by name
    rule: str | None  # None: it needs no token
    since: Feature | None = None
    parameters: Sequence[Parameter] = ()
    # The types of the body and the answer at the latest version, and the statuses of success.
    body: Any = None
    answer: Any = None
    statuses: Sequence[int] = (200,)
    # Set if the operation takes a body only before this feature's version.
    body_until: Feature | None = None
    answer_type: str = falcon.MEDIA_JSON
    # False for operations, such as the health check, that work without the database and need no microversion.
    needs_database: bool = True

    @property
    def summary(self) -> str:
        return (self.handler.__doc__ or "").partition("\n")[0]


class Call:
    def __init__(self, service: Service, operation: Operation, request: falcon.Request, version: Version) -> None:
        self.service, self.operation, self.request, self.version = service, operation, request, version
        self.database = service.database

    def authorise(self, rule: str) -> None:
        context = self.request.env[CONTEXT]
        project_id = context.project_id
        if any(parameter.name == "project_id" for parameter in self.operation.parameters):
            # `Arguments` refuses a repeat, so nobody can have one project checked here and another one read.
            project_id = next(iter(self.request.get_param_as_list("project_id") or ()), "").strip() or None
        if not self.service.policy.allows(rule, context, project_id):
            raise HttpError(403, f"Policy does not allow {rule} to be performed.")

    @property
    def query_string(self) -> str:
        # WSGI hands over the bytes as Latin-1.
        return self.request.query_string.encode("latin-1").decode(errors="surrogateescape")

    def arguments(self) -> Arguments:
        return Arguments(self.query_string, self.operation.parameters, self.version)

    def body(self, shape: type[T]) -> T:
        request = self.request
        too_large = HttpError(413, f"The body is larger than the limit of {MAX_BODY_BYTES} bytes.")
        if (request.content_length or 0) > MAX_BODY_BYTES:
            raise too_large
        # A chunked body has no Content-Length. It is safe to read to the end only if the server marks that end.
        stream = request.stream if request.env.get("wsgi.input_terminated") else request.bounded_stream
        try:
            data = stream.read(MAX_BODY_BYTES + 1)
        except OSError:
            raise BadInput("The body broke off before its end.") from None
        if len(data) > MAX_BODY_BYTES:
            raise too_large
        return bodies.decode(data, shape, self.version)

    def href(self, path: str) -> str:
        return quote(self.request.root_path, encoding="latin-1") + path
