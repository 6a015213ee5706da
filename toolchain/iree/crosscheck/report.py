"""Each verdict beside what really happened."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from pathlib import Path

import attrs

from ....encodings.iree.pipelines import judge
from ....encodings.verdict import Judgement, Verdict
from ....formats.mlir.configs.config import compilation_info
from ....formats.op_name import op_name
from ....solver.problem import Kind
from ..cases import Case
from ..devices import fault_on
from ..runner.folder import Folder, Record
from ..runner.outcomes import Outcome


class Agreement(StrEnum):
    AGREES = "agrees"
    FALSE_ACCEPT = "false accept"
    FALSE_REJECT = "false reject"
    # Invalid, yet it compiles. It was not run, and many such configs give wrong numbers.
    POSSIBLE_FALSE_REJECT = "possible false reject"
    # tilesat gives no verdict, or the outcome says nothing about the config.
    INCONCLUSIVE = "inconclusive"


@attrs.frozen
class Observation:
    outcome: str
    detail: str = ""
    device: str | None = None  # where it ran
    control: str | None = None  # the outcome of IREE's default config on that device


@attrs.frozen
class Labels:
    """What a report calls a result's op and config."""

    op: str
    pipeline: str
    details: Mapping[str, object]  # the config, under its JSON keys


@attrs.frozen(kw_only=True)
class Result:
    key: str
    case: Case
    judgement: Judgement
    observed: Observation
    shared_memory_bytes: int | None  # as IREE allocated it; None if the compile did not get that far
    compile_seconds: float

    @property
    def labels(self) -> Labels:
        config = self.case.config
        assert config  # a control is no result
        return Labels(op_name(self.case.op), config.pipeline, {"compilation_info": compilation_info(config)})

    @property
    def agreement(self) -> Agreement:
        outcome, verdict = self.observed.outcome, self.judgement.verdict
        good = outcome in (Outcome.WORKS, Outcome.COMPILES)
        # A driver that refuses even IREE's default says nothing about a config. Wrong numbers are never
        # excused.
        shared = not good and outcome == self.observed.control and outcome != Outcome.WRONG_RESULT
        blameless = outcome in (Outcome.NOT_APPLIED, Outcome.STARVED, Outcome.INTERRUPTED) or shared
        if blameless or verdict not in (Verdict.VALID, Verdict.INVALID):
            return Agreement.INCONCLUSIVE
        if good == (verdict is Verdict.VALID):
            return Agreement.AGREES
        if not good:
            return Agreement.FALSE_ACCEPT
        return Agreement.FALSE_REJECT if outcome == Outcome.WORKS else Agreement.POSSIBLE_FALSE_REJECT

    @property
    def predicted_shared_memory_bytes(self) -> int | None:
        return self.judgement.shared_memory_bytes if self.judgement.measures else None

    @property
    def shared_memory_agrees(self) -> bool | None:
        both = (self.predicted_shared_memory_bytes, self.shared_memory_bytes)
        return None if None in both else both[0] == both[1]


@attrs.frozen
class RuleTally:
    """What became of the invalid configs that break one rule."""

    rule: str
    kind: Kind
    fail: int
    only_compiled: int
    work: int


@attrs.frozen(kw_only=True)
class CrossCheck:
    """What `cross_check` returns."""

    results: tuple[Result, ...]
    compiler: str  # its version
    compiler_name: str = "IREE"
    folder: Path
    reproducers: Mapping[str, Path]  # by key
    notices: tuple[str, ...] = ()

    def having(self, agreement: Agreement) -> tuple[Result, ...]:
        return tuple(result for result in self.results if result.agreement is agreement)

    @property
    def false_accepts(self) -> tuple[Result, ...]:
        return self.having(Agreement.FALSE_ACCEPT)

    @property
    def false_rejects(self) -> tuple[Result, ...]:
        return self.having(Agreement.FALSE_REJECT)

    @property
    def by_rule(self) -> tuple[RuleTally, ...]:
        counts: Counter[tuple[str, Kind, Agreement]] = Counter(
            (*rule, result.agreement)
            for result in self.results
            if result.agreement is not Agreement.INCONCLUSIVE
            for rule in {(broken.rule, broken.kind) for broken in result.judgement.violations}
        )
        columns = (Agreement.AGREES, Agreement.POSSIBLE_FALSE_REJECT, Agreement.FALSE_REJECT)
        return tuple(
            RuleTally(rule, kind, *(counts[rule, kind, column] for column in columns))
            for rule, kind in sorted({(rule, kind) for rule, kind, _ in counts})
        )


def collect(cases: Mapping[str, Case], folder: Folder, allow: Collection[str]) -> tuple[Result, ...]:
    """Verdicts are never stored, so a folder can be held against rules that have since changed."""
    compiles, devices = folder.compiles.read(), [journal.read() for journal in folder.all_runs()]
    return tuple(
        Result(
            key=key,
            case=case,
            judgement=judge(case.op, (case.target,), case.config, allow),
            observed=_observe(case, compiles[key], devices),
            shared_memory_bytes=compiles[key]["kernel"]["shared_memory_bytes"]
            if compiles[key]["applied"]
            else None,
            compile_seconds=compiles[key]["seconds"],
        )
        for key, case in cases.items()
        if case.config
    )


def _observe(case: Case, compiled: Record, devices: Sequence[Mapping[str, Record]]) -> Observation:
    if not compiled["applied"] and (compiled["applied"] is False or compiled["outcome"] == Outcome.COMPILES):
        return Observation(
            Outcome.NOT_APPLIED, "IREE dropped the config, as it does when it folds loops of size 1"
        )
    if compiled["outcome"] != Outcome.COMPILES:
        return Observation(compiled["outcome"], compiled["detail"])
    if fault := fault_on(case.target, compiled["kernel"]):
        return Observation(**fault)
    seen = [
        Observation(
            run["outcome"], run["detail"], run["device"], runs.get(compiled["control"], {}).get("outcome")
        )
        for runs in devices
        if (run := runs.get(compiled["key"]))
    ]
    if ran := [each for each in seen if each.outcome != Outcome.NOT_RUN]:
        # A failure on any device counts; one that the control shares counts less, but more than a success.
        return min(
            ran,
            key=lambda each: (
                each.outcome == Outcome.WORKS,
                each.outcome == each.control != Outcome.WRONG_RESULT,
            ),
        )
    return Observation(Outcome.COMPILES, f"not run on {seen[0].device}: {seen[0].detail}" if seen else "")
