"""What reaches the log and the client, at the most talkative log level."""

import pytest
import sqlalchemy as sa

from tests.deployment.programs import assert_refused, run
from tests.support.client import error_of, uuid_of
from tests.support.databases import execute
from tests.support.service import Service, write_config

PASSWORD = "db-s3cret"


@pytest.fixture(scope="module")
def service(shared_server):
    server = shared_server("postgresql")
    url = server.create_database()
    # The scratch server lets in any password.
    with_password = sa.make_url(url).set(password=PASSWORD).render_as_string(hide_password=False)
    with Service(with_password, {"DEFAULT": {"debug": True}}) as running:
        yield running
    server.drop_database(url)


def lines_about(service, response):
    service.client.get("/")  # a worker logs one request before it takes the next
    request_id = response.headers["x-openstack-request-id"]
    return [line for line in service.log.read_text().splitlines() if request_id in line]


def test_a_request_is_logged_with_both_ids_its_target_status_and_version(service):
    global_id = f"req-{uuid_of('boot')}"
    response = service.client.get(
        "/resource_providers?name=a", version="1.20", headers={"x-openstack-request-id": global_id}
    )
    expected = [global_id, "127.0.0.1", "GET /resource_providers?name=a", "200", "1.20"]
    assert any(all(part in line for part in expected) for line in lines_about(service, response))


def test_a_health_check_logs_one_line(service):
    assert len(lines_about(service, service.client.get("/healthcheck"))) == 1


def test_a_request_with_no_token_is_logged(service):
    response = service.client.get("/traits", headers={"x-auth-token": None})
    assert any("GET /traits" in line and "401" in line for line in lines_about(service, response))


@pytest.mark.parametrize(
    "target",
    [
        "/traits/x%0AFORGED%25s",
        "/traits?name=x%0AFORGED",
        "/allocation_candidates?resources=VCPU:1&required=x%0AFORGED",
    ],
)
def test_a_caller_cannot_start_a_log_line(service, target):
    assert lines_about(service, service.client.get(target))
    assert "\nFORGED" not in service.log.read_text()


@pytest.mark.parametrize("header", ["x-auth-token", "x-project-id", "x-domain-id", "openstack-system-scope"])
def test_an_identity_puts_no_control_character_in_the_log(service, header):
    response = service.client.get("/traits", headers={header: b"a\x9b2J\tb:c\x85d"})
    lines = lines_about(service, response)
    assert any(r"a\x9b2J\tb" in line for line in lines)
    assert all(line.isprintable() for line in lines)


def test_the_journal_without_its_bindings_names_the_package(tmp_path, sqlite_url, dead_port):
    write_config(tmp_path, sqlite_url, {"DEFAULT": {"use_journal": True}})
    result = run(tmp_path, "placement-api", f"--bind=127.0.0.1:{dead_port}")
    assert_refused(result, "systemd-python")
    assert len(result.stderr.splitlines()) == 1


def test_a_database_fault_is_told_to_the_log_and_not_to_the_client(service):
    execute(service.database_url, "ALTER TABLE traits RENAME TO mislaid")
    try:
        response = service.client.get("/traits")
    finally:
        execute(service.database_url, "ALTER TABLE mislaid RENAME TO traits")
    assert error_of(response)["status"] == 500
    assert [word for word in ("SELECT", "Traceback", "psycopg", "relation") if word in response.text] == []
    assert any("ERROR" in line for line in lines_about(service, response))
    log = service.log.read_text()
    assert 'relation "traits" does not exist' in log
    assert PASSWORD not in log


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("postgresql://placement:{password}@127.0.0.1:{port}/placement", "database"),
        ("mysql+pymysql://placement:{password}@127.0.0.1:{port}/placement", "database"),
        ("placement:{password}@127.0.0.1:{port}", "URL"),
    ],
)
def test_a_failed_connection_does_not_show_the_password(tmp_path, dead_port, url, cause):
    config = {"DEFAULT": {"debug": True}, "placement_database": {"max_retries": 1, "retry_interval": 0}}
    write_config(tmp_path, url.format(password=PASSWORD, port=dead_port), config)
    result = run(tmp_path, "placement-manage", "db", "sync")
    assert_refused(result, cause)
    assert PASSWORD not in result.stdout + result.stderr
