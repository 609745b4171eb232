import contextlib

import pytest

from tests.differential.pair import Pair
from tests.support.service import Service
from tests.support.upstream import upstream_venv


@contextlib.contextmanager
def paired(folder, config=None):
    config = {"placement_database": {"sqlite_synchronous": False}} | (config or {})
    with (
        Service(f"sqlite:///{folder}/ours.db", config) as ours,
        Service(f"sqlite:///{folder}/upstream.db", config, venv=upstream_venv()) as upstream,
    ):
        yield Pair(ours, upstream)


@pytest.fixture(scope="session")
def pair(tmp_path_factory):
    with paired(tmp_path_factory.mktemp("pair")) as both:
        yield both


@pytest.fixture
def pair_with_old_defaults(tmp_path):
    with paired(tmp_path, {"oslo_policy": {"enforce_new_defaults": False}}) as both:
        yield both
