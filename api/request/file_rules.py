"""The rules on a config's place in its file, which no pipeline states."""

from typing import NamedTuple

from ..encodings.verdict import Violation
from ..solver.problem import Kind


class FileRule(NamedTuple):
    id: str
    kind: Kind
    reason: str
    example: str  # a message

    def broken(self, message: str | None = None) -> Violation:
        return Violation(rule=self.id, kind=self.kind, message=message or self.example)


SOURCE = "IREE 3.14: MaterializeUserConfigs.cpp, and transform.foreach_match"
OLDER_SPELLING = FileRule(
    "older-spelling",
    Kind.ADVICE,
    "IREE prints an error for a tuning spec that it cannot parse, and then compiles without it.",
    "IREE 3.14 cannot read this spelling, which is that of an older release; it skips such a tuning "
    "spec and still "
    "exits 0. The verdict is for today's spelling, which `tilesat explain --fix` writes",
)
UNUSED = FileRule(
    "matcher-unused",
    Kind.ADVICE,
    "A spec runs only the matchers that its entry point lists.",
    "no transform.foreach_match lists it, so it never runs: add it to that list, or remove it",
)
HIDDEN = FileRule(
    "matcher-hidden",
    Kind.ADVICE,
    "An op goes to the first matcher that takes it.",
    "@match_any comes first, and takes every op that it matches: move it up the list",
)
MATCHES_NOTHING = FileRule(
    "matcher-matches-nothing",
    Kind.ADVICE,
    "A matcher that takes no op is no error to IREE, so a spec can go out of date in silence.",
    "it matches no op of dump.mlir",
)
OUTDATED = FileRule(
    "matcher-outdated",
    Kind.COMPILER,
    "A spec can name a pipeline, or ask for an op, that IREE no longer has when the spec runs.",
    (
        "IREE 3.14 has no pipeline PadAndVectorDistribute, and skips the whole spec: `tilesat explain "
        "--fix` replaces it"
    ),
)
FILE_RULES = {rule.id: rule for rule in (OLDER_SPELLING, UNUSED, HIDDEN, MATCHES_NOTHING, OUTDATED)}
