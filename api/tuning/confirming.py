"""The real compiler as the last word on a spec: it must apply the configs, and every kernel must fit."""

import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from pathlib import Path

from ..encodings.verdict import Verdict
from ..formats.files import write_atomically
from ..ops.specs import merge_specs, spec_text
from ..request.inputs import Input, Subject
from ..request.options import Request
from ..solver.errors import TilesatError
from ..toolchain.iree.compiler import DUMP_PHASE, CompileError
from ..toolchain.iree.parts import executables_of, host_of
from ..toolchain.iree.runner.outcomes import Outcome
from ..toolchain.iree.workshop import Workshop
from .choice import Trial
from .dispatches import Dispatch, Option, Owner, has_same_config, verdict_on
from .model import Model, read_dump, spec_file


def written(chosen: Mapping[Dispatch, Option]) -> dict[Dispatch, Option]:
    """Those of the choices that need a matcher."""
    return {
        each: option
        for each, option in chosen.items()
        if option is not each.current or each.owner is Owner.DUMP
    }


def spec_for(
    chosen: Mapping[Dispatch, Option], model: Model, start: Input | None, *, by_name: bool = False
) -> str:
    configs = [(each.subject, option.config) for each, option in written(chosen).items() if option.config]
    spec = spec_text(configs, model.dump.subjects, by_name=by_name)
    if start is None:
        return spec
    return merge_specs(spec, start) if configs else merge_specs(start)


class IreeBuilder:
    """Dumps the model with its spec, by the real command, and compiles each distinct dispatch to the end."""

    def __init__(
        self, model: Model, request: Request, start: Input | None, workshop: Workshop, output: Path | None
    ) -> None:
        self._model, self._request, self._start = model, request, start
        self._workshop, self._output = workshop, output
        self._by_name = False
        self.reproducers: set[Path] = set()

    def spec(self, chosen: Mapping[Dispatch, Option]) -> str:
        return spec_for(chosen, self._model, self._start, by_name=self._by_name)

    def failures(
        self, chosen: Mapping[Dispatch, Option], only: Collection[Dispatch] | None = None
    ) -> dict[Dispatch, Trial]:
        with spec_file(self.spec(chosen), self._output) as spec:
            try:
                names = None if only is None else {each.name for each in only}
                dump = read_dump(self._model.dump_with(spec, self._workshop, names))
            except CompileError:
                # One refused config stops the whole dump, so each is put to the compiler alone.
                suspects = [
                    each for each in only or chosen if each in written(chosen) or each.owner is Owner.START
                ]
                if refused := self._refused_alone(suspects, spec):
                    return refused
                raise
        found = {each.name: each for each in dump.subjects}
        wanted = {each: chosen[each] for each in only or chosen}
        missed = [each for each in wanted if not _has_its_config(each, wanted[each], found.get(each.name))]
        if missed and not self._by_name:  # a matcher that goes by shape has taken too much, or too little
            self._by_name = True
            return self.failures(chosen, only)
        for each in missed:
            if each not in written(chosen):
                raise TilesatError(
                    f"under the spec, {each.name} loses {each.owner}, so the spec is not written. Does a "
                    "--flag or the program bring another tuning spec? Give that with --start"
                )
        failures = {each: Trial(Outcome.NOT_APPLIED, "IREE drops the config") for each in missed}
        for each in written(wanted).keys() - failures.keys():
            verdict = verdict_on(found[each.name], dump, self._request)
            if wanted[each] is not each.current and verdict.verdict is Verdict.INVALID:
                failures[each] = Trial(Outcome.INVALID, verdict.violations[0].message)
        doubtful = {each.name for each in wanted if wanted[each] is each.current and each.verdict.violations}
        compiled = self.compile_each(dump, (each.name for each in wanted if each not in failures), doubtful)
        for each in wanted:
            trial = compiled.get(each.name)
            was_valid = wanted[each].configuration is not None or each.verdict.verdict is Verdict.VALID
            if trial and trial.outcome.is_failure and was_valid:
                self._keep_reproducer(dump, each.name, trial)
            if trial and trial.outcome.is_undecided and wanted[each] is each.current:
                raise TilesatError(
                    f"{each.name} could not be compiled, so nothing is written: {trial.detail}"
                )
            if trial and each not in failures:
                # A candidate that gets the compiler killed twice has probably filled the memory.
                failures[each] = (
                    Trial(Outcome.COMPILER_CRASH, trial.detail) if trial.outcome.is_undecided else trial
                )
        return failures

    def compile_each(
        self, dump: Input, names: Iterable[str] | None = None, doubtful: Set[str] = frozenset()
    ) -> dict[str, Trial]:
        """By name, the dispatches of a dump that do not compile or do not fit the device."""
        assert dump.document
        wanted, users = None if names is None else set(names), dict[str, list[str]]()
        for each in executables_of(dump.document):
            if wanted is None or wanted.intersection(each.dispatches):
                users.setdefault(each.text, []).extend(each.dispatches)
        alone = [text for text, names in users.items() if not doubtful.isdisjoint(names)]
        failing = self._workshop.failing(list(users), self._model.all_flags, self._model.target, alone)
        return {
            name: Trial(Outcome(record["outcome"]), record["detail"])
            for text, record in failing.items()
            for name in users[text]
        }

    def check_host(self, spec: str) -> None:
        """Fail if the program around the kernels does not build."""
        program, flags = self._model.program.content, self._model.all_flags
        if not isinstance(program, Path):
            return
        if self._workshop.host(host_of(self._model.document), flags)["outcome"] != Outcome.COMPILES:
            # The empty kernels may be to blame, so the real command decides.
            with spec_file(spec, self._output) as path:
                self._workshop.module(program, [*flags, self._model.spec_flag(path)])

    def _keep_reproducer(self, dump: Input, name: str, trial: Trial) -> None:
        """Where the compiler refuses what the formulas accepted, a rule is missing."""
        assert dump.document
        text = next(each.text for each in executables_of(dump.document) if name in each.dispatches)
        flags = [*self._model.all_flags, f"--compile-from={DUMP_PHASE}"]
        path = (
            self._workshop.folder.path / "disagreements" / f"refused-{self._workshop.key(text, flags)}.mlir"
        )
        lines = [
            f"tilesat says, for {self._model.target.name}: valid",
            f"IREE {self._workshop.version}, on {name}: {trial}",
            shlex.join(["iree-compile", *flags, path.name, "-o", "module.vmfb"]),
        ]
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            write_atomically(path, "".join(f"// {' '.join(line.split())}\n" for line in lines) + text)
        self.reproducers.add(path)

    def _refused_alone(self, dispatches: Sequence[Dispatch], spec: Path) -> dict[Dispatch, Trial]:
        def findings(dispatch: Dispatch) -> list[Trial]:
            try:
                self._model.dump_with(spec, self._workshop, {dispatch.name})
            except CompileError as error:
                if error.is_about_the_spec:
                    raise
                return [Trial(Outcome.COMPILE_ERROR, error.detail)]
            return []

        return dict(self._workshop.ask(dispatches, findings, "confirm"))


def _has_its_config(dispatch: Dispatch, option: Option, found: Subject | None) -> bool:
    if found is None:
        return False
    if option is dispatch.default:
        return has_same_config(found, dispatch.subject)
    return found.config == option.config
