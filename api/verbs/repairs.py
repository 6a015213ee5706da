"""Nearest valid configs, put back into MLIR."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from ..encodings.config import Config
from ..encodings.kernels.kernel import Kernel
from ..encodings.kernels.rewrites import USE_THE_DUMP
from ..encodings.verdict import Verdict, judge
from ..formats.op_name import op_name
from ..reports import Explanation
from ..request.inputs import Input, Subject
from ..request.options import Request
from ..request.specs import as_spec_sees, looks_alike
from ..solver.errors import TilesatError

if TYPE_CHECKING:
    from ..formats.mlir.specs.writing import Selector

SPLIT = "\n// -----\n\n"


def fixed_text(loaded: Input, results: Iterable[Explanation]) -> str:
    """The file with each invalid config replaced, and every other byte kept."""
    from ..formats.mlir.documents.rewrite import replace_configs

    if loaded.document is None:
        raise TilesatError(f"{loaded.source}: only an MLIR file can be fixed")
    places = {entry: at for at, entry in enumerate(loaded.document.entries)}
    invalid = (result for result in results if result.verdict is Verdict.INVALID)
    repairs = {at: entry.config for entry, at in places.items() if entry.older and entry.config}
    repairs |= {places[s.entry]: config for s, config in _repairs(invalid) if s.entry and s.config}
    return replace_configs(loaded.document, repairs)


def repairs_text(results: Sequence[Explanation], form: str) -> str:
    repairs = list(_repairs(results))
    if form != "spec":
        return "".join(modules(repairs))
    tiled = [_for_a_spec(result) for result in results if result.nearest and result.nearest._config]
    others = [
        subject for site in {result._site.input: None for result in results} for subject in site.subjects
    ]
    return (
        spec_text([(s, config) for s, (_, config) in zip(tiled, repairs, strict=True)], others)
        if repairs
        else ""
    )


def _for_a_spec(result: Explanation) -> Subject:
    """Its subject as a spec sees it, if the repair fits that and every op that a spec cannot tell from it."""
    site = result._site
    if site.subject.op is None or site.subject.op.dispatched or result.nearest is None:
        return site.subject
    request = Request(targets=site.targets)
    seen = as_spec_sees(site.input, site.subject, request)
    if seen.op and seen.op.loops != site.subject.op.loops:
        raise TilesatError(
            f"{op_name(site.subject.op)}: IREE turns this op into {op_name(seen.op)} before it reads a "
            "spec, so "
            f"this config would not fit: {USE_THE_DUMP}"
        )
    for name, sibling in seen.siblings:
        if (
            result.nearest._config
            and judge(sibling, site.targets, result.nearest._config).verdict is not Verdict.VALID
        ):
            raise TilesatError(
                f"a spec for {site.subject.name} would also take {name}, and is not valid there: "
                f"{USE_THE_DUMP}"
            )
    return seen


def spec_text(configured: Sequence[tuple[Subject, Config]], others: Sequence[Subject] = ()) -> str:
    """A spec for these ops. In a dump, it leaves alone those of the `others` that look the same."""
    from ..formats.mlir.specs.writing import Choice, write_spec

    return write_spec(
        [
            Choice(subject.op, config, _selector(subject, subject.op, others))
            for subject, config in configured
            if subject.op
        ]
    )


def _selector(subject: Subject, op: Kernel, others: Sequence[Subject]) -> Selector | None:
    """None where the op's shape is enough, so that the spec also fits the next version of the model."""
    from ..formats.mlir.specs.matcher import kind_of
    from ..formats.mlir.specs.writing import Selector

    dispatch = subject.entry.dispatch if subject.entry else None
    twins = any(other.op and other is not subject and looks_alike(op, other.op) for other in others)
    if dispatch is None or (len(op.contractions) == 1 and kind_of(op) and not twins):
        return None
    alike = [each for each in dispatch.flow.operations if each.name == dispatch.main.name]
    return Selector(
        dispatch.name,
        dispatch.main.name,
        alike.index(dispatch.main),
        len(alike),
        tuple(map(alike.index, dispatch.companions)),
    )


def modules(configured: Iterable[tuple[Subject, Config]]) -> Iterator[str]:
    """A function per config, each fit for iree-compile, between MLIR's split markers."""
    from ..formats.mlir.kernels.module import module_text

    for at, (subject, config) in enumerate(configured):
        if subject.op:
            yield SPLIT * bool(at) + module_text(subject.op, config)


def _repairs(results: Iterable[Explanation]) -> Iterator[tuple[Subject, Config]]:
    for result in results:
        if result.nearest and result.nearest._config:
            yield result._site.subject, result.nearest._config
