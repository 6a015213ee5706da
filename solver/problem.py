"""Knobs, rules and problems: the values that every question is asked of."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import Any, TypeAlias

import attrs
import z3

Value: TypeAlias = int | bool | float | str
Values: TypeAlias = Mapping[str, Value]


class Kind(StrEnum):
    """What it means that a rule is broken."""

    DEVICE = "device"
    CONTRACT = "contract"
    COMPILER = "compiler"
    SCOPE = "scope"
    ADVICE = "advice"
    USER = "user"


@attrs.frozen(eq=False)
class Knob:
    """One variable of a config: the z3 constant of this name, an Int unless `boolean`."""

    name: str
    # With labels, the z3 integer is an index into them, and everyone else sees the label.
    labels: tuple[Value, ...] = attrs.field(default=(), kw_only=True)
    boolean: bool = attrs.field(default=False, kw_only=True)
    # What a config given knob by knob may leave out: a value, or a z3 term over the other knobs.
    default: Value | z3.ExprRef | None = attrs.field(default=None, kw_only=True)

    @property
    def variable(self) -> z3.ExprRef:
        return z3.Bool(self.name) if self.boolean else z3.Int(self.name)


@attrs.frozen(eq=False, kw_only=True)
class Rule:
    """One condition on a config. Its instances, one per dimension or device, share an id."""

    id: str
    kind: Kind
    formula: z3.BoolRef
    # A str.format template over the knobs, the facts and `shows`, or a function of those values.
    # Lines after the first spell out the arithmetic.
    message: str | Callable[[Mapping[str, Any]], str]
    shows: Mapping[str, z3.ExprRef] = attrs.field(factory=dict)
    reason: str = ""
    source: str = ""
    # Ids of rules whose failure drags this one along. An explanation then names only those.
    follows: tuple[str, ...] = ()
    # The device that this instance speaks of, in a problem over several.
    subject: str | None = None
    allowed: bool = False
    # What to say when it holds, for the few rules whose answer is of interest either way.
    assurance: str = ""

    @property
    def binding(self) -> bool:
        """Whether breaking it takes a config out of the space, rather than earning a warning."""
        return self.kind is not Kind.ADVICE and not self.allowed


@attrs.frozen
class Gap:
    """A rule that cannot be stated, for want of a fact. What breaks no other rule is unknown."""

    rule: str
    kind: Kind
    message: str


@attrs.frozen(eq=False, kw_only=True)
class Problem:
    """The knobs of a config and the rules over them."""

    knobs: tuple[Knob, ...]
    rules: tuple[Rule, ...]
    # z3 constants with a given value: loop sizes, capabilities, how a config is spelled. A listing
    # takes them as they stand here; the values of one config may override them.
    facts: Mapping[str, int | bool] = attrs.field(factory=dict)
    # Terms that are reported for every config, such as shared_memory_bytes.
    measures: Mapping[str, z3.ExprRef] = attrs.field(factory=dict)
    gaps: tuple[Gap, ...] = ()


@attrs.frozen
class Gain:
    """How many more configs a space would have without one rule."""

    rule: str
    configs: int
    exact: bool = True  # False: at least so many
    endless: bool = False  # whether the rule is all that bounds a knob
