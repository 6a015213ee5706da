"""One thing in a file that has, or can take, a config."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

import attrs

from ...encodings.config import Config, Place
from ...encodings.op import Op
from ...targets.target import Target
from .source import Span
from .syntax import Node, Scope

if TYPE_CHECKING:
    from .matcher import Matcher


class Site(NamedTuple):
    """Where a config, half of one or a copy is attached: the attribute itself, or an alias."""

    key: str  # compilation_info, lowering_config or translation_info
    node: Node


@attrs.frozen(eq=False, kw_only=True)
class Entry:
    """A dispatch, an op of a program, or a matcher of a tuning spec."""

    name: str
    span: Span  # of the op's name
    op: Op | None = None
    unsupported: str | None = None
    config: Config | None = None
    spans: Mapping[Place, Span] = attrs.field(factory=dict)
    target: Target | None = None
    # Why there is no target though the file names one. It does not matter if the user gives another.
    target_problem: str | None = None
    matcher: Matcher | None = None
    sites: tuple[Site, ...] = ()
    scope: Scope

    @property
    def configured(self) -> bool:
        """Whether the file gives it a config, even one that could not be modelled."""
        return bool(self.sites)
