"""Runs a plan over NumPy columns: depth first and in slices, so that memory stays bounded."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
import z3

from .access import Deadline, exclusive
from .bridge import to_z3
from .domain import Domain
from .intervals import Intervals
from .plan import Step
from .scalar import evaluate
from .term import Node, Term, and_
from .vector import Column, Evaluation, array_of, dtype_for, sieve

SLICE = 2**17  # candidates at a time: the temporaries then stay in the processor's cache

Table: TypeAlias = dict[str, Column]
# Which slice was taken at each step, and of how many. It is enough to make those rows again.
Path: TypeAlias = tuple[tuple[int, int], ...]
_Slices: TypeAlias = tuple[int, Callable[[int], Table]]


def height(table: Table) -> int:
    """The number of rows. With no columns there is one, the empty config."""
    return len(next(iter(table.values()))) if table else 1


class Join:
    """The rows of one group of variables, in the lexicographic order of its steps."""

    def __init__(
        self, steps: Sequence[Step], doubtful: Sequence[Node], intervals: Intervals, deadline: Deadline
    ) -> None:
        self.steps = steps
        self.doubtful = doubtful  # the constraints in which a divisor may be zero
        self.intervals = intervals
        self.deadline = deadline
        self.slices = 0  # how much work has been done
        self._answers: dict[tuple[object, ...], bool] = {}

    @property
    def asked_z3(self) -> bool:
        return bool(self._answers)

    def pieces(self) -> Iterator[tuple[Path, Table]]:
        """Every slice that is not split further, the empty ones too."""
        stack: list[tuple[Path, int, _Slices]] = []
        path: Path = ()
        table: Table = {}
        while True:
            if not height(table):
                yield path, table
            elif len(path) == len(self.steps):
                yield path, self._settle(table)
            else:
                stack.append((path, 0, self._slices(self.steps[len(path)], table)))
            if not stack:
                return
            path, index, (count, make) = stack.pop()
            if index + 1 < count:
                stack.append((path, index + 1, (count, make)))
            self.deadline.check()
            self.slices += count > 1
            path, table = (*path, (index, count)), make(index)

    def piece(self, path: Path) -> Table:
        table: Table = {}
        for step, (index, _) in zip(self.steps, path, strict=True):
            table = self._slices(step, table)[1](index)
        return self._settle(table)

    def _slices(self, step: Step, table: Table) -> _Slices:
        if step.definition is not None:
            return 1, lambda _: self._define(step, step.definition, table)
        if step.lows or step.highs or step.domain.size > SLICE:
            return self._ragged(step, table)
        values = array_of(step.domain)
        rows = SLICE // len(values)
        if height(table) <= rows:
            return 1, lambda _: self._cross(step, table, values)
        return -(-height(table) // rows), lambda index: self._cross(
            step, {name: column[index * rows : (index + 1) * rows] for name, column in table.items()}, values
        )

    def _cross(self, step: Step, table: Table, values: Column) -> Table:
        """Every row with every value. What depends on only one of the two is worked out once."""
        rows, width = height(table), len(values)
        if not step.filters:
            crossed = {name: column.repeat(width) for name, column in table.items()}
            return crossed | {step.name: np.tile(values, rows) if rows > 1 else values}
        used = frozenset().union(*[constraint.names for constraint in step.filters]) - {step.name}
        kept = np.empty((rows, width), bool)
        if rows > width:  # NumPy is fast along the last axis, so that is the longer
            grid = {name: table[name] for name in used} | {step.name: values[:, None]}
            kept.T[...] = sieve(step.filters, grid, self.intervals)[0]
        else:
            grid = {name: table[name][:, None] for name in used} | {step.name: values}
            kept[...] = sieve(step.filters, grid, self.intervals)[0]
        places = kept.ravel().nonzero()[0]
        parents = places // width
        places -= parents * width
        return _take(table, parents) | {step.name: values.take(places)}

    def _define(self, step: Step, definition: Term | None, table: Table) -> Table:
        assert definition is not None
        domain = step.domain
        column = self._column(definition, table)
        low, high, _ = self.intervals(definition)
        inside: Any = None
        if low < domain.low or high > domain.high:
            inside = (column >= domain.low) & (column <= domain.high)
            column = np.where(inside, column, _array(domain.low))
        column = column.astype(dtype_for(domain.low, domain.high), copy=False)
        if domain.size != domain.high - domain.low + 1:
            values = array_of(domain)
            listed = values.take(values.searchsorted(column)) == column
            inside = listed if inside is None else inside & listed
        return self._filter(step, table | {step.name: column}, inside)

    def _ragged(self, step: Step, table: Table) -> _Slices:
        """Each row with the values between its own bounds."""
        domain = step.domain
        starts = np.zeros(height(table), np.int64)
        stops = starts + domain.size
        values = None if domain.listed is None else array_of(domain)
        for low in step.lows:
            starts = np.maximum(starts, _rank(self._column(low, table), domain, values, after=False))
        for high in step.highs:
            stops = np.minimum(stops, _rank(self._column(high, table), domain, values, after=True))
        ends = np.maximum(stops - starts, 0).cumsum()
        total = int(ends[-1])
        dtype = dtype_for(domain.low, domain.high)

        def make(index: int) -> Table:
            begin, end = index * SLICE, min((index + 1) * SLICE, total)
            first, last = ends.searchsorted([begin, end - 1], "right")
            lengths = np.diff(np.minimum(ends[first : last + 1], end), prepend=begin)
            parents = np.arange(first, first + len(lengths)).repeat(lengths)
            places = np.arange(begin, end) + (stops - ends).take(parents)
            if values is not None:
                column = values.take(places)
            else:
                column = (places.astype(np.result_type(dtype, places)) + domain.low).astype(dtype)
            return self._filter(step, _take(table, parents) | {step.name: column}, None)

        return max(-(-total // SLICE), 1), make

    def _column(self, term: Term, table: Table) -> Column:
        value = Evaluation(table, self.intervals)(term)
        return _array(value).repeat(height(table)) if isinstance(value, int) else value

    def _filter(self, step: Step, table: Table, kept: Column | None) -> Table:
        if step.filters and height(table):
            holds = sieve(step.filters, table, self.intervals)[0]
            kept = holds if kept is None else kept & holds
        if kept is None or kept.all():
            return table
        return _take(table, kept.nonzero()[0])

    def _settle(self, table: Table) -> Table:
        """Asks z3 about the rows that only a zero divisor has kept so far."""
        if not self.doubtful or not height(table):
            return table
        evaluation = Evaluation(table, self.intervals)
        doubts = []
        for constraint in self.doubtful:
            evaluation(constraint)
            doubts.append(np.broadcast_to(evaluation.doubts.get(constraint, False), height(table)))
        kept = np.ones(height(table), bool)
        for row in reduce(np.logical_or, doubts).nonzero()[0]:
            values = {name: int(column[row]) for name, column in table.items()}
            kept[row] = self._possible(
                [c for c, doubt in zip(self.doubtful, doubts, strict=True) if doubt[row]], values
            )
        return _take(table, kept.nonzero()[0])

    def _possible(self, constraints: list[Node], values: dict[str, int]) -> bool:
        key = tuple((c, *[values[name] for name in c.names]) for c in constraints)
        if key not in self._answers:
            with exclusive:
                solver = z3.SimpleSolver()
                solver.add(to_z3(and_(*[evaluate(constraint, values) for constraint in constraints])))
                self._answers[key] = self.deadline.decide(solver)
        return self._answers[key]


def _array(number: int) -> Column:
    return np.array([number], dtype_for(number, number))


def _take(table: Table, rows: Column) -> Table:
    # The rows are in range; "wrap" only spares NumPy its slower checked loop.
    return {name: column.take(rows, mode="wrap") for name, column in table.items()}


def _rank(bounds: Column, domain: Domain, values: Column | None, *, after: bool) -> Column:
    """How many of the domain's values are below each bound or, with `after`, at most equal to it."""
    if values is not None:
        return values.searchsorted(bounds, "right" if after else "left")
    dtype = np.result_type(bounds, np.int64, dtype_for(2 * domain.low - 2, 2 * domain.high + 2))
    within = np.minimum(np.maximum(bounds.astype(dtype), domain.low - 1), domain.high + 1)
    return np.asarray(within - domain.low + after, np.int64)
