"""Counters across the worker processes of real servers."""

import os
from concurrent.futures import ThreadPoolExecutor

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


def ask(service, times):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: service.client.read("/traits/HW_CPU_X86_AVX"), range(times)))


def counted(service):
    return scrape(service.client).get(TRAIT_READS, 0)


def test_counts_outlive_forked_workers_and_their_files_are_used_again(sqlite_url, folders):
    with Service(sqlite_url, workers=3, server_options=["--preload", "--max-requests=5"]) as service:
        ask(service, 60)
        assert [counted(service) for _ in range(6)] == [60] * 6
        assert service.log.read_text().count("Booting worker") > 10
        assert len(list(folders.glob("*/counter_*.db"))) <= 4


def test_workers_that_load_by_themselves_pool_with_each_other_and_no_other_service(sqlite_url, folders):
    with Service(sqlite_url, workers=2) as first:
        ask(first, 20)
        survivor, *others = psutil.Process(first.process.pid).children()
        with Service(sqlite_url) as second:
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
        with Service(sqlite_url) as third:
            assert counted(third) == 0
            assert len(list(folders.iterdir())) == 2, "the stopped service's folder is gone"
        assert counted(first) == 30


def test_a_configured_directory_is_used_and_a_bad_one_stops_start_up(sqlite_url, folders, tmp_path):
    with Service(sqlite_url, {"metrics": {"directory": tmp_path / "chosen"}}) as service:
        ask(service, 2)
        assert counted(service) == 2
    assert list((tmp_path / "chosen").glob("counter_*.db"))
    assert not folders.exists()
    (tmp_path / "file").touch()
    with (
        pytest.raises(RuntimeError, match=r"\[metrics\] directory"),
        Service(sqlite_url, {"metrics": {"directory": tmp_path / "file"}}, server_options=["--preload"]),
    ):
        pass


def test_without_a_usable_default_the_api_serves_and_a_scrape_says_why_it_cannot(sqlite_url, folders):
    folders.touch()
    with Service(sqlite_url) as service:
        ask(service, 1)
        response = service.client.get("/metrics")
        assert response.status_code == 503
        assert "[metrics] directory" in response.text
