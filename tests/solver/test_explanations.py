"""QuickXplain, MARCO, cores and the nearest config, each against a naive twin."""

import itertools
import math
from fractions import Fraction

import pytest
import z3
from properties import examples
from random_formulas import brute_force, random_problem

from tilesat.solver.explanation.cores import conflicts
from tilesat.solver.explanation.gains import gains
from tilesat.solver.explanation.marco import marco
from tilesat.solver.explanation.nearest import nearest
from tilesat.solver.explanation.quickxplain import quickxplain
from tilesat.solver.formulas import problem_from_formulas
from tilesat.solver.listing.space import list_space
from tilesat.solver.problem import Gain
from tilesat.solver.smt.bridge import to_z3


def subsets(items):
    return (frozenset(c) for size in range(len(items) + 1) for c in itertools.combinations(items, size))


def naive_conflicts(items, holds):
    failing = {subset for subset in subsets(items) if not holds(subset)}
    return {subset for subset in failing if not any(subset - {item} in failing for item in subset)}


@examples(200)
def test_marco_finds_each_minimal_conflict_once(generator):
    items = list(range(generator.randint(1, 8)))
    planted = [
        frozenset(generator.sample(items, generator.randint(1, min(4, len(items)))))
        for _ in range(generator.randint(0, 6))
    ]

    def holds(subset):
        return not any(conflict <= subset for conflict in planted)

    expected = naive_conflicts(items, holds)
    found = list(marco(items, holds))
    assert set(found) == expected
    assert len(found) == len(expected)
    if expected:
        assert quickxplain(items, holds) in expected


def case(generator):
    formulas, box = random_problem(generator)
    point = {str(variable): generator.choice(list(values)) for variable, values in box.items()}
    return problem_from_formulas(formulas, list(box)), formulas, box, point


def satisfiable(*formulas):
    """Over unbounded nonlinear integers z3 may stall, and then gets another start."""
    for attempt in range(12):
        solver = (z3.SimpleSolver, z3.Solver)[attempt % 2]()
        solver.set(timeout=200 * 2 ** (attempt // 2), random_seed=attempt)
        solver.add(*formulas)
        if (result := solver.check()) != z3.unknown:
            return result == z3.sat
    pytest.fail(f"z3 cannot decide {formulas}")


def plain(problem, point):
    """Satisfiability of rules and knob names, by a fresh solver each time."""
    variables = {knob.name: knob.variable for knob in problem.knobs}
    return lambda items: satisfiable(
        *[variables[item] == point[item] if isinstance(item, str) else to_z3(item.term) for item in items]
    )


def linear(generator):
    variables = z3.Ints("a b c d")

    def atom():
        return z3.Sum(
            [generator.randint(-2, 2) * v for v in generator.sample(variables, 2)]
        ) <= generator.randint(-3, 3)

    formulas = [generator.choice([z3.And, z3.Or])(atom(), atom(), atom()) for _ in range(3)]
    point = {str(variable): generator.randint(-3, 3) for variable in variables}
    return problem_from_formulas(formulas, variables), point


@examples(30)
def test_a_configs_cores_are_all_the_minimal_ones_of_each_broken_rule(generator):
    problem, point = linear(generator)
    holds = plain(problem, point)
    expected = {
        subset
        for rule in problem.rules
        for subset in naive_conflicts([rule, *point], lambda items: holds(items))
    }
    assert {frozenset((*c.rules, *c.given)) for c in conflicts(problem, point).found} == expected


@examples(60)
def test_cores_are_unsatisfiable_and_minimal_for_whole_and_partial_configs(generator):
    problem, formulas, box, point = case(generator)
    models = brute_force(formulas, box)
    names = list(point)
    for given in (names, names[:1], []):
        values = {name: point[name] for name in given}
        result = conflicts(problem, values, timeout=5)
        completable = any(all(model[names.index(n)] == point[n] for n in given) for model in models)
        assert bool(result.found) != completable
        holds = plain(problem, point)
        for conflict in result.found:
            items = {*conflict.rules, *conflict.given}
            assert not holds(items)
            assert all(holds(items - {item}) for item in items) if conflict.minimal else result.undecided


def test_the_cap_is_reported_and_leaves_no_rule_out():
    variables = z3.Ints(" ".join(f"v{n}" for n in range(8)))
    problem = problem_from_formulas({"each": z3.And([v > 0 for v in variables]), "last": variables[0] > 5})
    result = conflicts(problem, {str(v): 0 for v in variables}, cap=3)
    assert result.capped
    assert len(result.found) == 3
    assert {conflict.rules[0].id for conflict in result.found} == {"each", "last"}


def test_a_time_out_keeps_what_is_known_and_says_so():
    x, y = z3.Ints("x y")
    result = conflicts(problem_from_formulas({"sum": x + y == 3}), {"x": 1, "y": 1}, timeout=1e-9)
    assert "time limit" in result.undecided
    assert [(c.rules[0].id, c.given, c.minimal) for c in result.found] == [("sum", ("x", "y"), False)]


def naive_distance(a, b):
    ratios = [Fraction(max(x, y), min(x, y)) for x, y in zip(a, b, strict=True) if x != y]
    return len(ratios), math.prod(ratios)


@examples(40)
def test_no_valid_config_is_nearer_than_the_one_offered(generator):
    a, b, c, d = variables = z3.Ints("a b c d")
    budget, step, floor = generator.randint(4, 40), generator.randint(2, 5), generator.randint(1, 9)
    bounds = [z3.And(v >= 1, v <= 9) for v in variables]
    problem = problem_from_formulas([*bounds, a * b <= budget, (a + c) % step == 0, d >= floor])
    valid = [
        p
        for p in itertools.product(range(1, 10), repeat=4)
        if p[0] * p[1] <= budget and (p[0] + p[2]) % step == 0 and p[3] >= floor
    ]
    wanted = [generator.randint(1, 12) for _ in variables]
    found = nearest(problem, dict(zip("abcd", wanted, strict=True)))[0][0]
    assert tuple(found.values()) in valid
    assert naive_distance(found.values(), wanted) == min(naive_distance(point, wanted) for point in valid)


@examples(80)
def test_the_nearest_config_has_the_fewest_changes_under_any_formulas(generator):
    problem, formulas, box, point = case(generator)
    models = brute_force(formulas, box)
    changes = {model: sum(a != b for a, b in zip(model, point.values(), strict=True)) for model in models}
    best = nearest(problem, point)
    assert bool(best) == bool(models)
    if best:
        assert (
            {changes[tuple(tie.values())] for tie in best[0]} == {best[1].changes} == {min(changes.values())}
        )


def test_gains_count_what_each_rule_alone_removes():
    x, y = z3.Ints("x y")
    rules = {"box": z3.And(x >= 1, x <= 8, y >= 1, y <= 8), "even": x % 2 == 0, "small": x * y <= 16}
    problem = problem_from_formulas(rules)
    box = list(itertools.product(range(1, 9), repeat=2))
    assert gains(problem, list_space(problem).count) == (
        Gain("box", 0, exact=False, endless=True),
        Gain("even", sum(a % 2 == 1 and a * b <= 16 for a, b in box)),
        Gain("small", sum(a % 2 == 0 and a * b > 16 for a, b in box)),
    )
