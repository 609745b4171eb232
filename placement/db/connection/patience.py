"""How long a request may wait for the database. The time runs from its arrival, across all its transactions."""

import math
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

WAIT_SECONDS = 60
STOPPING_SECONDS = 3

_arrival: ContextVar[float | None] = ContextVar("arrival", default=None)
_last_moment = math.inf


def as_request(function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Call the function on behalf of a request that has just arrived."""
    token = _arrival.set(time.monotonic())
    try:
        return function(*args, **kwargs)
    finally:
        _arrival.reset(token)


def in_request() -> bool:
    return _arrival.get() is not None


def seconds_left(began: float) -> float:
    """A command is no request, so its time runs from when its transaction `began`."""
    return min((_arrival.get() or began) + WAIT_SECONDS, _last_moment) - time.monotonic()


def run_out_soon() -> None:
    """For a process that has been told to stop: waiting requests are refused before anyone kills it."""
    global _last_moment
    _last_moment = time.monotonic() + STOPPING_SECONDS
