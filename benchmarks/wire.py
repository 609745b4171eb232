"""An HTTP client that does nothing but send and receive while the clock runs."""

import socket
import time
from dataclasses import dataclass

import msgspec

NOVA_VERSION = "1.36"
PATIENCE_SECONDS = 60


class CaseFailed(Exception):
    pass


@dataclass
class Reply:
    seconds: float
    status: int
    body: bytes

    def json(self, shape=object):
        return msgspec.json.decode(self.body, type=shape)


def send(port, method, path, body=None, version=NOVA_VERSION):
    """Time a request from connecting to the last byte of the answer, whatever its status."""
    content = b"" if body is None else msgspec.json.encode(body)
    head = [
        f"{method} {path} HTTP/1.0",  # so that the answer is never chunked, and ends with the connection
        f"Host: 127.0.0.1:{port}",
        "X-Auth-Token: admin",
        "X-Roles: admin,service",
        "Accept: application/json",
        f"OpenStack-API-Version: placement {version}",
        *(["Content-Type: application/json", f"Content-Length: {len(content)}"] if content else []),
    ]
    request = "\r\n".join([*head, "", ""]).encode() + content
    parts = []
    with socket.socket() as connection:
        connection.settimeout(PATIENCE_SECONDS)
        start = time.perf_counter()
        connection.connect(("127.0.0.1", port))
        connection.sendall(request)
        while part := connection.recv(65_536):
            seconds = time.perf_counter() - start  # like real clients, it does not wait for the server to hang up
            parts.append(part)
    answer_head, _, answer = b"".join(parts).partition(b"\r\n\r\n")
    if not answer_head:
        raise CaseFailed(f"{method} {path[:80]} got no answer")
    return Reply(seconds, int(answer_head.split(maxsplit=2)[1]), answer)


def call(port, method, path, body=None, version=NOVA_VERSION):
    """Like `send`, for a request that must succeed."""
    reply = send(port, method, path, body, version)
    if reply.status >= 300:
        raise CaseFailed(f"{method} {path[:80]} answered {reply.status} {reply.body[:300]!r}")
    return reply
