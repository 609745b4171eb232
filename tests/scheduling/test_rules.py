"""The rules themselves, with no service."""

import pytest

from placement.objects.errors import AffinityViolation
from placement.objects.scheduling.rules.affinity import Resident, Rule
from placement.objects.scheduling.rules.arrivals import Arrival, check_arrivals, check_founders
from placement.objects.scheduling.rules.breaches import Breaches

# Host 3 is in both racks, and hosts 5 and 6 are in neither.
RACKS = {1: ["east"], 2: ["east"], 3: ["east", "west"], 4: ["west"]}


def rule(text, **fields):
    first, policy, second = text.split()
    return Rule("rule", (first, second), policy, **fields)


def residents(text, prefix="old"):
    """From words such as db@3."""
    spots = enumerate(word.split("@") for word in text.split())
    return [Resident(f"{prefix}{n}", f"{prefix}{n}", label, int(host)) for n, (label, host) in spots]


def is_granted(rules, there, arriving):
    new = residents(arriving, "new")
    everyone, running = residents(there) + new, {}
    for resident in everyone:
        running.setdefault(resident.label, []).append(resident.server)
    arrivals, aggregates = [Arrival(*one[:4]) for one in new], RACKS if rules[0].scope else {}
    try:
        check_founders(check_arrivals(arrivals, rules, everyone, aggregates), running)
    except AffinityViolation:
        return False
    return True


APART, TOGETHER = rule("db anti-affinity db", scope="rack"), rule("db affinity db", scope="rack")
PAIRS, NEAR = rule("db anti-affinity db", scope="rack", max_together=2), rule("web affinity db", scope="rack")
WRITES = {
    "another host of the rack is together": (APART, "db@1", "db@2", False),
    "but not without a scope": (rule("db anti-affinity db"), "db@1", "db@2", True),
    "another rack is apart": (APART, "db@1", "db@4", True),
    "a host in two racks is with both": (APART, "db@4", "db@3", False),
    "hosts in no rack stand alone": (APART, "db@5", "db@6", True),
    "and are each together with themselves": (APART, "db@5", "db@5", False),
    "a cap admits a second": (PAIRS, "db@1", "db@1", True),
    "but no third": (PAIRS, "db@1", "db@2 db@3", False),
    "a cap counts each rack by itself": (PAIRS, "db@1 db@4", "db@3", True),
    "a breach elsewhere stops nothing": (APART, "db@1 db@2", "db@4", True),
    "a group is founded in one rack": (TOGETHER, "", "db@1 db@2", True),
    "and not in two": (TOGETHER, "", "db@1 db@4", False),
    "a member in both racks joins them, wherever it comes": (TOGETHER, "", "db@1 db@4 db@3", True),
    "also to a group that runs": (TOGETHER, "db@1", "db@4 db@3", True),
    "but joins no other host": (TOGETHER, "db@1", "db@5 db@3", False),
    "nor founded again": (TOGETHER, "db@1", "db@4 db@4", False),
    "a partner in the rack will do": (NEAR, "db@1", "web@2", True),
    "one in another rack will not": (NEAR, "db@1", "web@4", False),
    "unless the write brings one": (NEAR, "db@1", "web@4 db@4", True),
    "no partner anywhere binds nothing": (NEAR, "web@1", "web@4", True),
}


@pytest.mark.parametrize("case", WRITES)
def test_a_write(case):
    one, there, arriving, expected = WRITES[case]
    assert is_granted([one], there, arriving) == expected


@pytest.mark.parametrize(
    ("one", "there", "hosts"),
    [
        (APART, "db@1 db@2 db@4 db@5 db@6", 2),
        (APART, "db@1 db@3 db@4", 3),
        (PAIRS, "db@1 db@2 db@5 db@5 db@5", 1),
        (TOGETHER, "db@1 db@2 db@4 db@5", 2),
        (NEAR, "web@1 db@2 web@4 db@5", 2),
        (rule("web soft-anti-affinity db", scope="rack"), "web@1 db@2 web@4 job@3", 2),
    ],
)
def test_the_hosts_in_breach(one, there, hosts):
    assert Breaches(residents(there), {"rack": RACKS}).count(one) == hosts


@pytest.mark.parametrize("policy", ["anti-affinity", "affinity"])
def test_a_write_of_many_groups_asks_each_rule_about_its_own_members_only(policy, monkeypatch):
    asked, is_broken = [], Rule.is_broken
    monkeypatch.setattr(Rule, "is_broken", lambda *args, **kwargs: asked.append(1) or is_broken(*args, **kwargs))
    names = [f"g{number}" for number in range(500)]
    assert is_granted([rule(f"{name} {policy} {name}") for name in names], "", " ".join(f"{n}@1" for n in names))
    assert len(asked) == len(names)
