"""One run of iree-compile.

`compile_module` and `compile_part` take and return plain values and keep no file, so they can run on any
machine with IREE.
"""

import gzip
import os
import platform
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import NamedTuple, TypeAlias

from ...formats.mlir.specs.writing import SPEC_FLAG, TUNING_SPEC_FLAG
from ...solver.errors import TilesatError
from .ir_log import KERNEL_FLAGS, MODULE_FLAGS, read_log
from .ptx import read_ptx
from .runner.folder import Record
from .runner.outcomes import Outcome

DUMP_PHASE = "executable-configurations"
# The reference may run on another machine than this one, so it asks only for what processors have had for
# years.
CPU_FLAGS = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    f"--iree-llvmcpu-target-cpu={'x86-64-v3' if platform.machine() == 'x86_64' else 'generic'}",
    "--iree-llvmcpu-stack-allocation-limit=1048576",
)
# IREE holds a lock while it verifies a spec. Now and then that thread takes up another dispatch meanwhile,
# and waits for its own lock for ever. So every command with a spec has this flag.
ONE_THREAD = "--mlir-disable-threading"
WHOLE_MODEL_TIMEOUT = 3600
Compiled: TypeAlias = tuple[Record, bytes | None]  # what became of a text, and its module, compressed

_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGXFSZ, signal.SIGXCPU)
_DISK_FULL = re.compile("No space left on device|Disk quota exceeded|File too large")

_running: set[int] = set()


class CompileError(TilesatError):
    """iree-compile refuses a program."""

    def __init__(self, message: str, detail: str = "", *, is_about_the_spec: bool = False) -> None:
        super().__init__(message)
        self.is_about_the_spec = is_about_the_spec  # whether it could not read a tuning spec
        self.detail = detail  # its first error, on one line


class Call(NamedTuple):
    status: int | None  # None past the time limit
    seconds: float  # of CPU time
    log: str

    @property
    def interruption(self) -> str | None:
        """What stopped the compiler, if that was no fault of its input."""
        if self.status and -self.status in _FROM_OUTSIDE:
            return f"the compiler was ended by {signal.Signals(-self.status).name}"
        full = self.status and _DISK_FULL.search(self.log)
        return full[0] if full else None


def require(package: str) -> metadata.Distribution:
    try:
        return metadata.distribution(package)
    except metadata.PackageNotFoundError:
        raise TilesatError(
            f"this needs {package}, which is not installed: pip install '.[iree]' in tilesat's folder"
        ) from None


def has_compiler() -> bool:
    return any(metadata.distributions(name="iree-base-compiler"))


@cache
def find_compiler() -> tuple[Path, str]:
    """The binary and its version. The iree-compile on PATH is a Python script that only starts this."""
    package = require("iree-base-compiler")
    return Path(str(package.locate_file("iree/compiler/_mlir_libs/iree-compile"))), package.version


def compile_module(text: str, flags: Sequence[str], timeout: float, version: str) -> Compiled:
    """Compile a program of one dispatch to a module that can be run."""
    record, module = _compile(text, [*flags, *MODULE_FLAGS], timeout, version)
    return (record | {"detail": ""}, gzip.compress(module)) if module else (record, None)


def compile_part(text: str, flags: Sequence[str], timeout: float, version: str) -> Record:
    """Compile a part of a dump, only to see what becomes of it."""
    record = _compile(text, [*flags, *KERNEL_FLAGS], timeout, version)[0]
    # After some errors IREE goes on without the config, and exits with 0.
    has_complained = record["outcome"] == Outcome.COMPILES and record["detail"]
    return record | {"outcome": Outcome.COMPILE_ERROR} if has_complained else record


def _compile(text: str, flags: Sequence[str], timeout: float, version: str) -> Compiled:
    binary, installed = find_compiler()
    if installed != version:
        raise TilesatError(f"a worker has IREE {installed}, where this machine has {version}")
    with tempfile.TemporaryDirectory(prefix="tilesat-") as folder:
        source, output = Path(folder, "case.mlir"), Path(folder, "case.vmfb")
        source.write_text(text, encoding="utf-8")
        binaries = f"--iree-hal-dump-executable-binaries-to={folder}"
        call = _call([str(binary), *flags, binaries, str(source), "-o", str(output)], timeout)
        record = {"seconds": round(call.seconds, 2), **read_log(call.log)}
        record["kernel"] |= read_ptx([each.read_text() for each in Path(folder).glob("*.ptx")])
        if call.status == 0:
            return record | {"outcome": Outcome.COMPILES}, output.read_bytes()
    if call.interruption:
        record |= {"outcome": Outcome.INTERRUPTED, "detail": call.interruption}
    elif call.status is None and call.seconds < timeout / 2:
        # The compiler has one thread and waits for nothing, so it is the machine that was slow.
        detail = f"it got {call.seconds:.1f} s of CPU time in {timeout:g} s: lower --jobs or raise --timeout"
        record |= {"outcome": Outcome.STARVED, "detail": detail, "timeout": call.seconds}
    elif call.status is None:
        detail = f"not done after {timeout:g} s"
        record |= {"outcome": Outcome.COMPILE_TIMEOUT, "detail": detail, "timeout": timeout}
    elif call.status < 0:
        detail = f"{signal.Signals(-call.status).name} {record['detail']}".strip()
        record |= {"outcome": Outcome.COMPILER_CRASH, "detail": detail}
    else:
        record |= {"outcome": Outcome.COMPILE_ERROR}
    return record, None


def compile_to(output: Path, program: str | Path, flags: Sequence[str], timeout: float) -> None:
    """Compile a whole program, given as its text or its file. A failure raises with the compiler's words."""
    with tempfile.TemporaryDirectory(prefix="tilesat-") as folder:
        source = program.absolute() if isinstance(program, Path) else Path(folder, "input.mlir")
        if isinstance(program, str):
            source.write_text(program, encoding="utf-8")
        command = [str(find_compiler()[0]), str(source), *flags, "--mlir-print-op-on-diagnostic=false"]
        if any(flag.startswith((SPEC_FLAG, TUNING_SPEC_FLAG)) for flag in flags):
            command.append(ONE_THREAD)
        call = _call([*command, "-o", str(output)], timeout)
    if call.interruption:
        raise TilesatError(f"iree-compile could not finish: {call.interruption}")
    if call.status is None:
        raise CompileError(f"iree-compile was not done after {timeout:g} s", f"not done after {timeout:g} s")
    # IREE goes on, and exits with 0, after a tuning spec that it cannot find or read.
    unread_spec = bool(re.search(r"error: .*(?:transform library|tuning spec)", call.log))
    if call.status != 0 or unread_spec:
        lines = [line[:300] for line in call.log.splitlines()[:12]] or [f"it ended with status {call.status}"]
        detail = read_log(call.log)["detail"] or lines[0]
        raise CompileError(
            "\n  ".join(["iree-compile failed:", *lines]), detail, is_about_the_spec=unread_spec
        )


def dump_of(
    text: str | Path, flags: Sequence[str], timeout: float = WHOLE_MODEL_TIMEOUT, phase: str = DUMP_PHASE
) -> str:
    """The program after a phase of the compiler."""
    with tempfile.TemporaryDirectory(prefix="tilesat-") as folder:
        dump = Path(folder, "dump.mlir")
        # Weights make a dump large, and no kernel holds those that this leaves out.
        quiet = "--mlir-elide-resource-strings-if-larger=4096"
        compile_to(dump, text, [*flags, quiet, f"--compile-to={phase}"], timeout)
        return dump.read_text(encoding="utf-8", errors="replace")


@cache
def executable_target(flags: tuple[str, ...]) -> str:
    """The #hal.executable.target that these flags select."""
    text = dump_of("func.func @f() { return }", [*flags, "--mlir-print-local-scope"], phase="flow")
    found = re.search(r"\[(#hal\.executable\.target<.*>)\]>", text)
    if found is None:
        raise TilesatError(f"iree-compile makes no executable with {' '.join(flags)}")
    return found[1]


def kill_compiles() -> None:
    """End the compiles that this process has started. They raise, and so leave no result."""
    for group in list(_running):
        _running.discard(group)
        _kill(group)


def _call(command: list[str], timeout: float) -> Call:
    # In a session of its own, the compiler can be killed with the linker that it starts, and Ctrl-C at the
    # terminal is not recorded as its crash. Its log goes through a pipe, which a full disk cannot cut.
    process = subprocess.Popen(
        command,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    assert process.stdout
    deadline, timer = time.monotonic() + timeout, threading.Timer(timeout, _kill, [process.pid])
    try:
        _running.add(process.pid)
        timer.start()
        log = process.stdout.read().decode(errors="replace")
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.pid not in _running:
            raise InterruptedError("the compile was stopped")
    finally:
        timer.cancel()
        _running.discard(process.pid)
        process.stdout.close()
        if process.returncode is None:
            _kill(process.pid)
            process.wait()
    late = process.returncode == -signal.SIGKILL and time.monotonic() >= deadline
    return Call(None if late else process.returncode, usage.ru_utime + usage.ru_stime, log)


def _kill(group: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)
