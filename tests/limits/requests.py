"""A small fleet, and requests of a chosen size against it."""

import socket
from random import Random

import os_traits

from tests.support.client import claim_body, uuid_of

TRAITS = sorted(name for name in os_traits.get_traits() if name.startswith("HW_"))[:129]
CLASSES = [f"CUSTOM_C{n}" for n in range(33)]
AGGREGATES = [uuid_of(f"aggregate {n}") for n in range(1001)]
HOST, POOL = uuid_of("host"), uuid_of("pool")
SEARCH_STEPS = 100_000  # below the default, to keep the tests quick
_BINS = 14


def build_fleet(client):
    """A host and a pool that meet every filter below, and a host with devices that are hard to pack."""
    stock = dict.fromkeys(["VCPU", *CLASSES], 10**9)
    client.provider("host", stock, traits=TRAITS, aggregates=AGGREGATES[:33])
    client.pool("pool", {CLASSES[0]: 10**9}, AGGREGATES[:1])
    packed = client.provider("packed")
    for n in range(_BINS):
        client.provider(f"bin {n}", {"CUSTOM_BIN": 1001 + 2 * n}, parent=packed)


def hard_packing():
    """Amounts that would have to fill every bin exactly, three to each."""
    random = Random(1)
    amounts = [random.randrange(300, 376) for _ in range(3 * _BINS)]
    while gap := sum(1001 + 2 * n for n in range(_BINS)) - sum(amounts):
        amounts[random.randrange(len(amounts))] += 1 if gap > 0 else -1
    return "&".join(f"resources{n}=CUSTOM_BIN:{a}" for n, a in enumerate(amounts, 1)) + "&group_policy=none"


def groups(count, filters=""):
    """No two are alike. `filters` has {n} for the suffix."""
    parts = (f"resources{n}=VCPU:{n}{filters.format(n=n)}" for n in range(1, count + 1))
    return "&".join(parts) + "&group_policy=none"


def classes(count, suffix=""):
    return f"resources{suffix}=" + ",".join(f"{name}:1" for name in CLASSES[:count])


def traits(count, suffix=""):
    return f"resources{suffix}=VCPU:1&required{suffix}=" + ",".join(TRAITS[:count])


def memberships(count, suffix=""):
    return f"resources{suffix}=VCPU:1" + "".join(f"&member_of{suffix}={uuid}" for uuid in AGGREGATES[:count])


def any_aggregate(count):
    return "resources=VCPU:1&member_of=in:" + ",".join(AGGREGATES[:count])


def filters(count):
    """Groups of one class and three traits each, and any remainder as further traits of the last."""
    query = groups(count // 4, "&required{n}=" + ",".join(TRAITS[:3]))
    return query + "".join(f"&required{count // 4}={trait}" for trait in TRAITS[3 : 3 + count % 4])


def consumers(count):
    return [uuid_of(f"consumer {n}") for n in range(count)]


def claims(count, **fields):
    return dict.fromkeys(consumers(count), claim_body({HOST: {"VCPU": 1}}, **fields))


def connect(node, first_bytes=b""):
    link = socket.create_connection(("127.0.0.1", node.port), timeout=30)
    link.sendall(first_bytes)
    return link


def head(target, *headers):
    lines = [f"{target} HTTP/1.1", "host: test", "x-auth-token: admin", "content-type: application/json"]
    return "\r\n".join([*lines, *headers, "", ""]).encode()
