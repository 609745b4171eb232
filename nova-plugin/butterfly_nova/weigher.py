"""Makes nova prefer the hosts that the soft rules prefer. nova ignores the order of the candidates."""

from collections import Counter
from weakref import WeakKeyDictionary

from nova import objects
from nova.scheduler import weights
from nova.scheduler.host_manager import HostState
from oslo_config import cfg

from butterfly_nova.standing import Area, Standing, read_standing

_MULTIPLIER = cfg.FloatOpt(
    "workload_weight_multiplier",
    default=10_000.0,
    min=0.0,
    help="How much soft rules count. The default is above nova's ordinary weighers, and below build failures.",
)
cfg.CONF.register_opt(_MULTIPLIER, group="butterfly")


class WorkloadWeigher(weights.BaseHostWeigher):
    """Reads each host's standing from its candidates, and makes no request."""

    def __init__(self) -> None:
        # A host that took an earlier server of a multi-create may be filtered out before the next is weighed,
        # but that server still counts in its rack. So each request's hosts are kept while the request lives.
        self._seen: WeakKeyDictionary[objects.RequestSpec, dict[HostState, Standing]] = WeakKeyDictionary()

    def weight_multiplier(self, host_state: HostState) -> float:
        return float(cfg.CONF.butterfly.workload_weight_multiplier)

    def weigh_objects(self, weighed: list[weights.WeighedHost], spec_obj: objects.RequestSpec) -> list[int]:
        hosts = [each.obj for each in weighed]
        standings = self._seen.setdefault(spec_obj, {})
        standings.update({host: _standing_of(host) for host in hosts if host not in standings})
        arrivals: Counter[Area] = Counter()
        for host, standing in standings.items():
            for peers in standing.peers:
                arrivals[peers.area] += _arrivals_on(host)
        scores = [standings[host].score(arrivals) for host in hosts]
        # nova scales weights to between 0 and 1. Ranks keep a small difference from vanishing beside a large one.
        ranks = {score: rank for rank, score in enumerate(sorted(set(scores)))}
        return [ranks[score] for score in scores]

    def _weigh_object(self, host_state: HostState, spec_obj: objects.RequestSpec) -> float:
        raise NotImplementedError("A host's weight is its rank among the others.")


def _standing_of(host: HostState) -> Standing:
    # All of a host's candidates carry the same standing. A rebuild has no candidates.
    keys = host.allocation_candidates[0]["mappings"] if host.allocation_candidates else ()
    return read_standing(host.uuid, keys)


def _arrivals_on(host: HostState) -> int:
    """How many servers of this request nova has put there. Each raises the count that the host reported."""
    return int(host.num_instances) - int(host.stats.get("num_instances", 0))
