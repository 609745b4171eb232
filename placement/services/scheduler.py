"""The configured way of searching, and the orders and selectors that are installed."""

from collections.abc import Mapping
from typing import Any, TypeVar

from oslo_config import cfg
from stevedore import ExtensionManager

from placement.objects.errors import BadInput, BadSetup, PlacementError
from placement.objects.names import CUSTOM_PREFIX, STANDARD_CLASSES
from placement.objects.request import Request
from placement.objects.scheduling.orders import ByTotals, Order, Weights
from placement.objects.scheduling.rules import flavors
from placement.objects.scheduling.selectors import Selector
from placement.objects.scheduling.shortlist import Ordering
from placement.objects.scheduling.turns import Selection
from placement.objects.search.collecting import AnswerSize
from placement.services.search import Query

T = TypeVar("T")
_MAX_WEIGHT = 1_000_000  # so that scores stay finite


class Scheduler:
    def __init__(self, conf: cfg.ConfigOpts) -> None:
        options = conf.scheduler
        self._orders: dict[str, Order] = _installed("placement.weighers")
        self._selectors: dict[str, Selector] = _installed("placement.selectors")
        self._weights: dict[str, float] = {}
        for name, weight in options.weighers.items():
            _find(self._orders, name, "[scheduler] weighers", BadSetup)
            if weight is None or not abs(weight) <= _MAX_WEIGHT:
                raise BadSetup(f"[scheduler] weighers: the weight of {name} must be a number within ±{_MAX_WEIGHT}.")
            self._weights[_key(name)] = weight
        self._weigh = {name.upper(): weight for name, weight in options.weigh.items()} or None
        _check_weigh(self._weigh, "[scheduler] weigh", BadSetup)
        self._candidate_order = None if _key(options.candidate_order) in ("", "none") else options.candidate_order
        if self._candidate_order:
            _find(self._orders, self._candidate_order, "[scheduler] candidate_order", BadSetup)
        source = conf.get_location("candidate_order", "scheduler")
        is_chosen = source is not None and source.location != cfg.Locations.opt_default
        self._has_chosen_order = is_chosen and bool(self._candidate_order)
        _find(self._orders, options.order, "[scheduler] order", BadSetup)
        self.batch_order: str = options.order
        selector = _find(self._selectors, options.selection, "[scheduler] selection", BadSetup)
        self._selection = Selection(selector, options.host_subset_size)
        searching = conf.placement
        self.shuffles: bool = searching.randomize_allocation_candidates
        self._max_steps: int = searching.max_search_steps
        self._cap = max(searching.max_allocation_candidates or 0, 0) or None
        self._breadth_first = searching.allocation_candidates_generation_strategy.lower() == "breadth-first"

    def query(
        self,
        request: Request,
        order: str | None = None,
        workload: str | None = None,
        replacing: str | None = None,
        weigh: Mapping[str, float] | None = None,
    ) -> Query:
        of_flavor = flavors.workload_in(request, workload)
        workload = workload or of_flavor
        chosen = self._candidate_order if order is None else order
        weights = {} if chosen is None else {_key(chosen): 1.0}
        if chosen is not None or workload:
            weights |= self._weights
        orders = [(_find(self._orders, name, "order", BadInput), weight) for name, weight in weights.items()]
        _check_weigh(weigh, "weigh", BadInput)
        if weigh and not any(isinstance(one, ByTotals) for one, _ in orders):
            raise BadInput("weigh: it applies only to the orders spread, pack, roomiest and tightest.")
        if weigh and not any(map(weigh.get, request.totals)):
            raise BadInput(f"weigh: it gives no weight to any requested class, such as {min(request.totals)}.")
        is_scored = self._has_chosen_order or bool(weigh) or bool(workload and self._weights)
        ordering = Ordering(Weights(orders, weigh or self._weigh), order is not None, is_scored, self.shuffles)
        return Query(request, self._max_steps, ordering, workload, replacing, tuple(weigh or ()), bool(of_flavor))

    def answer_size(self, limit: int | None) -> AnswerSize:
        return AnswerSize(limit, self._cap, self._breadth_first)

    def selection(self, name: str | None, host_subset_size: int | None) -> Selection:
        selector = self._selection.selector if name is None else _find(self._selectors, name, "selection", BadInput)
        return Selection(selector, host_subset_size or self._selection.host_subset_size)


def _check_weigh(weigh: Mapping[str, float | None] | None, field: str, kind: type[PlacementError]) -> None:
    for name, weight in (weigh or {}).items():
        if name not in STANDARD_CLASSES and not name.startswith(CUSTOM_PREFIX):
            raise kind(f"{field}: No such resource class {name!r}.")
        if weight is None or not 0 <= weight <= _MAX_WEIGHT:
            raise kind(f"{field}: the weight of {name} must be a number from 0 to {_MAX_WEIGHT}.")
    if weigh is not None and not any(weigh.values()):
        raise kind(f"{field}: at least one class needs a weight above 0.")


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
