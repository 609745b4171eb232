"""Counters across the worker processes of real servers."""

import itertools
import os
import resource
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import psutil
import pytest
from prometheus_client.mmap_dict import MmapedDict, mmap_key

from placement import metrics
from placement.api.routes import OPERATIONS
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
    def serve(config=None, gunicorn_options=(), **options):
        with closing(Service(sqlite_url, config, gunicorn_options=gunicorn_options, **options)) as service:
            service.start()
            yield service

    return serve


def ask(service, times):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: service.client.read("/traits/HW_CPU_X86_AVX"), range(times)))


def counted(service):
    return scrape(service.client).get(TRAIT_READS, 0)


def test_counts_outlive_forked_workers_and_their_files_are_used_again(serve, folders):
    with serve(workers=3, gunicorn_options=["--preload", "--max-requests=5"]) as service:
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
        serve({"metrics": {"directory": tmp_path / "file"}}, gunicorn_options=["--preload"]),
    ):
        pass


def test_without_a_usable_default_the_api_serves_and_a_scrape_says_why_it_cannot(serve, folders):
    folders.touch()
    with serve() as service:
        ask(service, 1)
        response = service.client.get("/metrics")
        assert response.status_code == 503
        assert "[metrics] directory" in response.text


def test_a_worker_with_no_room_to_count_serves_and_counts_once_it_has(serve, folders):
    with serve(gunicorn_options=["--preload"]) as service:
        master = psutil.Process(service.process.pid)
        # The next worker inherits a limit under which a file cannot grow, as on a full disk.
        master.rlimit(resource.RLIMIT_FSIZE, (100_000, resource.RLIM_INFINITY))
        (worker,) = master.children()
        worker.kill()
        worker.wait(30)
        for path in folders.glob("*/*.db"):
            path.unlink()
        ask(service, 3)
        assert counted(service) == 0
        master.children()[0].rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        ask(service, 2)
        assert counted(service) == 2
        # Writing to a hole in a file would kill the worker once the disk is full.
        assert [path.stat().st_blocks * 512 >= metrics.FILE_BYTES for path in folders.glob("*/*.db")] == [True, True]


@pytest.mark.parametrize("metric", [metrics.REQUESTS, metrics.LATENCY], ids=["counter", "histogram"])
def test_no_file_of_counts_has_to_grow(tmp_path, metric):
    """With 12 statuses or buckets for every operation, and room for 100 series of the other counters."""
    (family,) = metric.describe()
    path = tmp_path / "counts.db"
    path.write_bytes(bytes(metrics.FILE_BYTES))
    routes = [(operation.method, operation.path) for operation in OPERATIONS] + [("other", str(n)) for n in range(9)]
    with closing(MmapedDict(path)) as file:
        for route, number in itertools.product(routes, range(500, 512)):
            labels = ["method", "route", "status"], [*route, str(number)]
            file.read_value(mmap_key(family.name, family.name + "_bucket", *labels, family.documentation))
    assert path.stat().st_size == metrics.FILE_BYTES
