"""Tuning specs: writing one, and finding what its matchers do to a model."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from textwrap import indent
from typing import TYPE_CHECKING, NamedTuple

import attrs

from ...encodings.config import Config
from ...encodings.op import Op
from ...solver.errors import TilesatError, UnsupportedError
from ..op_name import op_name
from .config import compilation_info
from .context import context_text
from .entry import Entry
from .folding import as_dispatched
from .matcher import group_sizes, kind_of
from .module import indexing_maps

if TYPE_CHECKING:
    from .document import Document

APPLIED = "__tuning_spec_applied__"
_OP, _PARAM = "!transform.any_op", "!transform.any_param"
_HEADER = """\
// Apply with iree-compile --iree-codegen-transform-dialect-library=FILE.
// IREE 3.14 reads --iree-codegen-tuning-spec-path=FILE for HIP only, and ignores it for Vulkan and CUDA.
"""


def write_spec(configured: Sequence[tuple[Entry | Op, Config]]) -> str:
    """A transform-dialect spec that gives each op its config."""
    configs: dict[Op, tuple[Op, Config]] = {}
    for subject, config in configured:
        written, op = subject if isinstance(subject, Op) else subject.op, dispatched_op(subject)
        if written is None or written.loops != op.loops:
            raise TilesatError(
                f"{op_name(written or op)}: IREE turns this op into {op_name(op)} before it reads a spec, so "
                "this config would not fit. Start from the dump of "
                "`iree-compile --compile-to=executable-configurations`"
            )
        # A matcher sees the op alone.
        if configs.setdefault(attrs.evolve(op, accumulates=False, epilogue=None), (op, config))[1] != config:
            raise TilesatError(
                f"{op_name(op)}: a spec holds one config for a shape, and this one occurs with two: "
                "choose an op with --op"
            )
    names = [f"@match_{at}_{op_name(op)}" for at, op in enumerate(configs)]
    matchers = "".join(_matcher(name, *pair) for name, pair in zip(names, configs.values(), strict=True))
    pairs = ",\n".join(f"    {name} -> @apply_config" for name in names)
    body = f"""\
transform.named_sequence @apply_config(%op: {_OP} {{transform.readonly}},
                                       %config: {_PARAM} {{transform.readonly}}) {{
  transform.annotate %op "compilation_info" = %config : {_OP}, {_PARAM}
  // A spec that matches nothing is no error to IREE: look for this mark in the dump.
  transform.annotate %op "{APPLIED}" : {_OP}
  transform.yield
}}

{matchers}transform.named_sequence @__kernel_config(%function: {_OP} {{transform.consumed}}) -> {_OP}
    attributes {{iree_codegen.tuning_spec_entrypoint}} {{
  %result = transform.foreach_match in %function
{pairs}
    : ({_OP}) -> {_OP}
  transform.yield %result : {_OP}
}}
"""
    flags = "iree_codegen.tuning_spec_with_default_entrypoint, transform.with_named_sequence"
    return f"{_HEADER}module @tilesat_spec attributes {{{flags}}} {{\n{indent(body, '  ')}}}\n"


def dispatched_op(subject: Entry | Op) -> Op:
    """The op as a spec will see it. List its configs, not those of the op as written, to make specs."""
    if isinstance(subject, Op):
        return as_dispatched(subject)
    if subject.op is None:
        raise UnsupportedError(f"{subject.name}: {subject.unsupported}")
    return as_dispatched(subject.op, generic="generic" in subject.scope.source[subject.span])


def _matcher(name: str, op: Op, config: Config) -> str:
    """It does not ask for has_no_lowering_config, so that a repair replaces the op's inline config."""
    lines = "\n".join(_conditions(op))
    return f"""\
transform.named_sequence {name}(%op: {_OP} {{transform.readonly}})
    -> ({_OP}, {_PARAM}){context_text(op)} {{
{indent(lines, "  ")}
  %config = transform.param.constant {compilation_info(config)} -> {_PARAM}
  transform.yield %op, %config : {_OP}, {_PARAM}
}}

"""


def _conditions(op: Op) -> Iterator[str]:
    if not (kind := kind_of(op)):
        raise TilesatError(f"{op_name(op)}: IREE has no matcher for a stride without a window")
    groups = group_sizes(op)
    yield f"{', '.join(f'%{group}' for group in groups)} = transform.iree.match.{kind} %op,"
    yield f"  lhs_type = {op.lhs.element}, rhs_type = {op.rhs.element}, output_type = {op.out.element},"
    yield f"  {indexing_maps(range(len(op.loops)), (op.lhs, op.rhs, op.out))}"
    yield f"  : {_OP} -> !transform.param<i64>"
    for group, sizes in groups.items():
        yield f"transform.iree.match.dims_equal %{group}, {list(sizes)} : !transform.param<i64>"


class Audit(NamedTuple):
    """What becomes of one matcher."""

    entry: Entry
    applies_to: tuple[Entry, ...]  # the models' ops that it surely configures
    rule: str | None = None  # matcher-unused, matcher-hidden or matcher-matches-nothing
    message: str | None = None


def audit(spec: Document, models: Sequence[Document] = ()) -> list[Audit]:
    """Each matcher of the spec, in the order of its entries. Models may be programs or dumps."""
    ops: dict[Op, list[Entry]] = {}
    unread = 0
    for entry in (entry for model in models for entry in model.entries if not entry.matcher):
        try:
            ops.setdefault(dispatched_op(entry), []).append(entry)
        except UnsupportedError:
            unread += 1
    matchers = {entry: entry.matcher for entry in spec.entries if entry.matcher}
    # A matcher with conditions that are not modelled may or may not take an op, so it hides none.
    sure = sorted(
        (entry for entry, matcher in matchers.items() if matcher.rank is not None and not matcher.unknown),
        key=lambda entry: matchers[entry].rank or 0,
    )
    taken: dict[Op, Entry | None] = {}

    def first(op: Op) -> Entry | None:
        if op not in taken:
            taken[op] = next((entry for entry in sure if matchers[entry].admits(op)), None)
        return taken[op]

    def one(entry: Entry) -> Audit:
        matcher = matchers[entry]
        if matcher.rank is None:
            return Audit(entry, (), "matcher-unused", "no transform.foreach_match lists it, so it never runs")
        if matcher.elements is None:  # of attention, or the like
            return Audit(entry, ())
        if not matcher.takes_generic:
            cause = f"it asks for {matcher.names[0]}, but IREE 3.14 turns named ops into linalg.generic first"
            return Audit(entry, (), "matcher-matches-nothing", cause)
        admitted = [op for op in ops if matcher.admits(op)]
        winners = [first(op) for op in admitted or ([entry.op] if entry.op else [])]
        earlier = [w for w in winners if w and (matchers[w].rank or 0) < matcher.rank]
        if winners and len(earlier) == len(winners):
            names = ", ".join(dict.fromkeys(f"@{winner.name}" for winner in earlier))
            return Audit(
                entry, (), "matcher-hidden", f"{names} comes first, and takes every op that it matches"
            )
        if models and not admitted:
            rest = f" (of {unread} that are not modelled, none was compared)" * bool(unread)
            sources = ", ".join(model.source for model in models)
            return Audit(entry, (), "matcher-matches-nothing", f"it matches no op of {sources}{rest}")
        return Audit(entry, tuple(each for op in admitted if first(op) is entry for each in ops[op]))

    return [one(entry) for entry in matchers]
