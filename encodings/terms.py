"""The pieces that pipelines build their problems from."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from operator import mul

import attrs
import z3

from ..solver.problem import Gap, Kind, Knob, Problem, Rule
from ..targets.target import Target
from .op import Op


def _frozen(rules: Iterable[Rule]) -> tuple[Rule, ...]:
    return tuple(rules)


@attrs.frozen(eq=False)
class Part:
    """Some of a problem's rules, with what they rest on. Parts add up."""

    rules: tuple[Rule, ...] = attrs.field(default=(), converter=_frozen)
    facts: Mapping[str, int | bool] = attrs.field(factory=dict, kw_only=True)
    measures: Mapping[str, z3.ExprRef] = attrs.field(factory=dict, kw_only=True)
    gaps: tuple[Gap, ...] = attrs.field(default=(), kw_only=True)

    def __add__(self, other: Part) -> Part:
        return Part(
            self.rules + other.rules,
            facts={**self.facts, **other.facts},
            measures={**self.measures, **other.measures},
            gaps=self.gaps + other.gaps,
        )


def loop_sizes(op: Op) -> dict[str, int]:
    """The facts that give an op's shape: M, N, K, OH, ..."""
    return {name.upper(): loop.size for name, loop in zip(op.names, op.loops, strict=True)}


def product(terms: Iterable[z3.ArithRef | int]) -> z3.ArithRef:
    factors = list(terms)
    result = reduce(mul, factors) if factors else 1
    return z3.IntVal(result) if isinstance(result, int) else result


def ceil_div(dividend: z3.ArithRef | int, divisor: z3.ArithRef | int) -> z3.ArithRef:
    return (product([dividend]) + divisor - 1) / divisor


def power_of_two(term: z3.ArithRef) -> z3.BoolRef:
    """Up to 2^62. Its positive divisors are just these, so one remainder replaces 63 comparisons."""
    return z3.And(term >= 1, 2**62 % term == 0)


def assemble(knobs: Iterable[Knob], targets: Sequence[Target], parts: Sequence[Part]) -> Problem:
    """The problem whose configs keep each target's part. With several, each rule names its devices."""
    if len(parts) > 1:
        parts = [_apart(part, target, parts) for part, target in zip(parts, targets, strict=True)]
    whole = sum(parts, Part())
    return Problem(
        knobs=tuple(knobs),
        rules=_merged(whole.rules) if len(parts) > 1 else whole.rules,
        facts=whole.facts,
        measures={name: _largest(p.measures[name] for p in parts) for name in whole.measures},
        gaps=tuple(dict.fromkeys(whole.gaps)),
    )


def _apart(part: Part, target: Target, parts: Sequence[Part]) -> Part:
    """Give the part's rules their device, and rename the facts on which the devices differ."""
    renamed = {
        name: f"{name} on {target.name}"
        for name, value in part.facts.items()
        if any(other.facts.get(name, value) != value for other in parts)
    }
    pairs = []
    for old, new in renamed.items():
        constant = z3.Bool if isinstance(part.facts[old], bool) else z3.Int
        pairs.append((constant(old), constant(new)))

    def moved(terms: Mapping[str, z3.ExprRef]) -> dict[str, z3.ExprRef]:
        return {name: z3.substitute(term, *pairs) for name, term in terms.items()}

    old_names = {str(old): new for old, new in pairs}
    return Part(
        tuple(
            attrs.evolve(
                rule,
                subject=target.name,
                formula=z3.substitute(rule.formula, *pairs),
                shows=old_names | moved(rule.shows),
            )
            for rule in part.rules
        ),
        facts={renamed.get(name, name): value for name, value in part.facts.items()},
        measures=moved(part.measures),
        gaps=part.gaps,
    )


def _merged(rules: Iterable[Rule]) -> tuple[Rule, ...]:
    """One instance for what several devices say in the same words."""
    alike: dict[object, list[Rule]] = {}
    for rule in rules:
        # Functions cannot be compared. Those of device rules name their device, so they stay apart.
        wording = rule.message if isinstance(rule.message, str) or rule.kind is Kind.DEVICE else None
        alike.setdefault((rule.id, rule.formula.get_id(), wording), []).append(rule)
    return tuple(
        attrs.evolve(same[0], subject=", ".join(dict.fromkeys(str(rule.subject) for rule in same)))
        for same in alike.values()
    )


def _largest(terms: Iterable[z3.ArithRef]) -> z3.ArithRef:
    return reduce(lambda most, term: most if most.eq(term) else z3.If(term > most, term, most), terms)
