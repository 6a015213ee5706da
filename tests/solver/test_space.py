"""A space is a sequence that is never built, and z3 can certify it."""

import collections
import itertools

import attrs
import numpy as np
import pytest
import z3
from properties import examples
from random_formulas import brute_force, random_problem, rows

from tilesat.solver.errors import TilesatError
from tilesat.solver.formulas import problem_from_formulas
from tilesat.solver.listing.certify import Certificate, certify
from tilesat.solver.listing.factor import Stored
from tilesat.solver.listing.space import Space, list_space
from tilesat.solver.problem import Knob
from tilesat.solver.smt.bitvectors import BitVectors
from tilesat.solver.smt.bridge import free_symbols, term_of
from tilesat.solver.terms.domain import Domain

x, y, z, h = z3.Ints("x y z h")
p = z3.Bool("p")


def listed(*formulas, knobs=None):
    return list_space(problem_from_formulas(formulas, knobs))


def groups(count):
    """So many pairs of knobs, each with 1,000 combinations."""
    pairs = [z3.Ints(f"a{at} b{at}") for at in range(count)]
    return listed(*[z3.And(a >= 1, a <= 100, b >= 1, b <= 100, (a + b) % 10 == 0) for a, b in pairs])


def keeps_its_rules(config):
    values = list(config.values())
    return all((a + b) % 10 == 0 for a, b in zip(values[::2], values[1::2], strict=True))


@pytest.fixture
def small():
    return listed(x >= 1, y <= 6, x < y, z >= -2, z <= 40, z3.Or(p, z3.Not(p)))


def test_every_way_of_reading_gives_one_order(small):
    configs = list(small)
    assert len(set(rows(small))) == len(small) == 15 * 43 * 2
    assert [small[at] for at in range(0, len(small), 97)] == configs[::97]
    assert (small[-1], small[5:200:7], small[3:3]) == (configs[-1], configs[5:200:7], [])
    assert small.to_numpy().tolist() == [list(row) for row in rows(small)]
    for size in (7, 86, 5000):
        chunks = [zip(*chunk.values(), strict=True) for chunk in small.chunks(size)]
        assert list(itertools.chain(*chunks)) == rows(small)


def test_a_trillion_configs_are_counted_indexed_and_sampled():
    space = groups(4)
    assert len(space) == 10**12
    assert space[0] == next(iter(space)) != space[-1] == space[10**12 - 1]
    drawn = space.sample(200, seed=3)
    assert drawn == space.sample(200, seed=3) != space.sample(200, seed=4)
    assert len(set(rows(drawn))) == 200
    assert all(keeps_its_rules(config) and config in space for config in drawn)
    assert drawn[0] | {"a0": drawn[0]["a0"] + 1} not in space
    with pytest.raises(IndexError):
        space[10**12]
    with pytest.raises(TilesatError, match=r"1,000,000,000,000 configs.*sample"):
        space.to_numpy()


def test_a_space_may_be_larger_than_len_can_say():
    space = groups(7)
    assert space.count == 10**21
    assert all(map(keeps_its_rules, [space[10**21 - 1], next(iter(space)), *space.sample(5)]))
    with pytest.raises(OverflowError, match="count"):
        len(space)


def test_one_wide_knob_is_not_stored():
    space = listed(x >= -5, x < 10**15)
    assert (len(space), space[10**14], space[-1]) == (10**15 + 5, {"x": 10**14 - 5}, {"x": 10**15 - 1})
    assert certify(space.problem, space) == Certificate()
    assert listed(x >= 1, x <= 300_000).to_numpy()[:, 0].tolist() == list(range(1, 300_001))


def test_samples_are_uniform_over_configs_and_not_over_knobs():
    space = listed(x >= 1, x <= y, y <= 4)
    drawn = collections.Counter(rows(space.sample(1, seed))[0] for seed in range(1000))
    assert len(drawn) == 10
    assert sum((count - 100) ** 2 / 100 for count in drawn.values()) < 27.9  # chi-squared, 9 degrees, 0.1%
    assert sorted(rows(space.sample(99))) == sorted(rows(space))


@pytest.mark.parametrize(
    "config", [None, {"x": 1}, {"x": 1, "y": 2, "z": 0, "p": "yes"}, {"x": 1.5, "y": 2, "z": 0, "p": True}]
)
def test_what_is_no_config_is_not_in_the_space(small, config):
    assert config not in small


def test_arrays_keep_every_value():
    space = listed(x >= 127, x <= 128)
    assert (space.to_numpy().dtype, space.to_numpy(np.uint8).tolist()) == (np.int64, [[127], [128]])
    with pytest.raises(TilesatError, match="int8"):
        space.to_numpy(np.int8)
    assert listed(x == 2**70).to_numpy().tolist() == [[2**70]]
    assert listed(x < 0, x > 0).to_numpy().shape == (0, 1)


@pytest.mark.parametrize("labels", [(0.5, 2), ("a", 2), (True, 2**70)])
@pytest.mark.parametrize("number", [1, 2**60 + 1])
def test_arrays_hold_labels_beside_integers(labels, number):
    problem = attrs.evolve(problem_from_formulas([y == number]), knobs=(Knob("x", labels=labels), Knob("y")))
    assert list_space(problem).to_numpy().tolist() == [[label, number] for label in labels]


def test_a_measure_has_a_value_for_each_config(small):
    space = list_space(attrs.evolve(small.problem, measures={"bytes": x * y * 2**62 + z}))
    assert space.measure("bytes").tolist() == [c["x"] * c["y"] * 2**62 + c["z"] for c in space]


@examples(28)
def test_certify_proves_a_listing_and_refutes_a_wrong_one(generator):
    formulas, box = random_problem(generator)
    box = dict(list(box.items())[: 1 if generator.randrange(3) == 0 else None])  # the others become helpers
    problem = problem_from_formulas(formulas, box)
    space = list_space(problem)
    assert certify(problem, space) == Certificate()

    def certificate(configs):
        return certify(problem, Space(problem, [Stored.of_rows(space.names, configs)]))

    valid = rows(space)
    if valid:
        assert certificate(valid[1:]) == Certificate(missing=space[0])
    for wrong in [point for point in itertools.product(*box.values()) if point not in valid][:1]:
        assert certificate([*valid, wrong]) == Certificate(invalid=dict(zip(space.names, wrong, strict=True)))


@examples(40)
def test_bit_vectors_mean_what_the_integers_mean(generator):
    formulas, box = random_problem(generator)
    rule, models = term_of(z3.And(formulas)), brute_force(formulas, box)
    bits = BitVectors({str(knob): Domain(values[0], values[-1]) for knob, values in box.items()})
    assert bits.can_state(rule)
    may_hold, may_fail = bits.may_hold(rule), bits.may_fail(rule)
    symbols = {symbol.name(): symbol() for symbol in free_symbols([may_hold])}
    for point in itertools.product(*box.values()):
        pins = [
            (symbols[str(knob)], symbols[str(knob)].sort().cast(value))
            for knob, value in zip(box, point, strict=True)
            if str(knob) in symbols
        ]
        assert z3.is_true(z3.simplify(z3.substitute(may_hold if point in models else may_fail, *pins)))
