"""Every request of a run with its answer, and the rules that any correct history obeys."""

import bisect
import math
import time
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import httpx


@dataclass
class Exchange:
    method: str
    path: str
    sent: Any
    began: float
    ended: float = math.inf
    status: int | None = None  # None: the connection broke
    answer: Any = None

    @property
    def succeeded(self):
        return self.status is not None and self.status < 300

    @property
    def in_doubt(self):
        return self.status is None or self.status >= 500

    @property
    def refused(self):
        return not self.succeeded and not self.in_doubt

    @property
    def settled(self):
        """The time after which it can have no more effect."""
        return math.inf if self.in_doubt else self.ended

    @property
    def code(self):
        errors = (self.answer or {}).get("errors", [{}])
        return errors[0].get("code", "").removeprefix("placement.")

    def __str__(self):
        times = f"[{self.began:.4f} to {self.ended:.4f}]"
        return f"{times} {self.method} {self.path} {self.sent or ''} -> {self.status} {self.answer or ''}"


class History:
    """`faults_expected` allows 503s and broken connections. A write that ends so may or may not be stored."""

    def __init__(self, faults_expected=False):
        self.faults_expected = faults_expected
        self.exchanges = []
        self.findings = []
        self._writes, self._reads = defaultdict(list), defaultdict(list)

    def send(self, client, method, path, body=None, refusals=(), version="1.101"):
        """`refusals` are the statuses and error codes that this request can rightly get."""
        exchange = Exchange(method, path, body, time.monotonic())
        self.exchanges.append(exchange)
        try:
            # A new connection each time, so that any worker may get it.
            response = client.request(method, path, body, version=version, headers={"connection": "close"})
        except httpx.TransportError:
            is_right = self.faults_expected
        else:
            exchange.status = response.status_code
            is_json = response.headers.get("content-type") == "application/json"
            exchange.answer = response.json() if is_json else None
            is_away = self.faults_expected and exchange.status == 503 and "retry-after" in response.headers
            is_right = exchange.succeeded or is_away or {exchange.status, exchange.code} & {*refusals}
        exchange.ended = time.monotonic()
        self.expect(is_right, "unexpected answer", exchange)
        return exchange

    def expect(self, holds, finding, *evidence):
        if not holds:
            self.findings.append("\n    ".join([finding, *(str(item)[:1500] for item in evidence)]))

    def wrote(self, key, value, exchange):
        if not exchange.refused:
            self._writes[key].append((value, exchange))

    def saw(self, key, value, exchange):
        self._reads[key].append((value, exchange))

    def check_reads(self):
        """A read gives a value that was written, and that no acknowledged write had replaced when it began."""
        for key, reads in self._reads.items():
            acknowledged = sorted((w.ended, w.began) for _, w in self._writes[key] if w.succeeded)
            newest_beginning = [-math.inf, *accumulate((began for _, began in acknowledged), max)]
            sources = defaultdict(list)
            for value, write in self._writes[key]:
                sources[value].append(write)
            for value, read in reads:
                earlier = [write for write in sources[value] if write.began < read.ended]
                self.expect(earlier, f"torn or refused write seen in {key}", value, read)
                replaced_before = newest_beginning[bisect.bisect(acknowledged, (read.began,))]
                is_current = not earlier or any(write.settled >= replaced_before for write in earlier)
                self.expect(is_current, f"stale read or lost write in {key}", value, read, *earlier[-1:])

    @property
    def reads_checked(self):
        return sum(map(len, self._reads.values()))


@dataclass
class Tenancy:
    """A claim that was not refused, and the requests that released it."""

    claim: Exchange
    releases: list[Exchange]
    host: str | None = None

    def surely_holds_at(self, moment):
        until = self.releases[0].began if self.releases else math.inf
        return self.claim.succeeded and self.claim.ended <= moment < until

    def may_hold_during(self, exchange):
        last = self.releases[-1] if self.releases else None
        is_gone = last and (last.succeeded or (last.refused and self.claim.succeeded))
        return self.claim.began < exchange.ended and not (is_gone and last.ended < exchange.began)
