"""Counters across the worker processes of real servers."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psutil
import pytest

from tests.operations.scraping import scrape
from tests.support.service import Service

TRAIT_READS = "placement_requests_total", "GET", "/traits/{name}", "204"


@pytest.fixture
def folders(tmp_path, monkeypatch):
    """The default folder's parent, in a temporary directory that only this test's servers use."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    return tmp_path / f"placement-metrics-{os.getuid()}"


@pytest.fixture
def serve(sqlite_client, sqlite_url):
    """Starts gunicorn on a database that is already migrated."""

    @contextmanager
    def serve(config=None, **options):
        with closing(Service(sqlite_url, config, **options)) as service:
            service.start()
            yield service

    return serve


def ask(service, times):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: service.client.read("/traits/HW_CPU_X86_AVX"), range(times)))


def counted(service):
    return scrape(service.client).get(TRAIT_READS, 0)


def test_counts_outlive_forked_workers_and_their_files_are_used_again(serve, folders):
    with serve(workers=3, server_options=["--preload", "--max-requests=5"]) as service:
        ask(service, 60)
        assert [counted(service) for _ in range(6)] == [60] * 6
        assert service.log.read_text().count("Booting worker") > 10
        assert "prometheus_client" not in service.log.read_text(), "it has warned or failed"
        assert len(list(folders.glob("*/counter_*.db"))) <= 4


def test_workers_that_load_by_themselves_pool_with_each_other_and_no_other_service(serve, folders):
    with serve(workers=2) as first:
        ask(first, 20)
        survivor, *others = psutil.Process(first.process.pid).children()
        with serve() as second:
            ask(second, 3)
            assert counted(second) == 3
            assert len(list(folders.iterdir())) == 2
        for frozen in (survivor, *others):
            frozen.suspend()
            ask(first, 5)
            frozen.resume()
        assert [counted(first) for _ in range(4)] == [30] * 4
        survivor.kill()
        assert counted(first) == 30
        with serve() as third:
            assert counted(third) == 0
            assert len(list(folders.iterdir())) == 2, "the stopped service's folder is gone"
        assert counted(first) == 30


def test_a_configured_directory_is_used_and_a_bad_one_stops_start_up(serve, folders, tmp_path):
    with serve({"metrics": {"directory": tmp_path / "chosen"}}) as service:
        ask(service, 2)
        assert counted(service) == 2
    assert list((tmp_path / "chosen").glob("counter_*.db"))
    assert not folders.exists()
    (tmp_path / "file").touch()
    with (
        pytest.raises(RuntimeError, match=r"\[metrics\] directory"),
        serve({"metrics": {"directory": tmp_path / "file"}}, server_options=["--preload"]),
    ):
        pass


def test_without_a_usable_default_the_api_serves_and_a_scrape_says_why_it_cannot(serve, folders):
    folders.touch()
    with serve() as service:
        ask(service, 1)
        response = service.client.get("/metrics")
        assert response.status_code == 503
        assert "[metrics] directory" in response.text
