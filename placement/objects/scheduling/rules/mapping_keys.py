"""Our own keys in `mappings`. nova sends a candidate back as its claim, so they carry facts from one to the other.

Each is also a valid suffix of a request group, so that OpenStack Placement accepts a claim that has one.
"""

import re
from collections.abc import Iterable
from uuid import UUID

from placement.objects.claims import Echo
from placement.objects.errors import BadInput
from placement.objects.scheduling.rules.affinity import Rule, ServerGroup

PREFIX = "_butterfly_"
LONGEST_WORKLOAD = 64 - len(f"{PREFIX}workload_")

_NUMBER = r"-?[0-9]+(?:p[0-9]+)?(?:e-?[0-9]+)?"
_KEY = re.compile(
    rf"{PREFIX}(?:workload_(?P<workload>[A-Za-z0-9][A-Za-z0-9_-]{{0,{LONGEST_WORKLOAD - 1}}})"
    r"|group_(?P<group>[0-9a-f]{32})_(?:t|a(?P<cap>[1-9][0-9]{0,8}))"
    rf"|standing_(?:clean|conflict)_{_NUMBER}"
    rf"|peers_[0-9a-z]+_[0-9a-z]+_[0-9]+_[0-9]+_{_NUMBER})"
)
_PLAIN = Echo()


def workload_key(workload: str) -> str:
    return f"{PREFIX}workload_{workload}"


def standing_key(is_clean: bool, pull: float) -> str:
    """A host's standing under the soft rules with other workloads."""
    return f"{PREFIX}standing_{'clean' if is_clean else 'conflict'}_{_number(pull)}"


def peers_key(number: int, rule: Rule) -> str:
    """For a soft rule of the workload with itself. It has blanks for one of a host's areas, and its members there."""
    return f"{PREFIX}peers_{number}_%s_%d_{rule.max_together}_{_number(rule.pull(1))}"


def _number(value: float) -> str:
    return f"{value:.12g}".replace(".", "p").replace("+", "")


def read_echo(keys: Iterable[str], field: str) -> Echo:
    """Those about the host's standing are for nova's weigher, so they are only checked."""
    ours = [key for key in keys if key.startswith(PREFIX)]
    if not ours:
        return _PLAIN
    workloads, groups = {}, {}
    for key in ours:
        if not (match := _KEY.fullmatch(key)):
            raise BadInput(
                f"{field}: the key {key!r} is malformed. Keys that begin {PREFIX} are this service's own: "
                "send them as the search or nova's filter gave them."
            )
        if match["workload"]:
            workloads[key] = match["workload"]
        elif match["group"]:
            uuid, cap = str(UUID(match["group"])), match["cap"]
            groups[key] = ServerGroup.of(uuid, "anti-affinity", int(cap)) if cap else ServerGroup.of(uuid, "affinity")
    for kind, found in (("workload", workloads), ("server group", groups)):
        if len(found) > 1:
            raise BadInput(f"{field}: a consumer has one {kind}, but there are the keys {' and '.join(found)}.")
    return Echo(next(iter(workloads.values()), None), next(iter(groups.values()), None))
