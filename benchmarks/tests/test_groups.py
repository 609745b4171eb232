"""The replay of groups, on a small made-up trace."""

from benchmarks import groups, traces

HOSTS = "cpu1,ram1,cpu2,ram2,rack\n" + "8,16,8,16,0\n" * 2 + "8,16,8,16,1\n" * 2
MEMBERS = [
    *["affinity,0,"] * 3,
    *["anti-affinity,0,"] * 5,
    *(f"fault_domain,0,{domain}" for domain in (0, 1, 1, 0)),
    ",,",
]


def test_each_kind_of_group_is_broken_without_its_rules_and_whole_with_them(tmp_path):
    (tmp_path / "vm_hosts.csv").write_text(HOSTS)
    requests = "".join(f"2,4,2,{member}\n" for member in MEMBERS)
    (tmp_path / "vm_requests.csv").write_text(f"flavor_vcpus,flavor_ram,numa,strategy,group,domain\n{requests}")
    with traces.empty_fleet(traces.vm_hosts(tmp_path)) as fleet:
        assert groups.replay(tmp_path, fleet, "spread", with_rules=False) == (0, 3, 3)
        assert groups.replay(tmp_path, fleet, "spread") == (1, 3, 0)  # five cannot be apart on four hosts
