"""Tokens from a real Keystone."""

import contextlib
import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.clients.keystone import DEFAULT_DOMAIN, SYSTEM_SCOPE, password_of, project_scope
from tests.support.client import Client

SERVICE = project_scope("service")


@pytest.fixture
def ask(placement):
    """The answer to a token. Each request also claims the admin and service roles in X-Roles."""
    with contextlib.closing(Client(placement.url)) as client:

        def request(token, path="/resource_providers", method="GET", **headers):
            return client.request(method, path, headers={"X-Auth-Token": token, **headers})

        yield request


@pytest.fixture(scope="module")
def tenant(keystone):
    project = keystone.create("project", name="tenant", domain_id="default")
    keystone.add_user("member", f"projects/{project}", ["member"])
    return project


@pytest.mark.parametrize("user", ["placement", "nova", "neutron"])
def test_an_admin_or_a_service_is_let_in(ask, keystone, user):
    assert ask(keystone.token(user, SERVICE)).status_code == 200


def test_version_discovery_needs_no_token(ask):
    assert ask(None, "/").json()["versions"][0]["id"] == "v1.0"


@pytest.mark.parametrize("token", [None, "", "admin", "not-a-token"])
def test_a_missing_or_made_up_token_is_sent_to_keystone(ask, keystone, token):
    response = ask(token, **{"X-Identity-Status": "Confirmed", "X-User-Id": "admin", "X-Project-Id": "admin"})
    assert response.status_code == 401
    assert response.headers["www-authenticate"] == f'Keystone uri="{keystone.url}"'
    assert response.headers["x-openstack-request-id"].startswith("req-")


def test_a_token_stops_working_when_it_expires(ask, keystone):
    end = datetime.now(UTC) + timedelta(seconds=6)
    token = keystone.token_of_a_credential("neutron", SERVICE, expires_at=f"{end:%Y-%m-%dT%H:%M:%S}")
    assert ask(token).status_code == 200
    time.sleep(max(0, (end - datetime.now(UTC)).total_seconds()) + 1)
    assert ask(token).status_code == 401


def test_a_credential_with_access_rules_may_make_just_those_calls(ask, keystone):
    rule = {"service": "placement", "method": "GET", "path": "/placement/resource_providers"}
    token = keystone.token_of_a_credential("nova", SERVICE, access_rules=[rule])
    assert ask(token).status_code == 200
    assert ask(token, "/traits").status_code == 401


def test_a_revoked_token_is_refused(ask, keystone):
    token = keystone.token("nova", SERVICE)
    keystone.revoke(token)
    assert ask(token).status_code == 401


@pytest.mark.parametrize(
    ("user", "target", "scope"),
    [
        ("system-admin", "system", SYSTEM_SCOPE),
        ("domain-admin", "domains/default", {"domain": DEFAULT_DOMAIN}),
    ],
)
def test_an_admin_token_of_another_scope_is_refused(ask, keystone, user, target, scope):
    keystone.add_user(user, target, ["admin", "service"])
    assert ask(keystone.token(user, scope)).status_code == 403


def test_an_unscoped_token_is_refused(ask, keystone):
    assert ask(keystone.token("nova", "unscoped")).status_code == 403


def test_a_member_reads_only_the_usages_of_its_own_project(ask, keystone, tenant):
    token = keystone.token("member", project_scope("tenant"))
    assert ask(token, f"/usages?project_id={tenant}").json() == {"usages": {}}
    assert ask(token, "/usages?project_id=other", **{"X-Project-Id": "other"}).status_code == 403
    assert ask(token).status_code == 403


def test_a_debug_log_holds_no_token_and_no_password(ask, keystone, placement):
    token, forged = keystone.token("nova", SERVICE), "gAAAAAforged-token"
    request_id = ask(token, **{"X-Service-Token": keystone.token("neutron", SERVICE)}).headers["x-openstack-request-id"]
    assert ask(forged).status_code == 401
    log = placement.log.read_text()
    assert request_id in log
    assert [secret for secret in (*keystone.issued, forged, password_of("placement")) if secret in log] == []
    assert "gAAAAA" not in log  # how every token begins, the service's own included


def test_compare_logs_in_with_the_usual_variables(keystone, placement, monkeypatch):
    for name, value in keystone.login("nova").items():
        monkeypatch.setenv(f"OS_{name.upper()}", value)
    compared = placement.manage("compare", placement.url, placement.url.replace("127.0.0.1", "localhost"))
    assert "Unexplained: 0." in compared.stdout
