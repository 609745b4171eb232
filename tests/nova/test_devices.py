"""nova reads `mappings` to learn which provider gives each device and port. Our keys must not disturb that."""

import pytest

# A port in nova's stand-in for neutron, with a guaranteed bandwidth.
PORT = "2f2613ce-95a9-490a-b3c4-5f1c28c1f886"
BANDWIDTH = {"NET_BW_IGR_KILOBIT_PER_SEC", "NET_BW_EGR_KILOBIT_PER_SEC"}
DEVICE = "CUSTOM_PCI_8086_1520"
NUMA, PINNED, PCI = {"hw:numa_nodes": "2"}, {"hw:cpu_policy": "dedicated"}, {"pci_passthrough:alias": "accelerator:2"}


@pytest.fixture
def hints(cloud):
    """With these, a candidate for WEB carries every kind of key, and the rules prefer host1 and then host2."""
    cloud.rule("WEB", "BATCH", "soft-anti-affinity")
    cloud.rule("WEB", "WEB", "soft-anti-affinity")
    cloud.boot(cloud.flavor("BATCH"))
    return {"group": cloud.server_group("anti-affinity")}


@pytest.mark.parametrize(
    ("specs", "taken"),
    [(NUMA, {"VCPU"}), (PINNED, {"PCPU"}), (PCI, {DEVICE}), (NUMA | PINNED | PCI, {"PCPU", DEVICE})],
    ids=["NUMA", "pinned", "PCI", "all"],
)
def test_a_multi_create_with_devices_follows_the_rules(cloud, hints, specs, taken):
    servers = cloud.boot_many(2, cloud.flavor("WEB", specs, vcpus=2), hints)
    assert cloud.hosts_of(servers) == ["host1", "host2"]
    for server in servers:
        assert cloud.workload_of(server) == "WEB"
        assert cloud.classes_of(server) >= taken


def test_a_port_is_bound_to_its_provider_through_a_reschedule_and_a_move(cloud, hints):
    stock, traits = dict.fromkeys(BANDWIDTH, 10_000), ["CUSTOM_PHYSNET2", "CUSTOM_VNIC_TYPE_NORMAL"]
    bridges = {
        host: cloud.placement.provider(f"{host}:bridge", stock, parent=cloud.roots[host], traits=traits)
        for host in ("host0", "host1", "host2", "host3")
    }
    flavor = cloud.flavor("WEB", NUMA | PCI, vcpus=2)
    server = cloud.boot(flavor, hints, networks=[{"port": PORT}], metadata={"fail_on": "host1"})
    assert (cloud.host_of(server), cloud.control("provider_of_port", PORT)) == ("host2", bridges["host2"])

    cloud.act(server, "migrate", then="VERIFY_RESIZE")
    cloud.act(server, "confirmResize")
    assert (cloud.host_of(server), cloud.control("provider_of_port", PORT)) == ("host1", bridges["host1"])
    assert cloud.workload_of(server) == "WEB"
    assert cloud.classes_of(server) >= {DEVICE, *BANDWIDTH}
