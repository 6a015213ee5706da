"""What each of two shortcuts in tilesat buys: the same work, in a new process, with it and without."""

import subprocess
import sys
import time
from pathlib import Path

from against_z3 import iree_texts
from timing import show

RUNS = 15
EXAMPLE = Path(__file__).parents[2] / "examples/matmul.mlir"
VERIFY = f"tilesat.cli.main(['verify', {str(EXAMPLE)!r}, '--target', 'ampere@vulkan'])"
LIST = """
import timeit
def listing(): tilesat.enumerate_space(tilesat.loads(text)).to_numpy()
print(min(timeit.repeat(listing, number=1, repeat=30)))
"""
# How to switch each off.
READER = """
from tilesat.formats.spaces import smtlib
def refuse(*_): raise smtlib._NotPlainError
smtlib._Reader.assertions = refuse
"""
COLLECTOR = "import gc\ngc.freeze = lambda: None\n"


def _run(code: str, text: str = "") -> str:
    command = [sys.executable, "-c", f"import sys, tilesat.cli\ntext = sys.stdin.read()\n{code}"]
    return subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout


def _cold_verify(setup: str) -> float:
    start = time.perf_counter()
    _run(setup + VERIFY)
    return time.perf_counter() - start


def shortcuts() -> None:
    _, text = next(iree_texts())
    rows = []
    for name, seconds, off in [
        (
            "The SMT-LIB reader: listing one of IREE's spaces",
            lambda setup: float(_run(setup + LIST, text)),
            READER,
        ),
        ("No collection at exit: a cold `verify`", _cold_verify, COLLECTOR),
    ]:
        on, without = map(min, zip(*[(seconds(""), seconds(off)) for _ in range(RUNS)], strict=True))
        rows.append([name, f"{on * 1e3:.1f}", f"{without * 1e3:.1f}", f"{without / on:.2f}"])
    show(["Shortcut and work", "Least ms", "Without it", "Ratio"], rows)
