"""The flags and exit codes on which deployment tools depend."""

import json
import sys
from importlib.metadata import version

import pytest
import sqlalchemy as sa

from placement import conf
from placement.api.app import build_application
from placement.objects.errors import BadSetup
from tests.deployment.programs import assert_refused, run
from tests.support.databases import execute
from tests.support.service import write_config
from tests.support.upstream import upstream_venv


@pytest.fixture
def db(command, tmp_path, sqlite_url):
    write_config(tmp_path, sqlite_url)
    return lambda *arguments: command("placement-manage", "db", *arguments)


def test_sync_version_and_stamp(db, sqlite_url):
    assert db("version").stdout == "None\n"
    assert db("sync").returncode == 0
    ((head,),) = execute(sqlite_url, "SELECT version_num FROM alembic_version")
    assert db("version").stdout == f"{head}\n"

    execute(sqlite_url, "DELETE FROM alembic_version")
    assert_refused(db("stamp", "nonsense"), "nonsense")
    assert db("stamp", head).returncode == 0
    assert execute(sqlite_url, "SELECT version_num FROM alembic_version") == [(head,)]
    assert db("sync").returncode == 0


def test_online_data_migrations(db, make_sqlite_client):
    assert_refused(db("online_data_migrations"), "db sync", code=2)
    make_sqlite_client()
    assert db("online_data_migrations").returncode == 0
    assert db("online_data_migrations", "--max-count", "5").returncode == 0
    for count in ("0", "many"):
        assert_refused(db("online_data_migrations", "--max-count", count), "max-count", code=127)


def test_upgrade_check(command, tmp_path, sqlite_url, make_sqlite_client):
    check = ("placement-status", "--config-file", write_config(tmp_path, sqlite_url), "upgrade", "check")
    behind = command(*check)
    assert behind.returncode == 2
    assert "sync" in behind.stdout

    make_sqlite_client()
    current = command(*check, "--json")
    assert current.returncode == 0
    assert {entry["result"] for entry in json.loads(current.stdout)["checks"]} == {0}


def test_a_missing_file_is_named(command):
    assert_refused(command("placement-manage", "--config-file", "absent.conf", "db", "sync"), "absent.conf")
    assert_refused(command("placement-status", "upgrade", "check"), "placement.conf", code=255)


def contents(url):
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    return {table: execute(url, f"SELECT * FROM {table}") for table in sa.inspect(engine).get_table_names()}


def test_an_upstream_database_is_left_as_it_is(command, tmp_path, database_url):
    config = write_config(tmp_path, database_url, {"placement_database": {"sync_on_startup": True}})
    upstream = run(tmp_path, upstream_venv() / "bin/placement-manage", "--config-file", config, "db", "sync")
    assert upstream.returncode == 0, upstream.stderr
    before = contents(database_url)

    assert_refused(command("placement-manage", "db", "sync"), "placement-manage db import")
    for sync_on_startup in (True, False):
        write_config(tmp_path, database_url, {"placement_database": {"sync_on_startup": sync_on_startup}})
        with pytest.raises(BadSetup, match="placement-manage db import"):
            build_application(conf.load(["--config-file", str(config)]))
    assert contents(database_url) == before


@pytest.fixture
def served(command, monkeypatch):
    """`served(*arguments)` is the configuration with which placement-api would start."""

    def stop_at_the_start(options):
        sys.exit(options)

    monkeypatch.delenv("OS_PLACEMENT_CONFIG_DIR")
    monkeypatch.setattr("placement.cmd.api.start", stop_at_the_start)
    return lambda *arguments: command("placement-api", *arguments).returncode


def test_the_server_reads_every_file_and_folder_in_order(served, tmp_path):
    (tmp_path / "more").mkdir()
    for name, lines in {
        "a.conf": "connection = first\nmax_retries = 1\nretry_interval = 1",
        "b.conf": "max_retries = 2\nretry_interval = 2",
        "more/c.conf": "retry_interval = 3",
    }.items():
        (tmp_path / name).write_text(f"[placement_database]\n{lines}\n")
    files = ["--config-file", tmp_path / "a.conf", "--workers", "1", f"--config-file={tmp_path}/b.conf"]
    options = served(*files, "--config-dir", tmp_path / "more").placement_database
    assert (options.connection, options.max_retries, options.retry_interval) == ("first", 2, 3)


def test_variables_are_enough_and_only_an_argument_turns_local_on(served, monkeypatch, tmp_path):
    monkeypatch.setenv("OS_PLACEMENT_DATABASE__CONNECTION", "from a variable")
    monkeypatch.setenv("OS_DEFAULT__LOCAL", "true")
    (tmp_path / "a.conf").write_text("[DEFAULT]\nlocal = true\n")
    for options in (served(), served("--config-file", tmp_path / "a.conf")):
        assert (options.placement_database.connection, options.api.auth_strategy) == ("from a variable", "keystone")


def test_the_server_has_a_version_and_refuses_a_misspelt_argument(command):
    assert command("placement-api", "--version").stdout == f"{version('butterfly-placement')}\n"
    assert_refused(command("placement-api", "--worker=2"), "unrecognized arguments: --worker=2", code=2)
