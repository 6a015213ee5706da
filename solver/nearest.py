"""The valid config that is nearest to a given one, found by scanning the space."""

import math

import attrs
import numpy as np

from .check import to_value
from .join import Table
from .problem import Knob, Value, Values
from .space import Space
from .vector import Column


@attrs.frozen(order=True)
class Distance:
    """How many knobs change; then the product of their ratios, as its logarithm."""

    changes: int = 0
    ratios: float = 0.0


def nearest(space: Space, wanted: Values) -> tuple[Values, Distance] | None:
    """The first of the nearest configs. Knobs that `wanted` lacks may take any value."""
    if not space.count:
        return None
    knobs = {knob.name: knob for knob in space.problem.knobs}
    found: dict[str, Value] = {}
    changes, ratios = 0, 0.0
    # Distances add up over knobs, so each factor has its own best row.
    for factor in space.factors:
        compared = [knobs[name] for name in factor.names if name in wanted]
        best = (
            _best_row(piece, compared, wanted) for piece in factor.pieces() if len(piece[factor.names[0]])
        )
        distance, row = min(best, key=lambda candidate: candidate[0])
        found |= {name: to_value(knobs[name], number) for name, number in row.items()}
        changes, ratios = changes + distance.changes, ratios + distance.ratios
    return {name: found[name] for name in knobs}, Distance(changes, round(ratios, 9))


def _best_row(piece: Table, knobs: list[Knob], wanted: Values) -> tuple[Distance, dict[str, int]]:
    changes = np.zeros(len(next(iter(piece.values()))), np.int32)
    for knob in knobs:
        changes += piece[knob.name] != _number(knob, wanted[knob.name])
    (rows,) = np.nonzero(changes == changes.min())
    ratios = np.zeros(len(rows))
    for knob in knobs:
        ratios += _ratios(knob, piece[knob.name][rows], wanted[knob.name])
    ratios = ratios.round(9)  # so that equal products tie
    row = rows[ratios.argmin()]
    return Distance(int(changes[row]), float(ratios.min())), {
        n: int(column[row]) for n, column in piece.items()
    }


def _number(knob: Knob, value: Value) -> int:
    if knob.labels:
        return knob.labels.index(value) if value in knob.labels else -1
    return int(value)


def _ratios(knob: Knob, column: Column, value: Value) -> Column:
    numbers, where = np.unique(column, return_inverse=True)
    return np.array([ratio(to_value(knob, int(number)), value) for number in numbers])[where]


def ratio(a: Value, b: Value) -> float:
    """log2 of the larger over the smaller. From 0 to 1, or from one name to another, is a doubling."""
    if isinstance(a, str) or isinstance(b, str):
        return float(a != b)
    if a > 0 and b > 0:
        return abs(math.log2(a) - math.log2(b))
    return abs(_signed_log(a) - _signed_log(b))


def _signed_log(value: float) -> float:
    return (math.log2(abs(value)) + 1) * (1 if value > 0 else -1) if value else 0.0
