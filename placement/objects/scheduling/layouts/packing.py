"""Integer programs of one form: raise some whole numbers as high as a set of rooms allows. HiGHS solves them."""

import math
import time
from collections.abc import Hashable, Mapping, Sequence
from itertools import accumulate

import highspy
import numpy as np
from numpy.typing import NDArray

# By row, how much of its room one unit of a column takes. A negative amount makes room.
Column = Mapping[int, int]

MOST_STEPS = 500_000
MOST_RUNS = 20_000
MOST_NODES = 2_000
MOST_COLUMNS = 150_000
MAX_SECONDS = 20
_LARGEST_ROOM = 10**15  # past this, floating point loses whole numbers
_SOLVED, _OUT_OF_NODES = highspy.HighsModelStatus.kOptimal, highspy.HighsModelStatus.kSolutionLimit


class Work:
    """What one request may still spend on layouts. Counts end it, so that answers repeat; the clock is a backstop."""

    def __init__(self) -> None:
        self.steps = MOST_STEPS  # a step is listing one way in which a host can take a consumer
        self.runs, self.nodes = MOST_RUNS, MOST_NODES  # of HiGHS
        self._deadline = time.monotonic() + MAX_SECONDS

    @property
    def seconds(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    @property
    def is_spent(self) -> bool:
        return self.runs <= 0 or not self.seconds


class Packing:
    """Columns that can be solved for many sets of rooms. The total is that of the last `counted` columns."""

    def __init__(self, columns: Sequence[Column], counted: int) -> None:
        self._columns, self._first_counted = columns, len(columns) - counted
        # The prices that solve one fractional program bound the total for any rooms, which spares most later runs.
        self._prices: list[NDArray[np.float64]] = []

    def solve(self, rooms: Sequence[int], work: Work) -> tuple[list[int], float]:
        """The best values that were found, and a total that none can pass. No room may be negative."""
        best = self._raised([0] * len(self._columns), rooms)
        if len(best) <= 1:
            return best, self.total(best)
        bound = self._bound(rooms)
        for whole in (False, True):
            if self.total(best) >= bound or work.is_spent or len(best) > MOST_COLUMNS or max(rooms) > _LARGEST_ROOM:
                break
            values, proven = self._run(rooms, work, whole)
            # Checked in whole numbers, since HiGHS allows itself small errors.
            best = max(best, self._raised([math.floor(value + 1e-4) for value in values], rooms), key=self.total)
            bound = min(bound, proven)
        return best, bound

    def total(self, values: Sequence[int]) -> int:
        return sum(values[self._first_counted :])

    def _raised(self, values: list[int], rooms: Sequence[int]) -> list[int]:
        """The values, each raised in turn as far as the rooms allow. Empty if they do not fit to begin with."""
        left = list(rooms)
        for column, value in zip(self._columns, values, strict=False):
            if value:
                for row, amount in column.items():
                    left[row] -= amount * value
        if not values or min(left) < 0:
            return []
        for number, column in enumerate(self._columns):
            if more := min([left[row] // amount for row, amount in column.items() if amount > 0]):
                values[number] += more
                for row, amount in column.items():
                    left[row] -= amount * more
        return values

    def _bound(self, rooms: Sequence[int]) -> float:
        return _whole((np.array(self._prices) @ np.array(rooms, float)).min()) if self._prices else math.inf

    def _run(self, rooms: Sequence[int], work: Work, whole: bool) -> tuple[list[float], float]:
        highs = highspy.Highs()  # type: ignore[no-untyped-call]
        highs.setOptionValue("output_flag", False)
        highs.setOptionValue("threads", 1)
        highs.setOptionValue("mip_rel_gap", 0.0)
        highs.setOptionValue("mip_max_nodes", max(work.nodes, 1))
        highs.setOptionValue("time_limit", float(work.seconds))
        # Presolve ignores the time limit, and took half a minute over a choice among 300 racks.
        highs.setOptionValue("presolve", "off")
        if not whole:
            highs.setOptionValue("simplex_strategy", 4)  # primal, which can start from an empty fleet
        highs.passModel(self._model(rooms, whole))
        highs.run()
        info, solution = highs.getInfo(), highs.getSolution()
        work.runs -= 1
        values, status = solution.col_value if solution.value_valid else [], highs.getModelStatus()
        if whole:
            work.nodes -= max(info.mip_node_count - 1, 0)
            return values, _whole(info.mip_dual_bound) if status in (_SOLVED, _OUT_OF_NODES) else math.inf
        if status == _SOLVED:
            self._prices.append(np.abs(solution.row_dual))
        return values, self._bound(rooms)

    def _model(self, rooms: Sequence[int], whole: bool) -> highspy.HighsLp:
        model, size = highspy.HighsLp(), len(self._columns)
        model.num_col_, model.num_row_, model.sense_ = size, len(rooms), highspy.ObjSense.kMaximize
        model.col_cost_ = (np.arange(size) >= self._first_counted).astype(float)
        model.col_lower_, model.col_upper_ = [0.0] * size, [math.inf] * size
        model.row_lower_, model.row_upper_ = [-math.inf] * len(rooms), list(map(float, rooms))
        model.a_matrix_.start_ = [0, *accumulate(map(len, self._columns))]
        model.a_matrix_.index_ = [row for column in self._columns for row in column]
        model.a_matrix_.value_ = [float(amount) for column in self._columns for amount in column.values()]
        if whole:
            model.integrality_ = [highspy.HighsVarType.kInteger] * size
        return model


class Program:
    """A packing that is put together piece by piece, with names for its rows."""

    def __init__(self) -> None:
        self.rooms: list[int] = []
        self._rows: dict[Hashable, int] = {}
        self._helpers: list[Column] = []

    def row(self, name: Hashable, room: int = 0) -> int:
        """The number of this row, which has that room if it is new."""
        if name not in self._rows:
            self._rows[name] = len(self.rooms)
            self.rooms.append(room)
        return self._rows[name]

    def helper(self, column: Column) -> None:
        """Add a column that does not count towards the total."""
        self._helpers.append(column)

    @property
    def helpers(self) -> int:
        return len(self._helpers)

    def solve(self, counted: Sequence[Column], work: Work) -> tuple[list[int], list[int], float]:
        """The values of the helpers and of these columns, and a total that none can pass."""
        columns, units = [*self._helpers, *counted], [0] * len(self.rooms)
        for column in columns:
            for row, amount in column.items():
                units[row] = math.gcd(units[row], amount)
        # With each row in its largest unit, the fractional answer is most often a whole one.
        columns = [{row: amount // units[row] for row, amount in column.items()} for column in columns]
        rooms = [room // (unit or 1) for room, unit in zip(self.rooms, units, strict=True)]
        values, bound = Packing(columns, len(counted)).solve(rooms, work)
        return values[: len(self._helpers)], values[len(self._helpers) :], bound


def _whole(bound: float) -> float:
    return math.floor(bound * (1 + 1e-12) + 1e-4) if math.isfinite(bound) else math.inf
