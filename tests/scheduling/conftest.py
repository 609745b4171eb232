import contextlib

import pytest

from tests.scheduling.scheduler import Scheduler
from tests.search.conftest import pytest_generate_tests  # noqa: F401 - gives `seed` its values
from tests.support.service import application


@pytest.fixture
def scheduler_on(make_database):
    """`scheduler_on(url, **options)` starts a seeded worker with those options in [scheduler]."""
    # It asks for make_database so that the workers close before their databases are dropped.
    with contextlib.ExitStack() as stack:
        yield lambda url, seed=0, **options: Scheduler(
            stack.enter_context(application(url, {"scheduler": options}, seed=seed))
        )


@pytest.fixture
def make_api(scheduler_on, sqlite_url):
    return lambda **options: scheduler_on(sqlite_url, **options)


@pytest.fixture
def api(make_api):
    """On SQLite alone, for what is decided in Python."""
    return make_api()


@pytest.fixture
def any_api(scheduler_on, database_url):
    """On each engine."""
    return scheduler_on(database_url)
