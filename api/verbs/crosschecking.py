"""Do the verdicts hold, against the real compiler and a real device?"""

import os
import random
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs

from ..crosscheck import sampling
from ..crosscheck.report import CrossCheck, collect
from ..crosscheck.reproducers import write_reproducers
from ..encodings.config import Config
from ..encodings.kernels.kernel import Kernel
from ..encodings.verdict import encoding_of, missing_facts
from ..formats.op_name import op_name
from ..request.inputs import Input, Subject, as_input
from ..request.models import model_of, models_of, pinned
from ..request.options import Request
from ..solver.errors import TilesatError, UnsupportedError
from ..solver.listing.space import list_space
from ..targets.target import Target
from ..toolchain.campaign import Campaign
from ..toolchain.cases import Case, recorded_cases
from ..toolchain.compiler import find_compiler
from ..toolchain.runner.folder import Folder
from .verifying import own_candidate

Source = Input | str | os.PathLike[str]


def cross_check(
    given: Source | Iterable[Source] = (),
    *,
    sample: int | None = None,
    near_misses: int | None = None,
    seed: int = 0,
    each_target: bool = False,
    run: bool | str = False,
    portable: bool = False,
    folder: str | os.PathLike[str] = "tilesat-crosscheck",
    executor: Executor | None = None,
    jobs: int | None = None,
    timeout: float = 60,
    progress: bool = False,
    **options: Any,
) -> CrossCheck:
    """Compile configs with IREE, and report where tilesat's verdicts disagree with what happens.

    The configs are those in `given`. Where it has none, or `sample` is given, they are drawn from the
    space of each op: `sample` valid ones (20) and `near_misses` invalid ones (a quarter as many). With no
    input, they are all those in `folder`, which keeps every result, so that no work is done twice.

    `run` also runs them: True on the first device of each target's API, or on one such as "cuda://1".
    `portable` prepares the folder for running on another machine. Compiles go to `executor`, if given.
    `timeout` is in seconds, for each compile and each run. The other options are those of `verify`;
    with `each_target`, several targets are sampled one by one rather than for what is valid on all.
    """
    for name, number, least in (("sample", sample, 0), ("near_misses", near_misses, 0), ("jobs", jobs, 1)):
        if number is not None and (not isinstance(number, int) or number < least):
            raise TilesatError(f"{name} is a whole number, at least {least}, not {number!r}")
    if not 0 < timeout <= 86400:
        raise TilesatError(f"timeout is a positive number of seconds, up to a day, not {timeout}")
    version, request, place = find_compiler()[1], Request.of(**options), Folder(Path(folder))
    inputs = [as_input(each) for each in ([given] if isinstance(given, Input | str | os.PathLike) else given)]
    selection = _Selection(sample, near_misses, seed)
    if inputs:
        apart = [attrs.evolve(request, targets=(target,)) for target in request.targets if each_target]
        found = (case for each in inputs for one in apart or [request] for case in selection.cases(each, one))
        cases: dict[str, Case] = {}
        for case in found:
            cases.setdefault(case.key(version), case)
    elif sample is None and near_misses is None and not (request.knobs or request.where or request.op):
        cases = _recorded(place, version, request)
    else:
        raise TilesatError("give an input to take configs from: without one, those in the folder are judged")
    if not cases:
        raise UnsupportedError(
            "".join(["there is no config to check", *(f"\n  {n}" for n in selection.notices)])
        )
    campaign = Campaign(place, version, executor, jobs or os.cpu_count() or 1, timeout, progress)
    campaign.perform(cases, run=run, portable=portable)
    results = collect(cases, place, request.allow)
    return CrossCheck(
        results=results,
        compiler=version,
        folder=place.path,
        reproducers=write_reproducers(results, place, version),
        notices=tuple(dict.fromkeys(selection.notices)),
    )


def _recorded(folder: Folder, version: str, request: Request) -> dict[str, Case]:
    cases = recorded_cases(folder, version)
    if not cases:
        raise TilesatError(f"give an input, or the folder of an earlier run: {folder.path} holds no results")
    for case in cases.values():
        if case.config and request.allow:
            with suppress(UnsupportedError):  # building the model refuses an --allow that names no rule
                model_of(encoding_of(case.op, (case.target,), case.config), request)
    targets = {target.name for target in request.targets}
    return {
        key: case
        for key, case in cases.items()
        if case.config
        and request.pipeline in (None, case.config.pipeline)
        and (not targets or case.target.name in targets)
    }


@attrs.frozen
class _Selection:
    """Which configs of an input to try."""

    sample: int | None
    near_misses: int | None
    seed: int
    notices: list[str] = attrs.field(factory=list)

    def cases(self, loaded: Input, request: Request) -> Iterator[Case]:
        subjects = request.subjects_of(loaded)
        if not subjects or any(subject.problem for subject in subjects):
            raise TilesatError(f"{loaded.source}: it has no matmul, convolution or dispatch to compile")
        own = self.sample is None and any(subject.config for subject in subjects)
        valid = 0 if own else 20 if self.sample is None else self.sample
        invalid = valid // 4 if self.near_misses is None else self.near_misses
        for subject in subjects:
            line = f":{loaded.position(subject.entry.span.start)[0]}" if subject.entry else ""
            place = loaded.source + line
            try:
                if subject.op is None or subject.unsupported:
                    raise UnsupportedError(subject.unsupported)
                if own and subject.config is None:
                    continue
                targets = _compilable(request.targets_of(loaded, subject))
                if own:
                    config, formed = _own_config(loaded, subject, request), subject.op.dispatched
                    yield from (
                        Case(subject.op, each, config, origin=place, formed=formed) for each in targets
                    )
                if valid or invalid:
                    listings = self._listings(loaded, subject, request, place)
                    yield from self._drawn(subject.op, targets, listings, valid, invalid)
            except UnsupportedError as error:
                self.notices.append(f"{place} is left out: {error}")

    def _listings(
        self, loaded: Input, subject: Subject, request: Request, place: str
    ) -> list[sampling.Listing]:
        listings = []
        for model in models_of(loaded, subject, request):
            problem = pinned(model.problem, model.given)
            if missing := missing_facts(problem):
                self.notices.append(
                    f"{place}: {model.pipeline} is left out, as its space is unknown: {missing}"
                )
            elif model.encoding and (space := list_space(problem)):
                listings.append((model.encoding, problem, space))
        if not listings:
            names = " and ".join(target.name for target in request.targets_of(loaded, subject))
            raise UnsupportedError(f"no config is known to be valid on {names}; `tilesat explain` says why")
        return listings

    def _drawn(
        self,
        op: Kernel,
        targets: tuple[Target, ...],
        listings: list[sampling.Listing],
        valid: int,
        invalid: int,
    ) -> Iterator[Case]:
        # IREE would fold such loops away, and drop the config with them.
        formed = op.dispatched or any(loop.size == 1 for loop in op.loops)
        for origin, pick, count in (
            ("sample", sampling.sample, valid),
            ("near miss", sampling.near_misses, invalid),
        ):
            # Seeded per space, so that adding an input or a target leaves the others' samples as they were.
            draw = random.Random(f"{self.seed} {op_name(op)} {[target.name for target in targets]}")
            for config in pick(listings, count, draw):
                yield from (Case(op, target, config, origin=origin, formed=formed) for target in targets)


def _compilable(targets: tuple[Target, ...]) -> tuple[Target, ...]:
    for target in targets:
        if target.api == "webgpu":
            raise UnsupportedError(f"IREE's packages have no WebGPU backend, which {target.name} needs")
        if target.api in ("cuda", "hip") and target.architecture is None:
            raise UnsupportedError(f"{target.name} names no architecture that IREE can compile for")
    return targets


def _own_config(loaded: Input, subject: Subject, request: Request) -> Config | None:
    """As written, mistakes and settings that tilesat does not model included, unless knobs are set."""
    try:
        candidate = own_candidate(loaded, subject, request)
    except UnsupportedError:
        if request.knobs:
            raise
        return subject.config
    return candidate.model.config(candidate.values) if candidate and request.knobs else subject.config
