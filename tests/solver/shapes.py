"""Real kinds of host, unevenly used, and large requests for them. Each shape gives a request and a host maker."""

from msgspec.structs import replace

from placement.objects.request import Request
from tests.solver.hosts import Host, group

_MBIT = 1000


def _request(groups, lists=(), isolate=False):
    return Request(tuple(groups), isolate=isolate, same_subtree=tuple(map(frozenset, lists)), rearrangements=True)


def _add_switches(draw, host, parent, switches, devices):
    is_free = draw.choice([0.5, 0.7, 0.9])
    for _ in range(switches):
        switch = host.add(parent, traits=["SWITCH"])
        for name in ["GPU", "NIC"] * devices:
            host.add(switch, {name: int(draw.random() < is_free)})


def _pair(name, gpus=1):
    return [
        *(group(f"_g{name}{n}", GPU=1) for n in range(gpus)),
        group(f"_n{name}", NIC=1),
        group(f"_s{name}", "SWITCH"),
    ]


def _names(groups):
    return [one.suffix for one in groups]


def pairs_under_switches(draw):
    switches, devices = draw.choice([(8, 2), (8, 1), (4, 4), (16, 1), (2, 8)])
    pairs = [_pair(n) for n in range(draw.choice([4, 6, 8, 8, 12]))]
    if devices > 1 and draw.random() < 0.3:
        pairs[:3] = [_pair(f"x{n}", gpus=2) for n in range(2)]
    groups = [group("", VCPU=8), *(one for pair in pairs for one in pair)]

    def host():
        made = Host({"VCPU": 64})
        _add_switches(draw, made, made.root, switches, devices)
        return made

    return _request(groups, map(_names, pairs), isolate=devices == 1 and draw.random() < 0.5), host


def pairs_within_cells(draw):
    cells, switches, devices = draw.choice([(2, 4, 2), (2, 2, 2), (4, 2, 2), (8, 2, 1)])
    groups, lists = [group("", DISK=100)], []
    pairs_in_a_cell = draw.randint(1, min(4, switches * devices))
    for cell in range(draw.choice([2, cells // 2, cells])):
        pairs = [_pair(f"{cell}_{n}") for n in range(pairs_in_a_cell)]
        members = [group(f"_cell{cell}", VCPU=16, RAM=32_768), *(one for pair in pairs for one in pair)]
        groups += members
        lists += [_names(members), *map(_names, pairs)]

    def host():
        made = Host({"DISK": 1000})
        for _ in range(cells):
            cell = made.add(made.root, {"VCPU": draw.randint(12, 64), "RAM": 1024 * draw.randint(28, 256)})
            _add_switches(draw, made, cell, switches, devices)
        return made

    return _request(groups, lists), host


def mixed_vgpus(draw):
    devices, types = draw.choice([4, 8, 16]), ["A", "B", "C", "D"][: draw.randint(1, 4)]
    sizes = draw.choice([[1], [1, 2], [1, 2, 3, 4, 7], [2, 3, 4]])
    groups = []
    for number in range(draw.choice([4, 8, 12, 16])):
        accepted = frozenset(draw.sample(types, draw.randint(1, min(2, len(types)))))
        groups.append(replace(group(f"_{number}", VGPU=draw.choice(sizes)), required=(accepted,)))
    # Hosts have about as much free as is asked for, which is when packing is hardest.
    most = max(round(2.4 * sum(one.resources[0][1] for one in groups) / devices), max(sizes))

    def host():
        made = Host({"VCPU": 64})
        for _ in range(devices):
            made.add(made.root, {"VGPU": draw.randint(0, most)}, [draw.choice(types)])
        return made

    return _request([group("", VCPU=8), *groups], isolate=draw.random() < 0.25), host


def many_ports(draw):
    cards, networks = draw.choice([2, 4, 8]), ["A", "B"][: draw.randint(1, 2)]
    speeds = [100, 250, 500, 1000, 2000, 2500, 5000]
    policies = [(_MBIT * draw.choice(speeds), _MBIT * draw.choice(speeds)) for _ in range(draw.randint(1, 5))]
    groups, lists = [group("", VCPU=8)], []
    ports = [draw.choice(policies) for _ in range(draw.choice([4, 8, 12, 16, 24]))]
    has_packet_rates = draw.random() < 0.3
    for number, (out, back) in enumerate(ports):
        groups.append(group(f"_{number}", draw.choice(networks), OUT=out, IN=back, VF=1))
        if has_packet_rates:
            groups.append(group(f"_rate{number}", PACKETS=100))
            lists.append(_names(groups[-2:]))
    shares = [sum(speeds) / cards for speeds in zip(*ports, strict=True)]

    def host():
        made = Host({"VCPU": 64})
        agent = made.add(made.root, {"PACKETS": 10_000})
        for number in range(cards):
            out, back = (50 * _MBIT * int(share * draw.uniform(0.6, 2.4) / 50 / _MBIT) for share in shares)
            free = {"OUT": out, "IN": back, "VF": draw.randint(len(ports) // cards, 32)}
            made.add(agent, free, [networks[number % len(networks)]])
        return made

    return _request(groups, lists), host


def many_pools(draw):
    pools = draw.choice([10, 50, 200])
    disks = [
        group(f"_{number}", *draw.choice([(), ("SSD",)]), DISK=draw.choice([20, 100, 100, 500, 1000]))
        for number in range(draw.choice([2, 4, 8, 12]))
    ]

    def host():
        made = Host({"VCPU": 64, "DISK": draw.randint(0, 500)})
        has_room = draw.choice([4, 8, pools]) / pools
        for _ in range(pools):
            made.add_pool(
                {"DISK": draw.randint(0, 2000 if draw.random() < has_room else 40)}, draw.choice([(), ["SSD"]])
            )
        return made

    return _request([group("", VCPU=8, DISK=20), *disks], isolate=draw.random() < 0.5), host


SHAPES = [pairs_under_switches, pairs_within_cells, mixed_vgpus, many_ports, many_pools]
