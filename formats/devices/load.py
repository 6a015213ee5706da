"""A target from whatever a user has: a name, a triple, an attribute or a file."""

import os
import re
from pathlib import Path

import attrs

from ...solver.errors import TilesatError
from ...targets.builtin import TargetNameError
from ...targets.target import Target
from ...targets.triples import named_target
from ..files import read_text
from .mlir_file import looks_like_mlir, read_mlir_target
from .profiles import read_profiles
from .toml_file import read_toml
from .values import label
from .vulkaninfo import looks_like_vulkaninfo, read_vulkaninfo


def load_target(text_or_path: str | os.PathLike[str], *, device: str | None = None) -> Target:
    """`device` picks one in a file that holds several, and so does PATH#DEVICE.

    A built-in name wins over a file of that name, which can be given as ./NAME.
    """
    given = os.fspath(text_or_path)
    if re.match(r"\s*#[\w.]+\s*[<=]", given):
        return read_mlir_target(given, "--target", device)
    path, _, part = given.rpartition("#")
    if path and not os.path.exists(given) and os.path.exists(path):  # noqa: PTH110 (Path.exists can raise)
        return _from_file(path, part)
    if isinstance(text_or_path, str) and given != "-" and not re.search(r"[/\\.]", given):
        try:
            return named_target(given)
        except TargetNameError as error:
            if not os.path.isfile(given):  # noqa: PTH113
                raise TilesatError(str(error)) from None
    return _from_file(given, device)


def _from_file(name: str, device: str | None) -> Target:
    path = Path(name)
    content = read_text(name).removeprefix("\ufeff")
    suffix = path.suffix.lower()
    if not content.strip():
        raise TilesatError(f"{name}: the file is empty")
    if suffix == ".toml" or re.search(r"^(version|extends)[ \t]*=", content, re.MULTILINE):
        return read_toml(content, path)
    if looks_like_vulkaninfo(content):
        return read_vulkaninfo(content, name, device)
    if re.match(r'\s*(\{\s*("|\}|$)|\[)', content) or (suffix == ".json" and not looks_like_mlir(content)):
        return read_profiles(content, path, device)
    if suffix == ".mlir" or looks_like_mlir(content):
        target = read_mlir_target(content, name, device)
        nameless = target.name.startswith("#") and name != "-"
        return attrs.evolve(target, name=label(path.name) if nameless else target.name, source=name)
    raise TilesatError(
        f"{name}: not a device description. tilesat reads vulkaninfo's text and JSON, Vulkan profiles, "
        "MLIR with a target attribute, and its own TOML"
    )
