"""What a case is, and the steps that cases share."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cache
from random import Random

import msgspec

from benchmarks import wire
from benchmarks.fleets import Fleet, random_uuid
from benchmarks.queries import FLAVORS, UNLIMITED_BOOT
from benchmarks.sides import OURS, OWNER, Setup, Side

OUR_VERSION = "1.102"
CLAIMS_BEFORE_A_SEARCH = 20


def capped(strategy, **other_groups):
    options = {"max_allocation_candidates": 1000, "allocation_candidates_generation_strategy": strategy}
    return Setup({"placement": options, **other_groups})


# Upstream's fastest settings for each kind of search.
CAPPED = capped("depth-first")
WIDE = capped("breadth-first", workarounds={"optimize_for_wide_provider_trees": True})
DEFAULTS = Setup()


@dataclass
class Turn:
    """One side's go in one round. Both sides get the same random numbers, and so the same requests."""

    side: Side
    setup: Setup
    fleet: Fleet
    random: Random
    round: int = 0  # round 0 warms up, and is not timed
    # The providers that the last search returned.
    offered: list[str] = field(default_factory=list)
    # By the name of the step, for a case that reports several.
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    # How many things the answer held, on which the sides must agree.
    count: int | None = None
    remark: str = ""

    @property
    def port(self):
        return self.side.service(self.setup).port

    def call(self, *request, **options):
        return wire.call(self.port, *request, **options)

    def timed(self, *request, step="", **options):
        reply = self.call(*request, **options)
        self.seconds[step] += reply.seconds
        return reply

    def host(self, condition=lambda host: host.has_room):
        while not condition(host := self.fleet.host(self.random.randrange(self.fleet.size))):
            pass
        return host

    def claim_of(self, amounts):
        """The request for a new consumer."""
        return "PUT", f"/allocations/{random_uuid(self.random)}", claim_body(amounts)


Action = Callable[[Turn], None]


@dataclass(frozen=True)
class Case:
    """The ratio is a reference time over ours. The reference is one of the three fields after `action`."""

    name: str
    title: str
    fleet: str
    action: Action
    # Upstream doing this. True stands for `action`.
    upstream: Action | bool = True
    # Upstream's times in these cases, added up.
    against: tuple[str, ...] = ()
    # Our own time in this case.
    baseline: str = ""
    count: int | None = None  # what an answer must hold, if not as many as in the first case that it is `against`
    limit: int | None = None  # the most that it may hold
    floor: float | None = 1
    goal: float | None = None
    mariadb_floor: float = 0  # if more than half of `floor`, which is PostgreSQL's
    topic: str = ""  # its row in a summary
    setting: Callable = nullcontext  # given a Turn, a context in which all rounds are played
    rounds: int = 7
    upstream_rounds: int | None = None  # set if it is too slow for more, or for a warm-up
    is_warmed_up: bool = True
    our_setup: Setup = DEFAULTS
    upstream_setup: Setup = CAPPED
    upstream_may_fail: bool = False
    engine: str = ""  # set if it runs on this one alone

    @property
    def upstream_action(self):
        if self.against or self.baseline or not self.upstream:
            return None
        return self.action if self.upstream is True else self.upstream

    def floor_on(self, engine):
        if self.floor is None or self.floor <= 1 or engine == "postgresql":
            return self.floor
        return max(self.floor / 2, self.mariadb_floor, 1) if engine == "mariadb" else 1


def claim_body(amounts, generation=None):
    allocations = {provider: {"resources": resources} for provider, resources in amounts.items()}
    return {"allocations": allocations, "consumer_generation": generation, **OWNER}


def placement_body(turn, flavor, how_many):
    consumers = [random_uuid(turn.random) for _ in range(how_many)]
    return {"request": UNLIMITED_BOOT.format(**flavor), "consumers": consumers, "consumer_type": "INSTANCE", **OWNER}


@cache
def _host_numbers(fleet):
    return {fleet.root_uuid(number): number for number in range(fleet.size)}


def stir(turn):
    """Claim on hosts that the last search returned, as a scheduler does, so that no cache is quite warm."""
    numbers = _host_numbers(turn.fleet)
    offered = [numbers[uuid] for uuid in turn.offered if uuid in numbers]
    chosen = turn.random.sample(offered, min(len(offered), CLAIMS_BEFORE_A_SEARCH))
    hosts = [turn.fleet.host(number) for number in chosen]
    hosts += [turn.host() for _ in range(CLAIMS_BEFORE_A_SEARCH - len(hosts))]
    for host in hosts:
        turn.call(*turn.claim_of(host.small_claim))


class _Candidates(msgspec.Struct):
    allocation_requests: list[msgspec.Raw]
    provider_summaries: dict[str, msgspec.Raw]


def time_search(turn, query, version=wire.NOVA_VERSION):
    answer = turn.timed("GET", f"/allocation_candidates?{query}", version=version).json(_Candidates)
    turn.count = len(answer.allocation_requests)
    turn.offered = sorted(answer.provider_summaries)


def with_each_flavor(ask, flavors=FLAVORS):
    """An action that calls `ask(turn, flavor)` with the next flavor in each round, after a stir."""

    def action(turn):
        if turn.round == 0 and turn.side.name == OURS:  # upstream keeps nothing between requests
            for flavor in flavors:
                ask(turn, flavor)
        stir(turn)
        ask(turn, flavors[turn.round % len(flavors)])

    return action


def search(query, version=wire.NOVA_VERSION, flavors=FLAVORS):
    """`{first_host}` in the query stands for that host's UUID."""

    def ask(turn, flavor):
        time_search(turn, query.format(first_host=turn.fleet.root_uuid(0), **flavor), version)

    return with_each_flavor(ask, flavors)


def read(path, version, counted=None, **fixed):
    """`{host}` and `{consumer}` in the path are new each round, and other fields are `fixed`.

    `counted` is the answer's list or map.
    """

    def action(turn):
        host = turn.host(lambda host: host.consumers or "{consumer}" not in path)
        consumer = host.consumers[0].uuid if host.consumers else None
        address = path.format(host=host.root.uuid, name=host.root.name, consumer=consumer, **FLAVORS[0], **fixed)
        reply = turn.timed("GET", address, version=version)
        if counted:
            turn.count = len(reply.json()[counted])

    return action
