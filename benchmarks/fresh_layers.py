"""Tunes layers as exporters write them, samples their spaces, and holds both against IREE and a device.

    python benchmarks/fresh_layers.py FOLDER h100@cuda h100@vulkan --first 90000 --layers 200 --run
    python benchmarks/fresh_layers.py FOLDER mi300x@hip --models MODEL.mlir ...

Where `tune` exits with 0, its printed command must build the program, and with --run the module must give
the CPU's numbers. So must each of the valid configs that are drawn for a layer. FOLDER keeps the files of
each failure, and a line for each layer and target, so the command goes on where it stopped. Choose a --first
that no rule has seen. From 1000000 on, the layers have their dimensions in any order. From 2000000 on,
they return intermediate results too, and take no --run, which compares one result.
"""

import argparse
import json
import shutil
import time
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from random import Random

from support.exported import Layer, draw_layer
from support.tuned_layers import HOLDS, FailureError, compare, reference, result_of, tune_and_build
from tabulate import tabulate

import tilesat
from tilesat.targets.iree.flags import compiler_flags
from tilesat.toolchain.iree.compiler import dump_of


def sampled(layer: Layer, target: str, folder: Path, options: argparse.Namespace) -> dict:
    """Valid configs of the heaviest dispatch or, one time in four, of any."""
    dump = tilesat.loads(dump_of(layer.text, [*compiler_flags(tilesat.load_target(target)), *layer.flags]))
    verdicts = tilesat.verify(dump, target=target)
    found = {
        "dispatches": len(verdicts),
        "no verdict": [
            f"{each.name}: {each.reason or each.violations[0].message}"
            for each in verdicts
            if each.verdict not in ("valid", "invalid")
        ],
    }
    r, read = Random(layer.name), [each for each in dump.subjects if each.op]
    if not read or not options.sample:
        return found
    chosen = r.choice(read) if r.random() < 0.25 else max(read, key=lambda each: each.op.flops)
    drawn = {"sample": options.sample, "near_misses": 0, "seed": r.randrange(1000), "op": chosen.name}
    limits = {"jobs": 1, "timeout": options.timeout, "folder": folder / "samples"}
    try:
        report = tilesat.cross_check(dump, target=target, run=options.run, **drawn, **limits)
    except tilesat.UnsupportedError as error:
        return found | {"no space": " ".join(str(error).split())[:400]}
    return found | {
        "samples": [
            {"outcome": each.observed.outcome, "exact memory": each.shared_memory_agrees}
            | ({} if good else {"key": each.key, "op": chosen.name, "detail": each.observed.detail[:300]})
            for each in report.results
            for good in [each.observed.outcome in ("compiles", "works") and each.shared_memory_agrees]
        ]
    }


def check(options: argparse.Namespace, done: set, given: int | Path) -> None:
    """One layer or model, on each target."""
    layer = draw_layer(given) if isinstance(given, int) else None
    name = layer.name if layer else given.stem
    home = options.folder / name
    program = home / "layer.mlir" if layer else given.resolve()
    expected = cache(partial(reference, layer, program, options.timeout))
    for target in (each for each in options.targets if (name, each) not in done):
        if time.time() > options.end:
            return
        folder, start = home / target.replace("@", "-"), time.time()
        folder.mkdir(parents=True, exist_ok=True)
        flags = layer.flags if layer else []
        line = {"name": name, "target": target, "flags": flags, "outcome": "builds"}
        if layer:
            program.write_text(layer.text)
        try:
            own = [f"--flag={flag}" for flag in flags]
            module = tune_and_build(program, own, target, folder, options.timeout * (2 if layer else 10))
            if layer and options.run:
                found = result_of(layer, module, tilesat.load_target(target).api, options.timeout)
                line["outcome"] = "no reference" if expected() is None else "right"
                if expected() is not None:
                    compare(layer, found, expected())
        except FailureError as error:
            line["outcome"], line["detail"] = error.args
        line["tune seconds"] = round(time.time() - start, 1)
        try:
            line |= sampled(layer, target, folder, options) if layer else {}
        except Exception as error:  # a fault in tilesat is a finding, and the draw goes on
            line["error"] = repr(error)[:400]
        with (options.folder / "results.jsonl").open("a") as file:
            print(json.dumps(line | {"seconds": round(time.time() - start, 1)}), file=file)
        if not findings(line):
            shutil.rmtree(folder)


def findings(line: dict) -> list[str]:
    return [
        *([f"tune: {line['outcome']}: {line['detail']}"] if line["outcome"] not in HOLDS else []),
        *(
            f"{s['op']} {s['key']}: {s['outcome']}: {s['detail']}"
            for s in line.get("samples", [])
            if "key" in s
        ),
        *(f"no verdict: {each}" for each in line.get("no verdict", [])),
        *(f"{key}: {line[key]}" for key in ("no space", "error") if key in line),
    ]


def recorded(folder: Path) -> list[dict]:
    journal = folder / "results.jsonl"
    return list(map(json.loads, journal.read_text().splitlines())) if journal.exists() else []


def report(lines: list[dict]) -> None:
    tuned, samples = defaultdict(Counter), defaultdict(Counter)
    for line in lines:
        for finding in findings(line):
            print(line["name"], line["target"], *line["flags"], finding)
        tuned[line["target"]].update(
            {"programs": 1, line["outcome"]: 1, "dispatches": line.get("dispatches", 0)}
        )
        tuned[line["target"]]["no verdict"] += len(line.get("no verdict", []))
        for each in line.get("samples", []):
            samples[line["target"]].update(
                {"valid": 1, each["outcome"]: 1, "exact memory": int(each["exact memory"] or 0)}
            )
    for table in (tuned, samples):
        print("\n" + tabulate([{"target": key, **row} for key, row in table.items()], "keys", missingval="0"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=lambda text: Path(text).resolve())
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--layers", type=int, default=0)
    parser.add_argument("--models", type=Path, nargs="+", default=[], help="these are built, and not run")
    parser.add_argument("--sample", type=int, default=3, help="valid configs for each layer and target")
    parser.add_argument("--run", action="store_true", help="on the first device of each target's API")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--timeout", type=float, default=60, help="seconds for one compile or run")
    parser.add_argument("--seconds", type=float, default=float("inf"), help="start nothing after so long")
    options = parser.parse_args()
    options.end = time.time() + options.seconds
    done = {(line["name"], line["target"]) for line in recorded(options.folder)}
    programs = [*options.models, *range(options.first, options.first + options.layers)]
    with ProcessPoolExecutor(options.jobs) as pool:
        list(pool.map(partial(check, options, done), programs))
    report(recorded(options.folder))


if __name__ == "__main__":
    main()
