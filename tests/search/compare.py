"""Ask a service, and hold its answer against the rules."""

from collections import Counter
from urllib.parse import urlencode

from tests.search import rules
from tests.search.model import Candidate


class Answer:
    """A service's answer to one search, beside what the rules expect. `more` adds to the query."""

    def __init__(self, client, fleet, search, **more):
        self.fleet, self.search = fleet, search
        self.context = f"at {search.version}: {search.query(**more)}\n{search}\n{fleet.describe()}"
        response = client.get(f"/allocation_candidates?{search.query(**more)}", version=search.version)
        assert response.status_code == 200, f"{response.text} {self.context}"
        self.body = response.json()
        self.candidates = [self._decode(entry) for entry in self.body["allocation_requests"]]
        self.identities = [rules.identity(search, candidate) for candidate in self.candidates]
        self.by_anchor = {
            root: {rules.identity(search, candidate) for candidate in candidates}
            for root, candidates in rules.candidates_by_anchor(fleet, search).items()
        }
        self.expected = set().union(*self.by_anchor.values())

    def _decode(self, entry):
        providers = {provider.uuid: provider for provider in self.fleet.providers}
        allocations = entry["allocations"]
        if self.search.minor < 12:
            allocations = {item["resource_provider"]["uuid"]: item for item in allocations}
        assert ("mappings" in entry) == (self.search.minor >= 34)
        amounts = [
            ((providers[uuid], name), amount)
            for uuid, item in allocations.items()
            for name, amount in item["resources"].items()
        ]
        mapped = [(suffix, providers[u]) for suffix, uuids in entry.get("mappings", {}).items() for u in uuids]
        assert len(set(mapped)) == len(mapped), self.context
        return Candidate(frozenset(amounts), frozenset(mapped))

    def check_candidates(self, limit=None):
        """They are right, none comes twice, and there are as many as exist or as `limit` allows."""
        wrong = [c for c, key in zip(self.candidates, self.identities, strict=True) if key not in self.expected]
        assert not wrong, f"wrong: {wrong[0]} {self.context}"
        assert len(set(self.identities)) == len(self.identities), f"a repeat {self.context}"
        missing = self.expected - set(self.identities)
        assert not missing or len(self.candidates) == limit, f"missing: {missing.pop()} {self.context}"
        assert limit is None or len(self.candidates) <= limit, f"past the limit {self.context}"

    def check_summaries(self):
        got = self.body["provider_summaries"]
        for summary in got.values():
            summary.get("traits", []).sort()
        expected = rules.summaries(self.fleet, self.search, self.candidates)
        assert got == expected, f"summaries are {got}, not {expected} {self.context}"

    def check_every_anchor_comes_first(self):
        first = self.identities[: len(self.by_anchor)]
        served = [root for root, own in self.by_anchor.items() if own.intersection(first)]
        if len(first) == min(len(self.by_anchor), len(self.expected)):
            assert len(served) == len(self.by_anchor), f"only {served} come first {self.context}"
        else:
            assert len(served) >= len(first), f"only {served} come first {self.context}"

    def check_rearrangements_come_last(self):
        if not 34 <= self.search.minor < 101:
            return  # no other version shows rearrangements
        anchors = Counter(candidate for own in self.by_anchor.values() for candidate in own)
        for own in self.by_anchor.values():
            seen, amounts, rearranging = set(), set(), False
            for candidate in (c for c in self.candidates if c in own and anchors[c] == 1):
                assert candidate.amounts in amounts or not rearranging, f"late: {candidate} {self.context}"
                shape = rules.ignoring_rearrangement(self.search, candidate)
                rearranging |= shape in seen
                seen.add(shape)
                amounts.add(candidate.amounts)

    def check_explanation(self, asked=False):
        explained = self.search.minor >= 101 and (asked or not self.candidates)
        assert ("explanation" in self.body) == explained, self.context
        if explained:
            explanation = self.body["explanation"]
            counts = [explanation["trees"], *(step["remaining"] for step in explanation["steps"])]
            context = f"{explanation} {self.context}"
            assert counts[0] == len(self.fleet.roots), context
            assert counts == sorted(counts, reverse=True), context
            assert counts[-1] == len(self.by_anchor), f"{len(self.by_anchor)} anchors fit: {context}"
            assert explanation["message"].startswith(f"{counts[-1]} of {counts[0]} tree"), context


def check_search(client, fleet, search, **more):
    """Check all that holds of an answer in any order, and return it."""
    answer = Answer(client, fleet, search, **more)
    answer.check_candidates(more.get("limit"))
    answer.check_summaries()
    answer.check_explanation(asked="explain" in more)
    return answer


def check_listing(client, fleet, group, minor):
    """Check GET /resource_providers, and return the names that it lists."""
    query = urlencode(list(group.parameters()), safe=":,!")
    listing = client.read(f"/resource_providers?{query}", version=f"1.{minor}")["resource_providers"]
    got = sorted(provider["name"] for provider in listing)
    expected = sorted(provider.name for provider in rules.listed_providers(fleet, group, minor))
    assert got == expected, f"{got}, not {expected} at 1.{minor}: {query}\n{group}\n{fleet.describe()}"
    return got
