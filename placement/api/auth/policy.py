"""Who may do what by default: the policy rules. oslo.policy's own commands start here too."""

from oslo_policy import policy

from placement import conf as configuration
from placement.api.auth.enforcer import read_policy
from placement.api.routes import OPERATIONS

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


def list_rules() -> list[policy.RuleDefault]:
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
    return read_policy(configuration.load(), list_rules())
