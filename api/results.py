"""What `verify` and `explain` return. An explanation is data; render/ turns it into text."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar, overload

import attrs

from .encodings.config import Config, Place
from .encodings.verdict import Verdict, Violation, worst
from .inputs import Input, Subject
from .solver.problem import Gain, Value, Values


@attrs.frozen(eq=False)
class Site:
    """Where a result's config was written."""

    input: Input
    subject: Subject
    places: Mapping[str, tuple[Place, ...]] = attrs.field(factory=dict)


@attrs.frozen(kw_only=True)
class Verification:
    """The verdict on one op's config."""

    source: str
    name: str | None = None
    line: int | None = None
    pipeline: str | None = None
    targets: tuple[str, ...] = ()
    verdict: Verdict
    reason: str | None = None  # why it is unsupported or unknown
    violations: tuple[Violation, ...] = ()
    warnings: tuple[Violation, ...] = ()
    shared_memory_bytes: int = 0
    knobs: Values = attrs.field(factory=dict)
    notes: tuple[str, ...] = ()
    _site: Site = attrs.field(eq=False, repr=False)

    def __str__(self) -> str:
        from .render.text import report_text

        return report_text([self])


@attrs.frozen(kw_only=True)
class Core:
    """Rules and values that cannot hold together, and of which none can be left out."""

    rules: tuple[str, ...]
    knobs: tuple[str, ...]
    values: Values  # of those knobs, and of the facts of shape and device that the rules rest on
    violations: tuple[Violation, ...] = ()  # each rule in numbers, where the values say enough
    pipeline: str | None = None
    minimal: bool = True  # False if time ran out first


@attrs.frozen
class Change:
    knob: str
    old: Value | None
    new: Value


@attrs.frozen(kw_only=True)
class Nearest:
    """The valid config with the fewest changed knobs, then the smallest ratios."""

    changes: tuple[Change, ...]
    knobs: Values
    pipeline: str | None = None
    compilation_info: str | None = None
    shared_memory_bytes: int = 0
    _config: Config | None = attrs.field(default=None, eq=False, repr=False)


@attrs.frozen
class Remedy:
    """A change outside the knobs that gives an empty space configs."""

    kind: str  # shape, capability or pipeline
    message: str
    count: int


@attrs.frozen(kw_only=True)
class Survey:
    """One pipeline's space: its size, and what makes it no larger."""

    pipeline: str | None
    count: int | None  # None if time ran out
    without: tuple[Gain, ...] = ()
    values: Mapping[str, tuple[Value, ...]] = attrs.field(factory=dict)  # per knob, those that survive


@attrs.frozen(kw_only=True)
class Explanation(Verification):
    """A verdict with its causes. Without a whole config, `valid` means that valid configs exist."""

    cores: tuple[Core, ...] = ()
    capped: bool = False  # whether there are more cores than these
    nearest: Nearest | None = None
    spaces: tuple[Survey, ...] = ()  # only without a whole config
    remedies: tuple[Remedy, ...] = ()


R = TypeVar("R", bound=Verification)


@attrs.frozen
class Report(Sequence[R], Generic[R]):
    """A result per op. It is true only if every one is valid."""

    results: tuple[R, ...]

    @property
    def verdict(self) -> Verdict:
        return worst(result.verdict for result in self.results)

    def __bool__(self) -> bool:
        return self.verdict is Verdict.VALID

    def __len__(self) -> int:
        return len(self.results)

    def __iter__(self) -> Iterator[R]:
        return iter(self.results)

    @overload
    def __getitem__(self, index: int) -> R: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[R]: ...
    def __getitem__(self, index: int | slice) -> R | Sequence[R]:
        return self.results[index]

    def __str__(self) -> str:
        from .render.text import report_text

        return report_text(self.results)

    def to_records(self) -> list[dict[str, Any]]:
        """The lines of --format jsonl."""
        from .render.records import record

        return [record(result) for result in self.results]

    def _repr_html_(self) -> str:
        from .render.html import report_html

        return report_html(self.results)
