"""Runs in nova's environment: its real scheduler, with default filters and weighers, over one cell in SQLite.

Each line of input is a method of Scheduler and its arguments, in JSON. Each line of output is what it returned.
"""

import copy
import gc
import json
import os
import sys
import time
import uuid
from pathlib import Path

from oslo_utils import netutils, timeutils

# Importing nova would otherwise learn this machine's address by connecting outwards.
netutils.get_my_ipv4 = lambda: "127.0.0.1"

from nova import monkey_patch  # noqa: E402

monkey_patch.patch(backend="threading")  # as nova-scheduler does

from keystoneauth1 import adapter, session, token_endpoint  # noqa: E402
from nova import conf, config, context, objects  # noqa: E402
from nova.db import migration  # noqa: E402
from nova.db.main import api as cell_database  # noqa: E402
from nova.db.main import models  # noqa: E402
from nova.scheduler import manager  # noqa: E402
from nova.scheduler.client import report  # noqa: E402

CONF = conf.CONF
_CONFIG = """
[DEFAULT]
transport_url = fake:/
service_down_time = 86400
[api_database]
connection = sqlite:///api.db
sqlite_synchronous = false
[database]
connection = sqlite:///cell.db
sqlite_synchronous = false
[filter_scheduler]
track_instance_changes = false
"""
_COLUMNS = {"VCPU": "vcpus_used", "MEMORY_MB": "memory_mb_used", "DISK_GB": "local_gb_used"}


class Scheduler:
    def start(self, hosts, url):
        Path("nova.conf").write_text(_CONFIG)
        objects.register_all()
        config.parse_args(["nova-scheduler"], default_config_files=["nova.conf"])
        self._context = context.get_admin_context()
        _create_cell(self._context, hosts)
        self._clients = {}
        self._use_placement(url)
        self._manager = manager.SchedulerManager()
        # As in a running cloud, where each host has told the scheduler of its servers, which spares a query for each.
        self._manager.host_manager._instance_info = {host["name"]: {"instances": {}, "updated": True} for host in hosts}
        self._fleet = {}
        self._read_hosts(None)
        gc.freeze()  # a real scheduler holds no such copy of the fleet for the collector to walk

    def boot(self, url, limit, stacks, flavor, servers):
        """How long select_destinations takes, claims included, and the host that it picks for each server."""
        self._use_placement(url)
        self._weigh_to_stack(stacks)
        CONF.set_override("max_placement_results", limit, "scheduler")
        spec = self._spec(flavor)
        spec.num_instances = len(servers)
        start = time.perf_counter()
        chosen = self._manager.select_destinations(
            self._context, spec_obj=spec, instance_uuids=servers, return_objects=True, return_alternates=True
        )
        return time.perf_counter() - start, [hosts[0].compute_node_uuid for hosts in chosen]

    def rank(self, stacks, flavor, fitting, taken):
        """The hosts `fitting` with nova's weights, best first, once each of the hosts `taken` has one more server."""
        self._weigh_to_stack(stacks)
        spec, hosts = self._spec(flavor), {root: copy.copy(self._fleet[root]) for root in fitting}
        for root in taken:
            hosts[root].consume_from_request(spec)
        weighed = self._manager.host_manager.get_weighed_hosts(list(hosts.values()), spec)
        return [(host.obj.uuid, host.weight) for host in weighed]

    def record(self, flavor, roots):
        """What each of these hosts does when it has built a server."""
        for root in roots:
            node = objects.ComputeNode.get_by_uuid(self._context, root)
            for name, column in _COLUMNS.items():
                setattr(node, column, getattr(node, column) + flavor[name])
            node.free_ram_mb -= flavor["MEMORY_MB"]
            node.free_disk_gb -= flavor["DISK_GB"]
            node.save()
        self._read_hosts(roots)

    def _read_hosts(self, roots):
        states = self._manager.host_manager.get_host_states_by_uuids(self._context, roots, None)
        self._fleet |= {state.uuid: state for state in states}

    def _use_placement(self, url):
        if url not in self._clients:
            login = session.Session(token_endpoint.Token(url, "admin"))
            client = adapter.Adapter(login, service_type="placement", raise_exc=False)
            self._clients[url] = report.SchedulerReportClient(client)
        report.PLACEMENTCLIENT = self._clients[url]

    def _weigh_to_stack(self, stacks):
        for resource in ("cpu", "ram", "disk"):
            CONF.set_override(f"{resource}_weight_multiplier", -1.0 if stacks else 1.0, "filter_scheduler")

    def _spec(self, flavor):
        sizes = {"vcpus": flavor["VCPU"], "memory_mb": flavor["MEMORY_MB"], "root_gb": flavor["DISK_GB"]}
        rest = {
            "ephemeral_gb": 0,
            "swap": 0,
            "rxtx_factor": 1.0,
            "vcpu_weight": 0,
            "disabled": False,
            "is_public": True,
        }
        full = objects.Flavor(id=1, flavorid="1", name="flavor", description=None, extra_specs={}, **sizes, **rest)
        requests = objects.InstancePCIRequests(requests=[])
        owner = {"project_id": "benchmark", "user_id": "benchmark"}
        spec = objects.RequestSpec.from_components(
            self._context, str(uuid.uuid4()), {"properties": {}}, full, None, requests, {}, None, None, **owner
        )
        spec.is_bfv = False
        return spec


def _create_cell(admin, hosts):
    migration.db_sync(database="api")
    migration.db_sync(database="main")
    cell = {"name": "cell", "transport_url": "fake:/", "database_connection": CONF.database.connection}
    objects.CellMapping(admin, uuid=str(uuid.uuid4()), **cell).create()
    service = {
        "binary": "nova-compute",
        "topic": "compute",
        "version": objects.service.SERVICE_VERSION,
        "last_seen_up": timeutils.utcnow(),
    }
    topologies = {(host["cores"], host["memory"]) for host in hosts}
    topologies = {size: _topology(*size) for size in topologies}
    with cell_database.get_engine().begin() as connection:
        services = [service | {"host": host["name"], "uuid": str(uuid.uuid4())} for host in hosts]
        connection.execute(models.Service.__table__.insert(), services)
        nodes = [_node(host) | {"numa_topology": topologies[host["cores"], host["memory"]]} for host in hosts]
        connection.execute(models.ComputeNode.__table__.insert(), nodes)


def _node(host):
    return {column: host["used"].get(name, 0) for name, column in _COLUMNS.items()} | {
        "uuid": host["uuid"],
        "host": host["name"],
        "hypervisor_hostname": host["name"],
        "vcpus": host["cores"],
        "memory_mb": host["memory"],
        "local_gb": host["disk"],
        "free_ram_mb": host["memory"] - host["used"]["MEMORY_MB"],
        "free_disk_gb": host["disk"] - host["used"].get("DISK_GB", 0),
        "cpu_allocation_ratio": host["cpu_ratio"],
        "ram_allocation_ratio": 1.0,
        "disk_allocation_ratio": 1.0,
        "hypervisor_type": "QEMU",
        "hypervisor_version": 8_002_000,
        "cpu_info": "{}",
        "host_ip": "127.0.0.1",
        "supported_instances": json.dumps([["x86_64", "kvm", "hvm"]]),
        "metrics": "[]",
    }


def _topology(cores, memory):
    def node(number):
        cpus = set(range(number, cores, 2))
        usage = {"cpu_usage": 0, "memory_usage": 0, "pinned_cpus": set(), "pcpuset": set(), "mempages": []}
        siblings = [{cpu, cpu + 2} for cpu in range(number, cores, 4)]
        return objects.NUMACell(id=number, cpuset=cpus, memory=memory // 2, siblings=siblings, **usage)

    return objects.NUMATopology(cells=[node(0), node(1)])._to_json()


if __name__ == "__main__":
    scheduler = Scheduler()
    for line in sys.stdin:
        method, *arguments = json.loads(line)
        print(json.dumps(getattr(scheduler, method)(*arguments)), flush=True)
    os._exit(0)  # nova's threads would keep the process alive
