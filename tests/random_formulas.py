"""Seeded random z3 formulas, and their models by brute force, with none of tilesat's code."""

import functools
import itertools
import operator

import numpy as np
import z3

COMPARISONS = [operator.eq, operator.ne, operator.le, operator.lt, operator.ge, operator.gt]
LARGE = [2**15, 2**31 - 1, 2**62, -(2**63), 2**64 + 1]


class Formulas:
    def __init__(self, generator, integers, booleans=()):
        self.random = generator
        self.integers, self.booleans = list(integers), list(booleans)

    def number(self, depth):
        pick = self.random.choice
        if depth <= 0:
            return pick([*self.integers * 2, z3.IntVal(pick([-3, -1, 0, 1, 2, 3, 4, 6, 12, pick(LARGE)]))])
        a, b = self.number(depth - 1), self.number(depth - pick([1, 2, 2]))
        return pick(
            [
                lambda: a + b,
                lambda: a - b,
                lambda: a * b,
                lambda: a * b,
                lambda: a / b,
                lambda: a % b,
                lambda: -a,
                lambda: a * pick(LARGE) * b,
                lambda: z3.If(self.condition(depth - 1), a, b),
                lambda: z3.If(a == 1, 4, z3.If(a == pick([1, 2, -1]), pick([0, 6, 2**40]), 3)),
            ]
        )()

    def condition(self, depth):
        pick = self.random.choice
        a, b = self.number(pick(range(depth + 1))), self.number(pick(range(depth + 1)))
        atoms = [
            lambda: pick(COMPARISONS)(a, b),
            lambda: pick(COMPARISONS)(a, b),
            lambda: pick(COMPARISONS)(a, b),
            lambda: a % b == 0,
            lambda: z3.Or([a == value for value in self.random.sample(range(-3, 9), 4)]),
            lambda: pick(self.booleans) if self.booleans else a * b == pick(self.integers),
        ]
        if depth <= 0 or self.random.random() < 0.6:
            return pick(atoms)()
        p, q = self.condition(depth - 1), self.condition(depth - 1)
        return pick(
            [
                lambda: z3.And(p, q),
                lambda: z3.Or(p, q),
                lambda: z3.Or(p, q),
                lambda: z3.Not(z3.And(p, q)),
                lambda: z3.Not(z3.Or(p, q)),
                lambda: z3.Implies(p, q),
                lambda: z3.Xor(p, q),
                lambda: p == q,
                lambda: z3.If(a < b, p, q),
                lambda: z3.AtMost(p, q, a < b, 1),
            ]
        )()


def random_problem(generator):
    """Formulas that include their bounds, and each variable's values."""
    integers = z3.Ints("x y z")[: generator.choice([1, 2, 3, 3])]
    booleans = z3.Bools("p")[: generator.choice([0, 0, 1])]
    box = {}
    formulas = []
    for variable in integers:
        low = generator.choice([-2, 0, 1, 1])
        box[variable] = range(low, low + generator.choice([1, 3, 4, 5] if len(integers) > 1 else [30]))
        formulas.append(z3.And(variable >= low, variable < box[variable].stop))
    box |= dict.fromkeys(booleans, (False, True))
    source = Formulas(generator, integers, booleans)
    return formulas + [source.condition(2) for _ in range(generator.choice([1, 2, 3]))], box


def brute_force(formulas, box):
    """Tries every point. What is left open by a zero divisor goes to a solver."""
    whole = z3.And(formulas)
    constants = [[z3.BoolVal(v) if z3.is_bool(x) else z3.IntVal(v) for v in box[x]] for x in box]
    models = set()
    for point, values in zip(itertools.product(*box.values()), itertools.product(*constants), strict=True):
        rest = z3.simplify(z3.substitute(whole, *zip(box, values, strict=True)))
        if z3.is_true(rest) or (not z3.is_false(rest) and satisfiable(rest)):
            models.add(point)
    return models


def satisfiable(*formulas):
    solver = z3.SimpleSolver()
    solver.set(rlimit=10**8)  # so that a test fails rather than hangs
    solver.add(*formulas)
    result = solver.check()
    assert result != z3.unknown
    return result == z3.sat


def rows(space):
    return [tuple(config.values()) for config in space]


# Shapes of rules that tuners write. They read alike as z3 and as NumPy, as no divisor can be 0 or less.
TILING_RULES = [
    "{n} % {d} == 0",
    "{a} % {d} == 0",
    "({a} * {b}) % {d} == 0",
    "{n} % ({d} * {e}) == 0",
    "({n} + {d} - 1) // {d} * {d} - {n} <= {k}",
    "{a} * {b} == {n}",
    "{a} == {b} * {c}",
    "{a} == {k} * {b} - {c}",
    "{a} * {d} == {b} + {k}",
    "{k} - {a} * -{k} >= {b}",
    "{a} // {d} == {b}",
    "{a} // {k} <= {b} - {k}",
    "{a} * {b} <= {n}",
    "{a} * {b} + {c} * {k} < {n}",
    "{a} + {k} > {b}",
    "{a} - {b} <= {k}",
    "{a} != {b}",
    "{a} * {b} * {c} == {n}",
    "{n} // {d} + {a} - {b} * {c} >= {k}",
    "Or({a} + {b} + {c} == {k}, {a} * {b} // {d} > {n})",
    "{a} % 4 == {b} % 4",
    "{a} % {k} == 0",
    "Or({a} == 1, {a} == 4, {a} == 16, {a} == 64, {a} == 100)",
    "Or({a} * {b} == 4, {a} * {b} == 16, {a} * {b} == 96)",
    "Or({a} <= {k}, And({a} == {b} * 8, {b} <= {k}))",
    "Or({n} % {d} == 0, And({a} == 1, {d} % 16 == 0))",
    "Not(And({a} > {k}, {b} > {k}))",
    "If({a} == 1, 16, If({a} == 2, 32, 8)) <= {b}",
    "If({a} > {k}, {b}, 0) + If({b} < {k}, {a}, {c}) <= 9 * {k}",
    "If({a} > {k}, {b} <= {k}, {b} <= 2 * {k})",
    "({a} * 100003 + {b}) % ({d} * 9973) % 3 != 1",
]
FOR_Z3 = {"And": z3.And, "Or": z3.Or, "Not": z3.Not, "If": z3.If}
FOR_NUMPY = {
    "And": np.logical_and,
    "Or": lambda *tests: functools.reduce(np.logical_or, tests),
    "Not": np.logical_not,
    "If": np.where,
}


def tiling_problem(generator):
    """Formulas over knobs that are wide enough to be narrowed, their box, and their models."""
    sizes = generator.choice([[3000], [400, 300], [300, 70, 3], [90, 20, 20, 2], [9, 8, 6, 5, 4, 3]])
    generator.shuffle(sizes)
    lows = [1, *generator.choices([1, 1, 1, 0, -5], k=len(sizes) - 1)]
    ranges = {
        f"v{at}": range(low, low + size) for at, (low, size) in enumerate(zip(lows, sizes, strict=True))
    }
    positive = [name for name, values in ranges.items() if values[0] > 0]
    texts = []
    for _ in range(generator.randint(1, len(sizes) + 1)):
        a, b, c = (generator.sample(list(ranges), len(ranges)) * 3)[:3]
        d, e = generator.choices(positive, k=2)
        n, k = generator.choice([48, 64, 360, 1000, 4096, 67 * 71]), generator.choice([2, 3, 7, 16])
        texts.append(generator.choice(TILING_RULES).format(a=a, b=b, c=c, d=d, e=e, n=n, k=k))
    grid = dict(zip(ranges, np.meshgrid(*ranges.values()), strict=True))
    kept = functools.reduce(np.logical_and, [eval(text, FOR_NUMPY | grid) for text in texts])
    models = set(zip(*[column[kept].tolist() for column in grid.values()], strict=True))
    box = {z3.Int(name): values for name, values in ranges.items()}
    formulas = [z3.And(x >= values[0], x <= values[-1]) for x, values in box.items()]
    scope = FOR_Z3 | {str(x): x for x in box}
    return formulas + [eval(text.replace("//", "/"), scope) for text in texts], box, models


def plain_models(script, variables):
    """The models of an SMT-LIB script, in order, by a blocking-clause loop."""
    solver = z3.SimpleSolver()
    solver.from_string(script)
    models = []
    while (result := solver.check()) == z3.sat:
        values = [solver.model().eval(x, model_completion=True) for x in variables]
        models.append(tuple(z3.is_true(v) if z3.is_bool(v) else v.as_long() for v in values))
        solver.add(z3.Or([x != value for x, value in zip(variables, values, strict=True)]))
    assert result == z3.unsat
    return sorted(models)
