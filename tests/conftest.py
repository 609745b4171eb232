"""Databases and clients for every test.

A test that asks for `client`, `make_client` or `database_url` runs once on each engine (choose one with
`-k sqlite`), and all three speak of the same database. `@pytest.mark.engines("postgresql")` narrows that.
"""

import contextlib
import os

import pytest

from tests.support.client import Client
from tests.support.databases import ENGINES
from tests.support.service import application


def pytest_configure(config):
    config.addinivalue_line("markers", "engines(*names): run on these database engines only")
    config.addinivalue_line("markers", "fleets(count): run on this many random fleets for each engine")


def pytest_generate_tests(metafunc):
    if "engine_name" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("engines")
        metafunc.parametrize("engine_name", marker.args if marker else list(ENGINES))


def _fail_if_skipped_in_ci(report):
    if report.skipped and os.environ.get("CI") and not hasattr(report, "wasxfail"):
        report.outcome = "failed"
        report.longrepr = f"CI allows no skips. {report.longrepr[2]}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _fail_if_skipped_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _fail_if_skipped_in_ci((yield))


@pytest.fixture(scope="session")
def shared_server():
    """`shared_server("mariadb")` is that engine's server, started on first use. Do not stop it."""
    servers = {}
    with contextlib.ExitStack() as stack:

        def get(name):
            if reason := ENGINES[name].missing():
                pytest.skip(reason)
            if name not in servers:
                servers[name] = stack.enter_context(ENGINES[name]())
            return servers[name]

        yield get


@pytest.fixture
def make_database(shared_server):
    """`make_database("postgresql")` is the URL of a new database with no tables."""
    with contextlib.ExitStack() as stack:

        def make(name):
            server = shared_server(name)
            url = server.create_database()
            stack.callback(server.drop_database, url)
            return url

        yield make


@pytest.fixture
def database_url(make_database, engine_name):
    return make_database(engine_name)


@pytest.fixture
def sqlite_url(make_database):
    return make_database("sqlite")


@pytest.fixture
def client_on(make_database):
    """`client_on(url, config=None, policy=None)` migrates that database and starts an in-process worker."""
    # It asks for make_database so that the workers close before their databases are dropped.
    with contextlib.ExitStack() as stack:
        yield lambda url, config=None, policy=None: Client(stack.enter_context(application(url, config, policy)))


@pytest.fixture
def make_client(client_on, database_url):
    """`make_client(config=None, policy=None)` starts one more worker on this test's database."""
    return lambda config=None, policy=None: client_on(database_url, config, policy)


@pytest.fixture
def client(make_client):
    return make_client()


@pytest.fixture
def make_sqlite_client(client_on, sqlite_url):
    """Like `make_client`, for tests in which the engine plays no part."""
    return lambda config=None, policy=None: client_on(sqlite_url, config, policy)


@pytest.fixture
def sqlite_client(make_sqlite_client):
    return make_sqlite_client()
