"""The configured way of searching, and the weighers and selectors that are installed."""

from collections.abc import Mapping
from typing import Any, TypeVar

from oslo_config import cfg
from stevedore import ExtensionManager

from placement.db.search.anchors import Query
from placement.objects.errors import BadInput, BadSetup, PlacementError
from placement.objects.request import Request
from placement.objects.scheduling.choosing import Selection
from placement.objects.scheduling.selectors import Selector
from placement.objects.scheduling.weighers import Weigher
from placement.objects.search.collecting import Quota

T = TypeVar("T")
_MAX_WEIGHT = 1_000_000  # so that scores stay finite


class Scheduler:
    def __init__(self, conf: cfg.ConfigOpts) -> None:
        options = conf.scheduler
        self._weighers: dict[str, Weigher] = _installed("placement.weighers")
        self._selectors: dict[str, Selector] = _installed("placement.selectors")
        self._weights: dict[str, float] = {}
        for name, weight in options.weighers.items():
            _find(self._weighers, name, "[scheduler] weighers", BadSetup)
            if weight is None or not abs(weight) <= _MAX_WEIGHT:
                raise BadSetup(f"[scheduler] weighers: the weight of {name} must be a number within ±{_MAX_WEIGHT}.")
            self._weights[_key(name)] = weight
        self._candidate_order = None if _key(options.candidate_order) in ("", "none") else options.candidate_order
        if self._candidate_order:
            _find(self._weighers, self._candidate_order, "[scheduler] candidate_order", BadSetup)
        _find(self._weighers, options.order, "[scheduler] order", BadSetup)
        self.batch_order: str = options.order
        selector = _find(self._selectors, options.selection, "[scheduler] selection", BadSetup)
        self._selection = Selection(selector, options.host_subset_size)
        searching = conf.placement
        self._shuffle: bool = searching.randomize_allocation_candidates
        self._max_steps: int = searching.max_search_steps
        self._cap = max(searching.max_allocation_candidates or 0, 0) or None
        self._breadth_first = searching.allocation_candidates_generation_strategy.lower() == "breadth-first"

    def query(
        self, request: Request, order: str | None = None, workload: str | None = None, replacing: str | None = None
    ) -> Query:
        order = self._candidate_order if order is None else order
        weights = {} if order is None else {_key(order): 1.0}
        if order is not None or workload:
            weights |= self._weights
        weighers = [(_find(self._weighers, name, "order", BadInput), weight) for name, weight in weights.items()]
        return Query(request, self._max_steps, weighers, self._shuffle, workload, replacing)

    def quota(self, limit: int | None) -> Quota:
        return Quota(limit, self._cap, self._breadth_first)

    def selection(self, name: str | None, host_subset_size: int | None) -> Selection:
        selector = self._selection.selector if name is None else _find(self._selectors, name, "selection", BadInput)
        return Selection(selector, host_subset_size or self._selection.host_subset_size)


def _installed(namespace: str) -> dict[str, Any]:
    def refuse(_manager: object, entry_point: Any, error: BaseException) -> None:
        raise BadSetup(f"The plug-in {entry_point.name} of {namespace} cannot be loaded: {error!r}")

    manager: ExtensionManager[Any] = ExtensionManager(namespace, on_load_failure_callback=refuse)
    return {extension.name.lower(): extension.plugin for extension in manager}


def _find(installed: Mapping[str, T], name: str, field: str, kind: type[PlacementError]) -> T:
    if _key(name) not in installed:
        raise kind(f"{field}: {name!r} is not one of {', '.join(sorted(installed))}.")
    return installed[_key(name)]


def _key(name: str) -> str:
    return name.strip().lower()
