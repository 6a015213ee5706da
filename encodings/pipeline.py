"""What a pipeline tells tilesat: its problem, and how its configs map to knobs and back."""

from collections.abc import Callable, Mapping

import attrs

from ..solver.problem import Problem, Values
from ..targets.target import Target
from .config import Config, Place
from .kernels.kernel import Kernel


@attrs.frozen
class Reading:
    """A config as a value for every knob, and for the facts that describe its spelling."""

    values: Values
    places: Mapping[str, tuple[Place, ...]]  # where each was written


@attrs.frozen(eq=False, kw_only=True)
class Encoding:
    """One pipeline, applied to one op on one or more targets.

    `read` and `write` run once per config and without a lock, so they leave z3 alone.
    """

    problem: Problem
    # Raises UnsupportedError, naming it, for a setting that is not modelled. A mistake is not raised:
    # it becomes a value that breaks a rule.
    read: Callable[[Config], Reading]
    write: Callable[[Values], Config]
    kernel: Kernel  # as the pipeline sees it
    origin: tuple[Kernel, tuple[Target, ...], str] | None = None  # the arguments of `encode` that give it


@attrs.frozen(kw_only=True)
class Pipeline:
    name: str
    backend: str  # as in Config
    apis: frozenset[str]
    # Raises UnsupportedError, saying why, for an op that it does not model.
    encode: Callable[[Kernel, tuple[Target, ...]], Encoding]
