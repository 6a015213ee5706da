"""SPIR-V's capabilities: their names, what each implies, and what a module needs in order to declare one."""

import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import attrs

Version: TypeAlias = tuple[int, int]

# MLIR prints this capability under its older name, so a target lists it under both.
MLIR_SPELLINGS = {"UniformAndStorageBuffer16BitAccess": "StorageUniform16"}


@attrs.frozen
class Capability:
    name: str
    implies: tuple[str, ...]
    version: Version | None  # since which it is core; None if only an extension offers it
    extensions: tuple[str, ...]  # any one of which offers it


@cache
def _grammar() -> Any:
    return json.loads((Path(__file__).parent / "khronos/spirv.json").read_bytes())


def capability_names() -> frozenset[str]:
    """Every name in the grammar, older spellings included."""
    return frozenset(_grammar()["capabilities"]) | frozenset(_grammar()["aliases"])


def extension_names() -> frozenset[str]:
    return frozenset(_grammar()["extensions"])


def capability(name: str) -> Capability:
    name = _grammar()["aliases"].get(name, name)
    row = _grammar()["capabilities"].get(name, {})
    major, _, minor = row.get("version", "").partition(".")
    return Capability(
        name,
        tuple(row.get("implies", ())),
        (int(major), int(minor)) if major else None,
        tuple(row.get("extensions", ())),
    )


def with_implied(names: Iterable[str]) -> frozenset[str]:
    """These capabilities and all that they imply, transitively, each under today's name."""
    found: set[str] = set()
    pending = list(names)
    while pending:
        entry = capability(pending.pop())
        if entry.name not in found:
            found.add(entry.name)
            pending += entry.implies
    return frozenset(found | {MLIR_SPELLINGS[name] for name in found & MLIR_SPELLINGS.keys()})


def without(capabilities: Iterable[str], removed: Iterable[str]) -> frozenset[str]:
    """Those that imply a removed capability go too, since they would bring it back."""
    gone = {capability(name).name for name in removed}
    return frozenset(name for name in capabilities if not with_implied([name]) & gone)
