"""A cloud to test: nova's functional environment in a process of its own, driven through its compute API."""

import contextlib
import json
import os
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from tests.support.client import succeeded, uuid_of
from tests.support.nova import clients_venv
from tests.support.processes import free_port, kill_with_children, start_server
from tests.support.running import Running

# Each is so much larger than the next that, left to itself, nova puts every server on the first that is up.
HOSTS = {f"host{number}": size for number, size in enumerate([64, 32, 16, 8, 4, 2, 2, 2, 2, 1])}
RACKS = {"a": ["host0", "host1", "host2", "host3"], "b": ["host4", "host5", "host6"], "c": ["host7", "host8", "host9"]}
IMAGE = "155d900f-4e14-4e4c-a73d-069cbf4541e6"  # one of those in nova's stand-in for glance

_FILTERS = [
    "RaceFilter",
    "ComputeFilter",
    "ServerGroupAntiAffinityFilter",
    "ServerGroupAffinityFilter",
    "NUMATopologyFilter",
    "PciPassthroughFilter",
]
_SCRIPT = Path(__file__).with_name("scripts") / "serve_nova.py"


def trait_of(workload):
    return f"CUSTOM_BUTTERFLY_WORKLOAD_{workload}"


class Cloud(Running):
    """`service` is a running placement service, and `plugin` the folder in which the plug-in is installed."""

    def __init__(self, service, plugin, folder, hosts=HOSTS):
        self.service, self.placement = service, service.client
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/v2.1"
        self.hosts = hosts
        self.log = folder / "nova.log"
        self._environment = {"PATH": os.environ["PATH"], "PYTHONPATH": str(plugin), "TMPDIR": str(folder)}
        self._http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
        self._process = None
        self._undo = contextlib.ExitStack()

    def start(self):
        command = [clients_venv() / "bin/python", _SCRIPT, str(self.port), self.service.url, json.dumps(self.hosts)]
        self._process = start_server(command, self.port, self.log, self._environment)
        self.roots = {node["hypervisor_hostname"]: node["id"] for node in self._list("os-hypervisors")}

    def close(self):
        self._http.close()
        if self._process:
            kill_with_children(self._process)

    def clear(self):
        """Remove what a test made."""
        self._undo.close()
        self.configure()
        for server in self._list("servers", "?all_tenants=1"):
            self.call("DELETE", f"/servers/{server['id']}")

    def call(self, method, path, body=None, version="2.88", project=None):
        headers = {"OpenStack-API-Version": f"compute {version}"} | ({"X-Auth-Project-Id": project} if project else {})
        return succeeded(self._http.request(method, path, json=body, headers=headers))

    def control(self, name, argument=None):
        """Call a method of the class Cloud in scripts/functional_cloud.py."""
        return self.call("POST", f"http://127.0.0.1:{self.port}/control/{name}", [argument])

    def configure(self, plugin=True, **groups):
        """Give nova these options, by group, and load or leave out the plug-in."""
        scheduler = {
            "available_filters": ["nova.scheduler.filters.all_filters", "fake_hosts.RaceFilter"],
            "enabled_filters": [*_FILTERS],
            "weight_classes": ["nova.scheduler.weights.all_weighers"],
            # These go by what hosts last reported, so one test would steer the next.
            "build_failure_weight_multiplier": 0,
            "io_ops_weight_multiplier": 0,
            "pci_weight_multiplier": 0,
        }
        if plugin:
            scheduler["available_filters"].append("butterfly_nova.ServerGroupFilter")
            scheduler["enabled_filters"].append("ServerGroupFilter")
            scheduler["weight_classes"].append("butterfly_nova.WorkloadWeigher")
        self.control("configure", groups | {"filter_scheduler": scheduler | groups.get("filter_scheduler", {})})

    def flavor(self, workload=None, specs=None, **fields):
        """A new flavor. Its ID is also its name."""
        name = str(uuid.uuid4())
        self.call(
            "POST", "/flavors", {"flavor": {"id": name, "name": name, "vcpus": 1, "ram": 512, "disk": 1} | fields}
        )
        self._undo.callback(self._http.delete, f"/flavors/{name}")
        if specs:
            self.call("POST", f"/flavors/{name}/os-extra_specs", {"extra_specs": specs})
        if workload:
            self.name_workload(name, workload)
        return name

    def name_workload(self, flavor, workload):
        self.placement.create_custom("traits", [trait_of(workload)])
        self.call(
            "POST", f"/flavors/{flavor}/os-extra_specs", {"extra_specs": {f"trait:{trait_of(workload)}": "forbidden"}}
        )

    def server_group(self, policy, **rules):
        body = {"server_group": {"name": policy, "policy": policy} | ({"rules": rules} if rules else {})}
        return self.call("POST", "/os-server-groups", body)["server_group"]["id"]

    def rule(self, first, second, policy, **fields):
        self._put(f"/affinity_rules/{first}-{second}", {"workloads": [first, second], "policy": policy, **fields})

    def racks(self):
        """Make the scope `rack`, of one aggregate for each of RACKS."""
        for rack, hosts in RACKS.items():
            for host in hosts:
                self.placement.set_aggregates(self.roots[host], [uuid_of(rack)])
        self._put("/scopes/rack", {"aggregates": [uuid_of(rack) for rack in RACKS]})

    def take_down(self, *hosts):
        """They are down but not disabled, so no trait tells placement of it."""
        for host in hosts:
            self.call("PUT", self._service_of(host), {"forced_down": True})
            self._undo.callback(self.control, "bring_up", host)

    def disable(self, host):
        self.call("PUT", self._service_of(host), {"status": "disabled"})
        self._undo.callback(self.call, "PUT", self._service_of(host), {"status": "enabled"})

    def boot(self, flavor, hints=None, **fields):
        server = self._create(flavor, hints, **fields)["server"]["id"]
        self._expect(server, "ACTIVE")
        return server

    def boot_many(self, count, flavor, hints=None, **fields):
        """One multi-create."""
        answer = self._create(flavor, hints, min_count=count, return_reservation_id=True, **fields)
        servers = self._list("servers", f"?all_tenants=1&reservation_id={answer['reservation_id']}&status=ACTIVE")
        assert len(servers) == count
        return [server["id"] for server in servers]

    def race(self, count, flavor, group):
        """Separate boots in one server group, which all read their hosts before any of them claims."""
        with ThreadPoolExecutor(count) as pool:
            return list(pool.map(self.boot, [flavor] * count, [{"group": group, "racers": str(count)}] * count))

    def finds_no_host(self, flavor, hints=None, **fields):
        server = self.show(self._create(flavor, hints, **fields)["server"]["id"])
        return server["status"] == "ERROR" and "No valid host" in server["fault"]["message"]

    def act(self, server, action, body=None, then="ACTIVE", version="2.88"):
        self.call("POST", f"/servers/{server}/action", {action: body}, version)
        self._expect(server, then)

    def resize(self, server, flavor):
        self.act(server, "resize", {"flavorRef": flavor}, then="VERIFY_RESIZE")

    def live_migrate(self, server, host=None, force=False):
        """2.67 is the last microversion that can force a move."""
        self.act(server, "os-migrateLive", {"host": host, "block_migration": "auto", "force": force}, version="2.67")

    def evacuate(self, server):
        self.take_down(self.host_of(server))
        self.act(server, "evacuate", {})

    def show(self, server):
        return self.call("GET", f"/servers/{server}")["server"]

    def host_of(self, server):
        return self.show(server)["OS-EXT-SRV-ATTR:host"]

    def hosts_of(self, servers):
        return sorted(map(self.host_of, servers))

    def workload_of(self, server):
        """The label with which placement lists the server. It must hold allocations."""
        listed = self.placement.read("/consumers", version="1.102")["consumers"]
        return {consumer["uuid"]: consumer["workload"] for consumer in listed}[server]

    def classes_of(self, server):
        held = self.placement.read(f"/allocations/{server}")["allocations"]
        return {name for entry in held.values() for name in entry["resources"]}

    def _create(self, flavor, hints, project=None, **fields):
        server = {"name": "server", "flavorRef": flavor, "imageRef": IMAGE, "networks": "none"} | fields
        return self.call("POST", "/servers", {"server": server, "os:scheduler_hints": hints or {}}, project=project)

    def _expect(self, server, status):
        found = self.show(server)
        assert (found["status"], found["OS-EXT-STS:task_state"]) == (status, None), self.log.read_text()[-4000:]

    def _service_of(self, host):
        (service,) = self._list("os-services", f"?host={host}")
        return f"/os-services/{service['id']}"

    def _list(self, collection, query=""):
        return self.call("GET", f"/{collection}{query}")[collection.removeprefix("os-")]

    def _put(self, path, body):
        succeeded(self.placement.put(path, body, version="1.102"))
        self._undo.callback(self.placement.delete, path, version="1.102")
