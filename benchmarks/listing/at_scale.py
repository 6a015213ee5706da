"""How time grows with the configs, and what the command line costs: its start, and its memory."""

import statistics
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from against_tuners import t1_text
from timing import show, timed

import tilesat

COLD_RUNS = 7
COLD_COMMANDS = [
    "--help",
    "enumerate matmul_4096x4096x4096_f16 --target rdna3@vulkan --count",
    "enumerate matmul_4096x4096x4096_f16xf16xf32 --target gfx942@hip --count",
    "enumerate conv_2d_nhwc_hwcf_1x112x112x64x3x3x64_f32 --target ampere@vulkan --count",
    "explain matmul_4096x4096x4096_f16 --target rdna3@vulkan",
]
# A small process starts the command, since Linux counts the parent's memory in a child's peak.
_METER = """
import os, sys, time
start = time.perf_counter()
command = os.posix_spawn(sys.executable, [sys.executable, "-m", "tilesat", *sys.argv[1:]], os.environ)
_, status, usage = os.wait4(command, 0)
peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak)
sys.exit(bool(status))
"""


def run_tilesat(*arguments: str) -> str:
    return subprocess.check_output([sys.executable, "-m", "tilesat", *arguments], text=True)


def scaling() -> None:
    rows, before = [], None
    for width in (1, 10, 100, 1000):
        # The time that the kernel takes to supply a large array varies widely, hence the many runs.
        timing = timed(partial(_array, entangled(width)), 60, lambda array: array[:, :1], fewest_runs=21)
        growth = ["", ""]
        if before:
            growth = [f"{timing.configs / before.configs:.1f}", f"{timing.seconds / before.seconds:.1f}"]
        rows.append([f"{timing.configs:,}", timing, *growth])
        before = timing
    show(["Configs", "ms", "Configs / the row above", "Time / the row above"], rows)
    text = t1_text(
        {f"{name}{group}": list(range(1, 101)) for group in range(4) for name in "xy"},
        [f"(x{group} + y{group}) % 10 == 0" for group in range(4)],
    )
    space = partial(_space, text)
    timing = timed(lambda: space().sample(1000), limit=60, rows=lambda drawn: [[*c.values()] for c in drawn])
    print(f"\nCounting {len(space()):,} configs in four groups, and drawing {timing.configs:,}: {timing} ms")


def cold_start() -> None:
    rows = []
    for command in COLD_COMMANDS:
        wall, cpu, _ = zip(*[_metered(*command.split()) for _ in range(COLD_RUNS)], strict=True)
        rows.append([f"`tilesat {command}`", *[f"{statistics.median(s) * 1000:,.0f}" for s in (wall, cpu)]])
    show(["Command", "Elapsed, ms", "CPU, ms"], rows)


def streaming() -> None:
    with tempfile.TemporaryDirectory() as folder:
        source, listing = Path(folder, "space.json"), Path(folder, "space.csv")
        source.write_text(entangled(1000))
        wall, _, peak = _metered("enumerate", str(source), "--format", "csv", "--output", str(listing))
        with listing.open("rb") as file:
            lines = sum(block.count(b"\n") for block in iter(partial(file.read, 2**20), b""))
        configs = len(_space(source.read_text()))
        if lines != configs + 1:
            raise SystemExit(f"the CSV has {lines:,} lines for {configs:,} configs")
        row = [f"{configs:,}", f"{listing.stat().st_size / 1e6:,.0f}", f"{wall:.1f}", f"{peak / 1e6:.0f}"]
    show(["Configs", "CSV, MB", "Elapsed, s", "Peak memory, MB"], [row])


def entangled(width: int) -> str:
    """About 15,000 configs for each unit of width. The knobs are one group, so no factoring helps."""
    parameters = {"a": list(range(width)), **{name: list(range(1, 14)) for name in "bcde"}, "f": [0, 1]}
    return t1_text(parameters, ["(a + b + c) % 3 != 0", "(c * d + e) % 2 == f", "b * e + d <= 88"])


def _space(text: str) -> tilesat.Space:
    return tilesat.enumerate_space(tilesat.loads(text))


def _array(text: str) -> object:
    return _space(text).to_numpy()


def _metered(*arguments: str) -> list[float]:
    """Elapsed seconds, CPU seconds and peak bytes of one command, in a new process."""
    output = subprocess.check_output([sys.executable, "-S", "-c", _METER, *arguments], text=True)
    return [float(figure) for figure in output.splitlines()[-1].split()]
