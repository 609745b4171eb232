"""A request as plain data, so that it can be varied, and the answer to it."""

import http.client
import json
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote, urlencode

from placement.cmd.compare.exchange import Answer

NO_BODY = ...
NEWEST = 39


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    minor: int = NEWEST
    body: Any = NO_BODY  # bytes are sent as they are, anything else as JSON
    query: tuple[tuple[str, str], ...] = ()
    headers: dict[str, str | None] = field(default_factory=dict)  # None removes a usual header

    def but(self, **changes):
        return replace(self, **changes)

    def with_headers(self, headers):
        return self.but(headers=self.headers | headers)

    def values(self, prefix):
        return [value for key, value in self.query if key.startswith(prefix)]

    @property
    def target(self):
        return quote(self.path) + (
            f"?{urlencode(self.query, safe=':,!', errors='surrogateescape')}" if self.query else ""
        )

    @property
    def payload(self):
        if self.body is NO_BODY:
            return None
        return self.body if isinstance(self.body, bytes) else json.dumps(self.body).encode()

    def __str__(self):
        payload = (self.payload or b"").decode(errors="replace")
        return f"{self.method} {self.target} at 1.{self.minor} {self.headers or ''} {payload}".strip()


def send(port, call):
    usual = {
        "Host": "placement.test",
        "X-Auth-Token": "admin",
        "X-Roles": "admin,service",
        "Accept": "application/json",
        "OpenStack-API-Version": f"placement 1.{call.minor}",
        "Content-Type": None if call.body is NO_BODY else "application/json",
    }
    headers = {name: value for name, value in (usual | call.headers).items() if value is not None}
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
    try:
        connection.request(call.method, call.target, call.payload, headers)
        response = connection.getresponse()
        received = {name.lower(): response.getheader(name) for name, _ in response.getheaders()}
        return Answer(response.status, received, response.read().decode())
    finally:
        connection.close()
