"""Who may do what, for every operation in the route table."""

import re

import pytest

from placement.api.auth.policy import list_rules
from placement.api.routes import OPERATIONS
from tests.support.client import uuid_of

GUARDED = [operation for operation in OPERATIONS if operation.rule]
ADMIN_OR_SERVICE = "rule:admin_or_service_api"
_ADMIN_OR_SERVICE_RULES = {
    "resource_providers": "list create show update delete usages",
    "resource_providers:inventories": "list create show update delete",
    "resource_providers:aggregates": "list update",
    "resource_providers:traits": "list update delete",
    "resource_providers:allocations": "list",
    "resource_classes": "list create show update delete",
    "traits": "list show update delete",
    "allocations": "list update delete manage",
    "allocation_candidates": "list",
}
UPSTREAM_RULES = {
    "admin_api": "role:admin",
    "service_api": "role:service",
    "admin_or_service_api": "role:admin or role:service",
    "project_reader_api": "role:reader and project_id:%(project_id)s",
    "admin_or_project_reader_or_service_api": "role:admin or rule:project_reader_api or role:service",
    "placement:usages": "rule:admin_or_project_reader_or_service_api",
    "placement:reshaper:reshape": "rule:service_api",
    **{
        f"placement:{subject}:{action}": ADMIN_OR_SERVICE
        for subject, actions in _ADMIN_OR_SERVICE_RULES.items()
        for action in actions.split()
    },
}


def statuses(client, operations=GUARDED, token="someone:home", roles="", **headers):
    """{(method, path): status}. The requests name nothing that exists, so an allowed one changes nothing."""
    headers |= {"x-auth-token": token, "x-roles": roles}
    found = {}
    for operation in operations:
        path = re.sub(r"\{.*?\}", uuid_of("nothing"), operation.path)
        query = "?project_id=elsewhere" if path == "/usages" else ""
        body = {} if operation.method in ("PUT", "POST") else None
        response = client.request(operation.method, path + query, body, version="latest", headers=headers)
        found[operation.method, operation.path] = response.status_code
    return found


def refused(client, **caller):
    found = statuses(client, **caller)
    assert all(status < 500 for status in found.values()), found
    return {route for route, status in found.items() if status == 403}


def routes_of(operations):
    return {(operation.method, operation.path) for operation in operations}


def test_only_these_operations_are_public(sqlite_client):
    public = [operation for operation in OPERATIONS if operation.rule is None]
    expected = {("GET", "/"): 200, ("GET", "/healthcheck"): 200, ("GET", "/openapi.json"): 200}
    assert statuses(sqlite_client, public, token=None) == expected


@pytest.mark.parametrize("strategy", ["keystone", "noauth2"])
def test_every_operation_refuses_a_missing_token(make_sqlite_client, absent_keystone, strategy):
    client = make_sqlite_client({"api": {"auth_strategy": strategy}, "keystone_authtoken": absent_keystone})
    assert statuses(client, token=None, roles="admin,service") == dict.fromkeys(routes_of(GUARDED), 401)


@pytest.mark.parametrize("new_defaults", [True, False])
@pytest.mark.parametrize("roles", ["", "reader", "manager,member,reader", "administrator"])
def test_every_operation_refuses_a_wrong_role(make_sqlite_client, roles, new_defaults):
    client = make_sqlite_client({"oslo_policy": {"enforce_new_defaults": new_defaults}})
    assert refused(client, roles=roles) == routes_of(GUARDED)


@pytest.mark.parametrize("scope", [{"openstack-system-scope": "all"}, {"x-domain-id": "default"}])
def test_every_operation_refuses_a_scope_other_than_a_project(sqlite_client, scope):
    assert refused(sqlite_client, roles="admin,service", **scope) == routes_of(GUARDED)


def test_a_service_may_do_everything_and_an_admin_all_but_reshape(sqlite_client):
    assert refused(sqlite_client, roles="service") == set()
    assert refused(sqlite_client, roles="admin") == {("POST", "/reshaper")}


def test_the_old_defaults_let_an_admin_reshape(make_sqlite_client):
    assert refused(make_sqlite_client({"oslo_policy": {"enforce_new_defaults": False}}), roles="admin") == set()


def test_a_reader_sees_the_usages_of_its_own_project_only(sqlite_client):
    reader = {"x-auth-token": "someone:home", "x-roles": "reader"}
    assert sqlite_client.get("/usages?project_id=home", headers=reader).status_code == 200
    assert sqlite_client.get("/usages?project_id=other", headers=reader).status_code == 403
    for query in ("project_id=home&project_id=other", "project_id=other&project_id=home"):
        assert sqlite_client.get(f"/usages?{query}", headers=reader).status_code in (400, 403)


def test_rules_have_the_names_defaults_and_scopes_that_policy_files_expect():
    rules = {rule.name: rule for rule in list_rules()}
    assert {name: rules[name].check_str for name in UPSTREAM_RULES} == UPSTREAM_RULES
    used = {operation.rule for operation in GUARDED}
    assert used == {name for name in rules if name.startswith("placement:")}
    assert all(rules[name].scope_types == ["project"] for name in used)


def test_each_override_opens_its_own_operations_and_no_others(make_sqlite_client):
    names = sorted({operation.rule for operation in GUARDED})
    client = make_sqlite_client(policy={name: f"role:holder-{number}" for number, name in enumerate(names)})
    for number, name in enumerate(names):
        others = routes_of(operation for operation in GUARDED if operation.rule != name)
        assert refused(client, roles=f"holder-{number}") == others
    assert refused(client, roles="admin,service") == routes_of(GUARDED)


def test_overriding_a_base_rule_changes_the_rules_built_on_it(make_sqlite_client):
    client = make_sqlite_client(policy={"admin_or_service_api": "role:operator"})
    assert refused(client, roles="operator") == {("GET", "/usages"), ("POST", "/reshaper")}
