"""Both services, kept in one state, and the differences seen between them."""

import sqlite3
import time
from collections import defaultdict
from dataclasses import dataclass

from placement.cmd.compare.exchange import Answer
from tests.differential import deliberate, fleet
from tests.differential.call import Call, send
from tests.differential.compare import differences, invents_a_uuid
from tests.differential.spoil import UUID


@dataclass(frozen=True)
class Difference:
    call: Call
    ours: Answer
    theirs: Answer
    aspects: dict
    is_as_built: bool = True


class Side:
    """A service on SQLite, whose database can be saved and put back between requests."""

    def __init__(self, service):
        self.port = service.port
        self.database = sqlite3.connect(service.database_url.removeprefix("sqlite:///"), isolation_level=None)
        self.database.execute("PRAGMA synchronous = OFF")

    def send(self, call):
        return send(self.port, call)

    def save(self):
        copy = sqlite3.connect(":memory:")
        self.database.backup(copy)
        return copy

    def restore(self, copy):
        copy.backup(self.database)


class Pair:
    def __init__(self, ours, upstream):
        self.sides = self.ours, self.upstream = Side(ours), Side(upstream)
        for call in fleet.building_calls():
            for side in self.sides:
                answer = side.send(call)
                assert answer.status < 300, f"{call}: {answer}"
        self.built_at = time.time()
        self.built = [side.save() for side in self.sides]
        self.unexplained = defaultdict(list)
        self.reads = {}
        self.is_as_built = True
        time.sleep(1)  # Last-Modified counts whole seconds

    def reset(self):
        self._restore(self.built)
        self.is_as_built = True

    def read(self, path):
        if path not in self.reads:
            answer = self.ours.send(Call("GET", path))
            self.reads[path] = answer.json if answer.status == 200 else {}
        return self.reads[path]

    def try_each(self, calls):
        """Compare each call on the starting fleet."""
        self.reset()
        for call in calls:
            if self.step(call) < 300 and call.method != "GET":
                self.reset()

    def step(self, call):
        """Compare one call and what it stored, leave both in one state, and return our status."""
        if call.method == "GET":
            return self._compare(call)[0].status
        before = [side.save() for side in self.sides]
        ours, theirs = self._compare(call)
        if max(ours.status, theirs.status) < 300 and not invents_a_uuid(call):
            self.reads.clear()
            self.is_as_built = False
            # An empty first claim leaves upstream a consumer that it hides, and later trips over.
            self.upstream.database.execute(
                "DELETE FROM consumers WHERE uuid NOT IN (SELECT consumer_id FROM allocations)"
            )
            if not all(self._agree(read, after=call) for read in _reads_showing(call)):
                self._restore(before)
        elif ours.status < 300:
            self._restore(before)
        else:
            # Upstream keeps parts of a refused write. Ours is left alone, so that later reads would show any.
            self.upstream.restore(before[1])
        for copy in before:
            copy.close()
        return ours.status

    def take_report(self, ignoring=None, examples=2):
        """The differences that are not deliberate, a few of each kind, as text. Taking it clears them."""
        lines = []
        for kind, found in sorted(self.unexplained.items()):
            found = [(cause, seen) for cause, seen in found if not (ignoring and ignoring(seen))]
            if found:
                lines.append(f"{kind} ({len(found)} times)")
            for cause, seen in found[:examples]:
                lines.append(f"  {seen.call}" + (f"\n    after {cause}" if cause else ""))
                if "status" in seen.aspects or seen.theirs.error:
                    lines += [f"    ours:     {seen.ours}", f"    upstream: {seen.theirs}"]
                if "status" not in seen.aspects:
                    lines += [f"    {name}: ours {a}, upstream {b}" for name, (a, b) in seen.aspects.items()]
        self.unexplained.clear()
        return "\n".join(lines)

    def _restore(self, copies):
        self.reads.clear()
        for side, copy in zip(self.sides, copies, strict=True):
            side.restore(copy)

    def _agree(self, call, after):
        ours, theirs = self._compare(call, after)
        return not {"status", "body"} & differences(call, ours, theirs, 0).keys()

    def _compare(self, call, after=None):
        ours, theirs = (side.send(call) for side in self.sides)
        built_at = self.built_at if self.is_as_built and call.method == "GET" else 0
        if aspects := differences(call, ours, theirs, built_at):
            seen = Difference(after or call, ours, theirs, aspects, self.is_as_built)
            if left := deliberate.unexplained(seen):
                what = left.get("status", sorted(left))
                kind = f"{seen.call.method} {_route(seen.call.path)}: {what}"
                self.unexplained[kind].append((after, Difference(call, ours, theirs, left)))
        return ours, theirs


def _route(path):
    return "/".join(part if place % 2 else "*" for place, part in enumerate(path.split("/")))[1:]


def _reads_showing(write):
    """Reads that show what a write did."""
    yield Call("GET", "/resource_providers")
    named = set(UUID.findall(f"{write.path} {write.payload}"))
    for consumer in sorted(named & set(fleet.CONSUMERS)):
        yield Call("GET", f"/allocations/{consumer}")
    if write.path == "/reshaper":
        yield from (Call("GET", fleet.rp(uuid, "inventories")) for uuid in sorted(named & set(fleet.PROVIDERS)))
    elif write.path.startswith("/allocations"):
        yield Call("GET", "/usages", query=(("project_id", fleet.PROJECT),))
    elif write.path != "/resource_providers":
        yield Call("GET", write.path)
