"""Sending the same GETs to both services, and adding up the outcome."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from statistics import median
from time import perf_counter
from urllib.parse import urlencode

from keystoneauth1.exceptions import ConnectionError as NoConnection
from more_itertools import chunked, consume, ilen
from msgspec import Struct

from placement.cmd import cloud
from placement.cmd.compare.exchange import NO_ANSWER, SEARCH, Answer, Exchange, Read
from placement.cmd.compare.fleet import Fleet
from placement.cmd.compare.judging import judge
from placement.cmd.progress import Bar
from placement.objects.errors import BadSetup

PATIENCE_SECONDS = 120
_NEWEST_SHARED_MINOR = 39
_UNTYPED_USAGES_MINOR = 37
_PARTS = ("inventories", "usages", "traits", "aggregates", "allocations")


class Finding(Struct):
    request: str
    microversion: str
    difference: str


class Route(Struct):
    requests: int
    old_median_ms: float
    new_median_ms: float
    old_slowest_ms: float
    new_slowest_ms: float


class Report(Struct):
    routes: dict[str, Route]
    replayed: int  # how many of the requests came from logs
    deliberate: dict[str, list[Finding]]  # by reason
    unexplained: list[Finding]


class Side:
    """One of the two services. All that it can send is a GET."""

    def __init__(self, url: str) -> None:
        self.url = url
        self._adapter = cloud.connect("placement", url)

    def get(self, read: Read, may_be_dropped: bool = True) -> Answer:
        began = perf_counter()
        try:
            response = self._adapter.get(
                self.url + read.target,
                headers={"Accept": "application/json", "OpenStack-API-Version": f"placement 1.{read.minor}"},
                raise_exc=False,
                timeout=PATIENCE_SECONDS,
                # Either of these would show the token to a third address.
                redirect=False,
                proxies=dict.fromkeys(("http", "https", "all"), ""),
            )
        except NoConnection as error:
            if not may_be_dropped:
                raise BadSetup(str(error)) from None
            seconds = perf_counter() - began
            # One request may get its worker killed. The comparison ends only if the whole service is gone.
            self.require(Read("/", 0))
            return Answer(NO_ANSWER, seconds=seconds)
        if response.status_code == 401:  # were both to refuse it, their answers would count as the same
            raise BadSetup(f"{self.url} refuses the token. Check OS_CLOUD or the OS_* variables.")
        return Answer(response.status_code, response.headers, response.text, response.elapsed.total_seconds())

    def require(self, read: Read) -> Answer:
        answer = self.get(read, may_be_dropped=False)
        if answer.status != 200 or not answer.is_json:
            raise BadSetup(f"{self.url}{read.target} does not answer as a placement service does to an admin: {answer}")
        return answer

    def newest_minor(self) -> int:
        self.require(Read("/resource_classes", 2))  # any OpenStack service would answer the next request
        return int(self.require(Read("/", 0)).json["versions"][0]["max_version"].partition(".")[2])


class Survey:
    def __init__(self, old: Side, new: Side, threads: Executor, bar: Bar, most_candidates: int) -> None:
        self._old, self._new, self._threads, self._bar, self._most_candidates = old, new, threads, bar, most_candidates
        self.minor = min(_NEWEST_SHARED_MINOR, old.newest_minor(), new.newest_minor())
        self._fleet = Fleet([])
        self._replayed = 0
        self._seconds: dict[str, list[tuple[float, float]]] = defaultdict(list)
        self._findings: dict[str | None, list[Finding]] = defaultdict(list)

    def read_everything(self) -> None:
        """Every record that the old service has, and a search for each class and aggregate that is in use."""
        listing = Read("/resource_providers", self.minor)
        listed = Exchange(listing, self._old.require(listing), self._new.require(listing))
        self._fleet = Fleet(listed.old.json["resource_providers"])
        self._record(listed)
        providers, consumers = self._fleet.providers, set()
        targets = [f"/resource_providers/{uuid}/{part}" for uuid in providers for part in _PARTS]
        for seen in self._compare("Providers", self._reads(targets)):
            *_, uuid, part = seen.read.target.split("/")
            if part == "allocations":
                consumers.update(seen.old.json.get(part, ()))
            elif part in seen.old.json:
                setattr(providers[uuid], part, seen.old.json[part])
        held = self._compare("Consumers", self._reads(f"/allocations/{uuid}" for uuid in consumers))
        projects = {seen.old.json.get("project_id") for seen in held} - {None}
        usages = [f"/usages?{urlencode({'project_id': project})}" for project in projects]

        targets = ["/resource_classes", "/traits", "/traits?associated=true", *usages]
        for provider in providers.values():
            targets += [f"/resource_providers?member_of={uuid}" for uuid in provider.aggregates]
            targets += [f"{SEARCH}?limit=1000&resources={name}:1" for name in provider.inventories]
        # On PostgreSQL, upstream can give a project's usages only in the older form.
        consume(self._compare("Totals", self._reads(targets) + [Read(one, _UNTYPED_USAGES_MINOR) for one in usages]))

    def replay(self, reads: list[Read]) -> None:
        """Call it after read_everything, which gathers the fleet against which candidates are tested."""
        self._replayed += ilen(self._compare("Logged requests", reads))

    def _compare(self, stage: str, reads: list[Read]) -> Iterator[Exchange]:
        self._bar.restart(stage, len(reads))
        for some in chunked(reads, 32):  # so that large answers do not pile up in memory
            for seen in self._threads.map(lambda read: Exchange(read, self._old.get(read), self._new.get(read)), some):
                self._record(seen)
                self._bar.advance()
                yield seen

    def report(self) -> Report:
        routes = {}
        for route, pairs in sorted(self._seconds.items()):
            sides = list(zip(*pairs, strict=True))
            routes[route] = Route(len(pairs), *(round(1000 * how(side), 1) for how in (median, max) for side in sides))
        deliberate = {reason: found for reason, found in self._findings.items() if reason}
        return Report(routes, self._replayed, deliberate, self._findings[None])

    def _reads(self, targets: Iterable[str]) -> list[Read]:
        return [Read(target, self.minor) for target in sorted(set(targets))]

    def _record(self, seen: Exchange) -> None:
        self._seconds[seen.read.route].append((seen.old.seconds, seen.new.seconds))
        if found := judge(seen, self._fleet, self._most_candidates):
            self._findings[found.reason].append(Finding(f"GET {seen.read.target}", f"1.{seen.read.minor}", found.what))
