"""The CSV that is made a column at a time is the csv module's."""

import csv
import io

import attrs
import pytest
import z3

from tilesat.formats.cells import as_text
from tilesat.formats.spaces.csv_rows import csv_rows
from tilesat.solver.formulas import problem_from_formulas
from tilesat.solver.listing.space import list_space
from tilesat.solver.problem import Knob

x, y = z3.Ints("x y")
LABELS = ("plain", 'a "b", c', "two\nlines", "", "é", "=1+1", "@SUM(A1)", "-O3", "-1+A1", 0.5, -2)


def space_of(formula, *knobs):
    problem = problem_from_formulas([formula])
    return list_space(attrs.evolve(problem, knobs=(*problem.knobs, *knobs)))


@pytest.mark.parametrize("limit", [None, 0, 5, 10**9])
@pytest.mark.parametrize("low", [-3, 2**63 - 3, 2**70])
def test_cells_are_read_back(low, limit):
    numbers = z3.And(x >= low, x < low + 6, z3.Or(y == -(10**9), y == 7))
    space = space_of(numbers, Knob("label", labels=LABELS), Knob("on", boolean=True))
    pieces = list(csv_rows(space, limit))
    lines = list(csv.reader(io.StringIO("".join(text for _, text in pieces))))
    assert lines == [[str(as_text(value)) for value in config.values()] for config in space[:limit]]
    assert sum(count for count, _ in pieces) == len(lines)


def test_a_listing_longer_than_one_piece():
    text = "".join(text for _, text in csv_rows(space_of(z3.And(x >= 0, x < 10**12)), 150_000))
    assert text == "".join(f"{number}\n" for number in range(150_000))


def test_text_stays_text_in_a_spreadsheet():
    assert [as_text(label) for label in LABELS[5:]] == ["'=1+1", "'@SUM(A1)", "-O3", "'-1+A1", 0.5, -2]
