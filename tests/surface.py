"""The public surface, as data: names, signatures, options, JSON keys, knobs and rule ids.

`python tests/surface.py` prints that of the installed release.
"""

import inspect
import json

import attrs
from command import ROOT, records, tilesat_command

import tilesat
from tilesat.cli import main

OPS = {
    "ampere@vulkan": [
        "matmul_64x64x64_f16",
        "batch_matmul_2x64x64x64_f16",
        "conv_2d_nhwc_hwcf_2x8x8x16x3x3x4_f32",
    ],
    "gfx950@hip": ["matmul_64x64x64_f16xf16xf32", "batch_matmul_2x32x32x32_f16xf16xf32"],
}


def keys(value, prefix):
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield f"{prefix}.{key}"
        for each in inner if isinstance(inner, list) else [inner]:
            yield from keys(each, f"{prefix}.{key}")


def surface():
    for name in tilesat.__all__:
        value = getattr(tilesat, name)
        yield name
        if inspect.isfunction(value):
            for at, each in enumerate(inspect.signature(value).parameters.values()):
                place = f" at {at}" * (each.kind is each.POSITIONAL_OR_KEYWORD)
                yield f"{name}({each.name}{place})"
        elif not issubclass(value, Exception | str):
            fields = attrs.fields_dict(value) if attrs.has(value) else ()
            yield from (f"{name}.{each}" for each in (*dir(value), *fields) if not each.startswith("_"))
    for name in main.list_commands(None):
        for option in main.get_command(None, name).params:
            yield from (f"tilesat {name} {flag}" for flag in option.opts)
            yield from (
                f"tilesat {name} {option.opts[0]} {each}" for each in getattr(option.type, "choices", ())
            )
    given = [ROOT / "examples/too_large.mlir", "--target", "ampere@vulkan"]
    for command in (
        ["verify", *given],
        ["explain", *given],
        ["enumerate", *given, "--limit", 1],
        ["targets"],
        ["rules"],
    ):
        for record in records(tilesat_command(*command, "--format", "jsonl")):
            yield from keys(record, f"{command[0]} JSON")
            yield from [f"rule {record['id']} ({record['kind']})"] if "id" in record else []
            yield from [f"target {record['name']}"] if command == ["targets"] else []
    for target, ops in OPS.items():
        for op in ops:
            for pipeline in tilesat.enumerate_space(op, target=target).pipelines:
                space = tilesat.enumerate_space(op, target=target, pipeline=pipeline)
                yield from (f"knob {knob} of {pipeline} on {op}" for knob in space.names)


if __name__ == "__main__":
    print(json.dumps(sorted(set(surface())), indent=0))
