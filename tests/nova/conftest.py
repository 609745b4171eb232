"""One cloud on this service for all of these tests, with the plug-in installed from its wheel."""

import pytest

from tests.nova import packaging
from tests.nova.cloud import Cloud
from tests.support.service import Service


@pytest.fixture(scope="session")
def plugin(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plugin")
    return packaging.install(packaging.build_wheel(folder), folder / "installed")


@pytest.fixture(scope="session")
def running_cloud(shared_server, plugin, tmp_path_factory):
    with (
        Service(shared_server("postgresql").create_database(), workers=2) as service,
        Cloud(service, plugin, tmp_path_factory.mktemp("nova")) as cloud,
    ):
        cloud.configure()
        yield cloud


@pytest.fixture
def cloud(running_cloud):
    yield running_cloud
    running_cloud.clear()
