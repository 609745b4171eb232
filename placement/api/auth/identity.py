"""Who is calling. Both strategies describe the caller in the request's context."""

from collections.abc import Callable, Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from oslo_config import cfg
from oslo_context.context import RequestContext

from placement.api.errors import one_line

CONTEXT = "placement.context"
IS_IDENTIFIED = "placement.is_identified"
_IDENTITY_HEADERS = ("HTTP_OPENSTACK_SYSTEM_SCOPE", "HTTP_X_DOMAIN_ID", "HTTP_X_PROJECT_ID")


def authenticating(
    application: WSGIApplication, conf: cfg.ConfigOpts, is_open: Callable[[WSGIEnvironment], bool]
) -> WSGIApplication:
    """Requests for which `is_open` holds go through unidentified, whatever their headers say."""
    strategy = _noauth2 if conf.api.auth_strategy.lower() == "noauth2" else _keystone
    identifying = strategy(application, conf)

    def route(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        return (application if is_open(environ) else identifying)(environ, start_response)

    return route


def _keystone(application: WSGIApplication, conf: cfg.ConfigOpts) -> WSGIApplication:
    from placement.api.auth.keystone import checking_tokens  # slow to import, and noauth2 does without

    def believe_keystone(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if environ.get("HTTP_X_IDENTITY_STATUS") == "Confirmed":
            blank = environ[CONTEXT]
            environ[CONTEXT] = RequestContext.from_environ(
                environ, request_id=blank.request_id, global_request_id=blank.global_request_id, auth_token=None
            )
            environ[IS_IDENTIFIED] = True
        return application(environ, start_response)

    return checking_tokens(believe_keystone, conf)


def _noauth2(application: WSGIApplication, _conf: cfg.ConfigOpts) -> WSGIApplication:
    def believe_anyone(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if (token := environ.get("HTTP_X_AUTH_TOKEN")) is not None:
            context = environ[CONTEXT]
            # The context goes into every log line, so it takes no control character from a header.
            headers = {name: one_line(environ[name]) for name in _IDENTITY_HEADERS if name in environ}
            user, _, project = one_line(token).partition(":")
            roles = environ.get("HTTP_X_ROLES", "admin" if user == "admin" else "")
            context.user_id = user
            context.roles = [one_line(role.strip()) for role in roles.split(",") if role.strip()]
            context.system_scope = headers.get("HTTP_OPENSTACK_SYSTEM_SCOPE")
            context.domain_id = headers.get("HTTP_X_DOMAIN_ID")
            project = headers.get("HTTP_X_PROJECT_ID") or project or user
            context.project_id = None if context.system_scope else project
            environ[IS_IDENTIFIED] = True
        return application(environ, start_response)

    return believe_anyone
