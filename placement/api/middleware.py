"""What wraps every request: its id, access log line and metrics, CORS and proxy headers."""

import logging
import re
import time
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from oslo_config import cfg
from oslo_context.context import RequestContext
from oslo_middleware import cors, http_proxy_to_wsgi

from placement import metrics
from placement.api.auth import CONTEXT
from placement.api.errors import one_line

LOG = logging.getLogger("placement.requestlog")
# The method and path template of the operation, and the microversion, once they are known.
ROUTE = "placement.route"
VERSION = "placement.version"

_REQUEST_ID = re.compile("req-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def observing(application: WSGIApplication) -> WSGIApplication:
    def observe(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        began = time.perf_counter()
        inbound = environ.get("HTTP_X_OPENSTACK_REQUEST_ID", "")
        context = RequestContext(global_request_id=inbound if _REQUEST_ID.fullmatch(inbound) else None)
        environ[CONTEXT] = context

        def finish(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
            _record(environ, status[:3], headers, time.perf_counter() - began)
            return start_response(status, [*headers, ("x-openstack-request-id", context.request_id)], exc_info)

        return application(environ, finish)

    return observe


def _record(environ: WSGIEnvironment, status: str, headers: list[tuple[str, str]], seconds: float) -> None:
    route = environ.get(ROUTE, ("other", "other"))
    metrics.REQUESTS.labels(*route, status).inc()
    metrics.LATENCY.labels(*route).observe(seconds)
    query = environ.get("QUERY_STRING")
    target = f"{environ.get('SCRIPT_NAME', '')}{environ.get('PATH_INFO', '')}{f'?{query}' if query else ''}"
    LOG.info(
        '%s "%s" status: %s len: %s microversion: %s time: %.4f',
        one_line(environ.get("REMOTE_ADDR", "-")),
        one_line(f"{environ['REQUEST_METHOD']} {target}"),
        status,
        next((value for name, value in headers if name.lower() == "content-length"), 0),
        environ[VERSION].text if VERSION in environ else "-",
        seconds,
    )


def with_configured_extras(application: WSGIApplication, conf: cfg.ConfigOpts) -> WSGIApplication:
    """Each is added only if it is switched on, since each costs about a tenth of a small read."""
    with_cors: Any = cors.CORS(application, conf)
    if with_cors.allowed_origins:
        application = with_cors
    behind_proxy: Any = http_proxy_to_wsgi.HTTPProxyToWSGI(application, conf)
    return behind_proxy if conf.oslo_middleware.enable_proxy_headers_parsing else application
