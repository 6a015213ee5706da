"""Generate the two tables in targets/khronos/ from Khronos's machine-readable registries.

    python scripts/khronos_tables.py SPIRV-Headers/include/spirv/unified1/spirv.core.grammar.json \
        Vulkan-Docs/xml/vk.xml
"""

import argparse
import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

TARGETS = Path(__file__).resolve().parent.parent / "targets/khronos"


def spirv_table(grammar: dict[str, Any]) -> dict[str, Any]:
    """For each capability: what it implies, the version that made it core, and its extensions."""
    (kind,) = (kind for kind in grammar["operand_kinds"] if kind["kind"] == "Capability")
    capabilities = {}
    for entry in kind["enumerants"]:
        if "lastVersion" in entry:
            raise SystemExit(f"{entry['enumerant']} has a last version: teach availability.py about those")
        row = {
            "implies": entry.get("capabilities"),
            "version": entry.get("version", "None").replace("None", ""),
            "extensions": entry.get("extensions"),
        }
        capabilities[entry["enumerant"]] = {key: value for key, value in row.items() if value}
    entries = grammar["instructions"] + [e for k in grammar["operand_kinds"] for e in k.get("enumerants", ())]
    return {
        "source": "SPIR-V {major_version}.{minor_version} revision {revision}, ".format(**grammar)
        + "spirv.core.grammar.json of KhronosGroup/SPIRV-Headers",
        "capabilities": capabilities,
        "aliases": {alias: e["enumerant"] for e in kind["enumerants"] for alias in e.get("aliases", ())},
        "extensions": sorted({name for entry in entries for name in entry.get("extensions", ())}),
    }


def vulkan_table(registry: ElementTree.Element) -> dict[str, Any]:
    """What enables each SPIR-V capability and extension: any one alternative, with all the names in it."""
    rows = registry.findall("spirvcapabilities/spirvcapability")
    core = {
        enable.get("feature") for row in rows for enable in row if "VK_VERSION" in enable.get("requires", "")
    }

    def alternatives(row: ElementTree.Element) -> list[list[str]]:
        found = []
        for enable in row:
            feature = enable.get("feature")
            if feature and feature not in core:
                # Extensions reuse feature names (cooperativeMatrix), so the extension tells them apart.
                found += [[feature, extension] for extension in enable.attrib["requires"].split(",")]
            elif enable.get("property"):
                value = enable.attrib["value"]
                found.append([enable.attrib["member"] if value == "VK_TRUE" else value])
            else:
                found.append([feature or enable.get("version") or enable.attrib["extension"]])
        return [list(names) for names in dict.fromkeys(map(tuple, found))]

    capabilities = {row.attrib["name"]: alternatives(row) for row in rows}
    relevant = {name for ways in capabilities.values() for names in ways for name in names}
    return {
        "source": f"Vulkan {_header_version(registry)}, vk.xml of KhronosGroup/Vulkan-Docs",
        "capabilities": capabilities,
        "extensions": {
            row.attrib["name"]: alternatives(row)
            for row in registry.findall("spirvextensions/spirvextension")
        },
        "required_features": _required_features(registry, relevant),
    }


def _required_features(registry: ElementTree.Element, relevant: set[str]) -> dict[str, list[str]]:
    """The features that every device with a given version or extension must have."""
    required: dict[str, set[str]] = defaultdict(set)
    for owner in [*registry.findall("feature"), *registry.findall("extensions/extension")]:
        if "vulkan" not in (owner.get("api") or owner.attrib["supported"]).split(","):
            continue
        # The registry splits each version into parts, such as VK_COMPUTE_VERSION_1_1.
        name = re.sub(r"VK_[A-Z]+_VERSION", "VK_VERSION", owner.attrib["name"])
        for block in owner.findall("require"):
            if not block.get("depends") and block.get("api", "vulkan") == "vulkan":
                required[name] |= {feature.attrib["name"] for feature in block.findall("feature")} & relevant
    return {name: sorted(features) for name, features in required.items() if features}


def _header_version(registry: ElementTree.Element) -> str:
    defines = "".join(
        "".join(entry.itertext()) for entry in registry.findall("types/type[@category='define']")
    )
    patch = re.findall(r"#define VK_HEADER_VERSION (\d+)", defines)[0]
    major, minor = re.findall(r"\(0, (\d+), (\d+), VK_HEADER_VERSION\)", defines)[0]
    return f"{major}.{minor}.{patch}"


def write(name: str, table: dict[str, Any]) -> None:
    """A line per entry, so that an update reads well as a diff."""

    def section(value: Any) -> str:
        if isinstance(value, str):
            return json.dumps(value)
        if isinstance(value, list):
            return json.dumps(value, indent=2)
        return "{\n" + ",\n".join(f'  "{key}": {json.dumps(value[key])}' for key in sorted(value)) + "\n}"

    table = {"generated_by": "scripts/khronos_tables.py", **table}
    body = ",\n".join(f'"{key}": {section(value)}' for key, value in table.items())
    (TARGETS / name).write_text("{\n" + body + "\n}\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("grammar", type=Path, help="spirv.core.grammar.json")
    parser.add_argument("registry", type=Path, help="vk.xml")
    arguments = parser.parse_args()
    spirv = spirv_table(json.loads(arguments.grammar.read_bytes()))
    vulkan = vulkan_table(ElementTree.parse(arguments.registry).getroot())
    # The grammar does not name an extension that adds nothing to it, such as SPV_KHR_non_semantic_info.
    spirv["extensions"] = sorted({*spirv["extensions"], *vulkan["extensions"]})
    write("spirv.json", spirv)
    write("vulkan.json", vulkan)


if __name__ == "__main__":
    main()
