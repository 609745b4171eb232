"""Checking tokens with keystonemiddleware, which is made to answer 503 if Keystone hangs."""

import logging
from typing import Any
from wsgiref.types import WSGIApplication

from keystoneauth1 import exceptions
from keystonemiddleware.auth_token import AuthProtocol, list_opts
from oslo_config import cfg
from webob.exc import HTTPServiceUnavailable

from placement.objects.errors import BadSetup

LOG = logging.getLogger(__name__)
TIMEOUT_SECONDS = 10
_GROUP = "keystone_authtoken"


def checking_tokens(application: WSGIApplication, conf: cfg.ConfigOpts) -> WSGIApplication:
    conf.register_opts(dict(list_opts())[_GROUP], _GROUP)
    conf.set_default("http_connect_timeout", TIMEOUT_SECONDS, _GROUP)
    # Without it, an application credential that has access rules is always refused.
    conf.set_default("service_type", "placement", _GROUP)
    try:
        return _Middleware(application, {"oslo_config_config": conf})
    except Exception as error:  # it only reads options, and its plug-ins' errors have no common base
        raise BadSetup(f"The [{_GROUP}] options cannot be used: {error}") from None


class _Middleware(AuthProtocol):  # type: ignore[misc]
    def fetch_token(self, *args: Any, **kwargs: Any) -> Any:
        """The library answers 503 for a refused connection, but lets a timeout or a TLS failure escape."""
        try:
            return super().fetch_token(*args, **kwargs)
        except exceptions.ConnectionError as error:
            LOG.error("Keystone cannot be asked: %s", error)
            raise HTTPServiceUnavailable("Keystone is not available.") from None
