"""tilesat on the compiler's own dumps. Needs IREE.

python benchmarks/dumps.py defaults    the verdicts on the configs that IREE picks for layers.py
python benchmarks/dumps.py scaling     CPU time and memory, for 500 and for 5,000 dispatches
"""

import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from itertools import chain
from pathlib import Path

import click
from layers import LAYERS, program
from programs import Function, Tensor
from tabulate import tabulate

import tilesat
from tilesat.encodings.pipelines import PIPELINES
from tilesat.request.inputs import loads
from tilesat.toolchain.compiler import find_compiler

TARGETS = (
    *("ampere@vulkan", "rdna3@vulkan", "valhall4@vulkan", "adreno@vulkan"),
    *("gfx942@hip", "gfx1100@hip", "sm_80@cuda"),
)
ROWS = 7168  # a size that occurs nowhere else in its dump


def dump(text: str, target: str) -> str:
    arch, api = target.split("@")
    flags = [f"--iree-hal-target-device={api}", f"--iree-{api.replace('hip', 'rocm')}-target={arch}"]
    command = [str(find_compiler()[0]), "-", *flags, "--compile-to=executable-configurations"]
    return subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True).stdout


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
def defaults() -> None:
    """Each matmul and convolution of each dump, by its verdict; then each rule that is broken."""
    rows, broken = [], defaultdict(list)
    for target in TARGETS:
        loaded = loads(dump(program(), target), source=f"{target}.mlir")
        counts: Counter[str] = Counter()
        for subject, result in zip(loaded.subjects, tilesat.verify(loaded), strict=True):
            layer, _, kind = str(result.name).partition("_dispatch_")
            if "_mat" not in kind and "_conv_" not in kind:
                continue
            counts[_outcome(subject, result)] += 1
            for rule in {(str(violation.kind), violation.rule) for violation in result.violations}:
                broken[(*rule, target)].append(layer)
        rows.append({"target": target, "ops": counts.total(), **counts})
    print(f"{len(LAYERS)} layers\n\n{tabulate(rows, headers='keys', missingval='0')}\n")
    table = [(*key, len(layers), ", ".join(layers[:3])) for key, layers in sorted(broken.items())]
    print(tabulate(table, headers=["kind", "rule", "target", "ops", "such as"]))


def _outcome(subject: tilesat.inputs.Subject, result: tilesat.Verification) -> str:
    if result.verdict != "unsupported":
        return str(result.verdict)
    if subject.op is None or subject.config is None:
        return "not read"
    if subject.config.pipeline not in PIPELINES:
        return "other pipeline"
    is_matrix_op = subject.op.family == "matmul" and "mma_kind" in subject.config.lowering
    return "unsupported" if is_matrix_op or subject.config.backend == "spirv" else "no intrinsic, or conv"


@main.command()
@click.argument("counts", type=int, nargs=-1)
def scaling(counts: tuple[int, ...]) -> None:
    """One real dispatch, a matmul with a bias, repeated with another shape each time."""

    def layer(f: Function) -> Tensor:
        return f.bias(f.matmul(ROWS, 1024, 512))

    text = dump(program({"layer": layer}), "gfx942@hip")
    start, end = text.index("  hal.executable private"), text.index("  util.func")
    commands = {
        "load": [sys.executable, "-c", "import sys, tilesat; tilesat.load(sys.argv[1])"],
        "verify": [sys.executable, "-m", "tilesat", "verify"],
    }
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "dump.mlir")
        for count in counts or (500, 5000):
            copies = (
                text[start:end]
                .replace(str(ROWS), str(256 * (at + 1)))
                .replace("dispatch_0", f"dispatch_{at}")
                for at in range(count)
            )
            with path.open("w") as file:  # piece by piece: a child's peak memory starts at its parent's
                file.writelines(chain([text[:start]], copies, [text[end:]]))
            for name, command in commands.items():
                rows.append((name, count, path.stat().st_size / 1e6, *_cost([*command, str(path)])))
    print(tabulate(rows, headers=["", "dispatches", "file, MB", "CPU s", "peak, MB"], floatfmt=".1f"))


def _cost(command: list[str]) -> tuple[float, float]:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"{command} ended with status {os.waitstatus_to_exitcode(status)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1e3


if __name__ == "__main__":
    main()
