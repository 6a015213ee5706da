"""What users bring: an MLIR file, an op's name, formulas, or a program that launches Triton kernels."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import attrs
import z3

from ..encodings.iree.config import Config
from ..encodings.iree.pipelines import names_removed_pipeline
from ..encodings.iree.release import IREE
from ..encodings.kernels.kernel import Kernel
from ..encodings.verdict import Violation
from ..formats.files import read_text
from ..formats.op_name import looks_like_op_name, parse_op_name
from ..solver.errors import TilesatError
from ..solver.formulas import problem_from_formulas
from ..solver.problem import Problem
from ..targets.target import Target
from .file_rules import BYTE_ORDER_MARK, OLDER_SPELLING, REMOVED_PIPELINE, REPLACED_OP, broken

if TYPE_CHECKING:
    from ..encodings.triton.launch import Recorded
    from ..formats.mlir.documents.document import Document, Entry
    from .programs import Program


@attrs.frozen(eq=False, kw_only=True)
class Subject:
    """One thing to ask about: an op, or a problem that someone else wrote."""

    name: str | None = None
    op: Kernel | None = None
    config: Config | None = None
    target: Target | None = None
    unsupported: str | None = None
    problem: Problem | None = None
    entry: Entry | None = None
    warnings: tuple[Violation, ...] = ()  # about its place in the file, whatever its config
    # Errors of the file, such as an outdated matcher. They make it invalid even where no pipeline can judge.
    faults: tuple[Violation, ...] = ()
    siblings: tuple[tuple[str, Kernel], ...] = ()  # by name, the other ops on which its config must be valid

    @property
    def configured(self) -> bool:
        return bool(self.config or (self.entry and self.entry.configured))


@attrs.frozen(eq=False, slots=False, repr=False)
class Input:
    """What `load` returns, to pass to `verify`, `explain` or `enumerate_space`."""

    source: str
    subjects: tuple[Subject, ...]
    document: Document | None = None
    # One that launches Triton kernels. Those depend on the target, so they are no subjects.
    program: Program | None = attrs.field(default=None, kw_only=True)
    byte_order_mark: str = ""  # if the file has one; `explain --fix` puts it back
    unchecked: str | None = None  # why it is not known whether IREE can read it, if it is a spec

    def __repr__(self) -> str:
        if self.program:
            return f"<tilesat.Input {self.source}>"
        return f"<tilesat.Input {self.source}: {len(self.subjects)} to ask about>"

    @cached_property
    def calls(self) -> Mapping[str, int]:
        """How often a pass launches each dispatch. It is empty unless a dump has its host program."""
        from ..formats.mlir.documents.calls import calls_per_pass

        return calls_per_pass(self.document) if self.document else {}

    @property
    def advice_to_dump(self) -> str:
        """What to do with a program in which tilesat finds no op, or no config."""
        name = shlex.quote(self.source) if os.path.isfile(self.source) else "FILE"  # noqa: PTH113
        return (
            "IREE forms a program's kernels and their configs as it compiles, so give the dump of\n"
            f"  iree-compile {name} FLAGS --compile-to=executable-configurations -o dump.mlir\n"
            f"with the flags from `tilesat targets TARGET`. `tilesat tune {name}` makes the dump by itself"
        )

    def without_ops(self) -> TilesatError:
        return TilesatError(f"{self.source}: it has no linalg op and no dispatch. {self.advice_to_dump}")

    def position(self, offset: int) -> tuple[int, int]:
        """The line and the column in the file, from 1, of an offset into its document."""
        assert self.document
        return self.document.parts[0].source.position(offset)


Formulas: TypeAlias = z3.BoolRef | z3.Solver | Iterable[z3.BoolRef] | Mapping[str, z3.BoolRef]
Given: TypeAlias = "Input | str | os.PathLike[str] | Formulas | Recorded | Iterable[Recorded]"


def load(path: str | os.PathLike[str], *, stride: int | None = None, iree_constraints: bool = False) -> Input:
    """Read an MLIR, SMT-LIB (.smt2) or Kernel Tuner T1 (.json) file, "-", or an op's name.

    A Python script (.py) is run, once a verb needs its launches of Triton kernels.

    `stride` is that of a convolution given by name. With `iree_constraints`, the rules are those of
    the file's iree_codegen.smt.constraints ops.
    """
    source = os.fspath(path)
    if looks_like_op_name(source) and not os.path.isfile(source):  # noqa: PTH113 (never raises)
        if iree_constraints:
            raise TilesatError(
                f"{source}: IREE's constraints are read from a compiler dump, not an op's name"
            )
        op = parse_op_name(source, stride=1 if stride is None else stride)
        return Input(source, (Subject(op=op),))
    if stride is not None:
        raise TilesatError(f"{source}: a stride goes with an op's name; a file states its own")
    if Path(source).suffix.lower() == ".py" and not iree_constraints:
        if not Path(source).is_file():
            read_text(source)  # it says what is wrong with the path
        from .programs import Program

        return Input(source, (), program=Program.of_script(source))
    return loads(read_text(source), source=source, iree_constraints=iree_constraints)


def loads(text: str, *, source: str = "<text>", iree_constraints: bool = False) -> Input:
    """`load`, from text. `source` names it in results."""
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    text, suffix = text.removeprefix(mark), Path(source).suffix.lower()
    # No MLIR starts as these do, so text without a file name needs no option.
    start = "" if suffix == ".mlir" else text[:4096].lstrip()
    if iree_constraints:
        from ..formats.spaces.iree_constraints import read_iree_constraints

        problems = read_iree_constraints(text, source)
        return Input(source, tuple(Subject(name=name, problem=problem) for name, problem in problems.items()))
    if suffix == ".smt2" or start.startswith(("(", ";")):
        from ..formats.spaces.smtlib import read_smtlib

        return Input(source, (Subject(problem=read_smtlib(text, source)),))
    if suffix == ".json" or re.match(r'\{\s*"', start):
        from ..formats.spaces.t1 import read_t1

        return Input(source, (Subject(problem=read_t1(text, source)),))
    from ..formats.mlir.documents.document import read_mlir
    from .readable import require_readable_configs, require_readable_spec

    document = read_mlir(text, source)
    old = next((each for each in document.entries if each.matcher and _is_unreadable(each)), None)
    subjects, unchecked = [_subject(entry, marked=bool(mark), old=old) for entry in document.entries], None
    if not document.is_spec:
        require_readable_configs(document)
    elif not any(subject.faults for subject in subjects):  # which `explain --fix` must be able to mend
        unchecked = require_readable_spec(document)
    if unchecked:
        subjects = [attrs.evolve(each, unsupported=unchecked) for each in subjects]
    return Input(source, tuple(subjects), document, mark, unchecked)


def _is_unreadable(entry: Entry) -> bool:
    return bool(entry.respelled or (entry.config and names_removed_pipeline(entry.config)))


def _subject(entry: Entry, *, marked: bool, old: Entry | None) -> Subject:
    """`marked` says that the file starts with a byte-order mark. `old` is a matcher that IREE cannot read."""
    return Subject(
        name=entry.name,
        op=entry.op,
        config=entry.config,
        target=entry.target,
        unsupported=entry.unsupported or entry.unread_config,
        entry=entry,
        warnings=tuple(_warnings(entry, marked, old)),
        faults=tuple(_faults(entry)),
    )


def _warnings(entry: Entry, marked: bool, old: Entry | None) -> Iterator[Violation]:
    if entry.respelled:
        yield broken(
            OLDER_SPELLING,
            f"{IREE} cannot read this spelling, which is that of an older release; it skips such a tuning "
            "spec and still exits 0. The verdict is for today's spelling, "
            "which `tilesat explain --fix` writes",
        )
    elif old and not _is_unreadable(entry):
        yield broken(
            OLDER_SPELLING,
            f"@{old.name} is written for an older release, so {IREE} skips the whole spec and still exits 0: "
            "`tilesat explain --fix` brings it up to date",
        )
    if marked and entry.matcher:
        yield broken(
            BYTE_ORDER_MARK,
            "the file starts with a byte-order mark, so IREE skips the whole spec and still exits 0: "
            "save it as UTF-8 without one",
        )


def _faults(entry: Entry) -> Iterator[Violation]:
    config, matcher = entry.config, entry.matcher
    if matcher and config and names_removed_pipeline(config):
        yield broken(
            REMOVED_PIPELINE,
            f"{IREE} has no pipeline {config.pipeline}, and skips the whole spec: "
            "`tilesat explain --fix` replaces it",
        )
    elif matcher and "attention" in (matcher.outdated_name or ""):
        yield broken(
            REPLACED_OP,
            f"it asks for {matcher.outdated_name}, which {IREE} turns into online_attention before a spec "
            "runs, so it takes no op: have `tilesat tune` write one that does",
        )


def as_input(given: Given) -> Input:
    if isinstance(given, Input):
        return given
    if isinstance(given, str | os.PathLike):
        return load(given)
    from ..encodings.triton.launch import Recorded, Recording
    from .programs import Program

    recorded = [given] if isinstance(given, Recorded) else given
    if isinstance(recorded, Recording) or (
        isinstance(recorded, list | tuple)
        and recorded
        and all(isinstance(each, Recorded) for each in recorded)
    ):
        return Input("<launches>", (), program=Program.of_recording(recorded))
    if not isinstance(given, Iterable | z3.Solver | z3.AstVector | z3.BoolRef):
        raise TilesatError(f"expected what load returns, a path, an op's name or z3 formulas, not {given!r}")
    return from_z3(given)


def from_z3(formulas: Formulas, knobs: Iterable[z3.ExprRef | str] | None = None) -> Input:
    """A space from z3 formulas, named by their keys if they come as a mapping.

    Given `knobs`, any other variable is auxiliary: a config is valid if some values of those fit.
    """
    return Input("<formulas>", (Subject(problem=problem_from_formulas(formulas, knobs)),))
