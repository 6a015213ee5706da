"""What each of three shortcuts in tilesat buys: the same work, in a new process, with it and without."""

import resource
import subprocess
import sys
from pathlib import Path
from statistics import median

from against_z3 import iree_texts
from at_scale import entangled
from timing import show

LIST = "for _ in range({}): tilesat.enumerate_space(tilesat.loads(text)).to_numpy()"
EXAMPLE = Path(__file__).parents[2] / "examples/matmul.mlir"
VERIFY = f"tilesat.cli.main(['verify', {str(EXAMPLE)!r}, '--target', 'ampere@vulkan'])"
# How to switch each off.
READER = (
    "import tilesat.formats.spaces.smtlib as m\ndef refuse(*_): raise "
    "m._NotPlainError\nm._Reader.assertions = refuse"
)
ALLOCATOR = "import tilesat.solver.listing.join as m\nm.keep_freed_memory = lambda: None"
COLLECTOR = "import gc\ngc.freeze = lambda: None"


def _seconds(code: str, text: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    script = f"import sys, tilesat.cli\ntext = sys.stdin.read()\n{code}"
    subprocess.run([sys.executable, "-c", script], input=text, text=True, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def shortcuts() -> None:
    rows = []
    for name, work, text, off in [
        (
            "The SMT-LIB reader: one of IREE's spaces, 200 times",
            LIST.format(200),
            next(iree_texts())[1],
            READER,
        ),
        (
            "Keeping freed memory: a space of 150,000 configs, 200 times",
            LIST.format(200),
            entangled(10),
            ALLOCATOR,
        ),
        ("No collection at exit: a cold `verify`", VERIFY, "", COLLECTOR),
    ]:
        pairs = [(_seconds(work, text), _seconds(f"{off}\n{work}", text)) for _ in range(5)]
        on, without = map(median, zip(*pairs, strict=True))
        rows.append([name, f"{on:.2f}", f"{without:.2f}", f"{without / on:.2f}"])
    show(["Shortcut and work", "CPU s", "Without it", "Ratio"], rows)
