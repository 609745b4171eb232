"""Runs cases: fleet by fleet, and within a case round by round, the two sides in turn."""

import subprocess
import sys
from collections import defaultdict
from contextlib import closing
from random import Random
from statistics import median

from benchmarks.cases import Turn
from benchmarks.results import IMPORT_LIMITS_SECONDS, MEMORY_LIMITS_MB, Cost, Result
from benchmarks.sides import OURS, UPSTREAM, Side
from benchmarks.storage import Databases
from benchmarks.wire import PATIENCE_SECONDS, CaseFailed

_FAILURES = (CaseFailed, OSError, RuntimeError, subprocess.CalledProcessError)


class Bench:
    """The cases of one engine. A case must come after those that it is compared with."""

    def __init__(self, server, rounds=None, only_ours=False):
        self._server = server
        self._rounds = rounds
        self._only_ours = only_ours
        self._done = {}

    def run_fleet(self, fleet, cases):
        """Yield each Result as it is known, and then the fleet's Costs."""
        databases = Databases(self._server, fleet)
        with (
            closing(Side(OURS, databases.ours)) as ours,
            closing(Side(UPSTREAM, databases.upstream)) as upstream,
        ):
            for case in cases:
                players = [_Player(ours, case.our_setup, case.action, fleet)]
                if case.upstream_action and not self._only_ours:
                    players.append(_Player(upstream, case.upstream_setup, case.upstream_action, fleet))
                for result in self._run_case(case, players):
                    self._done[result.case] = result
                    yield result
        for title, value, unit, limits in (
            ("Import", databases.import_seconds, "s", IMPORT_LIMITS_SECONDS),
            ("Our worker's peak memory", ours.peak_megabytes, "MB", MEMORY_LIMITS_MB),
            ("Upstream's worker's peak memory", upstream.peak_megabytes, "MB", {}),
        ):
            if value:
                yield Cost(self._server.name, fleet.name, title, value, unit, limits.get(fleet.name))

    def _run_case(self, case, players):
        try:
            _play(case, players, self._rounds or case.rounds)
        except _FAILURES as error:
            if "answered 500" in str(error):
                print(players[0].side.log_tail(case.our_setup), file=sys.stderr)
            return [Result(self._server.name, case.name, case.title, case.floor, topic=case.topic, failure=str(error))]
        return [self._result(case, step, *players) for step in players[0].samples]

    def _result(self, case, step, ours, upstream=None):
        result = Result(
            engine=self._server.name,
            case=f"{case.name}: {step}" if step else case.name,
            title=step or case.title,
            floor=case.floor_on(self._server.name),
            goal=case.goal,
            topic=case.topic,
            ours=ours.milliseconds(step),
            reference=upstream and upstream.milliseconds(step),
            rounds=len(ours.samples[step]),
            count=ours.count,
            remark="; ".join(f"{p.side.name}: {p.remark}" for p in (ours, upstream) if p and p.remark),
        )
        if case.baseline:
            result.reference, result.reference_is = self._done[case.baseline].ours, case.baseline
        elif case.against and not self._only_ours:
            parts = [self._done[name].reference for name in case.against]
            result.reference = sum(parts) if all(parts) else None
            result.reference_is = f"upstream's {' and '.join(case.against)}"
            expected = case.count or self._done[case.against[0]].count
            expected = expected and min(expected, case.limit or expected)
            if ours.count not in (None, expected):
                result.failure = f"our answer holds {ours.count}, not {expected}"
        return result


class _Player:
    """One side's part in one case."""

    def __init__(self, side, setup, action, fleet):
        self.side, self._setup, self._action, self._fleet = side, setup, action, fleet
        self.samples = defaultdict(list)
        self.count = None
        self.remark = ""

    def turn(self, case, number, offered=()):
        random = Random(f"{self._fleet.seed}-{case.name}-{number}")
        return Turn(self.side, self._setup, self._fleet, random, number, offered)

    def take_turn(self, case, number, offered):
        turn = self.turn(case, number, offered)
        try:
            self._action(turn)
        except TimeoutError:
            self.side.stop(self._setup)  # its worker is still at it
            raise CaseFailed(f"no answer in {PATIENCE_SECONDS} s") from None
        self.count, self.remark = turn.count, turn.remark
        for step, seconds in turn.seconds.items() if number else ():
            self.samples[step].append(seconds)
        return turn.offered

    def release_claims(self):
        self.side.release_claims(self._setup)

    def milliseconds(self, step):
        return 1000 * median(self.samples[step]) if step in self.samples else None


def _play(case, players, rounds):
    ours, *rivals = players
    offered = []
    for player in players:
        player.release_claims()  # an interrupted run's, or the last case's
    with case.setting(ours.turn(case, -1)):
        for number in range(0 if case.is_warmed_up else 1, rounds + 1):
            next_offered = ours.take_turn(case, number, offered)
            if rivals and (case.upstream_rounds is None or 0 < number <= case.upstream_rounds):
                rivals = _answer(case, ours, rivals[0], number, offered)
            offered = next_offered


def _answer(case, ours, upstream, number, offered):
    """Give upstream its turn. Return it in a list if it can go on."""
    try:
        upstream.take_turn(case, number, offered)
    except _FAILURES as error:
        if not case.upstream_may_fail:
            raise CaseFailed(f"upstream: {error}") from None
        upstream.remark = str(error)[:120]
        return []
    if upstream.count != ours.count:
        raise CaseFailed(f"our answer holds {ours.count} and upstream's {upstream.count}")
    return [upstream]
