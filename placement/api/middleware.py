"""What wraps every request: its id, access log line and metrics, CORS and proxy headers."""

import logging
import re
import time
from collections.abc import Iterable, Iterator
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from oslo_config import cfg
from oslo_context.context import RequestContext
from oslo_middleware import cors, http_proxy_to_wsgi

from placement import metrics
from placement.api.auth.identity import CONTEXT
from placement.api.errors import one_line
from placement.db.connection import patience

LOG = logging.getLogger("placement.requestlog")
# The method and path template of the operation, and the microversion, once they are known.
ROUTE = "placement.route"
VERSION = "placement.version"

_REQUEST_ID = re.compile("req-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_OWN_HEADERS = ["X-Auth-Token", "X-Openstack-Request-Id", "OpenStack-API-Version"]
_CORS_DEFAULTS = {
    "allow_headers": [*_OWN_HEADERS, "X-Identity-Status", "X-Roles", "X-Service-Catalog", "X-User-Id", "X-Tenant-Id"],
    "expose_headers": [*_OWN_HEADERS, "X-Subject-Token", "X-Service-Token"],
    "allow_methods": ["GET", "PUT", "POST", "DELETE", "PATCH"],
}


def observing(application: WSGIApplication) -> WSGIApplication:
    def observe(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        exchange = _Exchange(environ, start_response)
        exchange.body = patience.as_request(application, environ, exchange.start_response)
        return exchange

    return observe


class _Exchange:
    """One request and its answer. The server closes it once the answer is sent, so no client waits for the log."""

    body: Iterable[bytes]

    def __init__(self, environ: WSGIEnvironment, start_response: StartResponse) -> None:
        self._began = time.perf_counter()
        self._environ, self._start_response = environ, start_response
        inbound = environ.get("HTTP_X_OPENSTACK_REQUEST_ID", "")
        environ[CONTEXT] = RequestContext(global_request_id=inbound if _REQUEST_ID.fullmatch(inbound) else None)

    def start_response(self, status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
        self._status, self._headers, self._seconds = status[:3], headers, time.perf_counter() - self._began
        route = self._environ.get(ROUTE, ("other", "other"))
        metrics.REQUESTS.labels(*route, self._status).inc()
        metrics.LATENCY.labels(*route).observe(self._seconds)
        request_id = self._environ[CONTEXT].request_id
        return self._start_response(status, [*headers, ("x-openstack-request-id", request_id)], exc_info)

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.body)

    def close(self) -> None:
        environ = self._environ
        query = environ.get("QUERY_STRING")
        target = f"{environ.get('SCRIPT_NAME', '')}{environ.get('PATH_INFO', '')}{f'?{query}' if query else ''}"
        LOG.info(
            '%s "%s" status: %s len: %s microversion: %s time: %.4f',
            one_line(environ.get("REMOTE_ADDR", "-")),
            one_line(f"{environ['REQUEST_METHOD']} {target}"),
            self._status,
            next((value for name, value in self._headers if name.lower() == "content-length"), 0),
            environ[VERSION].text if VERSION in environ else "-",
            self._seconds,
        )
        if hasattr(self.body, "close"):
            self.body.close()


def with_configured_extras(application: WSGIApplication, conf: cfg.ConfigOpts) -> WSGIApplication:
    """Each is added only if it is switched on, since each costs about a tenth of a small read."""
    conf.register_opts(cors.CORS_OPTS, "cors")
    for option, default in _CORS_DEFAULTS.items():
        conf.set_default(option, default, "cors")
    with_cors: Any = cors.CORS(application, conf)
    if with_cors.allowed_origins:
        application = with_cors
    behind_proxy: Any = http_proxy_to_wsgi.HTTPProxyToWSGI(application, conf)
    return behind_proxy if conf.oslo_middleware.enable_proxy_headers_parsing else application
