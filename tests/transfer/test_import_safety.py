"""An import reads one moment, changes nothing at its source, and stores everything or nothing."""

import multiprocessing
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
import sqlalchemy as sa

from placement.db import tables
from placement.db.admin.transfer import connections, upstream
from placement.db.admin.transfer.checks import CopyDiffers
from placement.db.admin.transfer.connections import DatabaseFailed
from placement.db.admin.transfer.consumers import Consumers
from placement.db.admin.transfer.notices import Notice
from placement.objects.errors import BadSetup
from tests.support.client import uuid_of
from tests.support.databases import execute
from tests.support.processes import wait_until
from tests.support.service import Service
from tests.transfer.legacy import VCPU, Heard, Legacy, contents, import_into, table_names, writing_once


def path_of(url):
    return Path(sa.make_url(url).database)


@pytest.fixture
def busy_source(database_url):
    source = Legacy(database_url).with_a_tidy_fleet()
    if database_url.startswith("sqlite"):
        execute(source.url, "PRAGMA journal_mode = WAL")  # or the writer would wait for the import
    return source


def test_a_source_that_changes_meanwhile_is_named_and_nothing_is_kept(busy_source, make_database):
    target = make_database("sqlite")
    for statement, change in {
        "DELETE FROM allocations WHERE used = 20": r"allocations \(4 rows, now 3\)",
        "UPDATE allocations SET used = 3 - used WHERE resource_class_id = 0": r"allocations \(edited\)",  # a swap
        "UPDATE resource_providers SET name = 'HOST' WHERE id = 5": r"resource_providers \(edited\)",
        "UPDATE resource_providers SET parent_provider_id = NULL": r"resource_providers \(edited\)",
        "UPDATE inventories SET allocation_ratio = 1.25": r"inventories \(edited\)",
    }.items():
        with pytest.raises(CopyDiffers, match=f"changed while it was read: {change}. Nothing was copied"):
            import_into(target, busy_source.url, writing_once(partial(execute, busy_source.url, statement)))
        assert not any(contents(target).values())
    assert import_into(target, busy_source.url).counts["allocations"] == 3


def test_a_dry_run_reads_one_moment_and_only_reports_a_change(busy_source, make_database):
    report = writing_once(lambda: busy_source.consumer(uuid_of("late"), (5, VCPU, 1)))
    import_into(make_database("sqlite"), busy_source.url, report, dry_run=True)
    assert report.notices == {Notice.SOURCE_CHANGED: ["allocations (4 rows, now 5), consumers (2 rows, now 3)"]}
    assert report.counts["consumers"] == 2


def test_a_writer_that_waited_for_an_sqlite_source_is_noticed(legacy, sqlite_url):
    with ThreadPoolExecutor() as threads:

        def start_a_write():
            threads.submit(execute, f"{legacy.url}?timeout=60", "DELETE FROM allocations")
            wait_until(Path(f"{path_of(legacy.url)}-journal").exists, "the writer is about to commit")

        with pytest.raises(CopyDiffers, match="now 0"):
            import_into(sqlite_url, legacy.url, writing_once(start_a_write))


def test_the_source_is_opened_for_reading_only(database_url):
    Legacy(database_url)
    with (
        pytest.raises(DatabaseFailed, match=r"(?i)read.?only"),
        connections.snapshot(connections.upstream_engine(database_url, "ro")) as source,
    ):
        source.execute(upstream.version.delete())


def test_a_source_file_is_untouched_whatever_it_is_called(legacy, sqlite_url, tmp_path):
    path = Path(shutil.copy(path_of(legacy.url), tmp_path / "old cloud #1 100%.db"))
    before = path.read_bytes()
    import_into(sqlite_url, sa.URL.create("sqlite", database=str(path)).render_as_string())
    assert path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [path]


def test_a_missing_source_file_is_not_created(sqlite_url, tmp_path):
    with pytest.raises(BadSetup, match="no SQLite database"):
        import_into(sqlite_url, f"sqlite:///{tmp_path}/typo.db")
    assert not list(tmp_path.iterdir())


def test_a_dry_run_reports_the_same_and_writes_nothing(legacy, database_url):
    legacy.consumer("no uuid", (5, VCPU, 500))
    rehearsal = import_into(database_url, legacy.url, dry_run=True)
    assert not path_of(database_url).exists()
    assert not table_names(database_url)
    real = import_into(database_url, legacy.url)
    assert len(real.notices) == 2
    assert (rehearsal.notices, rehearsal.counts) == (real.notices, real.counts)


def _import_until_killed(url, source_url):
    def die_at_the_last_row():
        if report.copied_rows == report.expected_rows:
            os.kill(os.getpid(), signal.SIGKILL)

    report = Heard(die_at_the_last_row)
    import_into(url, source_url, report)


def test_a_killed_import_leaves_nothing_and_can_be_run_again(legacy, database_url, client):
    def foreign_keys():
        inspector = sa.inspect(sa.create_engine(database_url, poolclass=sa.NullPool))
        return inspector.get_multi_foreign_keys()

    before = contents(database_url), foreign_keys()
    process = multiprocessing.get_context("spawn").Process(target=_import_until_killed, args=(database_url, legacy.url))
    process.start()
    process.join()
    assert process.exitcode == -signal.SIGKILL
    assert (contents(database_url), foreign_keys()) == before

    import_into(database_url, legacy.url)
    assert client.usages(uuid_of("host")) == {"VCPU": 3}
    assert foreign_keys() == before[1]


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (list.pop, "has 3 rows in allocations, and should have 4"),
        (lambda rows: rows[0].update(amount=99), "in use on provider"),
    ],
)
def test_a_copy_that_differs_is_undone(legacy, database_url, monkeypatch, spoil, complaint):
    sound_batches = Consumers.batches

    def faulty_batches(self):
        for table, rows in sound_batches(self):
            if table is tables.allocations:
                spoil(rows)
            yield table, rows

    monkeypatch.setattr(Consumers, "batches", faulty_batches)
    with pytest.raises(CopyDiffers, match=complaint):
        import_into(database_url, legacy.url)
    assert not any(contents(database_url).values())


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_target_that_holds_anything_is_refused(legacy, sqlite_url, sqlite_client, dry_run):
    sqlite_client.create_custom("traits", ["CUSTOM_MINE"])
    sqlite_client.provider("mine")
    before = contents(sqlite_url)
    with pytest.raises(BadSetup, match=r"not empty \(providers: 1, custom traits: 1\)"):
        import_into(sqlite_url, legacy.url, dry_run=dry_run)
    assert contents(sqlite_url) == before


def test_a_target_with_only_a_scope_or_a_kept_workload_is_refused(legacy, sqlite_url, sqlite_client):
    sqlite_client.version, host = "1.102", sqlite_client.provider("mine", {"VCPU": 1})
    sqlite_client.release(sqlite_client.claim(uuid_of("vm"), {host: {"VCPU": 1}}, workload="db"))
    sqlite_client.delete(f"/resource_providers/{host}")
    sqlite_client.put("/scopes/rack", {"aggregates": [uuid_of("rack")]})
    with pytest.raises(BadSetup, match=r"not empty \(scopes: 1, kept_workloads: 1\)"):
        import_into(sqlite_url, legacy.url)


def test_a_target_that_is_upstreams_is_refused(legacy):
    before = path_of(legacy.url).read_bytes()
    with pytest.raises(BadSetup, match="OpenStack Placement's own database"):
        import_into(legacy.url, legacy.url)
    assert path_of(legacy.url).read_bytes() == before


def test_a_source_that_is_not_upstreams_is_refused(sqlite_url, sqlite_client, make_database):
    with pytest.raises(BadSetup, match="not a current OpenStack Placement database"):
        import_into(make_database("sqlite"), sqlite_url)


def test_a_source_from_before_consumer_types_names_the_way_forward(legacy, sqlite_url):
    execute(legacy.url, "DROP TABLE consumer_types")
    with pytest.raises(BadSetup, match=r"lacks the table consumer_types.*db sync"):
        import_into(sqlite_url, legacy.url)


@pytest.mark.engines("postgresql", "mariadb")
@pytest.mark.parametrize("login", ["stranger:hunter2@{}", "stranger@{}?password=hunter2", "x:a@hunter2@{}"])
def test_a_failure_is_one_line_with_no_password(database_url, sqlite_url, login):
    driver, _, rest = database_url.partition("://")
    url = f"{driver}://{login.format(rest.partition('@')[2])}"
    with closing(Service(sqlite_url)) as service:
        result = service.manage("db", "import", url, check=False)
    assert result.returncode
    (line,) = (result.stdout + result.stderr).splitlines()
    assert "hunter2" not in line
    assert "stranger" in line or "%40" in line
