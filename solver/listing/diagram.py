"""A listing as a formula: a decision diagram, in which rows that end alike share their ending."""

from collections.abc import Mapping, Set

from ..errors import UndecidedError
from ..problem import Knob
from ..terms.domain import Domain
from ..terms.term import Term, and_, eq, or_, variable
from .factor import Factor, Interval, Stored
from .space import Space

MOST_ROWS = 2**22  # of one factor

_Endings = Mapping[tuple[int, ...], Term]  # for each beginning of a row, what may follow it


def diagram(space: Space, names: Set[str]) -> Term:
    """That these knobs have values which they have together in some listed config."""
    knobs = {knob.name: knob for knob in space.problem.knobs if knob.name in names}
    return bool(space) and and_(*[_of_factor(factor, knobs) for factor in space.factors])


def _of_factor(factor: Factor, knobs: Mapping[str, Knob]) -> Term:
    names = [name for name in factor.names if name in knobs]
    if not names:
        return True
    if isinstance(factor, Interval):
        return factor.domain.holds(variable(names[0]))
    if factor.count > MOST_ROWS:
        raise UndecidedError(
            f"the knobs {', '.join(factor.names)} have {factor.count:,} combinations, and at most "
            f"{MOST_ROWS:,} can be certified: pin or bound some of them"
        )
    columns = Stored.of_unordered({name: factor.columns[name] for name in names}).columns
    endings: _Endings = dict.fromkeys(zip(*[columns[name].tolist() for name in names], strict=True), True)
    for name in reversed(names):
        endings = _one_knob_earlier(endings, knobs[name])
    return endings[()]


def _one_knob_earlier(endings: _Endings, knob: Knob) -> _Endings:
    branches: dict[tuple[int, ...], dict[Term, list[int]]] = {}
    for beginning, ending in endings.items():
        branches.setdefault(beginning[:-1], {}).setdefault(ending, []).append(beginning[-1])
    tests: dict[tuple[int, ...], Term] = {}
    shared: dict[object, Term] = {}
    earlier = {}
    for beginning, values in branches.items():
        key = tuple((ending, tuple(numbers)) for ending, numbers in values.items())
        if key not in shared:
            tests |= {numbers: _among(knob, numbers) for _, numbers in key if numbers not in tests}
            shared[key] = or_(*[and_(tests[numbers], ending) for ending, numbers in key])
        earlier[beginning] = shared[key]
    return earlier


def _among(knob: Knob, numbers: tuple[int, ...]) -> Term:
    if knob.boolean:
        return or_(*[eq(variable(knob.name, boolean=True), bool(number)) for number in numbers])
    return Domain.of(numbers).holds(variable(knob.name))
