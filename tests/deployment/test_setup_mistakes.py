"""A mistake in the set-up gets one line that names it, and that holds no password."""

import contextlib
import logging
import traceback
from pathlib import Path

import pytest
import sqlalchemy as sa

from placement import conf
from placement.api.app import build_application
from placement.db import tables
from placement.objects.errors import BadSetup
from placement.wsgi.startup import start
from tests.deployment.programs import assert_refused
from tests.operations.scraping import scrape
from tests.support.databases import execute
from tests.support.service import write_config
from tests.transfer.legacy import Legacy


@pytest.fixture
def db(command, tmp_path):
    def run(url, *arguments):
        write_config(tmp_path, url, {"placement_database": {"max_retries": 1, "retry_interval": 0}})
        return command("placement-manage", "db", *arguments)

    return run


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (" connection=postgresql://u:Hidden@{host}/x", r"placement\.conf:2"),
        ("max_retries = 1\n connection=postgresql://u:Hidden@{host}/x", r"placement\.conf:3"),
        ("password Hidden", r"placement\.conf:2"),
        ("connection=postgresql://u:ab$Hidden@{host}/x", r"\[placement_database\] connection .* \$\$"),
        ("connection=postgresql://u:ab${{Hidden.x}}@{host}/x", r"\[placement_database\] connection .* \$\$"),
        ("connection=postgresql://u:ab@Hidden@{host}/x", "%40"),
        ("{keystone}auth_type = password\npassword = ab$Hidden", r"\[keystone_authtoken\] password .* \$\$"),
        ("{keystone}auth_type = password\n password = Hidden", r"placement\.conf:5"),
        ("{keystone}auth_type = pasword\npassword = Hidden", "keystone_authtoken.*pasword"),
        ("connection=postgresql://u:Hidden@{host}/x?charset=utf8", "parameter.*charset"),
        ("connection=mysql://u:Hidden@{host}/x?foo=1", "parameter.*foo"),
        ("connection=mysql://u:Hidden@{host}/x?connect_timeout=soon", "parameter.*soon"),
    ],
)
def test_the_cause_is_named_and_the_password_is_not(tmp_path, sqlite_url, dead_port, lines, cause):
    path = tmp_path / "placement.conf"
    keystone = f"connection={sqlite_url}\n[keystone_authtoken]\n"
    path.write_text("[placement_database]\n" + lines.format(host=f"127.0.0.1:{dead_port}", keystone=keystone))
    with pytest.raises(BadSetup, match=cause) as caught:
        build_application(conf.load(["--config-file", str(path)]))
    assert "Hidden" not in "".join(traceback.format_exception(caught.value))


def test_a_log_file_in_a_missing_folder(tmp_path, sqlite_url, monkeypatch):
    monkeypatch.setattr(logging.getLogger(), "handlers", [])  # oslo.log removes those that it finds
    path = write_config(tmp_path, sqlite_url, {"DEFAULT": {"log_file": tmp_path / "absent/api.log"}})
    with pytest.raises(BadSetup, match=r"absent/api\.log"):
        start(conf.load(["--config-file", str(path)]))


@pytest.mark.parametrize("value", ["", "null", "false", "!"])
def test_a_policy_rule_with_no_value(start_with, tmp_path, sqlite_url, value):
    (tmp_path / "policy.yaml").write_text(f"placement:metrics: {value}\n")
    with pytest.raises(BadSetup, match="rule placement:metrics"):
        start_with(f"[placement_database]\nconnection = {sqlite_url}".encode())


def assert_no_way_in(db, url, source_url, cause):
    source = Legacy(source_url).url
    for arguments in (["sync"], ["import", source], ["import", "--dry-run", source]):
        assert_refused(db(url, *arguments), cause)


def test_a_postgresql_user_who_may_not_create_tables(db, make_database, sqlite_url):
    url = make_database("postgresql")
    execute(url, "REVOKE CREATE ON SCHEMA public FROM PUBLIC; CREATE USER guest")
    as_guest = sa.make_url(url).set(username="guest").render_as_string()
    assert_no_way_in(db, as_guest, sqlite_url, "owner")
    assert db(url, "sync").returncode == 0
    assert_refused(db(as_guest, "check"), "permission denied")


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_a_postgresql_database_that_is_not_utf8(db, shared_server, sqlite_url, encoding):
    server, name = shared_server("postgresql"), encoding.lower()
    server.execute(f"CREATE DATABASE {name} ENCODING {encoding} LOCALE 'C' TEMPLATE template0")
    assert_no_way_in(db, server.url(name), sqlite_url, f"{encoding}, and must be UTF8")
    assert_refused(db(server.url(name), "check"), "must be UTF8")


def test_a_client_encoding_in_the_url_spoils_no_name(client_on, make_database):
    client = client_on(make_database("postgresql") + "?client_encoding=latin1")
    client.provider("蝶")
    assert client.read("/resource_providers")["resource_providers"][0]["name"] == "蝶"


def test_sync_says_why_it_waits(db, shared_server):
    first_line = db(shared_server("postgresql").url("absent"), "sync").stderr.splitlines()[0]
    assert first_line.startswith("Waiting") and '"absent" does not exist' in first_line


def test_a_mistyped_sqlite_path_is_not_created(db, command, sqlite_url):
    for arguments in (["check"], ["stamp", "head"]):
        assert_refused(db(sqlite_url, *arguments), "does not exist")
    assert db(sqlite_url, "version").stdout == "None\n"
    assert command("placement-status", "upgrade", "check").returncode == 2
    assert not Path(sa.make_url(sqlite_url).database).exists()


def test_tables_that_go_and_come_back_under_a_worker(db, command, make_client, database_url):
    watched, unwatched = make_client(), make_client()
    with contextlib.closing(watched.app.service.database) as database:
        database.write(tables.metadata.drop_all)
    assert watched.get("/healthcheck").status_code == 503
    assert scrape(watched)["placement_database_up",] == 0
    assert_refused(db(database_url, "sync"), "db stamp base")
    assert command("placement-status", "upgrade", "check").returncode == 2

    assert db(database_url, "stamp", "base").returncode == db(database_url, "sync").returncode == 0
    assert "HW_CPU_X86_AVX" in unwatched.read("/traits")["traits"]
    assert unwatched.usages(unwatched.provider("host", {"VCPU": 8})) == {"VCPU": 0}
