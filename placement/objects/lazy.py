"""An attribute that is worked out when it is first read."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class lazy(Generic[T]):  # noqa: N801 (it is used as a decorator)
    """functools.cached_property holds one lock for all instances in Python 3.11, so a slow search would stop others."""

    def __init__(self, work_out: Callable[[Any], T]) -> None:
        self._work_out = work_out

    def __get__(self, instance: Any, _owner: type | None = None) -> T:
        if instance is None:  # as when a tool inspects the class
            raise AttributeError(self._work_out.__name__)
        value = vars(instance)[self._work_out.__name__] = self._work_out(instance)
        return value
