"""Who may do what: the rules, and asking oslo.policy about them."""

import logging
import threading
from collections.abc import Hashable
from operator import attrgetter
from pathlib import Path

from cachetools import TTLCache
from oslo_config import cfg
from oslo_context.context import RequestContext
from oslo_policy import policy

from placement import conf as configuration
from placement.objects.errors import BadSetup

LOG = logging.getLogger(__name__)
ADMIN_OR_SERVICE = "rule:admin_or_service_api"

_BASE_RULES = {
    "service_api": ("role:service", "Other OpenStack services."),
    "admin_or_service_api": ("role:admin or role:service", "Operators and services."),
    "project_reader_api": ("role:reader and project_id:%(project_id)s", "Readers, in their own project."),
    "admin_or_project_reader_or_service_api": (
        "role:admin or rule:project_reader_api or role:service",
        "Operators, services, and readers in their own project.",
    ),
}
# Every other operation's rule defaults to ADMIN_OR_SERVICE.
_OTHER_DEFAULTS = {
    "placement:usages": "rule:admin_or_project_reader_or_service_api",
    "placement:reshaper:reshape": "rule:service_api",
}
# All that a rule can ask about a caller.
_credentials_of = attrgetter(*RequestContext(overwrite=False).to_policy_values())


def _parse_strictly(data: str | bytes) -> dict[str, str]:
    rules = _parse_leniently(data)
    for name, check in rules.items():
        if not isinstance(check, str | list):
            raise ValueError(f'the rule {name} needs a value in quotes, such as "!" for nobody or "@" for everyone.')
    return rules


# oslo.policy lets everyone pass a rule that is null or false, and has no hook between reading and applying a file.
_parse_leniently, policy.parse_file_contents = policy.parse_file_contents, _parse_strictly


def list_rules() -> list[policy.RuleDefault]:
    from placement.api.routes import OPERATIONS  # the handlers need this module first

    scope = ["project"]
    rules = [policy.RuleDefault("admin_api", "role:admin", "Operators.", scope_types=scope)]
    for name, (check, description) in _BASE_RULES.items():
        former = policy.DeprecatedRule(
            name,
            "role:admin",
            deprecated_reason="role:admin passes too while [oslo_policy] enforce_new_defaults is off.",
            deprecated_since="OpenStack Wallaby",
        )
        rules.append(policy.RuleDefault(name, check, description, deprecated_rule=former, scope_types=scope))
    for name in dict.fromkeys(operation.rule for operation in OPERATIONS if operation.rule):
        guarded = [operation for operation in OPERATIONS if operation.rule == name]
        routes: list[policy.Operation] = [{"method": operation.method, "path": operation.path} for operation in guarded]
        check = _OTHER_DEFAULTS.get(name, ADMIN_OR_SERVICE)
        rules.append(policy.DocumentedRuleDefault(name, check, guarded[0].summary, routes, scope_types=scope))
    return rules


def get_enforcer() -> policy.Enforcer:
    """For oslo.policy's own commands."""
    return _enforcer(configuration.load())


def _enforcer(conf: cfg.ConfigOpts) -> policy.Enforcer:
    enforcer = policy.Enforcer(conf)
    path = conf.oslo_policy.policy_file
    # Deployment tools name the usual file whether or not there is one. Another name means that rules were meant.
    if Path(path).stem != "policy" and not conf.find_file(path):
        raise BadSetup(f"[oslo_policy] policy_file names {path}, which does not exist.")
    enforcer.suppress_deprecation_warnings = True
    enforcer.register_defaults(list_rules())
    try:
        enforcer.load_rules()
    except (ValueError, AttributeError) as error:
        raise BadSetup(f"The policy file {path} cannot be read: {error}") from None
    return enforcer


class Policy:
    """Decisions stand for a second, since making one looks at the disk and takes as long as a small read."""

    def __init__(self, conf: cfg.ConfigOpts) -> None:
        self._enforcer = _enforcer(conf)
        self._decisions: TTLCache[Hashable, bool] = TTLCache(maxsize=4096, ttl=1)
        self._lock = threading.Lock()

    def is_open(self, rule: str) -> bool:
        """Whether this very rule is "@". One that merely passes for nobody, like "not role:x", is not."""
        with self._lock:
            self._reload()
            return str(self._enforcer.rules.get(rule)) == "@"

    def allows(self, rule: str, context: RequestContext, project_id: str | None) -> bool:
        key = (rule, project_id, repr(_credentials_of(context)))
        with self._lock:
            decision = self._decisions.get(key)
            if decision is None:
                self._reload()
                target = {"project_id": project_id, "user_id": context.user_id}
                decision = bool(self._enforcer.authorize(rule, target, context.to_policy_values()))
                self._decisions[key] = decision
        return decision

    def _reload(self) -> None:
        try:
            self._enforcer.load_rules()
        except (ValueError, AttributeError) as error:
            LOG.error("The edited policy file cannot be read, so the rules from before stay: %s", error)
