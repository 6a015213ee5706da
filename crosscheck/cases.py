"""A case is one op, one target and one config; its key names everything that a compile depends on."""

import hashlib
import json
import re
from functools import cache

import attrs

from ..encodings.config import Config
from ..encodings.kernels.kernel import Kernel
from ..encodings.kernels.rewrites import with_own_loops
from ..formats.devices.load import load_target
from ..formats.devices.toml_file import write_toml
from ..formats.files import write_atomically
from ..formats.kernel_json import kernel_record, recorded_kernel
from ..formats.mlir.configs.config import compilation_info, parse_compilation_info
from ..formats.mlir.kernels.module import module_text
from ..solver.errors import TilesatError
from ..targets.builtin import builtin_target
from ..targets.flags import compiler_flags
from ..targets.spelling import TargetNameError
from ..targets.target import Target
from ..toolchain.runner.folder import Folder, Record


@attrs.frozen
class Case:
    op: Kernel
    target: Target
    config: Config | None  # None is the control: IREE chooses
    origin: str = attrs.field(kw_only=True)  # "sample", "near miss", "control", or a place in a file
    # Whether the op is compiled inside a formed dispatch, where IREE folds none of its loops away.
    formed: bool = attrs.field(default=False, kw_only=True)

    @property
    def control(self) -> "Case":
        return attrs.evolve(self, config=None, origin="control")

    @property
    def text(self) -> str:
        if not self.formed:
            return module_text(self.op, self.config)
        # IREE's pass that turns f64 into f32 crashes inside a dispatch.
        text = module_text(with_own_loops(self.op), self.config)
        signature, *body, last, end = text.splitlines()
        result = last.partition(" : ")[2]
        lines = [
            signature,
            f"  %dispatch = flow.dispatch.region -> ({result}) {{",
            *(f"  {line}" for line in [*body, last.replace("return", "flow.return", 1)]),
            "  }",
            f"  return %dispatch : {result}",
            end,
        ]
        return "\n".join(lines) + "\n"

    @property
    def flags(self) -> list[str]:
        # An f64 that has reached a dispatch was spared IREE's default.
        spared = self.op.dispatched and re.search(r"f64\b", module_text(self.op))
        return compiler_flags(self.target) + (["--iree-input-demote-f64-to-f32=false"] if spared else [])

    def key(self, version: str) -> str:
        return _digest(json.dumps([self.text, self.flags, self.target.name, version]))


def case_record(case: Case, version: str, folder: Folder) -> Record:
    """The case as the runner and `recorded_cases` read it."""
    return {
        "control": case.control.key(version),
        "compiler": version,
        "origin": case.origin,
        "target": case.target.name,
        "target_file": saved_target(case.target, folder),
        "api": case.target.api,
        "op": kernel_record(case.op),
        "formed": case.formed,
        "compilation_info": compilation_info(case.config) if case.config else None,
    }


def recorded_cases(folder: Folder, version: str) -> dict[str, Case]:
    """By key, the configs that this version of IREE has compiled into the folder."""

    @cache
    def target(name: str, file: str | None) -> Target:
        return load_target(folder.path / file if file else name)

    try:
        return {
            key: Case(
                recorded_kernel(record["op"]),
                target(record["target"], record["target_file"]),
                parse_compilation_info(record["compilation_info"]),
                origin=record["origin"],
                formed=record["formed"],
            )
            for key, record in folder.compiles.read().items()
            if record.get("compiler") == version and record["compilation_info"]
        }
    except (KeyError, ValueError) as error:
        raise TilesatError(f"{folder.compiles.path} has a record that is damaged: {error!r}") from None


def saved_target(target: Target, folder: Folder) -> str | None:
    """The name of its file in the folder, unless it is built in."""
    try:
        if builtin_target(target.name) == target:
            return None
    except TargetNameError:
        pass
    text = write_toml(target)
    name = f"target-{_digest(text)}.toml"
    if not (folder.path / name).exists():
        write_atomically(folder.path / name, text)
    return name


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
