"""The commands of the manual's backup page, and the file that a stopped service leaves."""

import contextlib
import re
import shutil
import subprocess
import textwrap

import pytest
import sqlalchemy as sa

from tests.deployment.programs import ROOT
from tests.stress.node import Node, faults_in, migrate
from tests.support.client import Client
from tests.support.databases import execute
from tests.support.service import Service, application


def commands_for(heading):
    """The section's backup and its restore."""
    page = (ROOT / "docs/backup.rst").read_text()
    section = re.search(rf"^{heading}\n-+\n(.*?)(?=^\w+\n-+\n|\Z)", page, re.M | re.S)
    return map(textwrap.dedent, re.findall(r"code-block:: shell\n\n((?:   .*\n)+)", section[1]))


def shell(script, folder):
    subprocess.run(["bash", "-ec", script], cwd=folder, check=True)


def names_in(url):
    return sorted(name for (name,) in execute(url, "SELECT name FROM providers"))


@pytest.mark.parametrize("options", [None, []], ids=["placement-api", "gunicorn"])
def test_a_clean_stop_leaves_one_whole_sqlite_file(tmp_path, options):
    url = migrate(f"sqlite:///{tmp_path}/placement.db")
    with contextlib.closing(Service(url, workers=2, gunicorn_options=options)) as service:
        service.start()
        for number in range(20):
            service.client.provider(f"host {number}")
        service.stop()
    assert [path.name for path in tmp_path.iterdir()] == ["placement.db"]
    assert len(names_in(service.database_url)) == 20


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="needs the sqlite3 command")
def test_sqlite_is_backed_up_and_restored_after_crashes(tmp_path):
    backup, restore = commands_for("SQLite")
    url = migrate(f"sqlite:///{tmp_path}/placement.db")
    for name, command in [("before", backup), ("after", restore)]:
        with Node(url, workers=1) as node:  # which ends by killing it
            node.client.provider(name, {"VCPU": 1})
        assert (tmp_path / "placement.db-wal").stat().st_size
        shell(command, tmp_path)
    assert names_in(url) == ["before"]
    assert execute(url, "PRAGMA integrity_check") == [("ok",)]
    assert execute(url, "PRAGMA journal_mode") == [("wal",)]
    assert faults_in(url) == []


@pytest.mark.engines("postgresql", "mariadb")
def test_a_server_is_backed_up_and_restored(tmp_path, database_url, engine_name):
    url = sa.make_url(database_url)
    heading = {"postgresql": "PostgreSQL", "mariadb": "MariaDB"}[engine_name]
    address = f"--host={url.host} --port={url.port} --user={url.username}"
    options = address if engine_name == "postgresql" else f"--no-defaults {address}"
    for name, command in zip(["before", "after"], commands_for(heading), strict=True):
        with application(database_url) as app:
            Client(app).provider(name, {"VCPU": 1})
        program, rest = command.replace(" placement ", f" {url.database} ").split(" ", 1)
        shell(f"{program} {options} {rest}", tmp_path)
    assert names_in(database_url) == ["before"]
    assert faults_in(database_url) == []
