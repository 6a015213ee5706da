"""Seeded random z3 formulas, and their models by brute force, with none of tilesat's code."""

import itertools
import operator
import random

import z3

COMPARISONS = [operator.eq, operator.ne, operator.le, operator.lt, operator.ge, operator.gt]
LARGE = [2**15, 2**31 - 1, 2**62, -(2**63), 2**64 + 1]


class Formulas:
    def __init__(self, seed, integers, booleans=()):
        self.random = random.Random(seed)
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


def random_problem(seed):
    """Formulas that include their bounds, and each variable's values."""
    generator = random.Random(seed)
    integers = z3.Ints("x y z")[: generator.choice([1, 2, 3, 3])]
    booleans = z3.Bools("p")[: generator.choice([0, 0, 1])]
    box = {}
    formulas = []
    for variable in integers:
        low = generator.choice([-2, 0, 1, 1])
        box[variable] = range(low, low + generator.choice([1, 3, 4, 5] if len(integers) > 1 else [30]))
        formulas.append(z3.And(variable >= low, variable < box[variable].stop))
    box |= dict.fromkeys(booleans, (False, True))
    source = Formulas(seed, integers, booleans)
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
    solver.add(*formulas)
    result = solver.check()
    assert result != z3.unknown
    return result == z3.sat


def rows(space):
    return [tuple(config.values()) for config in space]
