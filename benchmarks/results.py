"""What a run measured, as it is printed and as it is kept in JSON."""

import os
import platform
import re
from pathlib import Path

import psutil
from msgspec import Struct

MEMORY_LIMITS_MB = {"flat": 300, "huge": 1000, "hugenuma": 1000}
IMPORT_LIMITS_SECONDS = {"flat": 60}


class Result(Struct):
    """Times are medians, in milliseconds."""

    engine: str
    case: str
    title: str
    floor: float | None = None
    goal: float | None = None
    ours: float | None = None
    reference: float | None = None
    reference_is: str = "upstream"
    rounds: int = 0
    count: int | None = None
    remark: str = ""
    failure: str = ""
    topic: str = ""

    @property
    def ratio(self):
        return self.reference / self.ours if self.reference and self.ours else None

    @property
    def is_against_upstream(self):
        return self.reference_is.startswith("upstream")

    @property
    def verdict(self):
        if self.failure:
            return "FAILED"
        if self.ratio is None or self.floor is None:
            return ""
        if self.ratio < self.floor:
            return "MISSED"
        return "goal" if self.goal and self.ratio >= self.goal else "floor"

    @property
    def is_miss(self):
        return self.verdict in ("FAILED", "MISSED")

    def __str__(self):
        numbers = [
            figure(self.reference),
            figure(self.ours),
            *map(times, (self.ratio, self.floor, self.goal)),
        ]
        count = "" if self.count is None else f"count {self.count:,}"
        notes = "; ".join(filter(None, [count, self.remark, self.failure]))
        return line(self.case, *numbers, self.verdict, notes)


class Cost(Struct):
    """A figure that is no ratio: a worker's peak memory, or the time that an import took."""

    engine: str
    fleet: str
    title: str
    value: float
    unit: str
    limit: float | None = None

    @property
    def is_miss(self):
        return self.limit is not None and self.value >= self.limit

    def __str__(self):
        limit = f" (limit {self.limit}){' MISSED' if self.is_miss else ''}" if self.limit else ""
        return f"{self.title}, {self.fleet}: {figure(self.value)} {self.unit}{limit}"


class Run(Struct):
    suite: str
    command: str
    machine: str
    servers: dict[str, str] = {}
    results: list[Result] = []
    costs: list[Cost] = []


def machine():
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [platform.machine()]
    gigabytes = psutil.virtual_memory().total / 2**30
    return f"{os.cpu_count()} cores of {models[0]}, {gigabytes:.0f} GB, Python {platform.python_version()}"


def figure(value):
    if value is None:
        return ""
    return f"{value:,.0f}" if value >= 20 else f"{value:.1f}" if value >= 1 else f"{value:.2f}"


def times(ratio):
    return "" if ratio is None else f"{figure(ratio).removesuffix('.0')}\N{MULTIPLICATION SIGN}"


def line(case, reference, ours, ratio, floor, goal, verdict, notes=""):
    return f"{case:<28} {reference:>9} {ours:>8} {ratio:>7} {floor:>6} {goal:>5}  {verdict:<6} {notes}".rstrip()


HEADING = line("case", "other, ms", "ours, ms", "ratio", "floor", "goal", "met")
