"""After a move back to OpenStack Placement, nobody has to change a flavor or nova.conf."""

from tests.nova.cloud import Cloud
from tests.support.service import Service
from tests.support.upstream import upstream_venv


def test_the_same_flavors_and_plugin_boot_and_move(plugin, sqlite_url, tmp_path):
    with (
        Service(sqlite_url, venv=upstream_venv()) as service,
        Cloud(service, plugin, tmp_path, {"host0": 16, "host1": 4, "host2": 1}) as cloud,
    ):
        cloud.configure()
        web = cloud.flavor("WEB")
        assert cloud.hosts_of(cloud.boot_many(2, web)) == ["host0", "host0"]
        together = cloud.boot_many(2, web, {"group": cloud.server_group("affinity")})
        assert cloud.hosts_of(together) == ["host0", "host0"]
        group = cloud.server_group("anti-affinity", max_server_per_host=10**30)
        server = cloud.boot(web, {"group": group}, metadata={"fail_on": "host0"})
        assert cloud.host_of(server) == "host1"
        cloud.live_migrate(server)
        assert cloud.host_of(server) == "host0"
